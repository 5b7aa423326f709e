"""Minimum-cost flow by successive shortest paths, one unit at a time.

Each search stops at the nearest node that wants a unit, which in a town is seldom far.
"""

import heapq

import numpy as np

from epose.jit import kernel

UNBOUNDED = 2**40


def cheapest_flow(
    tails: np.ndarray, heads: np.ndarray, costs: np.ndarray, room: np.ndarray, supply: np.ndarray
) -> np.ndarray:
    """The flow on each link. No cost is negative. Supply that can reach no demand is left."""
    starts = np.stack([tails, heads], axis=1).ravel().astype(np.int64)  # 2k + 1 undoes link k
    order = np.argsort(starts, kind="stable")
    first = starts[order].searchsorted(np.arange(len(supply) + 1))
    left = np.stack([room, np.zeros_like(room)], axis=1).ravel().astype(np.int64)
    both_ways = np.stack([costs, -costs], axis=1).ravel().astype(float)
    # In the map's own order, each unit would push the earlier ones along in one long wave.
    senders = np.random.default_rng(0).permutation(np.arange(len(supply)).repeat(supply.clip(0)))
    _send(first, order, starts, both_ways, left, (-supply).clip(0).astype(np.int64), senders)
    return left[1::2]


@kernel
def _send(
    first: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    costs: np.ndarray,
    left: np.ndarray,
    wanted: np.ndarray,
    senders: np.ndarray,
) -> None:
    potential, reached = np.zeros(len(wanted)), np.full(len(wanted), np.inf)
    came_by = np.full(len(wanted), -1)
    for sender in senders:
        queue, touched, reached[sender] = [(0.0, 0, sender)], [sender], 0.0
        cost, node = 0.0, sender
        while queue:
            cost, _, node = heapq.heappop(queue)
            if cost > reached[node]:
                continue
            if wanted[node]:
                break
            for link in order[first[node] : first[node + 1]]:
                head = starts[link ^ 1]
                onward = cost + max(0.0, costs[link] + potential[node] - potential[head])
                if left[link] and onward < reached[head]:
                    reached[head], came_by[head] = onward, link
                    touched.append(head)
                    heapq.heappush(queue, (onward, len(touched), head))  # ties: breadth first
        if wanted[node]:
            wanted[node] -= 1
            while node != sender:
                left[came_by[node]] -= 1
                left[came_by[node] ^ 1] += 1
                node = starts[came_by[node]]
        for node in touched:
            potential[node] += min(0.0, reached[node] - cost)
            reached[node] = np.inf
