"""The least distance and time between a place and each job, whatever else a route does."""

import math
from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import dijkstra

from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.rules import Rules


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
        def lengths(node: int) -> np.ndarray:
            return _legs(instance, node, back, self.rules.pace)[0]

        def times(node: int) -> np.ndarray:
            service = 0 if node in self.rules.places else self.rules.service[node]
            return _legs(instance, node, back, self.rules.pace)[1] + service

        if self.detours:
            return np.stack([_shortest(legs, place, instance.size) for legs in (lengths, times)])
        return np.stack(_legs(instance, place, back, self.rules.pace))


def may_gain_by_detours(instance: Instance) -> bool:
    return isinstance(instance, NodeInstance) and any(
        table is not None for table in (instance.matrix, instance.durations, instance.road_legs)
    )


def _legs(instance: NodeInstance, node: int, back: bool, pace: float) -> list[np.ndarray]:
    """The lengths and times of the legs from a node, or `back` to it."""
    if (roads := instance.road_legs) is not None:
        tables = (table.T if back else table for table in (roads.metres, roads.seconds))
        return [
            table[2 * node : 2 * node + 2].reshape(2, -1, 2).min(axis=(0, 2)) for table in tables
        ]
    ends = (np.array(node), np.arange(instance.size))[:: -1 if back else 1]
    lengths = instance.distances(*ends)
    return [lengths, lengths * pace if instance.durations is None else instance.durations[ends]]


def _shortest(legs: Callable[[int], np.ndarray], origin: int, size: int) -> np.ndarray:
    """Dijkstra's algorithm a row at a time, since SciPy's would copy a whole matrix twice."""
    least, waiting = np.full(size, math.inf), np.ones(size, bool)
    least[origin] = 0
    for _ in range(size):
        node = int(np.where(waiting, least, math.inf).argmin())
        if not waiting[node] or least[node] == math.inf:
            break
        waiting[node] = False
        np.minimum(least, least[node] + legs(node), out=least)
    return least


def _along_edges(instance: ArcInstance, place: int, back: bool) -> np.ndarray:
    network = instance.network
    if back:
        return network.driven(dijkstra(network.graph.T, indices=network.arrivals[place]))
    costs = dijkstra(network.graph, indices=network.departures[place])
    return network.driven(costs - network.overshoot)
