"""Stops as a reader found them, and their checked conversion to an instance."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse.csgraph import csgraph_from_dense, dijkstra

from epose.errors import InputError, require
from epose.problem import validation
from epose.problem.distance_metrics import Metric, metres_between
from epose.problem.instance import Id, NodeInstance
from epose.problem.loads import Loads
from epose.problem.options import MAX_MATRIX_STOPS, MAX_STOPS, MAX_TRIPS, Options, require_within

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
    notes: tuple[str, ...] = ()
    stated: Options = field(default_factory=Options)  # by the input itself
    line_of: Callable[[int], int] | None = None

    def describe(self, row: int) -> str:
        return f"node {self.ids[row]}" + (f" (line {self.line_of(row)})" if self.line_of else "")

    def instance(self, name: str, given: Options) -> NodeInstance:
        options = given.over(self.stated)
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
            metric=self.metric,
            matrix=self.matrix,
            names=self.names,
            service_times=service_times,
        )
        self._check_solvable(instance)
        return instance

    def _problem(self, options: Options, given: Options) -> str:
        has_fleet = any((given.capacity, given.vehicles, given.max_length))
        problem = options.problem or ("cvrp" if has_fleet or self.demand is not None else "tsp")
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
            np.fill_diagonal(self.matrix, 0)  # often a placeholder, and never driven
            validation.require_usable(self.matrix, "distance", self.describe)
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
        if problem == "tsp":
            return np.zeros(len(self.ids)), ()
        if self.demand is None:
            require(options.capacity is None, "there is a capacity, but the stops have no demands")
            require(
                options.max_length or options.vehicles,
                f"{problem} needs demands and a capacity, or --max-length",
            )
            return np.zeros(len(self.ids)), ()
        require(
            options.capacity is not None,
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
        if instance.max_length is not None:
            trips = _round_trips(instance) + instance.service_times
            validation.require_within_reach(trips, instance.max_length, self.describe)


def _round_trips(instance: NodeInstance) -> np.ndarray:
    if instance.matrix is not None:  # a way through other stops may beat the direct leg
        graph = csgraph_from_dense(instance.matrix, null_value=np.inf)
        return dijkstra(graph, indices=instance.depot) + dijkstra(graph.T, indices=instance.depot)
    return 2 * instance.distances(np.array(instance.depot), np.arange(instance.size))
