"""Chained Lin-Kernighan whose steps are 2-opt and 3-opt moves, Or-opt among them.

A step removes the edges t1-t2, t3-t4 and t5-t6, and adds t2-t3, t4-t5 and t6-t1, where t2
follows t1. Every edge is priced from its even node to its odd one. For asymmetric distances the
tour is therefore held backwards, and only the step that reverses nothing is allowed.
"""

from typing import NamedTuple

import numpy as np

from epose.jit import helper, inline, kernel, signed
from epose.search.tour import (
    LOG_SIZE,
    Tour,
    dequeue,
    enqueue,
    node_at,
    reverse,
    steps_between,
    take_back,
)
from epose.tasks.distances import Distances, distance
from epose.tasks.random import below, uniform

MAX_DEPTH = 6
_KICK_WALK = 12


class Graph(NamedTuple):
    distances: Distances
    candidates: np.ndarray  # (n, K) the nodes that each may be joined to, nearest first
    reach: np.ndarray  # (n, K) the distances to them; inf where the list has ended
    symmetric: bool
    tolerance: float  # smaller gains are rounding


class Step(NamedTuple):
    gain: float  # before closing the tour with t6-t1
    closes: bool  # closing now shortens the tour
    t3: int
    t4: int
    t5: int  # -1 for a 2-opt move
    t6: int


@kernel
def descend(graph: Graph, tour: Tour, searches: int, undoable: bool) -> None:
    """Improve from queued nodes until none is left, or for that many searches."""
    touched = np.empty((MAX_DEPTH, 5), np.int64)
    while tour.status.queued and searches:
        searches -= 1
        t1 = dequeue(tour)
        if not undoable:
            tour.status.logged = 0
        for _ in range(2 if tour.status.logged < LOG_SIZE - 8 * MAX_DEPTH else 0):
            if _improve_from(graph, tour, t1, touched) or not graph.symmetric:
                break
            tour.status.step = -tour.status.step


@kernel
def kick_and_repair(
    graph: Graph,
    tour: Tour,
    best: np.ndarray,
    best_length: float,
    temperature: float,
    random: np.ndarray,
    count: int,
) -> float:
    """`count` rounds under the annealing rule. Returns the length of the tour kept in `best`."""
    status = tour.status
    for _ in range(count):
        status.logged, step, length = 0, status.step, status.length
        _kick(graph, tour, random)
        descend(graph, tour, 2**62, True)
        if status.length > length - temperature * np.log(1 - uniform(random)) + graph.tolerance:
            take_back(tour, 0, step)
            status.length = length
        elif status.length < best_length - graph.tolerance and len(best) <= 5000:
            best_length = keep_if_best(tour, best, best_length)
    return keep_if_best(tour, best, best_length)


@kernel
def keep_if_best(tour: Tour, best: np.ndarray, best_length: float) -> float:
    if tour.status.length >= best_length:
        return best_length
    for position in range(len(best)):
        best[position] = tour.order[position * tour.status.step]
    return tour.status.length


@inline
def _improve_from(graph: Graph, tour: Tour, t1: int, touched: np.ndarray) -> bool:
    status = tour.status
    logged, direction = status.logged, status.step
    t2 = node_at(tour, t1, 1)
    gain = distance(graph.distances, t2, t1)
    for depth in range(MAX_DEPTH):
        step = _best_step(graph, tour, t1, t2, gain, touched[:depth])
        if step.t3 < 0 or (depth == MAX_DEPTH - 1 and not step.closes):
            break
        _apply(tour, t2, step)
        t5 = step.t4 if step.t5 < 0 else step.t5
        for column, node in enumerate((t2, step.t3, step.t4, t5, step.t6)):
            touched[depth, column] = node
        t2, gain = step.t6, step.gain
        if step.closes:
            status.length -= gain - distance(graph.distances, t2, t1)
            enqueue(tour, t1)
            for row in range(depth + 1):
                for node in touched[row]:
                    enqueue(tour, node)
            return True
    take_back(tour, logged, direction)
    return False


@inline
def _best_step(
    graph: Graph, tour: Tour, t1: int, t2: int, gain: float, touched: np.ndarray
) -> Step:
    """The first step that shortens the tour, or else the one with the greatest open gain."""
    best, after_t2 = Step(0.0, False, -1, -1, -1, -1), node_at(tour, t2, 1)
    for rank in range(graph.candidates.shape[1]):
        t3, gain_1 = signed(graph.candidates[t2, rank]), gain - graph.reach[t2, rank]
        if gain_1 <= graph.tolerance:
            break
        if t3 in (t1, after_t2):
            continue
        for side in range(-1 if graph.symmetric else 1, 2, 2):
            t4 = node_at(tour, t3, side)
            gain_2 = gain_1 + distance(graph.distances, t4, t3)
            if side < 0 and gain_2 - distance(graph.distances, t4, t1) > graph.tolerance:
                return Step(gain_2, True, t3, t4, -1, t4)
            if not _was_added(touched, t3, t4):
                best = _best_ending(graph, tour, t1, t2, t3, t4, side, gain_2, touched, best)
            if best.closes:
                return best
    return best


@inline
def _best_ending(
    graph: Graph,
    tour: Tour,
    t1: int,
    t2: int,
    t3: int,
    t4: int,
    side: int,
    gain: float,
    touched: np.ndarray,
    best: Step,
) -> Step:
    span, beside_t4 = steps_between(tour, t2, t3), node_at(tour, t4, side)
    for rank in range(graph.candidates.shape[1]):
        t5, gain_3 = signed(graph.candidates[t4, rank]), gain - graph.reach[t4, rank]
        if gain_3 <= graph.tolerance:
            break
        inside = steps_between(tour, t2, t5) <= span
        # With t4 after t3, t2..t3 has become a loop, which the third edge must open.
        if t5 in (t3, beside_t4) or (side > 0 and not inside) or t5 == t1:
            continue
        for turn in range(1, -2, -2):
            if side < 0 and (turn > 0) != inside:
                continue
            if side > 0 and turn < 0 and (t5 == t2 or not graph.symmetric):
                continue
            t6 = node_at(tour, t5, turn)
            gain_4 = gain_3 + distance(graph.distances, t6, t5)
            if gain_4 - distance(graph.distances, t6, t1) > graph.tolerance:
                return Step(gain_4, True, t3, t4, t5, t6)
            promising = gain_4 > best.gain and gain_4 > graph.reach[t6, 0]
            if promising and not _was_added(touched, t5, t6):
                best = Step(gain_4, False, t3, t4, t5, t6)
    return best


@inline
def _was_added(touched: np.ndarray, one: int, other: int) -> bool:
    for row in range(len(touched)):
        for column in (0, 2):
            first, second = touched[row, column], touched[row, column + 1]
            if (first == one and second == other) or (first == other and second == one):
                return True
    return False


@helper
def _apply(tour: Tour, t2: int, step: Step) -> None:
    """Afterwards t6 follows t1."""
    if step.t4 == node_at(tour, step.t3, -1):  # one or two 2-opt moves
        reverse(tour, t2, step.t4)
        if step.t5 >= 0:
            reverse(tour, step.t4, step.t6)
    elif step.t6 == node_at(tour, step.t5, 1):
        _swap_paths(tour, t2, step.t5, step.t6, step.t3)
    else:
        reverse(tour, t2, step.t6)
        reverse(tour, step.t5, step.t3)


@inline
def _swap_paths(tour: Tour, first: int, last: int, next_first: int, next_last: int) -> None:
    """Two adjacent paths change places, and keep their directions."""
    reverse(tour, first, last)
    reverse(tour, next_first, next_last)
    reverse(tour, last, next_first)


@inline
def _kick(graph: Graph, tour: Tour, random: np.ndarray) -> None:
    """A double bridge on four nodes that lie near each other, found by short random walks."""
    start = below(random, len(tour.order))
    one = steps_between(tour, start, _wander(graph, start, random))
    two = steps_between(tour, start, _wander(graph, start, random))
    three = steps_between(tour, start, _wander(graph, start, random))
    low, high = min(one, two, three), max(one, two, three)
    middle = one + two + three - low - high
    if not 0 < low < middle < high:
        return
    ends = (
        start,
        node_at(tour, start, low),
        node_at(tour, start, middle),
        node_at(tour, start, high),
    )
    a, b, c, d = ends
    firsts = (node_at(tour, a, 1), node_at(tour, b, 1), node_at(tour, c, 1), node_at(tour, d, 1))
    for cut in range(4):  # each end is joined to what followed the opposite one
        tour.status.length += distance(graph.distances, firsts[cut ^ 2], ends[cut])
        tour.status.length -= distance(graph.distances, firsts[cut], ends[cut])
        enqueue(tour, ends[cut])
        enqueue(tour, firsts[cut])
    for cut in range(3):
        reverse(tour, firsts[cut], ends[cut + 1])
    reverse(tour, b, firsts[2])


@inline
def _wander(graph: Graph, node: int, random: np.ndarray) -> int:
    for _ in range(_KICK_WALK):
        node = signed(graph.candidates[node, below(random, graph.candidates.shape[1])])
    return node
