"""What keeps a vehicle from a job even on a route of its own, and rules that contradict."""

import math
from collections.abc import Callable
from dataclasses import replace
from enum import IntEnum
from functools import partial

import numpy as np

from epose.errors import InputError
from epose.problem.instance import ArcInstance, Instance
from epose.problem.itinerary import LENGTH_TOLERANCE, excess_text, job_label, span_text, time_text
from epose.problem.plain_rules import rules_of
from epose.problem.reach import Reach, may_gain_by_detours
from epose.problem.rules import TIME_TOLERANCE, Rules

_MOST_NAMED = 10


class _Obstacle(IntEnum):
    """In the order in which they are tested."""

    SKILL = 0
    LOAD = 1
    ROAD = 2
    LENGTH = 3
    WINDOW = 4
    SHIFT = 5
    DURATION = 6
    NONE = 7


class Obstacles:
    """Arrays have a row for each vehicle type, and a column for each of `jobs`."""

    def __init__(self, instance: Instance, jobs: np.ndarray) -> None:
        self.instance, self.rules, self.jobs = instance, rules_of(instance), jobs
        self._test(Reach(instance, self.rules))
        is_far = (self._furthest > _Obstacle.LOAD) & (self._furthest < _Obstacle.NONE)
        if is_far.any() and may_gain_by_detours(instance):
            self._test(Reach(instance, self.rules, detours=True))

    @property
    def able(self) -> np.ndarray:
        return self._first == _Obstacle.NONE

    def _test(self, reach: Reach) -> None:
        """A fleet that is listed vehicle by vehicle has many types, but few that differ."""
        known: dict[tuple, tuple[np.ndarray, np.ndarray]] = {}
        tests = []
        for kind, vehicle in enumerate(self.rules.vehicles):
            key = replace(vehicle, name="", count=1), self.rules.allowed[kind].tobytes()
            if key not in known:
                known[key] = self._test_type(reach, kind)
            tests.append(known[key])
        firsts, self._figures = zip(*tests, strict=True)
        self._first = np.array(firsts)
        self._furthest = self._first.max(axis=0)

    def _test_type(self, reach: Reach, kind: int) -> tuple[np.ndarray, np.ndarray]:
        """Each job's first obstacle, and the length or time that shows it."""
        instance, rules, vehicle = self.instance, self.rules, self.rules.vehicles[kind]
        jobs = ways = self.jobs[:, None]
        along: np.ndarray | float = 0.0
        if isinstance(instance, ArcInstance):
            ways, along = 2 * jobs + (0, 1), instance.service_cost[jobs]
        sites = [rules.sites[site] for site in vehicle.reloads]

        out = reach.outward(vehicle.start)[:, ways]
        arrival = np.maximum(vehicle.earliest, rules.release[jobs]) + out[1]
        for site in sites:  # goods that are released late may be fetched from a nearer site
            there = vehicle.earliest + reach.between(vehicle.start, site.place)[1, 0]
            leaving = np.maximum(max(there, site.opens) + site.duration, rules.release[jobs])
            arrival = np.minimum(arrival, leaving + reach.outward(site.place)[1, ways])

        back = np.zeros_like(out) if vehicle.end is None else reach.homeward(vehicle.end)[:, ways]
        if rules.unloads_last and sites:
            back = np.full_like(out, math.inf)
            for site in sites:
                end = site.place if vehicle.end is None else vehicle.end
                onward = reach.between(site.place, end) + np.array([[0], [site.duration]])
                back = np.minimum(back, reach.homeward(site.place)[:, ways] + onward[:, None])

        length, rest = out[0] + along + back[0], rules.service[jobs] + back[1]
        finish, duration = np.maximum(arrival, rules.opens[jobs]) + rest, out[1] + rest
        slack = TIME_TOLERANCE * rules.horizon
        failures = np.broadcast_arrays(
            ~rules.allowed[kind, jobs],
            self._too_heavy(kind, jobs).any(axis=-1),
            np.isinf(length + duration),
            length > vehicle.max_length * (1 + LENGTH_TOLERANCE),
            arrival > rules.closes[jobs] + slack,
            finish > vehicle.latest + slack,
            duration > vehicle.max_duration + slack,
            True,
        )
        first = np.argmax(failures, axis=0)
        figures = np.choose(first, [0, 0, 0, length, arrival, finish, duration, 0])
        furthest = first.max(axis=1, keepdims=True)
        least = np.where(first == furthest, figures, math.inf).min(axis=1)
        return furthest[:, 0].astype(np.int8), least

    def _too_heavy(self, kind: int, jobs: np.ndarray) -> np.ndarray:
        rules = self.rules
        is_split = self.instance.problem == "sdvrp"
        loads = np.maximum(rules.deliveries[jobs], rules.pickups[jobs])
        return (loads > rules.vehicles[kind].capacity) & (not is_split)

    def reason(self, column: int) -> str:
        """Why no vehicle can do the job, going by the one that comes closest; or else nothing."""
        obstacle = self._furthest[column]
        if obstacle == _Obstacle.NONE:
            return ""
        rules, job = self.rules, self.jobs[column]
        closest = np.flatnonzero(self._first[:, column] == obstacle)
        kind = min(closest.tolist(), key=lambda kind: self._figures[kind][column])
        vehicle, figure = rules.vehicles[kind], self._figures[kind][column]
        nobody = "no vehicle" if rules.allowed[:, job].all() else "no vehicle that may serve it"
        match obstacle:
            case _Obstacle.SKILL:
                return "no vehicle has the skills for it, or may serve it"
            case _Obstacle.LOAD:
                kind = max(closest.tolist(), key=lambda kind: rules.vehicles[kind].capacity)
                dimension = int(self._too_heavy(kind, job).argmax())
                load = max(rules.deliveries[job, dimension], rules.pickups[job, dimension])
                excess = excess_text(
                    rules, dimension, load, rules.vehicles[kind].capacity[dimension]
                )
                return f"{nobody} can carry it: its load is {excess}"
            case _Obstacle.ROAD:
                return f"{nobody} has a road to it and back"
            case _Obstacle.LENGTH:
                return (
                    f"{nobody} can reach it within its length limit: a route to it alone is "
                    f"{figure:.10g} long, above {vehicle.max_length:.10g}"
                )
            case _Obstacle.WINDOW:
                return (
                    f"{nobody} can reach it in time: the earliest arrival is at "
                    f"{time_text(rules, figure)}, and its window closes at "
                    f"{time_text(rules, rules.closes[job])}"
                )
            case _Obstacle.SHIFT:
                return (
                    f"{nobody} can serve it in time: a route to it alone ends at "
                    f"{time_text(rules, figure)}, "
                    f"and the shift at {time_text(rules, vehicle.latest)}"
                )
        return (
            f"{nobody} can serve it in time: a route to it alone takes "
            f"{span_text(rules, figure)}, above the limit {span_text(rules, vehicle.max_duration)}"
        )


def require_consistent(
    instance: Instance, describe: Callable[[int], str] | None = None, each_job: bool = True
) -> None:
    """Raise one `InputError` for all that the rules make impossible. `describe` names a job.

    Without `each_job`, a required job that no vehicle can do passes, and ends up unserved.
    """
    rules, describe = rules_of(instance), describe or partial(job_label, instance)
    if isinstance(instance, ArcInstance):
        jobs = np.flatnonzero(instance.required)
    else:
        jobs = np.setdiff1d(np.arange(instance.size), rules.places)
    faults = _reversed_windows(instance, rules, jobs, describe)
    remedy = "correct the times"
    if each_job and not faults:
        jobs = jobs[np.isinf(rules.prizes[jobs])]
        obstacles = Obstacles(instance, jobs)
        hopeless = np.flatnonzero(~obstacles.able.any(axis=0)).tolist()
        faults = [f"{describe(jobs[c])}: {obstacles.reason(c)}" for c in hopeless[:_MOST_NAMED]]
        faults += [""] * (len(hopeless) - len(faults))
        remedy = "change the limit, leave the job out, or give it a prize to make it optional"
    if len(faults) == 1:
        raise InputError(f"{faults[0]}; {remedy}")
    if faults:
        more = [f"and {len(faults) - _MOST_NAMED:,} more"] * (len(faults) > _MOST_NAMED)
        heading = f"{len(faults):,} things are impossible; for each, {remedy}:"
        raise InputError("\n- ".join([heading, *faults[:_MOST_NAMED], *more]))


def _reversed_windows(
    instance: Instance, rules: Rules, jobs: np.ndarray, describe: Callable[[int], str]
) -> list[str]:
    reversed_jobs = jobs[rules.closes[jobs] < rules.opens[jobs]].tolist()
    spans = [(describe(j), "window", rules.opens[j], rules.closes[j]) for j in reversed_jobs]
    spans += [(f"site {instance.ids[s.place]}", "window", s.opens, s.closes) for s in rules.sites]
    spans += [
        (f"vehicle {kind.name or f'type {number}'}", "shift", kind.earliest, kind.latest)
        for number, kind in enumerate(rules.vehicles, 1)
    ]
    return [
        f"{who}: its {what} closes at {time_text(rules, closes)}, "
        f"before it opens at {time_text(rules, opens)}"
        for who, what, opens, closes in spans
        if closes < opens
    ]
