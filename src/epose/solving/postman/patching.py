"""Joining a flow's circuits into one, as Karp (1979) does: two links exchange their heads."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from epose.problem.path_search import cheapest_paths
from epose.solving.postman.flow_graph import FlowGraph

_CANDIDATES = 2000  # per round, unless there are many circuits
_PER_PAIR = 3


def patch(graph: FlowGraph, flow: np.ndarray) -> np.ndarray:
    """A connected flow that visits the same required arcs."""
    flow = flow.copy()
    while True:
        labels = graph.circuits(flow)
        needed = np.append(np.flatnonzero(graph.required.repeat(2)), graph.source)
        flow[~np.isin(labels[graph.tails], labels[needed])] = 0
        used = np.flatnonzero(flow)
        if (labels[graph.tails[used]] == labels[graph.source]).all():
            return flow
        _exchange(graph, flow, labels, _near_links(graph, used[used != graph.restart], labels))


def _near_links(graph: FlowGraph, used: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Pairs of used links that lie close together, on different circuits. (2, k)"""
    leaving, entering = np.full((2, graph.size), -1)
    leaving[graph.tails[used]], entering[graph.heads[used]] = used, used
    visited = np.flatnonzero((leaving >= 0) | (entering >= 0))
    leaving, entering = (
        np.where(leaving < 0, entering, leaving),
        np.where(entering < 0, leaving, entering),
    )
    away, _, nearest = dijkstra(
        graph.graph, indices=visited, min_only=True, return_predecessors=True
    )
    one, other = nearest[graph.tails], nearest[graph.heads]
    border = np.flatnonzero(labels[one] != labels[other])
    gaps = away[graph.tails] + graph.costs - graph.lengths[graph.heads] + away[graph.heads]
    one, other, gaps = one[border], other[border], gaps[border]
    pairs = np.sort([labels[one], labels[other]], axis=0).T.astype(np.int64) @ (graph.size, 1)
    order = np.lexsort((gaps, pairs))
    rank = np.arange(len(order)) - pairs[order].searchsorted(pairs[order])
    kept = order[rank < max(_PER_PAIR, _CANDIDATES // len(np.unique(pairs)))]
    ones, others = one[kept], other[kept]
    return np.hstack(
        [[a[ones], b[others]] for a in (leaving, entering) for b in (leaving, entering)]
    )


def _exchange(graph: FlowGraph, flow: np.ndarray, labels: np.ndarray, links: np.ndarray) -> None:
    """Make the cheapest exchanges that join two circuits."""
    paths = cheapest_paths(
        graph.graph, graph.tails[links].ravel(), graph.heads[links[::-1]].ravel()
    )
    changes = (paths.costs.reshape(2, -1) - graph.costs[links]).sum(axis=0)
    joined: dict[int, int] = {}

    def root(label: int) -> int:
        while label in joined:
            joined[label], label = joined.get(joined[label], joined[label]), joined[label]
        return label

    circuits = labels[graph.tails[links]].T.tolist()
    # Free exchanges open up others, so those that cost something wait for a round without any.
    is_free = changes <= 1e-9 * graph.costs[links].mean()
    order = np.flatnonzero(is_free) if is_free.any() else np.arange(len(changes))
    for pair in order[np.argsort(changes[order], kind="stable")].tolist():
        one, other = map(root, circuits[pair])
        if one != other and flow[links[:, pair]].all():
            joined[one] = other
            flow[links[:, pair]] -= 1
            for path in (pair, pair + len(changes)):
                flow[graph.links_along(paths.along(path))] += 1
