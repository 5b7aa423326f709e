"""Drives one or several runs through a budget."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np

from epose.model.instance import Instance, NodeInstance
from epose.search.fleet import FleetProblem
from epose.search.population import FleetRun
from epose.search.settings import Moves, Schedule
from epose.search.single_tour import TourProblem, TourRun
from epose.stopping import Budget
from epose.tasks.model import Plan, Tasks, task_sources
from epose.tracking import Tracker

DEFAULT_SCHEDULE = Schedule()
_SMALLEST_TOUR = 9  # below this there is no room for a double bridge
_RECORDS = 400
# From half-way on, threads regularly all continue from the best working solution.
_MEETINGS = np.linspace(0.5, 0.95, 10)


class Run(Protocol):
    chunk: int

    @property
    def cost(self) -> float: ...
    @property
    def best_cost(self) -> float: ...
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
    return [FleetRun(fleet, generator, Moves(), schedule) for generator in generators]


def _plane(instance: Instance) -> np.ndarray | None:
    """Each task's place on a plane, if distances follow from places."""
    if not isinstance(instance, NodeInstance) or instance.matrix is not None:
        return None
    return instance.plane()[task_sources(instance)]


def search(runs: Sequence[Run], budget: Budget, tracker: Tracker) -> Plan | None:
    """The best feasible plan. An iteration budget applies to each run."""
    done, meetings, recorded = 0, 0, -1.0
    at_start = budget.used(0)
    with ThreadPoolExecutor(len(runs)) as pool:
        while not budget.exhausted(done):
            progress = (budget.used(done) - at_start) / (1 - at_start)
            expected = budget.iterations or max(1.0, done / (progress or 1))
            count = min(runs[0].chunk, (budget.iterations or 2**62) - done)
            if progress >= recorded + 1 / _RECORDS:
                recorded = progress
                _record(runs, tracker, budget, done)
            helpers = [pool.submit(run.advance, count, progress, expected) for run in runs[1:]]
            runs[0].advance(count, progress, expected)
            for helper in helpers:
                helper.result()
            done += count
            if helpers and (due := int(np.searchsorted(_MEETINGS, progress))) > meetings:
                meetings = due
                _follow_leader(runs)
    plans = [run.best() for run in runs]
    _record(runs, tracker, budget, done)
    return plans[int(np.argmin([run.best_cost for run in runs]))]


def _follow_leader(runs: Sequence[Run]) -> None:
    leader = min(runs, key=lambda run: run.cost)
    plan = leader.working()
    for run in runs:
        if run is not leader:
            run.adopt(plan)


def _record(runs: Sequence[Run], tracker: Tracker, budget: Budget, done: int) -> None:
    record = budget.moment(done)
    record["cost"] = float(min(run.cost for run in runs))
    if (best := min(run.best_cost for run in runs)) < np.inf:
        record["best"] = float(best)
    tracker.record(record)
