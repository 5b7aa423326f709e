"""Shortest paths between the arcs of an instance, with or without rules on turning.

Both networks are a SciPy graph plus, for each arc, the graph node to aim for in order to enter it
and the node at which it leaves you.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from epose.problem.path_search import Paths, cheapest_paths

U_TURN_METRES = 150.0
# With turn rules, lengths are rounded up to whole grains, and each penalty carries a far smaller
# mark. Sums are then exact, and what a path's cost has beyond whole grains counts its penalties.
_GRAIN = 2.0**-18
_MARK = 2.0**-27


class TurnRules(NamedTuple):
    banned: np.ndarray  # (k, 2) arcs that may not follow each other
    street: np.ndarray  # (E,) equal for the two edges that are the two sides of one street
    penalty: float = U_TURN_METRES  # for a U-turn where there is another way on; whole metres
    no_turning: np.ndarray | None = None  # (E,) bool: no U-turn at either end of these edges
    closed: np.ndarray | None = None  # (E,) bool: not to be driven at all

    @property
    def are_free(self) -> bool:
        return not (len(self.banned) or self.penalty) and self.no_turning is self.closed is None


class Network(ABC):
    graph: csr_array
    entry: np.ndarray  # (2E,) graph node
    exit: np.ndarray  # (2E,) graph node
    overshoot: np.ndarray  # per graph node: how far it lies beyond the start of its arc
    # The graph nodes for leaving, and for arriving at, each vertex where a vehicle may stand.
    departures: dict[int, int]
    arrivals: dict[int, int]
    source: int  # the first of those, when leaving
    sink: int  # and when returning
    symmetric: bool
    penalty: float = 0.0  # what a needless U-turn adds to a path's cost; 0 if there can be none

    def __init__(self, ends: np.ndarray, cost: np.ndarray, oneway: np.ndarray) -> None:
        self.tails, self.heads = ends.ravel(), ends[:, ::-1].ravel()
        self.lengths = np.repeat(cost, 2)
        self.allowed = np.stack([np.ones_like(oneway), ~oneway], axis=1).ravel()

    @abstractmethod
    def _arcs_along(self, nodes: list[int]) -> list[int]:
        """The arcs driven on a path of graph nodes."""

    @cached_property
    def arcs_between(self) -> dict[tuple[int, int], list[int]]:
        """The arcs from one vertex to another, cheapest first."""
        arcs = np.flatnonzero(self.allowed)
        arcs = arcs[np.argsort(self.lengths[arcs], kind="stable")]
        pairs = zip(self.tails[arcs].tolist(), self.heads[arcs].tolist(), strict=True)
        between: dict[tuple[int, int], list[int]] = {}
        for pair, arc in zip(pairs, arcs.tolist(), strict=True):
            between.setdefault(pair, []).append(arc)
        return between

    @cached_property
    def arcs_from(self) -> list[list[int]]:
        """The arcs that leave each vertex."""
        leaving: list[list[int]] = [[] for _ in range(self.tails.max() + 1)]
        for arc in np.flatnonzero(self.allowed).tolist():
            leaving[self.tails.item(arc)].append(arc)
        return leaving

    def may_turn(self, before: int, after: int) -> bool:
        return True

    def driven(self, costs: np.ndarray) -> np.ndarray:
        """The true lengths of the shortest paths that have these float64 costs."""
        if not self.penalty:
            return costs
        with np.errstate(invalid="ignore"):
            grains = costs / _GRAIN
            penalties = np.nan_to_num(grains - np.floor(grains), copy=False) * (_GRAIN / _MARK)
        return costs - penalties * (self.penalty + _MARK)

    @cached_property
    def no_way(self) -> float:
        """Stands for the distance between nodes that no path joins: longer than any detour."""
        return float(2 ** np.ceil(np.log2(10 * self.graph.data.sum() + 1)))

    @cached_property
    def round_trips(self) -> np.ndarray:
        """Per arc, the length driven from the nearest terminal to it, and on to the nearest one.

        It is inf if there is no way.
        """
        starts, ends = list(self.departures.values()), list(self.arrivals.values())
        out = self.driven(dijkstra(self.graph, indices=starts, min_only=True) - self.overshoot)
        back = self.driven(dijkstra(self.graph.T, indices=ends, min_only=True))
        return np.where(self.allowed, out[self.entry] + back[self.exit], np.inf)

    def paths(self, origins: np.ndarray, targets: np.ndarray) -> Paths:
        """The cheapest path for each pair of graph nodes. It ends where the target's arc starts."""
        origins, targets = np.asarray(origins, np.int64), np.asarray(targets, np.int64)
        paths = cheapest_paths(self.graph, origins, targets, tuple(self.arrivals.values()))
        return paths._replace(costs=np.maximum(paths.costs - self.overshoot[targets], 0))

    def deadheads(self, origins: np.ndarray, targets: np.ndarray) -> list[list[int] | None]:
        """The arcs of a shortest path for each pair of graph nodes; None where there is none."""
        _, nodes, starts, stops = (part.tolist() for part in self.paths(origins, targets))
        return [
            self._arcs_along(nodes[start:stop]) if stop > start else None
            for start, stop in zip(starts, stops, strict=True)
        ]


class VertexNetwork(Network):
    """Any turn is free, so the graph's nodes are the vertices."""

    def __init__(
        self, ends: np.ndarray, cost: np.ndarray, oneway: np.ndarray, terminals: Sequence[int]
    ) -> None:
        super().__init__(ends, cost, oneway)
        size = max(*terminals, ends.max(initial=0)) + 1
        # SciPy would add parallel arcs up, so only the cheapest goes in.
        arcs = np.array([parallel[0] for parallel in self.arcs_between.values()])
        self.graph = graph_of(self.tails[arcs], self.heads[arcs], self.lengths[arcs], size)
        self.entry, self.exit = self.tails, self.heads
        self.overshoot = np.zeros(size)
        self.departures = self.arrivals = {vertex: vertex for vertex in terminals}
        self.source = self.sink = terminals[0]
        self.symmetric = not oneway.any()

    def _arcs_along(self, nodes: list[int]) -> list[int]:
        return [self.arcs_between[pair][0] for pair in pairwise(nodes)]


class TurnNetwork(Network):
    """Node a stands for "just drove arc a", so each of the graph's edges is one legal turn."""

    def __init__(
        self,
        ends: np.ndarray,
        cost: np.ndarray,
        oneway: np.ndarray,
        terminals: Sequence[int],
        turns: TurnRules,
    ) -> None:
        super().__init__(ends, cost, oneway)
        if turns.closed is not None:
            self.allowed &= ~turns.closed.repeat(2)
        count = len(self.tails)
        self.departures = {v: count + 2 * k for k, v in enumerate(dict.fromkeys(terminals))}
        self.arrivals = {vertex: node + 1 for vertex, node in self.departures.items()}
        self.source, self.sink = count, count + 1
        self.entry = self.exit = np.arange(count)
        self.overshoot = np.pad(
            np.ceil(self.lengths / _GRAIN) * _GRAIN, (0, 2 * len(self.departures))
        )
        self.symmetric = False

        arcs = np.flatnonzero(self.allowed)
        size, ones = max(count, ends.max() + 1), np.ones(len(arcs))
        meeting = graph_of(arcs, self.heads[arcs], ones, size) @ graph_of(
            self.tails[arcs], arcs, ones, size
        )
        before, after = (side.astype(np.int64) for side in meeting.nonzero())
        legal = ~np.isin(before * count + after, turns.banned @ (count, 1))
        turning = turns.street[after // 2] == turns.street[before // 2]
        if turns.no_turning is not None:
            legal &= ~(turning & turns.no_turning[before // 2])
        before, after, turning = before[legal], after[legal], turning[legal]
        # Turning round is needless unless nothing else is allowed, as at a dead end.
        needless = turning & (np.bincount(before)[before] > 1)
        self.penalty = turns.penalty if needless.any() else 0.0

        origins, targets = before, after
        for vertex, departure in self.departures.items():
            leaving, arriving = arcs[self.tails[arcs] == vertex], arcs[self.heads[arcs] == vertex]
            origins = np.concatenate([origins, np.full(len(leaving), departure), arriving])
            targets = np.concatenate([targets, leaving, np.full(len(arriving), departure + 1)])
        weights = self.overshoot[targets]
        weights[: len(before)] += needless * (self.penalty and self.penalty + _MARK)
        self.graph = graph_of(origins, targets, weights, len(self.overshoot))

    @cached_property
    def components(self) -> np.ndarray:
        """Per arc, a label shared by all the arcs that it can reach and be reached from."""
        return connected_components(self.graph, connection="strong")[1][: len(self.tails)]

    def may_turn(self, before: int, after: int) -> bool:
        return (
            after in self.graph.indices[self.graph.indptr[before] : self.graph.indptr[before + 1]]
        )

    def _arcs_along(self, nodes: list[int]) -> list[int]:
        return nodes[1:-1]


def graph_of(origins: np.ndarray, targets: np.ndarray, weights: np.ndarray, size: int) -> csr_array:
    cells = origins.astype(np.int32), targets.astype(np.int32)
    return csr_array((weights.astype(float), cells), shape=(size, size))
