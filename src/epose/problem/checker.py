"""Re-costs a solution from its instance alone, and names every rule that it breaks."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epose.errors import InvalidSolution
from epose.problem.edge_checks import EdgeDriver
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.itinerary import LENGTH_TOLERANCE, Driver, Itinerary, job_id, tidy
from epose.problem.obstacles import Obstacles
from epose.problem.solution import Route, Solution, Unserved
from epose.problem.stop_checks import StopDriver

__all__ = ["LENGTH_TOLERANCE", "Audit", "audit", "check", "checking_seconds"]

_MOST_NAMED = 20  # of the jobs that a plan misses


class Audit(NamedTuple):
    """A plan with its true figures, and a sentence for each rule that it breaks."""

    solution: Solution
    faults: list[str]

    def valid_solution(self) -> Solution:
        if self.faults:
            heading = [f"the solution breaks {len(self.faults)} rules:"] * (len(self.faults) > 1)
            message = "\n- ".join([*heading, *self.faults])
            raise InvalidSolution(message, faults=self.faults, solution=self.solution)
        return self.solution


def check(instance: Instance, solution: Solution, partial: bool = False) -> Solution:
    """The solution with true costs, loads, times and walks. Raises `InvalidSolution` if wrong.

    A `partial` one may leave required jobs out. They add nothing to its cost.
    """
    return audit(instance, solution, partial).valid_solution()


def audit(instance: Instance, solution: Solution, partial: bool = False) -> Audit:
    """As `check`, but a wrong plan is costed too, without the entries that cannot be driven."""
    driver = driver_for(instance)
    stated, vehicles, plans = itineraries(driver, solution.routes)
    routes = driver.drive_all(stated, plans)
    calls = np.concatenate([np.zeros(0, int), *(plan.calls for plan in plans)])
    visits = np.bincount(calls[calls >= 0], minlength=len(driver.is_job))
    driver.check_visits(visits)
    _check_locks(driver, dict(zip(vehicles, plans, strict=True)))
    left_out = np.flatnonzero(driver.is_job & (visits == 0))
    prizes = driver.rules.prizes[left_out]
    if not partial:
        _name_missing(driver, left_out[np.isinf(prizes)].tolist())
    cost = driver.number(math.fsum([*(r.cost or 0 for r in routes), *prizes[np.isfinite(prizes)]]))
    _check_stated(driver, "the solution's cost", solution.cost, cost)
    for plan, given, true in zip(plans, stated, routes, strict=True):
        for figure in ("cost", "load", "distance", "duration"):
            what = f"the {figure} of {plan.title}"
            _check_stated(driver, what, getattr(given, figure), getattr(true, figure))
    unserved = _unserved(driver, left_out, plans)
    notes = driver.notes(cost)
    return Audit(Solution(instance.problem, routes, cost, unserved, notes), driver.faults)


def driver_for(instance: Instance) -> StopDriver | EdgeDriver:
    return StopDriver(instance) if isinstance(instance, NodeInstance) else EdgeDriver(instance)


def itineraries(
    driver: StopDriver | EdgeDriver, routes: list[Route]
) -> tuple[list[Route], list[int], list[Itinerary]]:
    """The routes that call anywhere, each with its vehicle's position and its calls."""
    instance, rules = driver.instance, driver.rules
    field = "stops" if isinstance(instance, NodeInstance) else "edges"
    if any(getattr(route, field) is None for route in routes):
        driver.faults.append(f"a {instance.problem} route must list {field}")
    routes = [route for route in routes if getattr(route, field)]
    if instance.problem == "tsp" and len(routes) != 1:
        driver.faults.append(f"a tour is one route, but there are {len(routes)}")
    fleet = instance.vehicles if driver.is_plain else len(rules.vehicle_types)
    if fleet is not None and len(routes) > fleet:
        driver.faults.append(f"{len(routes)} routes, but only {fleet} vehicles")
    vehicles = list(range(len(routes))) if driver.is_plain else _vehicles(driver, routes)
    kept_routes, kept_vehicles, plans = [], [], []
    for number, (route, vehicle) in enumerate(zip(routes, vehicles, strict=True), 1):
        title, kind = f"route {number}", 0
        if not driver.is_plain:
            label, kind = rules.vehicle_labels[vehicle], int(rules.vehicle_types[vehicle])
            route, title = replace(route, vehicle=label), _title(number, label)
        plan = driver.itinerary(route, title, kind)
        if len(plan.calls):
            kept_routes.append(route)
            kept_vehicles.append(vehicle)
            plans.append(plan)
    return kept_routes, kept_vehicles, plans


def _title(number: int, vehicle: int | str) -> str:
    """What messages call a route."""
    if isinstance(vehicle, str):
        return vehicle
    return f"route {number}" if vehicle == number else f"route {number} (vehicle {vehicle})"


def _vehicles(driver: Driver, routes: list[Route]) -> list[int]:
    """Each route's position in the fleet. One that names no vehicle takes the first idle one."""
    labels = driver.rules.vehicle_labels
    positions = {str(label): position for position, label in enumerate(labels)}
    named = [None if r.vehicle is None else positions.get(str(r.vehicle)) for r in routes]
    taken: dict[int, int] = {}  # a position, and the first route that names it
    for number, (route, position) in enumerate(zip(routes, named, strict=True), 1):
        if route.vehicle is None:
            if len(driver.rules.vehicles) > 1:
                driver.faults.append(f"route {number} must name its vehicle, since they differ")
        elif position is None:
            driver.faults.append(f"route {number}: the fleet has no vehicle {route.vehicle}")
        elif taken.setdefault(position, number) != number:
            driver.faults.append(
                f"vehicle {route.vehicle} drives both route {taken[position]} and route {number}"
            )
    idle = (position for position in range(len(labels)) if position not in taken)
    return [next(idle, 0) if position is None else position for position in named]


def _check_locks(driver: Driver, plans: dict[int, Itinerary]) -> None:
    for vehicle, calls, locked, _ in driver.rules.given:
        if locked and list(calls) != (plans[vehicle].calls.tolist() if vehicle in plans else []):
            label = driver.rules.vehicle_labels[vehicle]
            driver.faults.append(f"the route of vehicle {label} is locked, but was changed")


def _name_missing(driver: Driver, jobs: list[int]) -> None:
    is_arcs = isinstance(driver.instance, ArcInstance)
    fault = "is served 0 times, but is required once" if is_arcs else "is never visited"
    driver.faults += [f"{driver.label(job)} {fault}" for job in jobs[:_MOST_NAMED]]
    if more := jobs[_MOST_NAMED:]:
        driver.faults.append(f"{len(more):,} more {'edges' if is_arcs else 'stops'} are missing")


def _check_stated(driver: Driver, what: str, stated: float | None, true: float | None) -> None:
    if stated is not None and true is not None and not agrees(stated, true):
        driver.faults.append(f"{what} is stated as {stated}, but is {true}")


def agrees(stated: float, true: float) -> bool:
    exact = isinstance(true, int) and isinstance(stated, int)
    return math.isclose(stated, true, rel_tol=0 if exact else 1e-6)


def _unserved(driver: Driver, jobs: np.ndarray, plans: list[Itinerary]) -> list[Unserved]:
    if not len(jobs):
        return []
    instance, rules = driver.instance, driver.rules
    obstacles = Obstacles(instance, jobs)
    used = np.bincount([plan.kind for plan in plans], minlength=len(rules.vehicles))
    is_idle = used < [kind.count for kind in rules.vehicles]
    room = np.asarray(obstacles.able[is_idle].any(axis=0))
    columns = jobs.tolist(), rules.prizes[jobs].tolist(), room.tolist()
    found = []
    for column, (job, prize, has_room) in enumerate(zip(*columns, strict=True)):
        required = prize == math.inf
        if not (reason := obstacles.reason(column)):
            if not required:
                reason = f"not worth its prize of {tidy(prize)}"
                reason += ", or the fleet is full" * (not has_room)
            elif has_room:
                reason = "it is on no route, though an idle vehicle could serve it"
            else:
                reason = "the fleet is full: every vehicle that could serve it has other work"
        found.append(Unserved(job_id(instance, job), reason, required))
    return found


def checking_seconds(instance: Instance, least_routes: int = 0) -> float:
    """About how long `check` will take."""
    routes = max(least_routes, instance.loads.demand.sum() / max(instance.loads.capacity, 1))
    if instance.rules is not None:  # windows make routes shorter than their loads would
        routes = max(routes, min(instance.size / 10, len(instance.rules.vehicle_types)))
    per_job = 3e-5 if isinstance(instance, ArcInstance) else 3e-6
    return 0.003 + per_job * instance.size + (1e-4 if instance.rules is None else 1.5e-4) * routes
