"""Shortest paths between many sources and many targets of a road graph, by nested dissection.

The map is halved again and again. Each region is summed up as a dense matrix of the distances
through it: from the nodes that lead in, or sources, to the nodes that lead out, or targets. Two
halves are joined by eliminating the nodes between them, as in Gaussian elimination but with min and
plus. Few roads cross any one line, so the matrices stay small.
"""

from typing import NamedTuple

import numpy as np

from epose.jit import inline, kernel

UNREACHED = 2**62
_LEAF_EDGES = 300
_STRIP = 1024  # columns at a time, so that those of the eliminated nodes stay in the cache


class _Region(NamedTuple):
    rows: np.ndarray  # nodes
    columns: np.ndarray
    distances: np.ndarray


def distance_table(
    tails: np.ndarray,
    heads: np.ndarray,
    weights: np.ndarray,
    places: np.ndarray,
    sources: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """(sources, targets) sums of integer weights, or `UNREACHED`. No two edges are parallel.

    `places` (nodes, 2, 2) has two points on a plane for each node: where all edges into it lie, and
    where all edges out of it do.
    """
    (starts, row_of), (ends, column_of) = (
        np.unique(nodes, return_inverse=True) for nodes in (sources, targets)
    )
    # An extra node before each source and after each target outlasts the elimination.
    extra = len(places) + np.arange(len(starts) + len(ends))
    points = np.concatenate([places[tails, 1], places[starts, 0], places[ends, 1]])
    tails = np.concatenate([tails, extra[: len(starts)], ends])
    heads = np.concatenate([heads, starts, extra[len(starts) :]])
    weights = np.pad(weights, (0, len(extra)))
    passable = np.isin(nodes := np.arange(extra[-1] + 1), tails) & np.isin(nodes, heads)
    passable[extra] = True

    def summary(edges: np.ndarray, at: np.ndarray) -> _Region:
        """`at` (2, edges) are their points."""
        if len(edges) > _LEAF_EDGES and (lower := _lower_half(at)).any():
            halves = [summary(edges[half], at[:, half]) for half in (lower, ~lower)]
            return _eliminated(halves)
        rows, columns = (np.unique(n[passable[n]]) for n in (tails[edges], heads[edges]))
        edges = edges[passable[tails[edges]] & passable[heads[edges]]]
        direct = np.full((len(rows), len(columns)), UNREACHED)
        direct[rows.searchsorted(tails[edges]), columns.searchsorted(heads[edges])] = weights[edges]
        return _eliminated([_Region(rows, columns, direct)])

    whole = summary(np.arange(len(tails)), np.ascontiguousarray(points.T))
    return whole.distances[np.ix_(whole.rows.argsort()[row_of], whole.columns.argsort()[column_of])]


def _lower_half(points: np.ndarray) -> np.ndarray:
    """Split across the longer side. Equal points stay together, so the half may be empty."""
    values = points[np.ptp(points, axis=1).argmax()]
    middle = np.partition(values, len(values) // 2)[len(values) // 2]
    return values < (middle if middle > values.min() else values.max())


def _eliminated(parts: list[_Region]) -> _Region:
    """One region of the parts, without the nodes that are both entered and left inside it."""
    rows = np.concatenate([part.rows for part in parts])
    columns = np.concatenate([part.columns for part in parts])
    inner, *inner_at = np.intersect1d(rows, columns, assume_unique=True, return_indices=True)
    orders = [_first(at, len(nodes)) for at, nodes in zip(inner_at, (rows, columns), strict=True)]
    new_row, new_column = (order.argsort() for order in orders)
    distances = np.full((len(rows), len(columns)), UNREACHED)
    for part in parts:
        height, width = part.distances.shape
        distances[np.ix_(new_row[:height], new_column[:width])] = part.distances
        new_row, new_column = new_row[height:], new_column[width:]
    count = len(inner)
    _eliminate(distances, count)
    return _Region(rows[orders[0][count:]], columns[orders[1][count:]], distances[count:, count:])


def _first(chosen: np.ndarray, count: int) -> np.ndarray:
    """The numbers below `count`, with the chosen ones in front."""
    return np.concatenate([chosen, np.delete(np.arange(count), chosen)])


@kernel
def _eliminate(distances: np.ndarray, count: int) -> None:
    """Let the paths between the later rows and columns pass through the first `count` nodes.

    Those nodes' own rows are completed first, by Floyd and Warshall's method. A later row then
    needs only the nodes that it reaches directly, which are about half of them.
    """
    for node in range(count):
        for row in range(count):
            _relax(distances[row, :count], distances[row, node], distances[node, :count])
    for first in range(count, distances.shape[1], _STRIP):
        strip = slice(first, first + _STRIP)
        for row in range(len(distances)):
            known = distances[row, strip]
            for node in range(count):
                _relax(known, distances[row, node], distances[node, strip])


@inline
def _relax(known: np.ndarray, reached: int, onward: np.ndarray) -> None:
    if reached < UNREACHED:
        for column in range(len(known)):
            # A min would compile to masked stores, which take 2.5 times as long on AMD's cores.
            change = reached + onward[column] - known[column]
            known[column] += change & (change >> 63)
