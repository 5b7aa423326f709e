"""The locations of an instance with rules, and the legs between them."""

from typing import NamedTuple

import numpy as np

from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.tasks.definition import MATRIX_UP_TO, usable_arcs
from epose.tasks.distances import EXACT_UP_TO, Distances, Points, matrix_from_rows, priced_out
from epose.tasks.shortest_paths import costs_and_lengths


class Ground(NamedTuple):
    """The places come first among the locations. The last one is nowhere: open routes end there."""

    distances: Distances
    travel: np.ndarray  # as in `TaskRules`
    entry: np.ndarray  # (2J,) location
    exit: np.ndarray
    two_way: np.ndarray  # (J,) bool
    own_length: np.ndarray  # (J,) driven while serving
    reversible: bool
    longest_leg: float
    no_way: float  # the length that stands for a leg with no road; inf if all have one

    @property
    def nowhere(self) -> int:
        points = self.distances
        return len(points.coords if isinstance(points, Points) else points) - 1


def ground_of(instance: Instance, places: list[int], jobs: np.ndarray) -> Ground:
    if isinstance(instance, ArcInstance):
        return _of_edges(instance, places, jobs)
    return _of_stops(instance, places, jobs)


def _of_stops(instance: NodeInstance, places: list[int], jobs: np.ndarray) -> Ground:
    nodes, legs = np.append(places, jobs), instance.road_legs
    locations = len(places) + np.arange(len(jobs)).repeat(2)
    two_way, no_length = np.zeros(len(jobs), bool), np.zeros(len(jobs))
    travel = None if instance.durations is None else instance.durations[np.ix_(nodes, nodes)]
    if legs is not None:
        rows = np.append(2 * np.array(places), 2 * jobs[:, None] + np.arange(2))
        distances, travel = (matrix[np.ix_(rows, rows)] for matrix in (legs.metres, legs.seconds))
        locations, two_way = len(places) + np.arange(2 * len(jobs)), legs.two_sided[jobs]
    elif instance.matrix is None and travel is None and len(nodes) > MATRIX_UP_TO:
        points = Points(
            instance.points[np.append(nodes, nodes[0])], int(instance.metric), len(nodes)
        )
        longest = 2 * float(instance.distances(nodes[:1], nodes).max())
        fields = locations, locations, two_way, no_length
        return Ground(points, np.zeros((0, 0)), *fields, True, longest, np.inf)
    else:
        distances = instance.distances(nodes[:, None], nodes)
    reversible = legs is None and np.array_equal(distances, distances.T)
    return _with_matrices(distances, travel, locations, locations, two_way, no_length, reversible)


def _of_edges(instance: ArcInstance, places: list[int], jobs: np.ndarray) -> Ground:
    network, arcs = instance.network, usable_arcs(instance, jobs)
    nodes, where = np.unique([network.entry[arcs], network.exit[arcs]], return_inverse=True)
    origins = np.append([network.departures[place] for place in places], nodes)
    targets = np.append([network.arrivals[place] for place in places], nodes)
    costs, lengths = costs_and_lengths(network, origins, targets)
    costs[costs >= network.no_way] = np.inf
    for matrix in (costs, lengths):
        np.fill_diagonal(matrix[: len(places)], 0)  # a vehicle that stays where it is
    entry, exit_ = where.reshape(2, -1) + len(places)
    fields = entry, exit_, arcs[::2] != arcs[1::2], instance.service_cost[jobs]
    return _with_matrices(costs, None if lengths is costs else lengths, *fields, network.symmetric)


def _with_matrices(
    distances: np.ndarray,
    travel: np.ndarray | None,
    entry: np.ndarray,
    exit_: np.ndarray,
    two_way: np.ndarray,
    own_length: np.ndarray,
    reversible: bool,
) -> Ground:
    missing = np.isinf(distances) if travel is None else np.isinf(distances) | np.isinf(travel)
    longest = float(distances.max(where=~missing, initial=0))
    no_way = priced_out(longest + own_length.max(), 2 * len(two_way)) if missing.any() else np.inf
    size = len(distances) + 1

    def padded(matrix: np.ndarray) -> np.ndarray:
        matrix = np.pad(np.where(missing, no_way, matrix), (0, 1))
        # One type for all small matrices, since each type costs a compilation.
        if size <= EXACT_UP_TO:
            return matrix.astype(np.float64)
        return matrix_from_rows([(slice(None), matrix)], size)

    distances = padded(distances)
    travel = np.zeros((0, 0), distances.dtype) if travel is None else padded(travel)
    return Ground(distances, travel, entry, exit_, two_way, own_length, reversible, longest, no_way)
