"""The least distance and time between a place and each job, whatever else a route does."""

import math

import numpy as np
from scipy.sparse.csgraph import dijkstra

from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.rules import Rules

_BLOCK_CELLS = 200_000


class Reach:
    """Bounds are (2, ways): distances, then times. A stop has one way, and an edge one per arc.

    With `detours`, a way through other stops counts where a matrix makes it beat the direct leg.
    """

    def __init__(self, instance: Instance, rules: Rules, detours: bool = False) -> None:
        self.instance, self.rules, self.detours = instance, rules, detours
        self._known: dict[tuple[int, bool], np.ndarray] = {}

    def outward(self, place: int) -> np.ndarray:
        """From the place to the start of each way of doing a job."""
        bounds, instance = self._bounds(place, False), self.instance
        if isinstance(instance, NodeInstance):
            return bounds
        return np.where(instance.network.allowed, bounds[:, instance.network.entry], math.inf)

    def homeward(self, place: int) -> np.ndarray:
        """From the end of each way to the place."""
        bounds, instance = self._bounds(place, True), self.instance
        return bounds if isinstance(instance, NodeInstance) else bounds[:, instance.network.exit]

    def between(self, origin: int, place: int) -> np.ndarray:
        """(2, 1)"""
        if origin == place:
            return np.zeros((2, 1))
        instance = self.instance
        node = place if isinstance(instance, NodeInstance) else instance.network.arrivals[place]
        return self._bounds(origin, False)[:, [node]]

    def _bounds(self, place: int, back: bool) -> np.ndarray:
        if (place, back) not in self._known:
            instance = self.instance
            if isinstance(instance, ArcInstance):
                lengths = _along_edges(instance, place, back)
                bounds = np.stack([lengths, lengths * self.rules.pace])
            else:
                bounds = self._between_stops(instance, place, back)
            self._known[place, back] = bounds
        return self._known[place, back]

    def _between_stops(self, instance: NodeInstance, place: int, back: bool) -> np.ndarray:
        if (roads := instance.road_legs) is not None:
            tables = [table.T if back else table for table in (roads.metres, roads.seconds)]
            rows = np.array([table[2 * place : 2 * place + 2] for table in tables])
            return rows.reshape(2, 2, -1, 2).min(axis=(1, 3))  # over both stops' sides
        ends = (np.array(place), np.arange(instance.size))[:: -1 if back else 1]
        lengths = instance.distances(*ends)
        times = (
            lengths * self.rules.pace if instance.durations is None else instance.durations[ends]
        )
        if self.detours:
            service = self.rules.service.copy()
            service[self.rules.places] = 0
            matrix, durations, pace = instance.matrix, instance.durations, self.rules.pace
            if matrix is not None:
                lengths = _shortest(matrix.T if back else matrix, lengths, 0 * service)
            if durations is not None:
                times = _shortest(durations.T if back else durations, times, service)
            elif matrix is not None:
                times = pace * _shortest(matrix.T if back else matrix, times / pace, service / pace)
        return np.stack([lengths, times])


def may_gain_by_detours(instance: Instance) -> bool:
    if not isinstance(instance, NodeInstance) or instance.road_legs is not None:
        return False
    return instance.matrix is not None or instance.durations is not None


def _shortest(table: np.ndarray, direct: np.ndarray, stays: np.ndarray) -> np.ndarray:
    """Bellman and Ford's rounds, which end after a few where the direct legs are nearly right.

    SciPy's Dijkstra would first copy the whole matrix twice.
    """
    least, changed = direct.copy(), np.flatnonzero(np.isfinite(direct))
    while len(changed):
        before = least.copy()
        for rows in np.array_split(changed, 1 + len(changed) * len(direct) // _BLOCK_CELLS):
            onward = (least[rows] + stays[rows])[:, None] + table[rows]
            least = np.minimum(least, onward.min(axis=0, initial=math.inf))
        changed = np.flatnonzero(least < before)
    return least


def _along_edges(instance: ArcInstance, place: int, back: bool) -> np.ndarray:
    network = instance.network
    if back:
        return network.driven(dijkstra(network.graph.T, indices=network.arrivals[place]))
    costs = dijkstra(network.graph, indices=network.departures[place])
    return network.driven(costs - network.overshoot)
