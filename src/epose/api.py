"""The functions that `epose` exports."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from epose.carp.sahid_settings import SahidSettings
from epose.errors import require
from epose.formats.earlier_plan import plan_of
from epose.formats.reading import from_graph, from_place, from_table, read
from epose.formats.reports.verdicts import judge, judge_files
from epose.problem import checker, given_plan
from epose.problem.arrays import from_coordinates, from_distances, from_edges, with_rules
from epose.problem.instance import Id, Instance
from epose.problem.operations import Site, Vehicle
from epose.problem.plain_rules import AnyInstance
from epose.problem.solution import Reload, Route, Served, Solution
from epose.solving.entry import solve
from epose.solving.method_choice import choose_method
from epose.solving.methods import SAHID_METHODS
from epose.solving.result import Result
from epose.system.budget import Budget
from epose.system.files import as_path

if TYPE_CHECKING:
    from epose.carp.comparison_report import Summary
    from epose.envs import Env
    from epose.policy.network import Policy

__all__ = [
    "Reload",
    "Result",
    "Route",
    "SahidSettings",
    "Served",
    "Site",
    "Solution",
    "Vehicle",
    "check",
    "compare",
    "from_coordinates",
    "from_distances",
    "from_edges",
    "from_graph",
    "from_place",
    "from_table",
    "load_policy",
    "read",
    "solve",
    "starting_from",
    "with_rules",
]


def check(instance: Instance | str | Path, solution: Any, **options: Any) -> Solution:
    """Re-cost a plan, as `starting_from` takes it. `InvalidSolution` lists a wrong one's faults.

    An instance's file is read with `options`, and with those that a JSON solution records.
    """
    if isinstance(instance, str | Path):
        if isinstance(solution, str | Path):
            return judge_files(instance, solution, **options).valid_solution()
        instance = read(instance, **options)
    else:
        require(not options, f"give {', '.join(options)} when the instance is made or read")
    if isinstance(solution, str | Path):
        return judge(instance, as_path(solution)).valid_solution()
    if isinstance(solution, list | tuple | dict):
        solution = given_plan.listed_plan(instance, solution)
    return checker.check(instance, plan_of(instance, solution))


def starting_from(
    instance: AnyInstance, plan: Any, locked: Collection[Id] = (), keep: bool = False
) -> AnyInstance:
    """The instance with a plan to start from. The `locked` vehicles keep their routes as they are.

    `plan` is a `Result`, a `Solution`, its file, a list of routes, or a dict of routes by vehicle.
    With `keep`, a job leaves its vehicle only for a clear gain.
    """
    if isinstance(plan, str | Path) or hasattr(plan, "columns"):
        plan = plan_of(instance, plan)
    return given_plan.starting_from(instance, plan, locked, keep)


def load_policy(checkpoint: str | Path, problem: "str | Env | None" = None) -> "Policy":
    """A trained policy, such as `pretrained/cvrp`. `problem` names an environment of your own."""
    from epose.policy import checkpoints

    return checkpoints.load_policy(checkpoint, problem)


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
    folder = as_path(out_dir)
    found = run_all(solve, _told_apart(instances), methods, runs, protocol, folder, jobs)
    return write_report(found, folder, time_limit is not None, wandb)


def _told_apart(instances: Sequence[Instance]) -> list[Instance]:
    """Instances from arrays share a name, so those after the first get their position as well."""
    names = [instance.name for instance in instances]
    return [
        replace(instance, name=f"{instance.name}-{position + 1}")
        if instance.source is None and instance.name in names[:position]
        else instance
        for position, instance in enumerate(instances)
    ]
