"""Solving one instance by any method."""

import signal
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from epose.errors import NoSolutionFound, require
from epose.jit import announcing_compilation
from epose.methods import METHODS, SAHID_METHODS
from epose.model.arrays import from_coordinates, from_edges
from epose.model.checker import check
from epose.model.instance import ArcInstance, Instance, NodeInstance
from epose.model.options import MAX_REQUIRED_EDGES, require_within
from epose.result import Result
from epose.stopping import Budget
from epose.tasks.costs import longest_route, total_cost
from epose.tasks.distances import Points
from epose.tasks.model import DEPOT, Plan, Tasks, tasks_of
from epose.tasks.plans import plan_to_solution
from epose.tracking import Callback, History, Tracker

MAX_THREADS = 256
_POLICY_SHARE = 0.2  # of a hybrid run's time
_LOADING_SHARE = 0.25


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
    count_loading: bool = True,
    callbacks: Sequence[Callback] = (),
) -> Result:
    """The best solution found within the limit, checked. Ctrl-C ends the search early.

    With `count_loading`, `time_limit` includes the time that `read` took, and gives up to a quarter
    to loading or compiling the kernels, which only a first call does. With no limit, a short one
    follows from the instance's size. SAHiD runs that share a `start_seed` share their start.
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
    solver = _Solver(instance, method, budget, Tracker([history, *callbacks]), int(seed), threads)
    if method in ("policy", "hybrid"):
        from epose.policy.planning import policy_for

        solver.policy = policy_for(instance, ckpt)

    budget.started = time.perf_counter()
    if count_loading:
        budget.started -= instance.read_seconds
        budget.loading_allowance = _LOADING_SHARE * (time_limit or 0)
    budget.keep_back(_finishing_seconds(instance))
    plan = solver.plan(start_seed)
    if plan is None:
        raise NoSolutionFound(
            "no solution within the fleet and length limits was found; "
            "allow more time, more vehicles or longer routes"
        )
    solution = check(instance, plan_to_solution(instance, plan))
    return Result(
        instance, solution, history.records, method, int(seed), budget.elapsed, budget.interrupted
    )


def choose_method(instance: Instance, method: str, ckpt: str | Path | None = None) -> str:
    """The method that `method` stands for, if it suits the instance."""
    require(method in METHODS, f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if method == "auto":
        method = "search" if ckpt is None else "hybrid"
    require(ckpt is None or method in ("policy", "hybrid"), "--ckpt is for policy and hybrid only")
    if method in SAHID_METHODS:
        require(
            instance.problem in ("carp", "cvrp") and instance.vehicles is None,
            f"{method} solves carp and cvrp with no fleet limit; use --method search",
        )
        require_within(instance.size, MAX_REQUIRED_EDGES, f"stops for {method}")
    require(
        method != "policy" or not (instance.vehicles or instance.max_length),
        "a policy knows no fleet or length limit; use --method hybrid or search",
    )
    return method


@dataclass
class _Solver:
    instance: Instance
    method: str
    budget: Budget
    tracker: Tracker
    seed: int = 0
    threads: int = 1
    policy: Any = None

    def plan(self, start_seed: int | None) -> Plan | None:
        with announcing_compilation():
            if isinstance(self.instance, ArcInstance):
                with self.budget.loading():
                    _load_shortest_paths()
            tasks = tasks_of(self.instance)
            with self.budget.loading():
                kind = None if isinstance(tasks.distances, Points) else tasks.distances.dtype
                _load_kernels(self.method, self.instance.problem == "tsp", kind)
        with self.tracker, self.budget.ending_on(signal.SIGINT):
            return self.run(tasks, self.seed if start_seed is None else start_seed)

    def run(self, tasks: Tasks, start_seed: int) -> Plan | None:
        if len(tasks.demand) == 1:
            self.tracker.record(self.budget.moment(0) | {"cost": 0, "best": 0})
            return Plan.unsplit(tasks, np.full(int(self.instance.problem == "tsp"), DEPOT))
        if self.method in SAHID_METHODS:
            return self._sahid(tasks, start_seed)
        if self.method == "policy":
            return self._decode(tasks, self.budget, self.tracker)
        return self._search(tasks)

    def _sahid(self, tasks: Tasks, start_seed: int) -> Plan | None:
        from epose.carp.sahid import PAPER_ITERATIONS, SahidSettings, initial_routes, sahid
        from epose.carp.variants import VARIANTS

        if self.budget.is_open:
            self.budget.iterations = PAPER_ITERATIONS
        settings, generator = SahidSettings(), np.random.default_rng([self.seed, 1])
        start, tuner = initial_routes(tasks, settings, start_seed), VARIANTS[self.method](generator)
        plan = sahid(tasks, start, tuner, settings, generator, self.budget, self.tracker)
        return plan if longest_route(tasks, plan.arcs) <= tasks.max_length else None

    def _search(self, tasks: Tasks) -> Plan | None:
        from epose.search.engine import default_seconds, prepare_runs, search

        budget, start = self.budget, None
        if budget.is_open:
            budget.seconds = budget.elapsed + default_seconds(self.instance)
        if self.method == "hybrid":
            share = budget.seconds and _POLICY_SHARE * budget.seconds
            start = self._decode(tasks, Budget(share), Tracker())
        runs = prepare_runs(self.instance, tasks, self.seed, self.threads, start)
        return search(runs, budget, self.tracker)

    def _decode(self, tasks: Tasks, budget: Budget, tracker: Tracker) -> Plan:
        from epose.policy.planning import policy_plans

        assert isinstance(self.instance, NodeInstance)
        found: list[tuple[float, Plan]] = []
        for plan in policy_plans(self.policy, self.instance, budget, self.threads):
            found.append((total_cost(tasks, plan.arcs), plan))
            costs = {"cost": found[-1][0], "best": min(cost for cost, _ in found)}
            tracker.record(budget.moment(len(found)) | costs)
        return min(found, key=lambda pair: pair[0])[1]


@cache
def _load_shortest_paths() -> None:
    tasks_of(from_edges([(0, 1, 1, 1)]))


@cache
def _load_kernels(method: str, is_tour: bool, matrix_type: np.dtype | None) -> None:
    """Solve a toy with the same kind of distances, so that its kernels are compiled or loaded."""
    coords = np.random.default_rng(0).random((12, 2))
    demands: dict = {} if is_tour else {"demands": np.arange(12), "capacity": 20}
    toy = from_coordinates(coords, **demands)
    tasks = tasks_of(toy)
    points = Points(toy.points, int(toy.metric))
    tasks = tasks._replace(
        distances=np.array(tasks.distances, matrix_type) if matrix_type is not None else points
    )
    if method == "policy":
        total_cost(tasks, np.zeros(1, np.int64))
        return
    method, iterations = (method, 2) if method in SAHID_METHODS else ("search", 200)
    _Solver(toy, method, Budget(iterations=iterations), Tracker()).run(tasks, 0)


def _finishing_seconds(instance: Instance) -> float:
    """About how long the checker will take."""
    if isinstance(instance, ArcInstance):
        return 0.003 + (3e-5 + 5e-9 * len(instance.ends)) * instance.size
    routes = instance.loads.demand.sum() / instance.loads.capacity
    return 0.003 + 3e-6 * instance.size + 1e-4 * routes
