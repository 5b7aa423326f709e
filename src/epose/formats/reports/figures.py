"""A plan's figures as people read them: rounded, and with their units where those are known."""

import math
from typing import NamedTuple

from epose.formats.phrases import counted
from epose.problem.distance_metrics import Metric
from epose.problem.fleet_rows import MAX_STOPS_LIMIT
from epose.problem.instance import Instance, NodeInstance
from epose.problem.loads import UNLIMITED, plain_number
from epose.problem.plain_rules import rules_of
from epose.problem.rules import VehicleType
from epose.problem.solution import Route, Solution
from epose.system.units import duration_text

_STRAIGHT = (Metric.HAVERSINE, Metric.EUCLIDEAN)


class TimeOfDay(NamedTuple):
    minutes: int  # from the first midnight

    def __str__(self) -> str:
        days, minutes = divmod(self.minutes, 24 * 60)
        return f"{minutes // 60:02}:{minutes % 60:02}" + f" +{days} d" * bool(days)


class Link(NamedTuple):
    text: str
    address: str

    @classmethod
    def to(cls, lat: float, lon: float) -> "Link":
        """Phones open it in their navigation app."""
        address = f"https://www.google.com/maps/dir/?api=1&destination={lat:.6f},{lon:.6f}"
        return cls(f"{lat:.5f}, {lon:.5f}", address)

    def __str__(self) -> str:
        return self.text


class Figures:
    def __init__(self, instance: Instance) -> None:
        self.instance, self.rules = instance, rules_of(instance)
        rules, has_stops = self.rules, isinstance(instance, NodeInstance)
        self.is_street_map = not has_stops and bool(getattr(instance, "streets", None))
        self.jobs = "stops" if has_stops else "segments" if self.is_street_map else "streets"
        self.places = set(rules.places if has_stops else ())
        self.in_metres = getattr(instance, "in_metres", instance.geographic)
        self.unit = " (km)" * self.in_metres
        limits = [bound for kind in rules.vehicles for bound in (kind.latest, kind.max_duration)]
        self.is_timed = instance.rules is not None and bool(
            rules.clock or rules.service.any() or min(*limits, rules.closes.min()) < math.inf
        )
        self.kinds_of_load = [
            (kind, name[:1].upper() + name[1:])
            for kind, name in enumerate(rules.load_names)
            if name != MAX_STOPS_LIMIT and (rules.deliveries | rules.pickups)[:, kind].any()
        ]
        self._types = dict(zip(rules.vehicle_labels, rules.vehicle_types.tolist(), strict=True))

    @property
    def manner(self) -> str:
        """How the distances were measured."""
        instance = self.instance
        if not isinstance(instance, NodeInstance):
            return "by road" if instance.streets else ""
        if instance.road_legs:
            return "by road"
        if instance.matrix is not None:
            return "by the matrix"
        return "in straight lines" if instance.metric in _STRAIGHT else f"({instance.convention})"

    def length(self, value: float, fine: bool = False) -> float:
        if not self.in_metres:
            return self.amount(value)
        return round(value / 1000, 2 if fine or value < 10_000 else 1)

    def length_text(self, value: float) -> str:
        return f"{self.length(value):,}" + " km" * self.in_metres

    @staticmethod
    def amount(value: float) -> int | float:
        return plain_number(round(value, 2) if abs(value) >= 10 else float(f"{value:.4g}"))

    def moment(self, time: float) -> TimeOfDay | float:
        return TimeOfDay(round(time / 60)) if self.rules.clock else self.amount(time)

    def moment_text(self, time: float) -> str:
        return str(self.moment(time)) if math.isfinite(time) else ""

    def span_text(self, span: float) -> str:
        return duration_text(span) if self.rules.clock else str(self.amount(span))

    def wait(self, span: float) -> float | None:
        return (round(span / 60) if self.rules.clock else self.amount(span)) or None

    def kind_of(self, route: Route) -> VehicleType:
        return self.rules.vehicles[self._types.get(route.vehicle or "", 0)]

    def driver(self, route: Route) -> str:
        drivers = getattr(self.instance, "drivers", None)
        return drivers[self._types.get(route.vehicle or "", 0)] if drivers else ""

    @staticmethod
    def vehicle_names(routes: list[Route]) -> list[str]:
        labels = (route.vehicle or number for number, route in enumerate(routes, 1))
        return [label if isinstance(label, str) else f"Vehicle {label}" for label in labels]

    def job_count(self, route: Route) -> int:
        stops = (self.instance.positions.get(str(stop)) for stop in route.stops or ())
        return len(route.edges or ()) + sum(stop not in self.places for stop in stops)

    def peak_load(self, route: Route, kind: int) -> tuple[float, float | None]:
        """The most on board, and the capacity if there is one."""
        load = route.loads[self.rules.load_names[kind]] if route.loads else route.load or 0
        capacity, scale = self.kind_of(route).capacity[kind], self.rules.load_scales[kind]
        return self.amount(load), None if capacity == UNLIMITED else self.amount(capacity / scale)

    def has_own_cost(self, solution: Solution) -> bool:
        """Whether the cost is more than the distance."""
        return not math.isclose(solution.cost or 0, total_distance(solution), rel_tol=1e-9)

    def route_facts(self, route: Route) -> list[str]:
        count = self.job_count(route)
        facts = [self.driver(route), counted(count, self.jobs[:-1])]
        facts.append(self.length_text(route.distance or 0))
        if self.is_timed:
            departure, duration = route.departure or 0, route.duration or 0
            times = f"{self.moment(departure)} to {self.moment(departure + duration)}"
            facts.append(times + f" ({self.span_text(duration)})" * self.rules.clock)
        calls = len(route.reloads) or len(route.stops or ()) - count
        if calls and self.rules.sites:
            reload = "refill" if self.is_street_map else "reload"
            facts.append(counted(calls, "dump" if self.rules.unloads_last else reload))
        facts += [self._load_text(route, kind, name) for kind, name in self.kinds_of_load]
        return [fact for fact in facts if fact]

    def _load_text(self, route: Route, kind: int, name: str) -> str:
        load, capacity = self.peak_load(route, kind)
        if not (self.is_street_map and name == "Metres"):
            return f"{name} {load:,}" + (f" of {capacity:,}" if capacity else "")
        if not capacity:
            return f"{self.length_text(load)} served"
        return f"fullest load {self.length_text(load)} of {self.length_text(capacity)}"

    def totals(self, solution: Solution) -> list[str]:
        routes, served = solution.routes, sum(map(self.job_count, solution.routes))
        facts = [
            f"{counted(served, self.jobs[:-1])} served",
            counted(len(routes), "route"),
        ]
        if solution.unserved:
            facts.insert(1, f"{len(solution.unserved):,} not served")
        facts.append(f"{self.length_text(total_distance(solution))} {self.manner}".strip())
        if self.is_timed:
            facts.append(f"{self.span_text(total_duration(solution))} of work")
        return facts + [f"cost {self.amount(solution.cost or 0):,}"] * self.has_own_cost(solution)

    @property
    def credit(self) -> list[str]:
        roads = getattr(self.instance, "road_legs", None) or getattr(self.instance, "streets", None)
        return ["Map data © OpenStreetMap contributors, ODbL"] * bool(roads and roads.from_osm)


def total_distance(solution: Solution) -> float:
    return sum(route.distance or 0 for route in solution.routes)


def total_duration(solution: Solution) -> float:
    return sum(route.duration or 0 for route in solution.routes)
