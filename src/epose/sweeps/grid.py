"""A W&B sweep file, or Hydra's overrides with several values, as a list of jobs."""

import hashlib
import math
import random
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from epose.errors import InputError, require
from epose.system.files import read_text

Job = dict[str, str]  # overrides, by key
MAX_JOBS = 10_000


def read_jobs(path: Path, overrides: list[str]) -> list[Job]:
    """Every combination of the parameters, or `run_cap` random ones. `overrides` come first."""
    packaged = Path(str(files("epose.conf") / "sweeps" / path.name))
    if not path.exists() and path.parent == Path("conf/sweeps"):  # outside a clone
        path = packaged if packaged.exists() else path
    text = read_text(path.expanduser())
    try:
        sweep = yaml.safe_load(text)
        words = [word.partition("=") for word in map(str, sweep.get("command", [])) if "=" in word]
        fixed = {key: [value] for key, _, value in words if key != "logger"}
        settings = [_with_defaults(axes, fixed) for axes in _axes(sweep)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (yaml.YAMLError, KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(
            f"{path} is not a sweep file with method and parameters ({error})"
        ) from None
    jobs = [job for axes in settings for job in jobs_of(axes, overrides)]
    return list({fingerprint(job): job for job in jobs}.values())


def jobs_of(axes: dict[str, list[str]], overrides: list[str]) -> list[Job]:
    axes = axes | dict(map(_choices, overrides))
    count = math.prod(map(len, axes.values()))
    require(count <= MAX_JOBS, f"{count:,} jobs is above the limit of {MAX_JOBS:,}")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def fingerprint(content: Any) -> str:
    content = sorted(content.items()) if isinstance(content, dict) else content
    return hashlib.sha256(repr(content).encode()).hexdigest()[:8]


def _with_defaults(axes: dict[str, list[str]], fixed: dict[str, list[str]]) -> dict[str, list[str]]:
    return axes | {key: values for key, values in fixed.items() if key not in axes}


def _choices(override: str) -> tuple[str, list[str]]:
    """`seed=0,1` and `seed=range(2)` have two values; `trainer.devices=[0,1]` has one."""
    key, separator, value = override.partition("=")
    require(separator, f"{override!r} is not a setting; write KEY=VALUE")
    if not any(mark in value for mark in "([{'\""):  # plain words stay as they were typed
        return key, value.split(",")
    try:
        parsed = OverridesParser.create().parse_override(override)
        return key, list(parsed.sweep_string_iterator()) if parsed.is_sweep_override() else [value]
    except HydraException as error:
        raise InputError(f"{override}: {' '.join(str(error).split())}") from None


def _axes(sweep: dict[str, Any]) -> list[dict[str, list[str]]]:
    method, parameters = sweep["method"], sweep["parameters"]
    if method == "grid":
        return [{key: _grid_values(key, spec) for key, spec in parameters.items()}]
    require(method == "random", "only the methods grid and random run without a W&B server")
    count = sweep.get("run_cap", 0)
    require(0 < count <= MAX_JOBS, f"method: random needs a run_cap of 1 to {MAX_JOBS:,} runs")
    # Each draw has its own seed, so that the sweep resumes, also with a higher run_cap.
    return [
        {
            key: [_drawn(key, spec, random.Random(f"{run} {key}"))]
            for key, spec in parameters.items()
        }
        for run in range(count)
    ]


def _grid_values(key: str, spec: dict[str, Any]) -> list[str]:
    if "min" not in spec:
        values = spec["values"] if "values" in spec else [spec["value"]]
    else:
        kind, low, high = _range(key, spec)
        require(
            kind in ("int_uniform", "q_uniform"),
            f"{key}: a grid needs whole numbers as min and max, or q_uniform; or method: random",
        )
        step = _number(spec.get("q", 1))
        count = math.floor((high - low) / step + 1e-9) + 1
        require(count <= MAX_JOBS, f"{key} has more than {MAX_JOBS:,} values")
        values = [round(low + step * turn, 12) for turn in range(count)]
    require(
        values and all(isinstance(value, str | int | float) for value in values),
        f"{key}: W&B's agent passes only numbers, booleans and text; write null as 'null'",
    )
    return [str(value) for value in values]


def _drawn(key: str, spec: dict[str, Any], draws: random.Random) -> str:
    if "min" not in spec:
        return draws.choices(_grid_values(key, spec), spec.get("probabilities"))[0]
    kind, low, high = _range(key, spec)
    if kind == "int_uniform":
        return str(draws.randint(low, high))
    if kind.endswith("log_uniform_values"):
        value = math.exp(draws.uniform(math.log(low), math.log(high)))
    else:
        value = draws.uniform(low, high)
        value = math.exp(value) if kind.endswith("log_uniform") else value
    if kind.startswith("q_"):
        step = _number(spec.get("q", 1))
        return str(round(round(value / step) * step, 12))
    return f"{value:.4g}"


def _range(key: str, spec: dict[str, Any]) -> tuple[str, Any, Any]:
    low, high = _number(spec["min"]), _number(spec["max"])
    is_whole = isinstance(low, int) and isinstance(high, int)
    kind = spec.get("distribution", "int_uniform" if is_whole else "uniform")
    known = ("int_uniform", "uniform", "log_uniform", "log_uniform_values")
    require(kind.removeprefix("q_") in known, f"{key}: {kind} runs only with a W&B server")
    require(low <= high, f"{key}: min is above max")
    return kind, low, high


def _number(value: Any) -> int | float:
    """YAML takes 1e-4 for text."""
    return value if isinstance(value, int) else float(value)
