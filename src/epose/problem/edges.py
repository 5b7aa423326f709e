"""Edges as a reader found them, and their checked conversion to an instance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from epose.errors import InputError, require
from epose.problem import validation
from epose.problem.instance import ArcInstance, Id
from epose.problem.loads import Loads
from epose.problem.operations import Operations
from epose.problem.options import MAX_EDGES, MAX_REQUIRED_EDGES, Options, require_within
from epose.problem.plain_rules import balanced
from epose.problem.rule_building import with_operations
from epose.problem.street_map import StreetMap


@dataclass
class Edges:
    tails: Sequence[Id]
    heads: Sequence[Id]
    cost: np.ndarray
    demand: np.ndarray
    required: np.ndarray
    oneway: np.ndarray
    service_cost: np.ndarray | None = None
    dumping_cost: float = 0.0
    streets: StreetMap | None = None
    operations: Operations | None = None
    notes: tuple[str, ...] = ()
    stated: Options = field(default_factory=Options)  # by the input itself
    line_of: Callable[[int], int] | None = None

    def describe(self, row: int) -> str:
        street = self.streets.names[row] if self.streets else ""
        place = f"line {self.line_of(row)}" if self.line_of else street or f"index {row}"
        return f"edge {self.tails[row]}-{self.heads[row]} ({place})"

    def instance(self, name: str, given: Options) -> ArcInstance:
        options = given.over(self.stated)
        require(
            options.problem in (None, "carp"),
            f"--problem {options.problem} needs stops, but this input has edges",
        )
        require(options.rounding is None, "--rounding is for stops, but this input has edges")
        service_cost = self.cost if self.service_cost is None else self.service_cost
        self._check_values(service_cost)
        pairs = list(zip(self.tails, self.heads, strict=True))
        ids = list(dict.fromkeys(vertex for pair in pairs for vertex in pair))
        positions = {str(id_): position for position, id_ in enumerate(ids)}
        ends = np.array([(positions[str(tail)], positions[str(head)]) for tail, head in pairs])
        depot = str(self.tails[0] if options.depot is None else options.depot)
        require(depot in positions, f"depot {depot} is not an end of any edge")
        notes = self.notes
        if not self.required.any():
            notes += ("Warning: no edge has a demand, so there is nothing to serve.",)
        instance = ArcInstance(
            name=name,
            problem="carp",
            ids=ids,
            depot=positions[depot],
            loads=Loads.of(self.demand * self.required, options.capacity),
            coords=self._coords(ends, len(ids)),
            vehicles=None if options.vehicles is None else int(options.vehicles),
            max_length=options.max_length,
            notes=notes,
            ends=ends,
            cost=self.cost,
            service_cost=service_cost,
            oneway=self.oneway,
            required=self.required,
            dumping_cost=self.dumping_cost,
            streets=self.streets,
        )
        if self.operations is not None:
            return with_operations(instance, self.operations.under(given), self.describe)
        self._check_solvable(instance)
        return balanced(instance) if options.balance and not self.streets else instance

    def _check_values(self, service_cost: np.ndarray) -> None:
        require(len(self.tails), "there are no edges")
        require_within(len(self.tails), MAX_EDGES, "edges")
        require_within(self.required.sum(), MAX_REQUIRED_EDGES, "required edges")
        validation.require_usable(self.cost, "cost", self.describe)
        validation.require_usable(service_cost, "service cost", self.describe)
        validation.require_usable(self.demand, "demand", self.describe)
        validation.require_usable(np.array([self.dumping_cost]), "cost", lambda _: "dumping")

    def _coords(self, ends: np.ndarray, vertices: int) -> np.ndarray | None:
        if self.streets is None:
            return None
        coords = np.empty((vertices, 2))
        coords[ends] = [(shape[0], shape[-1]) for shape in self.streets.shapes]
        return coords

    def _check_solvable(self, instance: ArcInstance) -> None:
        remedy = "raise --capacity, or cut the edge in two"
        remedy += "; a bare number is metres, unless --demand is given" * bool(self.streets)
        validation.require_demands_fit(instance, self.describe, remedy)
        validation.require_fleet_suffices(instance)
        trips = instance.network.round_trips.reshape(-1, 2).min(axis=1) + instance.service_cost
        trips[~self.required] = 0
        for row in np.flatnonzero(np.isinf(trips)).tolist():
            raise InputError(
                f"required {self.describe(row)} cannot be reached from depot "
                f"{instance.ids[instance.depot]} and left again; connect it or set its demand to 0"
            )
        validation.require_within_reach(trips, instance.max_length, self.describe)
