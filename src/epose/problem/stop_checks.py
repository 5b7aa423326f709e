"""The checker's part for routes of stops."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from epose.problem.instance import NodeInstance
from epose.problem.itinerary import Driver, Itinerary
from epose.problem.rounding import ROUNDING_METRICS
from epose.problem.solution import Route
from epose.problem.street_map import RoadLegs

_NOTABLE_SHARE = 0.005  # of the cost, that rounding may move without a word
_MOST_CHOICES = 24  # of sides, kept at each stop


class StopDriver(Driver):
    instance: NodeInstance

    def __init__(self, instance: NodeInstance) -> None:
        super().__init__(instance)
        self.delivered = np.zeros(instance.size)
        self.is_job = np.ones(instance.size, bool)
        if instance.problem != "tsp":
            self.is_job[self.rules.places] = False
        self._walks: list[tuple[np.ndarray, float]] = []  # each with its cost per distance
        # The sites follow the stops in reverse, so that a call of ~k indexes site k's node.
        sites = [site.place for site in self.rules.sites[::-1]]
        self._nodes = np.append(np.arange(instance.size), np.array(sites, int))

    def itinerary(self, route: Route, title: str, kind: int) -> Itinerary:
        """Leaves out, as faults, the stops that no route can have."""
        positions = map(self.position, route.stops or ())
        calls = np.array([position for position in positions if position is not None], int)
        if self.is_job[calls].all():
            return Itinerary(title, kind, calls)
        sites, kept = self.sites_by_place(kind), []
        for call in calls.tolist():
            if self.is_job[call] or call in sites:
                kept.append(sites.get(call, call))
            else:
                self.faults.append(f"{title} lists the depot {self.id(call)} among its stops")
        return Itinerary(title, kind, np.array(kept, int))

    def drive_all(self, routes: list[Route], plans: list[Itinerary]) -> list[Route]:
        return [self._drive_one(*pair) for pair in zip(routes, plans, strict=True)]

    def _drive_one(self, route: Route, plan: Itinerary) -> Route:
        instance, vehicle = self.instance, self.rules.vehicles[plan.kind]
        if len(plan.calls) < len(route.stops or ()):
            stops = [self.id(call) for call in plan.calls.tolist()]
            route = Route(stops, vehicle=route.vehicle)
        start, end = ([vehicle.start], [] if vehicle.end is None else [vehicle.end])
        if instance.problem == "tsp":
            start, end = [], [plan.calls[0]]
        walk = np.concatenate([start, self._nodes[plan.calls], end]).astype(int)
        if instance.road_legs is not None:
            return self._drive_on_roads(route, plan, walk, instance.road_legs)
        self._walks.append((walk, vehicle.distance_cost))
        lengths = instance.distances(walk[:-1], walk[1:])
        if self.is_plain:
            load = self._deliver(route, plan)
            return self.drive_plain(route, plan, math.fsum(self._legs(plan, walk, lengths)), load)
        if instance.durations is None:
            lengths = self._legs(plan, walk, lengths)
            return self._drive_legs(route, plan, lengths, lengths * self.rules.pace)
        legs = np.stack([lengths, instance.durations[walk[:-1], walk[1:]]])
        return self._drive_legs(route, plan, *self._legs(plan, walk, legs))

    def _drive_legs(
        self, route: Route, plan: Itinerary, lengths: np.ndarray, travel: np.ndarray
    ) -> Route:
        if len(travel) == len(plan.calls):  # an open end
            travel = np.append(travel, 0)
        return self.drive(replace(route, legs=lengths), plan, math.fsum(lengths), travel)

    def _legs(self, plan: Itinerary, walk: np.ndarray, legs: np.ndarray) -> np.ndarray:
        """A leg without a road is a fault, and then counts for nothing."""
        if np.isfinite(legs).all():
            return legs
        missing = np.isinf(np.atleast_2d(legs)).any(axis=0)
        for leg in np.flatnonzero(missing).tolist():
            origin, target = (self.instance.ids[node] for node in walk[leg : leg + 2])
            self.faults.append(f"{plan.title} goes from {origin} to {target}, but no road does")
        return np.where(missing, 0, legs)

    def _drive_on_roads(
        self, route: Route, plan: Itinerary, walk: np.ndarray, roads: RoadLegs
    ) -> Route:
        def driven(sides: list[int]) -> tuple[Route, list[str]]:
            earlier, self.faults = self.faults, []
            rows = 2 * walk + np.array([0, *sides, 0])[: len(walk)]
            legs = np.stack([table[rows[:-1], rows[1:]] for table in (roads.metres, roads.seconds)])
            found = self._drive_legs(
                replace(route, sides=sides), plan, *self._legs(plan, walk, legs)
            )
            own, self.faults = self.faults, earlier
            return found, own

        sides = route.sides
        if sides is not None and (len(sides) != len(plan.calls) or not set(sides) <= {0, 1}):
            self.faults.append(f"{plan.title} needs a side, 0 or 1, for each stop")
            sides = None
        choices = self._good_sides(plan, walk, roads) if sides is None else [sides]
        best, faults = min(map(driven, choices), key=lambda pair: (len(pair[1]), pair[0].cost))
        self.faults += faults
        return best

    def _good_sides(self, plan: Itinerary, walk: np.ndarray, roads: RoadLegs) -> list[list[int]]:
        """The choices of sides that no other beats in lateness, time and distance at once."""
        terms = self.terms(plan)
        fronts = {2 * int(walk[0]): [_Choice(0, terms.earliest, 0, 0, ())]}
        for node, opens, closes, service, held in zip(walk[1:].tolist(), *terms[1:], strict=False):
            reached = {}
            for side in range(1 + bool(roads.two_sided[node])):
                choices = []
                for row, front in fronts.items():
                    metres = roads.metres.item(row, 2 * node + side)
                    seconds = roads.seconds.item(row, 2 * node + side)
                    choices += [
                        _Choice(
                            before.late + (before.ready + seconds > closes + self.slack),
                            max(max(before.ready + seconds, opens) + service, held),
                            before.metres + metres,
                            before.seconds + seconds,
                            (*before.sides, side),
                        )
                        for before in front
                    ]
                reached[2 * node + side] = _unbeaten(choices)
            fronts = reached
        return [list(choice.sides) for front in fronts.values() for choice in front]

    def _deliver(self, route: Route, plan: Itinerary) -> float:
        """The route's load, in units."""
        loads, amounts = self.instance.loads, route.amounts
        units = loads.demand[plan.calls]
        if self.instance.problem != "sdvrp":
            return units.sum()
        if amounts is not None:
            if len(amounts) == len(plan.calls) and all(0 <= a < math.inf for a in amounts):
                units = loads.units(np.array(amounts, float))
            else:
                self.faults.append(f"{plan.title} needs one amount per stop, none of them negative")
        np.add.at(self.delivered, plan.calls, units)
        return units.sum()

    def notes(self, cost: float) -> tuple[str, ...]:
        instance = self.instance
        if instance.metric not in ROUNDING_METRICS or not self._walks:
            return ()
        origins = np.concatenate([walk[:-1] for walk, _ in self._walks])
        targets = np.concatenate([walk[1:] for walk, _ in self._walks])
        prices = np.repeat([p for _, p in self._walks], [len(walk) - 1 for walk, _ in self._walks])
        exact = np.linalg.norm(instance.points[origins] - instance.points[targets], axis=1)
        unrounded = cost + prices @ (exact - instance.distances(origins, targets))
        if abs(cost - unrounded) <= _NOTABLE_SHARE * unrounded:
            return ()
        return (
            f"Rounding each leg moves the cost by {abs(cost / unrounded - 1):.1%}: these routes "
            f"cost {unrounded:.6g} unrounded. --rounding none solves without rounding.",
        )

    def check_visits(self, visits: np.ndarray) -> None:
        loads = self.instance.loads
        if self.instance.problem != "sdvrp":
            for node in np.flatnonzero(visits > 1).tolist():
                self.faults.append(f"{self.label(node)} is visited {visits[node]} times")
            return
        is_wrong = (visits > 0) & (np.abs(self.delivered - loads.demand) > 1e-6)
        for node in np.flatnonzero(is_wrong).tolist():
            self.faults.append(
                f"{self.label(node)} receives {loads.quantity(self.delivered[node])}, "
                f"but its demand is {loads.quantity(loads.demand[node])}"
            )


class _Choice(NamedTuple):
    late: int
    ready: float
    metres: float
    seconds: float
    sides: tuple[int, ...]


def _unbeaten(choices: list[_Choice]) -> list[_Choice]:
    kept: list[_Choice] = []
    for choice in sorted(choices):
        if not any(
            other.ready <= choice.ready
            and other.metres <= choice.metres
            and other.seconds <= choice.seconds
            for other in kept
        ):
            kept.append(choice)
    if len(kept) <= _MOST_CHOICES:
        return kept
    half = _MOST_CHOICES // 2
    return kept[:half] + sorted(kept[half:], key=lambda choice: (choice.late, choice.metres))[:half]
