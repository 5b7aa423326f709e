"""The two kinds of instance: stops to visit, and edges to serve."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from epose.problem.arc_paths import Network, TurnNetwork, VertexNetwork
from epose.problem.distance_metrics import CONVENTIONS, Metric, metric_points, offset_length
from epose.problem.loads import Loads
from epose.problem.rules import Rules
from epose.problem.street_map import RoadLegs, StreetMap

Id = int | str


@dataclass(frozen=True, eq=False, kw_only=True)
class _Instance:
    name: str
    problem: str
    ids: list[Id]  # of the nodes or vertices, as the file has them
    depot: int  # a position in `ids`
    loads: Loads
    coords: np.ndarray | None = None  # (n, 2 or 3): x, y[, z] or lat, lon
    vehicles: int | None = None
    max_length: float | None = None
    rules: Rules | None = None  # if given, they replace the capacity and the two limits above
    notes: tuple[str, ...] = ()  # what the user should know about how the input was read
    source: Path | None = None
    other_sources: tuple[Path, ...] = ()  # such as a map, a fleet or an area
    given: dict[str, Any] = field(default_factory=dict)  # the keywords that `read` got
    read_seconds: float = 0.0

    @cached_property
    def positions(self) -> dict[str, int]:
        """Positions by id. Keys are text, so that 7 and "7" name the same node."""
        return {str(id_): position for position, id_ in enumerate(self.ids)}


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeInstance(_Instance):
    """A TSP, CVRP or SDVRP. Where there is a matrix, `coords` only serve plots."""

    metric: Metric
    matrix: np.ndarray | None = None  # (n, n), from row to column
    durations: np.ndarray | None = None  # (n, n) travel times, if not the distances at a pace
    road_legs: RoadLegs | None = None  # with rules only; they replace both matrices
    names: list[str] | None = None
    details: dict[str, list[str]] | None = None  # the table's other columns, by their headers
    drivers: list[str] | None = None  # for each of `Rules.vehicles`
    has_lat_lon: bool = False  # `coords` are that, though a matrix has the distances
    in_metres: bool = False  # distances are known to be metres
    service_times: np.ndarray  # (n,); they count towards `max_length`, not the cost

    @property
    def geographic(self) -> bool:
        return self.metric == Metric.HAVERSINE or self.has_lat_lon

    @property
    def convention(self) -> str:
        return CONVENTIONS[self.metric]

    @property
    def size(self) -> int:
        return len(self.ids)

    @cached_property
    def points(self) -> np.ndarray:
        assert self.coords is not None
        return metric_points(self.metric, self.coords)

    def plane(self) -> np.ndarray:
        """The stops on a plane. Places on the globe are seen from above their middle. (n, 2)"""
        if self.metric in (Metric.GEO, Metric.HAVERSINE):
            return self.points @ np.linalg.svd(self.points.mean(axis=0, keepdims=True))[2][1:].T
        return self.points[:, :2]

    def distances(self, origins: np.ndarray, destinations: np.ndarray) -> np.ndarray:
        """Leg lengths between positions; the two arrays broadcast."""
        if self.matrix is not None:
            return self.matrix[origins, destinations]
        offsets = (axis[origins] - axis[destinations] for axis in self.points.T)
        return offset_length(self.metric, *offsets) * (origins != destinations)


@dataclass(frozen=True, eq=False, kw_only=True)
class ArcInstance(_Instance):
    """A CARP on a multigraph. Arc 2e runs along edge e from tail to head, arc 2e + 1 back."""

    ends: np.ndarray  # (E, 2) positions of tail and head
    cost: np.ndarray  # (E,) of driving along an edge without serving it
    service_cost: np.ndarray  # (E,) of driving along it while serving it
    oneway: np.ndarray  # (E,) bool
    required: np.ndarray  # (E,) bool
    dumping_cost: float = 0.0  # once per route; not part of its length
    streets: StreetMap | None = None

    @property
    def geographic(self) -> bool:
        return self.streets is not None

    @property
    def convention(self) -> str:
        return "metres driven" if self.streets else "service plus deadheading, in the input's units"

    @property
    def size(self) -> int:
        return int(self.required.sum())

    @cached_property
    def network(self) -> Network:
        terminals = [self.depot, *(self.rules.places if self.rules else ())]
        if self.streets is None or self.streets.turns.are_free:
            return VertexNetwork(self.ends, self.cost, self.oneway, terminals)
        return TurnNetwork(self.ends, self.cost, self.oneway, terminals, self.streets.turns)

    def unreachable_streets(self) -> list[dict[str, Any]]:
        """The streets of a map that were asked for, but cannot be served."""
        if self.streets is None:
            return []
        return [
            {
                "index": edge,
                "name": self.streets.names[edge],
                "from": self.ids[self.ends[edge, 0]],
                "to": self.ids[self.ends[edge, 1]],
                "length": round(float(self.cost[edge]), 2),
                "reason": self.streets.left_out[edge],
            }
            for edge in self.streets.unreachable.tolist()
        ]

    def edge_label(self, edge: int) -> str:
        tail, head = (self.ids[vertex] for vertex in self.ends[edge])
        name = self.streets.names[edge] if self.streets else ""
        return f"{tail}-{head}" + (f" ({name})" if name else "")


Instance = NodeInstance | ArcInstance
