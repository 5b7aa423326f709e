"""Checking a solution file: under the options that it records, and the rounding that it used."""

import math
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from epose.errors import InputError
from epose.formats.reading import read
from epose.formats.reports.recorded_options import as_typed, missing_options, recorded_options
from epose.formats.reports.solution_files import read_solution
from epose.problem.checker import Audit, agrees, audit
from epose.problem.distance_metrics import Metric
from epose.problem.instance import Instance, NodeInstance
from epose.problem.rounding import METRICS
from epose.problem.solution import Solution
from epose.system.files import as_path

# Published costs are often whole numbers of the rounding's unit. Those of mixed fleets are also
# given in hundreds, because their files hold 100 times the original costs.
_PUBLISHED_UNITS = {Metric.TENTHS: 0.1, Metric.THOUSANDTHS: 0.001, Metric.EUCLIDEAN: 100}


class Verdict(NamedTuple):
    instance: Instance  # under the rounding that was recognised
    solution: Solution  # with its true figures
    faults: list[str]

    def valid_solution(self) -> Solution:
        return Audit(self.solution, self.faults).valid_solution()


def judge_files(file: str | Path, solution: str | Path, **options: Any) -> Verdict:
    """`options` are those of `read`, and replace any that a JSON solution records."""
    path = as_path(solution)
    recorded = recorded_options(path) or {}
    taken = {name: value for name, value in recorded.items() if options.get(name) is None}
    note = f"Options taken from {path.name}: {as_typed(taken)}"
    try:
        instance = read(file, **(options | taken))
    except InputError as error:
        raise (InputError(f"{error}. {note}") if taken else error) from None
    verdict = judge(instance, path)
    return _noting(verdict, note) if taken else verdict


def judge(instance: Instance, path: Path) -> Verdict:
    stated, recorded = read_solution(instance, path), recorded_options(path)
    verdict = Verdict(instance, *audit(instance, stated))
    is_exact = stated.cost is None or _is_same(verdict.solution.cost or 0, stated.cost)
    if recorded is None and (verdict.faults or not is_exact):
        return _under_its_convention(verdict, stated)
    if verdict.faults and (missing := missing_options(instance, recorded or {})):
        return _hinting(verdict, f"it was solved with {as_typed(missing)}")
    return verdict


class _Match(NamedTuple):
    """A convention under which a stated cost is right. They sort with the likeliest first."""

    is_ruled_out: bool  # by the user's own --rounding
    is_rough: bool
    breaks_rules: bool
    trial: int
    unit: float


def _under_its_convention(verdict: Verdict, stated: Solution) -> Verdict:
    instance, uncosted = verdict.instance, replace(stated, cost=None)
    names, instances = zip(*_roundings(instance), strict=True)
    trials = [Verdict(other, *audit(other, uncosted)) for other in instances]
    if stated.cost is None:
        valid = [name for name, trial in zip(names, trials, strict=True) if not trial.faults]
        hint = f"it is valid with --rounding {' or '.join(valid)}"
        return _hinting(verdict, hint) if valid else verdict
    asked = instance.given.get("rounding")
    matches = [
        _Match(
            asked not in (None, names[k]),
            not _is_same(cost, stated.cost),
            bool(trial.faults),
            k,
            unit,
        )
        for k, trial in enumerate(trials)
        for unit in _units(trial.instance)
        if _is_printed_as(cost := (trial.solution.cost or 0) / unit, stated.cost)
    ]
    if not matches:
        return verdict
    match = min(matches)
    name, trial = names[match.trial], trials[match.trial]
    if match.is_ruled_out:
        return _hinting(verdict, f"the stated cost is right with --rounding {name}")
    note = f"The stated cost {stated.cost} is right"
    note += f" in units of {match.unit:g}" * (match.unit != 1)
    note += f" with distances {trial.instance.convention}"
    return _noting(trial, note + (f" (--rounding {name})." if name else "."))


def _roundings(instance: Instance) -> Iterator[tuple[str, Instance]]:
    """The instance under each rounding that its file leaves open, its own first."""
    own = [name for name, metric in METRICS.items() if metric == getattr(instance, "metric", None)]
    yield (own or [""])[0], instance
    if own and instance.source and isinstance(instance, NodeInstance):
        for name, metric in METRICS.items():
            if name not in own:
                yield name, replace(instance, metric=metric)


def _units(instance: Instance) -> list[float]:
    unit = _PUBLISHED_UNITS.get(getattr(instance, "metric", Metric.MATRIX))
    is_mixed = instance.rules is not None and len(instance.rules.vehicles) > 1
    return [1, unit] if unit and (unit < 1 or is_mixed) else [1]


def _is_printed_as(true: float, stated: float) -> bool:
    """A cost with decimals may be rounded to them, and one without must be exact."""
    if not math.isfinite(stated):
        return False
    decimals = -int(Decimal(str(stated)).as_tuple().exponent)
    if decimals <= 0:
        return _is_same(true, stated)
    return abs(true - stated) <= 0.500001 * 10.0**-decimals or agrees(stated, true)


def _is_same(true: float, stated: float) -> bool:
    return math.isclose(true, stated, rel_tol=1e-12)


def _noting(verdict: Verdict, note: str) -> Verdict:
    return verdict._replace(solution=replace(verdict.solution, notes=(note,)))


def _hinting(verdict: Verdict, hint: str) -> Verdict:
    last = [f"{fault}; {hint}" for fault in verdict.faults[-1:]]
    return verdict._replace(faults=verdict.faults[:-1] + last)
