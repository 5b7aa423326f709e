"""Minimum-cost flow by successive shortest paths, one unit at a time.

Each search stops at the nearest node that wants a unit, which in a town is seldom far.
"""

import heapq
from typing import NamedTuple

import numpy as np

from epose.jit import kernel, signed

UNBOUNDED = 2**40
_TIE = 1e-9  # of the median cost; a reduced cost below it is rounding


class _Residual(NamedTuple):
    """Each link, and a step that undoes it, in the order of their tails."""

    first: np.ndarray  # (nodes + 1,) step
    heads: np.ndarray
    opposite: np.ndarray  # step
    costs: np.ndarray
    room: np.ndarray


def cheapest_flow(
    tails: np.ndarray, heads: np.ndarray, costs: np.ndarray, room: np.ndarray, supply: np.ndarray
) -> np.ndarray:
    """The flow on each link. No cost is negative. Supply that can reach no demand is left."""
    starts = np.stack([tails, heads], axis=1).ravel()  # 2k + 1 undoes link k
    order, size = np.argsort(starts, kind="stable"), len(supply)
    position = order.argsort()
    graph = _Residual(
        first=starts[order].searchsorted(np.arange(size + 1)).astype(np.int32),
        heads=starts[order ^ 1].astype(np.int32),
        opposite=position[order ^ 1].astype(np.int32),
        costs=np.stack([costs, -costs], axis=1).ravel()[order].astype(float),
        room=np.stack([room, np.zeros_like(room)], axis=1).ravel()[order].astype(np.int64),
    )
    # In the map's own order, each unit would push the earlier ones along in one long wave.
    senders = np.random.default_rng(0).permutation(np.arange(size).repeat(supply.clip(0)))
    _send(graph, senders, (-supply).clip(0).astype(np.int64), _TIE * float(np.median(costs)))
    return graph.room[position[1::2]]


@kernel
def _send(graph: _Residual, senders: np.ndarray, wanted: np.ndarray, tie: float) -> None:
    first, heads, opposite, costs, room = graph
    potential = np.zeros(len(wanted))  # keeps every reduced cost at 0 or more
    reached, came_by = np.full(len(wanted), np.inf), np.empty(len(wanted), np.int32)
    for sender in senders:
        # Most reduced costs are 0. Such steps skip the heap, which halves the time.
        heap, settled, touched = [(0.0, sender)], [sender], [sender]
        heap.clear()
        reached[sender], cost, searched = 0.0, 0.0, 0
        while not wanted[settled[-1]] and (searched < len(settled) or heap):
            if searched == len(settled):
                least, node = heapq.heappop(heap)
                if least == reached[node]:
                    cost = least
                    settled.append(node)
                continue
            node, searched = settled[searched], searched + 1
            for step in range(first[node], first[node + 1]):
                head = signed(heads[step])
                if not room[step] or reached[head] <= cost:
                    continue
                reduced = costs[step] + potential[node] - potential[head]
                onward = cost + reduced * (reduced > tie)
                if onward < reached[head]:
                    reached[head], came_by[head] = onward, step
                    touched.append(head)
                    if onward > cost:
                        heapq.heappush(heap, (onward, head))
                    else:
                        settled.append(head)
                        if wanted[head]:
                            break
        node = settled[-1]
        if wanted[node]:
            wanted[node] -= 1
            while node != sender:
                back = opposite[came_by[node]]
                room[opposite[back]] -= 1
                room[back] += 1
                node = signed(heads[back])
        for other in touched:
            potential[other] += min(0.0, reached[other] - cost)
            reached[other] = np.inf
