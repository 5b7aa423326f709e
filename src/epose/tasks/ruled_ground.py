"""The locations of an instance with rules, and the legs between them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.tasks.definition import MATRIX_UP_TO, usable_arcs
from epose.tasks.distances import EXACT_UP_TO, Distances, Points, matrix_from_rows, priced_out
from epose.tasks.shortest_paths import costs_and_lengths

_BLOCK_CELLS = 200_000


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
    if legs is not None:
        rows = np.append(2 * np.array(places), 2 * jobs[:, None] + np.arange(2))
        sides = len(places) + np.arange(2 * len(jobs))
        fields = sides, sides, legs.two_sided[jobs], no_length
        return _with_matrices(legs.metres, legs.seconds, *fields, False, rows)
    fields = locations, locations, two_way, no_length
    travel = None if instance.durations is None else instance.durations[np.ix_(nodes, nodes)]
    if instance.matrix is None and travel is None and len(nodes) > MATRIX_UP_TO:
        points = Points(
            instance.points[np.append(nodes, nodes[0])], int(instance.metric), len(nodes)
        )
        longest = 2 * float(instance.distances(nodes[:1], nodes).max())
        return Ground(points, np.zeros((0, 0)), *fields, True, longest, np.inf)
    distances = instance.distances(nodes[:, None], nodes)
    return _with_matrices(distances, travel, *fields, np.array_equal(distances, distances.T))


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
    rows: np.ndarray | None = None,
) -> Ground:
    """`rows` are those of the locations, if the matrices have others or another order."""
    order = np.arange(len(distances)) if rows is None else rows
    missing = np.isinf(distances) if travel is None else np.isinf(distances) | np.isinf(travel)
    longest = float(distances.max(where=~missing, initial=0))
    no_way = priced_out(longest + own_length.max(), 2 * len(two_way)) if missing.any() else np.inf
    size = len(order) + 1

    def blocks(matrix: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Whole copies on the way would more than double the memory that a large day takes."""
        for part in np.array_split(np.arange(len(order)), 1 + size**2 // _BLOCK_CELLS):
            block = np.where(missing[order[part]], no_way, matrix[order[part]])
            yield part, np.pad(block.take(order, axis=1), ((0, 0), (0, 1)))
        yield np.array([size - 1]), np.zeros((1, size))

    def padded(matrix: np.ndarray) -> np.ndarray:
        found = matrix_from_rows(blocks(matrix), size)
        # One type for all small matrices, since each type costs a compilation.
        return found.astype(np.float64, copy=False) if size <= EXACT_UP_TO else found

    distances = padded(distances)
    travel = np.zeros((0, 0), distances.dtype) if travel is None else padded(travel)
    return Ground(distances, travel, entry, exit_, two_way, own_length, reversible, longest, no_way)
