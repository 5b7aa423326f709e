"""Stops as a reader found them, and their checked conversion to an instance."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from epose.errors import InputError, require
from epose.problem import validation
from epose.problem.distance_metrics import Metric, metres_between
from epose.problem.instance import Id, NodeInstance
from epose.problem.loads import Loads
from epose.problem.operations import Operations
from epose.problem.options import MAX_MATRIX_STOPS, MAX_STOPS, MAX_TRIPS, Options, require_within
from epose.problem.plain_rules import balanced, rules_of
from epose.problem.reach import Reach
from epose.problem.rounding import rounded
from epose.problem.rule_building import with_operations
from epose.problem.street_map import RoadLegs

_SAME_PLACE_METRES = 1.0


@dataclass
class Stops:
    ids: list[Id]
    metric: Metric
    coords: np.ndarray | None = None
    matrix: np.ndarray | None = None
    demand: np.ndarray | None = None
    service_times: np.ndarray | None = None
    names: list[str] | None = None
    operations: Operations | None = None
    durations: np.ndarray | None = None  # these two need `operations`
    road_legs: RoadLegs | None = None
    notes: tuple[str, ...] = ()
    stated: Options = field(default_factory=Options)  # by the input itself
    line_of: Callable[[int], int] | None = None

    def describe(self, row: int) -> str:
        return f"node {self.ids[row]}" + (f" (line {self.line_of(row)})" if self.line_of else "")

    def instance(self, name: str, given: Options) -> NodeInstance:
        options = given.over(self.stated)
        operations = self.operations and self.operations.under(given)
        if operations and operations.has_own_starts and options.depot is None:
            options = replace(options, depot=operations.fleet[0].start)
        problem = self._problem(options, given)
        self._check_places()
        depot = self.find_depot(options)
        demand, notes = self._demand(problem, options, depot)
        service_times = np.zeros(len(self.ids))
        if self.service_times is not None:
            validation.require_usable(self.service_times, "service time", self.describe)
            service_times += self.service_times
            service_times[depot] = 0
        is_tour = problem == "tsp"
        metric, matrix = rounded(self.metric, self.matrix, options.rounding)
        instance = NodeInstance(
            name=name,
            problem=problem,
            ids=self.ids,
            depot=depot,
            loads=Loads.of(demand, None if is_tour else options.capacity),
            coords=self.coords,
            vehicles=None if is_tour or options.vehicles is None else int(options.vehicles),
            max_length=None if is_tour else options.max_length,
            notes=self.notes + notes,
            metric=metric,
            matrix=matrix,
            durations=self.durations,
            road_legs=self.road_legs,
            names=self.names,
            service_times=service_times,
        )
        if operations:
            return with_operations(instance, operations, self.describe)
        self._check_solvable(instance)
        return balanced(instance) if options.balance else instance

    def _problem(self, options: Options, given: Options) -> str:
        has_fleet = any((given.capacity, given.vehicles, given.max_length))
        has_work = self.demand is not None or self.operations is not None
        problem = options.problem or ("cvrp" if has_fleet or has_work else "tsp")
        require(
            problem != "tsp" or self.operations is None,
            "a tour has no times, fleet or prizes; for a single route, give --vehicles 1",
        )
        require(problem != "carp", "--problem carp needs edges, but this input has stops")
        require(
            not (problem == "tsp" and has_fleet),
            "a tour has no capacity, fleet or length limit; drop it, or add --problem cvrp",
        )
        return problem

    def _check_places(self) -> None:
        require(self.ids, "there are no stops")
        require_within(len(self.ids), MAX_STOPS, "stops")
        if len(set(self.ids)) < len(self.ids):
            repeated = Counter(self.ids).most_common(1)[0][0]
            last = len(self.ids) - 1 - self.ids[::-1].index(repeated)
            raise InputError(f"{self.describe(last)}: this id is used twice; ids must differ")
        if self.matrix is not None:
            require_within(len(self.ids), MAX_MATRIX_STOPS, "stops in a distance matrix")
            validation.require_legs(self.matrix, "distance", self.describe)
        if self.durations is not None:
            validation.require_legs(self.durations, "duration", self.describe)
        if self.coords is None:
            return
        validation.require_usable(self.coords, "coordinate", self.describe, signed=True)
        if self.metric == Metric.HAVERSINE:
            for row, axis in np.argwhere(np.abs(self.coords) > (90, 180)):
                column, bound = (("lat", 90), ("lon", 180))[axis]
                raise InputError(
                    f"{self.describe(row)}: {column} {self.coords[row, axis]:.2f} is outside "
                    f"-{bound}..{bound}; are the lat and lon columns swapped?"
                )

    def find_depot(self, options: Options) -> int:
        if options.depot is None:
            return 0
        for labels in (self.ids, self.names or []):
            rows = [row for row, label in enumerate(labels) if str(label) == str(options.depot)]
            require(len(rows) < 2, f"several stops are named {options.depot}; give the depot's id")
            if rows:
                return rows[0]
        if self.metric == Metric.HAVERSINE and (point := options.depot_point()):
            assert self.coords is not None
            metres = metres_between(self.coords, np.array([point]))
            require(
                metres.min() <= _SAME_PLACE_METRES,
                f"no stop lies at {options.depot}; add the depot to the table as its first row",
            )
            return int(metres.argmin())
        raise InputError(f"depot {options.depot} is not the id or name of any stop")

    def _demand(
        self, problem: str, options: Options, depot: int
    ) -> tuple[np.ndarray, tuple[str, ...]]:
        if problem == "tsp" or (self.demand is None and self.operations):
            return np.zeros(len(self.ids)), ()
        if self.demand is None:
            require(options.capacity is None, "there is a capacity, but the stops have no demands")
            require(
                options.max_length or options.vehicles,
                f"{problem} needs demands and a capacity, or --max-length",
            )
            return np.zeros(len(self.ids)), ()
        require(
            options.capacity is not None
            or (self.operations and any(v.capacity is not None for v in self.operations.fleet)),
            "the stops have demands, so give --capacity (or --problem tsp for a single tour)",
        )
        demand = self.demand.astype(float)
        own, demand[depot] = np.nan_to_num(demand[depot]), 0
        validation.require_usable(demand, "demand", self.describe)
        if not own:
            return demand, ()
        require(
            options.depot is not None,
            f"{self.describe(depot)}: the first stop is the depot, but has demand {own:g}; "
            "put the depot first with demand 0, or name it with --depot",
        )
        return demand, (f"The depot's own demand of {own:g} needs no vehicle.",)

    def _check_solvable(self, instance: NodeInstance) -> None:
        loads = instance.loads
        if instance.problem == "sdvrp":
            require_within(loads.demand.sum() / loads.capacity, MAX_TRIPS, "vehicle loads")
        else:
            remedy = "raise --capacity, or allow split delivery with --problem sdvrp"
            validation.require_demands_fit(instance, self.describe, remedy)
        validation.require_fleet_suffices(instance)
        if instance.max_length is None and instance.matrix is None:
            return
        trips = _round_trips(instance, detours=False)
        if instance.matrix is not None and trips.max() >= (instance.max_length or np.inf):
            trips = _round_trips(instance, detours=True)
        for row in np.flatnonzero(np.isinf(trips)).tolist():
            raise InputError(
                f"{self.describe(row)}: no road leads to it from node {self.ids[instance.depot]} "
                "and back; give the missing distances, or leave it out"
            )
        validation.require_within_reach(trips, instance.max_length, self.describe)


def _round_trips(instance: NodeInstance, detours: bool) -> np.ndarray:
    reach = Reach(instance, rules_of(instance), detours)
    lengths = reach.outward(instance.depot)[0] + reach.homeward(instance.depot)[0]
    return lengths + instance.service_times
