"""Solving one instance by any method."""

import signal
import time
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from weakref import WeakSet

from epose.carp.sahid_settings import SahidSettings
from epose.errors import NoSolutionFound, require
from epose.problem.checker import check, checking_seconds
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.solving.dispatch import Solver
from epose.solving.districts.street_search import street_solution, suits_streets
from epose.solving.method_choice import choose_method
from epose.solving.methods import SAHID_METHODS
from epose.solving.result import Result
from epose.solving.unchecked import unchecked_solution
from epose.system.budget import Budget
from epose.tracking import Callback, History, Tracker

MAX_THREADS = 256
_LOADING_SHARE = 0.25
_charged: WeakSet[Instance] = WeakSet()  # whose reading a solve has already paid for


def solve(
    instance: Instance,
    *,
    method: str = "auto",
    time_limit: float | None = None,
    iterations: int | None = None,
    seed: int = 0,
    threads: int = 1,
    ckpt: str | Path | None = None,
    start_seed: int | None = None,
    sahid: SahidSettings | None = None,
    count_loading: bool = True,
    callbacks: Sequence[Callback] = (),
) -> Result:
    """The best solution found within the limit, checked. Ctrl-C ends the search early.

    With `count_loading`, `time_limit` includes the time that `read` took, in an instance's first
    solve, and gives up to a quarter to loading or compiling the kernels, which only a first call
    does. With no limit, a short one follows from the instance's size. SAHiD runs that share a
    `start_seed` share their start. If required work does not fit, `NoSolutionFound.result` holds
    the best partial plan.
    """
    require(
        isinstance(instance, NodeInstance | ArcInstance),
        "solve takes an instance, such as epose.read(path) or epose.from_coordinates(array)",
    )
    method = choose_method(instance, method, ckpt)
    require(isinstance(seed, Integral) and seed >= 0, f"the seed must be 0 or more, not {seed}")
    require(1 <= threads <= MAX_THREADS, f"threads must be 1 to {MAX_THREADS}, not {threads}")
    require(threads == 1 or method not in SAHID_METHODS, f"{method} runs on one thread")
    budget, history = Budget(time_limit, iterations), History()
    solver = Solver(instance, method, budget, Tracker([history, *callbacks]), int(seed), threads)
    if sahid is not None:
        require(method in SAHID_METHODS, f"sahid= is for the SAHiD methods, not for {method}")
        solver.sahid = sahid
    if method in ("policy", "hybrid"):
        from epose.policy.planning import policy_for

        solver.policy = policy_for(instance, ckpt)

    budget.started = time.perf_counter()
    if count_loading:
        budget.started -= instance.read_seconds * (instance not in _charged)
        _charged.add(instance)
        budget.loading_allowance = _LOADING_SHARE * (time_limit or 0)
    budget.keep_back(checking_seconds(instance))
    with solver.tracker, budget.ending_on(signal.SIGINT):
        on_streets = suits_streets(solver)
        found = street_solution(solver) if on_streets else unchecked_solution(solver, start_seed)
    solution = check(instance, found, partial=True)
    if not solution.unserved:
        solution = replace(solution, notes=solution.notes + found.notes)
    result = Result(
        instance, solution, history.records, method, int(seed), budget.elapsed, budget.interrupted
    )
    if missing := sum(job.required for job in solution.unserved):
        what = "stop" if isinstance(instance, NodeInstance) else "edge"
        raise NoSolutionFound(
            f"no solution within the fleet and its limits was found: the best plan leaves out "
            f"{missing:,} required {what}{'s' * (missing > 1)}; "
            + " ".join(["allow more time, more vehicles or longer routes.", *found.notes]),
            result,
        )
    return result
