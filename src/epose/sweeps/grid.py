"""A W&B sweep file as a list of jobs."""

from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from epose.errors import InputError, require
from epose.system.files import read_text

Job = dict[str, str]  # overrides, by key


def read_jobs(path: Path, overrides: list[str]) -> list[Job]:
    """Every combination of the parameters. `overrides` replace what the file says."""
    packaged = Path(str(files("epose.conf") / "sweeps" / path.name))
    if not path.exists() and path.parent == Path("conf/sweeps"):  # outside a clone
        path = packaged if packaged.exists() else path
    try:
        sweep = yaml.safe_load(read_text(path))
        require(sweep["method"] == "grid", f"{path}: only method: grid runs without a W&B server")
        fixed = [word for word in sweep.get("command", []) if "=" in str(word)]
        axes = {key: _values(key, spec) for key, spec in sweep["parameters"].items()}
    except (yaml.YAMLError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not a sweep file with method and parameters ({error})"
        ) from None
    for words, replaces in ((fixed, False), (overrides, True)):
        for word in words:
            key, separator, value = word.partition("=")
            require(separator, f"{word!r} is not a setting; write KEY=VALUE")
            if replaces:
                axes[key] = value.split(",")
            elif key != "logger":
                axes.setdefault(key, [value])
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _values(key: str, spec: dict[str, Any]) -> list[str]:
    values = spec["values"] if "values" in spec else [spec["value"]]
    require(
        values and all(isinstance(value, str | int | float) for value in values),
        f"{key}: W&B's agent passes only numbers, booleans and text; write null as 'null'",
    )
    return [str(value) for value in values]
