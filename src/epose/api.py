"""The functions that `epose` exports."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from epose.carp.sahid_settings import SahidSettings
from epose.errors import InvalidSolution, require
from epose.formats.reading import read
from epose.formats.reports.solution_files import differing_options, read_solution
from epose.problem import checker
from epose.problem.arrays import from_coordinates, from_distances, from_edges
from epose.problem.instance import Instance
from epose.problem.solution import Route, Served, Solution
from epose.solving.entry import solve
from epose.solving.method_choice import choose_method
from epose.solving.methods import SAHID_METHODS
from epose.solving.result import Result
from epose.streets.loading import from_graph, from_place
from epose.system.budget import Budget

if TYPE_CHECKING:
    from epose.carp.comparison_report import Summary

__all__ = [
    "Result",
    "Route",
    "SahidSettings",
    "Served",
    "Solution",
    "check",
    "compare",
    "from_coordinates",
    "from_distances",
    "from_edges",
    "from_graph",
    "from_place",
    "read",
    "solve",
]


def check(instance: Instance, solution: Solution | Result | str | Path) -> Solution:
    """Re-cost a solution, or a JSON, .sol or .tour file. A wrong one raises `InvalidSolution`."""
    if isinstance(solution, Result):
        solution = solution.solution
    if isinstance(solution, Solution):
        return checker.check(instance, solution)
    try:
        return checker.check(instance, read_solution(instance, Path(solution)))
    except InvalidSolution as error:
        if options := differing_options(instance, Path(solution)):
            raise InvalidSolution(f"{error}; it was solved with {options}") from None
        raise


def compare(
    instances: Sequence[Instance],
    out_dir: str | Path,
    *,
    methods: Sequence[str] = SAHID_METHODS,
    runs: int = 25,
    iterations: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int = -1,
    wandb: bool = False,
) -> list["Summary"]:
    """Run each method `runs` times on each instance, and write tables and curves to `out_dir`.

    Runs that the folder already holds are kept. `jobs` is joblib's `n_jobs`.
    """
    from epose.carp.comparison_report import write_report
    from epose.carp.experiment import Protocol, run_all

    require(instances and methods, "give at least one instance and one method")
    require(runs >= 1 and jobs != 0, "runs and jobs must be at least 1")
    require(seed >= 0, f"the seed must be 0 or more, not {seed}")
    methods = list(dict.fromkeys(choose_method(i, method) for i in instances for method in methods))
    require(
        not Budget(time_limit, iterations).is_open or set(methods) <= set(SAHID_METHODS),
        "only SAHiD has a default budget here; give --time-limit or --iterations",
    )
    protocol = Protocol(iterations, time_limit, seed)
    found = run_all(solve, instances, methods, runs, protocol, Path(out_dir), jobs)
    return write_report(found, Path(out_dir), time_limit is not None, wandb)
