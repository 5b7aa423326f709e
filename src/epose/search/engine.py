"""Drives one or several runs through a budget."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np

from epose.problem.instance import Instance, NodeInstance
from epose.search.annealer import Annealer
from epose.search.first_plan import build_first_plan
from epose.search.fleet_problem import FleetProblem
from epose.search.parameters import RULED_SCHEDULE, Moves, Schedule
from epose.search.population import FleetRun
from epose.search.ruled_annealer import RuledAnnealer
from epose.search.ruled_problem import RuledProblem
from epose.search.single_tour import TourProblem, TourRun
from epose.system.budget import Budget
from epose.tasks.definition import Plan, Tasks, task_sources
from epose.tracking import Record, Tracker

DEFAULT_SCHEDULE = Schedule()
_SMALLEST_TOUR = 9  # below this there is no room for a double bridge
_RECORDS = 400
_FEWEST_CHUNKS = 4  # a run cools, and hardens its limits, only between chunks
_LEAST_SHARE = 0.1  # of a time limit goes to the search, however long it took to get there
# Threads wait for each other only here, and then all continue from the best working solution.
_MEETINGS = np.linspace(0.5, 0.95, 10)


class Run(Protocol):
    chunk: int

    @property
    def cost(self) -> float: ...
    @property
    def best_cost(self) -> float: ...
    def figures(self) -> tuple[float, float]: ...
    def working(self) -> Plan: ...
    def best(self) -> Plan | None: ...
    def adopt(self, plan: Plan) -> None: ...
    def advance(self, count: int, progress: float, expected_iterations: float) -> None: ...


def default_seconds(instance: Instance) -> float:
    """A short search that suits the instance's size."""
    per_task = 0.002 if instance.problem == "tsp" else 0.02
    return min(max(per_task * instance.size, 0.1), 30.0)


def prepare_runs(
    instance: Instance,
    tasks: Tasks,
    seed: int,
    threads: int,
    start: Plan | None = None,
    schedule: Schedule = DEFAULT_SCHEDULE,
) -> Sequence[Run]:
    generators = np.random.default_rng(seed).spawn(threads)
    if instance.problem == "tsp" and instance.size >= _SMALLEST_TOUR:
        tour = TourProblem(tasks, _plane(instance), start)
        return [TourRun(tour, generator) for generator in generators]
    fleet = FleetProblem(tasks, 1 if tasks.single_route else instance.vehicles, start)
    return [FleetRun(Annealer(fleet, one, Moves(), schedule), one) for one in generators]


def prepare_ruled_runs(
    tasks: Tasks,
    given: Plan,
    keeps_given: bool,
    seed: int,
    threads: int,
    schedule: Schedule = RULED_SCHEDULE,
) -> Sequence[Run]:
    """With `keeps_given`, it costs something to move a job off its vehicle in `given`."""
    builder, *generators = np.random.default_rng(seed).spawn(threads + 1)
    problem = RuledProblem(tasks, given, keeps_given)
    build_first_plan(problem, builder)
    return [FleetRun(RuledAnnealer(problem, one, schedule), one) for one in generators]


def _plane(instance: Instance) -> np.ndarray | None:
    """Each task's place on a plane, if distances follow from places."""
    if not isinstance(instance, NodeInstance) or instance.matrix is not None:
        return None
    return instance.plane()[task_sources(instance)]


class _Worker:
    """Takes one run through the budget, at its own pace."""

    def __init__(self, run: Run, budget: Budget) -> None:
        self.run, self.budget, self.done = run, budget, budget.iterations_spent
        self.used_before = budget.used(self.done)
        self.publish()

    @property
    def progress(self) -> float:
        if self.budget.exhausted(self.done):
            return 1.0
        return (self.budget.used(self.done) - self.used_before) / (1 - self.used_before)

    def publish(self) -> None:
        """Other threads read these, since the run itself may be half-way through a change."""
        self.rank = float(self.run.best_cost)
        self.cost, self.best_cost = map(float, self.run.figures())

    def work_until(self, goal: float, observe: Callable[[float], None] = lambda _: None) -> None:
        limit, spent = self.budget.iterations, self.budget.iterations_spent
        left = (limit or 2**62) - spent
        chunk = min(self.run.chunk, math.ceil(left / _FEWEST_CHUNKS))
        while (progress := self.progress) < goal:
            observe(progress)
            own = self.done - spent
            count, expected = min(chunk, left - own), max(1.0, own / (progress or 1))
            if limit and (self.budget.seconds is None or not own):
                expected = left
            self.run.advance(count, progress, expected)
            self.done += count
            self.publish()


def search(
    runs: Sequence[Run], budget: Budget, tracker: Tracker, hopeless: float | None = None
) -> Plan | None:
    """The best feasible plan. An iteration budget applies to each run.

    If half of the budget brings no plan that costs less than `hopeless`, the search gives up and
    leaves the rest of the budget for another.
    """
    budget.leave(_LEAST_SHARE)
    first, *others = workers = [_Worker(run, budget) for run in runs]
    recorded = -1.0

    def record_if_due(progress: float) -> None:
        nonlocal recorded
        if progress >= recorded + 1 / _RECORDS:
            recorded = progress
            tracker.record(_record(workers, budget))

    with ThreadPoolExecutor(len(runs)) as pool:
        try:
            for goal in (*_MEETINGS, 1.0):
                if goal < 1 and first.progress >= goal:  # the last goal is for the others too
                    continue
                helpers = [pool.submit(worker.work_until, goal) for worker in others]
                first.work_until(goal, record_if_due)
                for helper in helpers:
                    helper.result()
                if hopeless is not None and all(run.best_cost >= hopeless for run in runs):
                    budget.iterations_spent = max(worker.done for worker in workers)
                    break
                if others and first.progress < 1:
                    _follow_leader(runs)
        except BaseException:
            budget.interrupted = True  # or the other threads would work on to their goal
            raise
    plans = [run.best() for run in runs]
    for worker in workers:
        worker.publish()
    tracker.record(_record(workers, budget))
    return plans[int(np.argmin([run.best_cost for run in runs]))]


def _follow_leader(runs: Sequence[Run]) -> None:
    leader = min(runs, key=lambda run: run.cost)
    plan = leader.working()
    for run in runs:
        if run is not leader:
            run.adopt(plan)


def _record(workers: Sequence[_Worker], budget: Budget) -> Record:
    record = budget.moment(sum(worker.done for worker in workers) // len(workers))
    record["cost"] = min(worker.cost for worker in workers)
    if (best := min(workers, key=lambda worker: worker.rank).best_cost) < np.inf:
        record["best"] = best
    return record
