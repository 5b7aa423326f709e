"""Cheapest paths between given pairs of a graph's nodes, each search ending at its target."""

import heapq
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from epose.jit import kernel, signed


class Paths(NamedTuple):
    costs: np.ndarray  # (P,) inf where there is no path
    nodes: np.ndarray  # of all paths, each with both of its ends
    starts: np.ndarray  # (P,) positions in `nodes`
    stops: np.ndarray

    def along(self, pair: int) -> np.ndarray:
        return self.nodes[self.starts[pair] : self.stops[pair]]


def cheapest_paths(
    graph: csr_array, origins: np.ndarray, targets: np.ndarray, hubs: tuple[int, ...] = ()
) -> Paths:
    """Pairs with one origin share a search. So do those whose target is one of the `hubs`."""
    inward = np.isin(targets, hubs)
    costs, starts, stops = (np.empty(len(origins), kind) for kind in (float, int, int))
    pairs = _sorted_by(origins, ~inward)
    costs[pairs], nodes, bounds = _search(*_arrays(graph), origins[pairs], targets[pairs])
    nodes = nodes[::-1]
    starts[pairs], stops[pairs] = len(nodes) - bounds[1:], len(nodes) - bounds[:-1]
    if inward.any():
        pairs, reverse = _sorted_by(targets, inward), _arrays(graph.T.tocsr())
        costs[pairs], more, bounds = _search(*reverse, targets[pairs], origins[pairs])
        starts[pairs], stops[pairs] = len(nodes) + bounds[:-1], len(nodes) + bounds[1:]
        nodes = np.append(nodes, more)
    return Paths(costs, nodes, starts, stops)


def _sorted_by(keys: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return np.flatnonzero(chosen)[np.argsort(keys[chosen], kind="stable")]


def _arrays(graph: csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first_edge, heads = (np.asarray(part, np.int32) for part in (graph.indptr, graph.indices))
    return first_edge, heads, graph.data


@kernel
def _search(
    first_edge: np.ndarray,
    heads: np.ndarray,
    weights: np.ndarray,
    origins: np.ndarray,
    targets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The costs; the nodes of each path from its target backwards; and where each path begins."""
    reached, before = np.full(len(first_edge), np.inf), np.full(len(first_edge), -1)
    costs, bounds = np.empty(len(origins)), np.zeros(len(origins) + 1, np.int64)
    queue, touched, nodes = [(0.0, 0)], [0], [0]
    nodes.clear()
    for pair in range(len(origins)):
        origin, target = origins[pair], targets[pair]
        if pair == 0 or origin != origins[pair - 1]:
            for node in touched:
                reached[node], before[node] = np.inf, -1
            queue, touched, reached[origin] = [(0.0, origin)], [origin], 0.0
        while queue and queue[0][0] < reached[target]:
            cost, node = heapq.heappop(queue)
            if cost > reached[node]:
                continue
            for edge in range(first_edge[node], first_edge[node + 1]):
                head, onward = signed(heads[edge]), cost + weights[edge]
                if onward < reached[head]:
                    reached[head], before[head] = onward, node
                    touched.append(head)
                    heapq.heappush(queue, (onward, head))
        costs[pair] = reached[target]
        node = target if costs[pair] < np.inf else -1
        while node >= 0:
            nodes.append(node)
            node = before[node]
        bounds[pair + 1] = len(nodes)
    return costs, np.array(nodes), bounds
