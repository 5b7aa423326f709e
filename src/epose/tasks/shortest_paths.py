"""The distance matrix of a street network, for many sources at a time.

Sources that lie close together reach far nodes in nearly the same order, so one Dijkstra can carry
a vector of labels for all of them (Yanagisawa 2010). A node whose labels improve is scanned again,
so the order of the queue affects only the speed.
"""

import heapq
from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from epose.jit import inline, kernel
from epose.problem.arc_paths import Network
from epose.tasks.distances import matrix_from_rows

_LANES = 64  # sources per pass
_LANDMARKS = 4
_EAGER_SCANS = 6


def costs_and_lengths(
    network: Network, origins: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Square matrices of the cheapest paths' costs, and of the lengths driven along them.

    They are one array if no turn has a penalty. Both hold `network.no_way` where there is no path.
    """
    blocks = distance_rows(network, origins, targets)
    if not network.penalty:
        costs = matrix_from_rows(blocks, len(origins))
        return costs, costs
    costs = np.empty((len(origins), len(targets)))
    lengths = np.empty_like(costs)
    for rows, block in blocks:
        costs[rows], lengths[rows] = block, network.driven(block)
    return costs, lengths


def distance_rows(
    network: Network, origins: np.ndarray, targets: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Positions in `origins`, with their distances to `targets`. Both are graph nodes."""
    graph, order = network.graph, _by_neighbourhood(network, origins)
    edges = graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data
    labels = np.empty((graph.shape[0], _LANES))
    for start in range(0, len(order), _LANES):
        rows = order[start : start + _LANES]
        _settle(*edges, origins[rows].astype(np.int64), labels)
        block = _by_source(labels, targets.astype(np.int64), network.overshoot, network.no_way)
        yield rows, block[: len(rows)]


def _by_neighbourhood(network: Network, nodes: np.ndarray) -> np.ndarray:
    """An order in which near nodes follow each other, from their distances to outlying ones."""
    if len(nodes) <= _LANES:
        return np.arange(len(nodes))
    landmark, distances = network.source, []
    for _ in range(_LANDMARKS + 1):
        found = dijkstra(network.graph, directed=False, indices=landmark)[nodes]
        distances.append(np.nan_to_num(found, posinf=0))
        landmark = nodes[np.min(distances, axis=0).argmax()]
    return KDTree(np.transpose(distances[1:])).indices


@kernel
def _settle(
    first_edge: np.ndarray,
    heads: np.ndarray,
    weights: np.ndarray,
    sources: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Fill `labels` (nodes, lanes) with the distance from each lane's source."""
    labels[:] = np.inf
    queued_at, scans = np.full(len(labels), np.inf), np.zeros(len(labels), np.int32)
    queue = [(0.0, sources[0])]  # a source that is queued twice is still scanned once
    for lane, source in enumerate(sources):
        heapq.heappush(queue, (0.0, source))
        labels[source, lane] = queued_at[source] = 0.0
    own = np.empty(_LANES)
    while queue:
        key, node = heapq.heappop(queue)
        if key != queued_at[node]:
            continue
        queued_at[node] = np.inf
        scans[node] += 1
        for lane in range(_LANES):  # a copy cannot alias a head's labels, so the loop vectorises
            own[lane] = labels[node, lane]
        for edge in range(first_edge[node], first_edge[node + 1]):
            head, weight = heads[edge], weights[edge]
            if not _relax(own, weight, labels[head]):
                continue
            # Corrections jump the queue before they spread, unless that keeps happening.
            priority = key + weight
            if scans[head] < _EAGER_SCANS:
                nearest = min(labels[head, 0], labels[head, _LANES // 2], labels[head, -1])
                priority = nearest if nearest < np.inf else priority
            if priority < queued_at[head]:
                queued_at[head] = priority
                heapq.heappush(queue, (priority, head))


@inline
def _relax(tail: np.ndarray, weight: float, head: np.ndarray) -> bool:
    improved = 0
    for lane in range(len(head)):
        reached, known = tail[lane] + weight, head[lane]
        improved += reached < known
        head[lane] = reached if reached < known else known
    return improved > 0


@kernel
def _by_source(
    labels: np.ndarray, targets: np.ndarray, overshoot: np.ndarray, no_way: float
) -> np.ndarray:
    """(lanes, targets), transposed in tiles that stay in the cache."""
    block = np.empty((_LANES, len(targets)))
    for tile in range(0, len(targets), 32):
        for lane in range(_LANES):
            for column in range(tile, min(tile + 32, len(targets))):
                target = targets[column]
                block[lane, column] = min(max(labels[target, lane] - overshoot[target], 0), no_way)
    return block
