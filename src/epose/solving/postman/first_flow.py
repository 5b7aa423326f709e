"""A first circulation, by Edmonds and Johnson's methods (1973).

A matching makes every vertex even, one flow directs the two-way edges, and another joins them up.
"""

import numpy as np

from epose.problem.arc_paths import TurnNetwork
from epose.solving.postman.cheapest_flow import UNBOUNDED, cheapest_flow
from epose.solving.postman.flow_graph import FlowGraph

_HEAVIEST = 2**24 - 1  # PyMatching's weights are whole numbers up to this


def first_flow(graph: FlowGraph) -> np.ndarray:
    """It drives every required edge, but may fall into several circuits."""
    served = np.append(_directions(graph), graph.source)
    # Each node is split in two: a service leaves the second half, and ends at the first.
    nodes, size = np.arange(graph.size), graph.size
    supply = np.zeros(2 * size, int)
    supply[served], supply[served + size] = -1, 1
    flow = cheapest_flow(
        np.append(graph.tails + size, nodes),
        np.append(graph.heads, nodes + size),
        np.append(graph.costs - graph.lengths[graph.heads], graph.lengths),
        np.full(len(graph.tails) + size, UNBOUNDED),
        supply,
    )
    return flow[: len(graph.tails)].copy()


def is_cheapest(graph: FlowGraph) -> bool:
    """Whether no circulation is cheaper than the first, whatever its circuits."""
    ways = graph.usable.reshape(-1, 2).sum(axis=1)
    if (ways[graph.required] == 1).all():
        return True
    if isinstance(graph.instance.network, TurnNetwork):
        return False
    cost = graph.instance.cost
    # Beside one huge cost, the matching's whole numbers cannot tell the others apart.
    is_resolved = cost[ways > 0].max() <= 100 * cost[graph.required].sum() / graph.required.sum()
    is_even = not _odd_vertices(graph).any()
    return bool((ways != 1).all() and (is_resolved or is_even))


def _odd_vertices(graph: FlowGraph) -> np.ndarray:
    instance = graph.instance
    return np.bincount(instance.ends[graph.required].ravel(), minlength=len(instance.ids)) % 2


def _directions(graph: FlowGraph) -> np.ndarray:
    """The arc on which each required edge is served."""
    network, usable = graph.instance.network, graph.usable
    edges = np.flatnonzero(graph.required)
    if not (usable[2 * edges] & usable[2 * edges + 1]).any():
        return 2 * edges + usable[2 * edges + 1]
    arcs = 2 * np.append(edges, _evening_edges(graph))
    arcs += np.random.default_rng(0).integers(2, size=len(arcs))
    arcs ^= ~usable[arcs]
    size = len(graph.instance.ids)
    surplus = np.bincount(network.heads[arcs], minlength=size)
    surplus -= np.bincount(network.tails[arcs], minlength=size)
    # A unit of this flow turns an edge round, or drives it twice more.
    turnable, others = np.flatnonzero(usable[arcs ^ 1]), np.flatnonzero(usable)
    links = np.append(arcs[turnable] ^ 1, others)
    flow = cheapest_flow(
        network.tails[links],
        network.heads[links],
        np.append(np.zeros(len(turnable)), network.lengths[others]),
        np.append(np.ones(len(turnable), int), np.full(len(others), UNBOUNDED)),
        surplus // 2,
    )
    arcs[turnable] ^= flow[: len(turnable)]
    return arcs[: len(edges)]


def _evening_edges(graph: FlowGraph) -> np.ndarray:
    """The cheapest edges to drive once more so that every vertex has an even number."""
    instance, odd = graph.instance, _odd_vertices(graph)
    if not odd.any():
        return np.zeros(0, int)
    from pymatching import Matching
    from scipy.sparse import csc_matrix

    ends = np.sort(instance.ends, axis=1)
    edges = np.flatnonzero(graph.usable.reshape(-1, 2).any(axis=1) & (ends[:, 0] != ends[:, 1]))
    edges = edges[np.argsort(instance.cost[edges], kind="stable")]
    pairs, cheapest = np.unique(ends[edges] @ (len(odd), 1), return_index=True)
    edges = edges[cheapest]
    incidence = csc_matrix(
        (np.ones(2 * len(edges), np.uint8), ends[edges].ravel(), 2 * np.arange(len(edges) + 1)),
        shape=(len(odd), len(edges)),
    )
    weights = instance.cost[edges] * (_HEAVIEST / (instance.cost[edges].max() or 1))
    matching = Matching.from_check_matrix(incidence, np.floor(weights).clip(1, _HEAVIEST))
    found = np.sort(matching.decode_to_edges_array(odd.astype(np.uint8)), axis=1)
    return edges[pairs.searchsorted(found @ (len(odd), 1))]
