"""Moves that ruin and recreate cannot make: tail exchange, reversal, and new directions.

They need running totals along each route, so they come in sweeps over the whole solution.
"""

import numpy as np

from epose.jit import helper, inline, unsigned
from epose.search.directions import redirect
from epose.search.parameters import Moves
from epose.search.rewriting import Scratch, accept_all, rewrite_route
from epose.search.routes import (
    UNROUTED,
    Routes,
    penalty,
    route_value,
    set_arc,
    settle,
)
from epose.tasks.definition import Tasks, flipped
from epose.tasks.distances import distance
from epose.tasks.random import below, uniform


@helper
def sweep(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    scratch: Scratch,
    moves: Moves,
    temperature: float,
    random: np.ndarray,
) -> None:
    """Offer every visit a link to each of its nearest neighbours, under the annealing rule."""
    for route in range(len(state.routes)):
        redirect(tasks, state, scratch.turns, unsigned(route), unsigned(route))
        settle(tasks, state, True)
        size = _collect(tasks, state, scratch, 0, route, route, False)
        rewrite_route(tasks, state, scratch, route, 0, size)
    for task in range(1, len(neighbours)):
        own = state.first_visit[task]
        own += below(random, state.first_visit[task + 1] - own)
        allowance = -temperature * np.log(1 - uniform(random))
        for other in neighbours[task, : moves.exchange_neighbours]:
            for theirs in range(state.first_visit[other], state.first_visit[other + 1]):
                if UNROUTED not in (state.visits[own].route, state.visits[theirs].route):
                    allowance -= _offer(tasks, state, scratch, own, theirs, allowance)
    accept_all(tasks, state)


@inline
def _offer(
    tasks: Tasks, state: Routes, scratch: Scratch, own: int, theirs: int, allowance: float
) -> float:
    """Make the first move that links two visits and costs less than `allowance`.

    Returns the allowance if it made one, so that only gains are taken after it.
    """
    for kind in range(3 if tasks.reversible else 1):
        # Links are cut after `first` and after `second`.
        first = state.visits[own].prev if kind == 2 else unsigned(own)
        second = unsigned(theirs) if kind == 1 else state.visits[theirs].prev
        if state.visits[first].route != state.visits[second].route:
            if _exchange_cost(tasks, state, scratch, first, second, kind > 0) < allowance:
                _exchange(tasks, state, scratch, first, second, kind > 0)
                return allowance
        elif kind and first != second and _relink_cost(tasks, state, first, second, True) < 0:
            if scratch.prefixes[first].place > scratch.prefixes[second].place:
                first, second = second, first
            _reverse(tasks, state, scratch, first, second)
            return allowance
    return 0.0


@inline
def _new_links(
    tasks: Tasks, state: Routes, first: int, second: int, head_to_head: bool
) -> tuple[float, float]:
    one, other = state.visits[first], state.visits[second]
    one_tail, other_tail = state.visits[one.next].entry, state.visits[other.next].entry
    target, origin = (other.exit, one_tail) if head_to_head else (other_tail, other.exit)
    end = other_tail if head_to_head else one_tail
    return distance(tasks.distances, one.exit, target), distance(tasks.distances, origin, end)


@inline
def _relink_cost(tasks: Tasks, state: Routes, first: int, second: int, head_to_head: bool) -> float:
    one_link, other_link = _new_links(tasks, state, first, second, head_to_head)
    return one_link + other_link - (state.visits[first].gap + state.visits[second].gap)


@inline
def _exchange_cost(
    tasks: Tasks, state: Routes, scratch: Scratch, first: int, second: int, head_to_head: bool
) -> float:
    """Each route is a head and a tail. Heads take the other's tail, or join each other."""
    ledger, visits = state.ledger, state.visits
    one, other = state.routes[visits[first].route], state.routes[visits[second].route]
    head, other_head = scratch.prefixes[first], scratch.prefixes[second]
    one_link, other_link = _new_links(tasks, state, first, second, head_to_head)
    size, load, length = other_head.place, other_head.load, other_head.length
    if not head_to_head:
        size, load = other.size - size, other.load - load
        length = other.travel + other.duration - length - visits[second].gap
    size, load, length = head.place + size, head.load + load, head.length + one_link + length
    travel = one.travel + other.travel + one_link + other_link
    travel -= visits[first].gap + visits[second].gap
    rest = travel + one.duration + other.duration - length
    value = travel + tasks.route_cost * (1 + (0 < size < one.size + other.size))
    value += penalty(tasks, ledger, load, length)
    value += penalty(tasks, ledger, one.load + other.load - load, rest)
    return value - route_value(tasks, ledger, one) - route_value(tasks, ledger, other)


@helper
def _exchange(
    tasks: Tasks, state: Routes, scratch: Scratch, first: int, second: int, head_to_head: bool
) -> None:
    one, other = state.visits[first].route, state.visits[second].route
    end = _collect(tasks, state, scratch, 0, one, state.visits[first].next, False)
    after_second = state.visits[second].next
    if head_to_head:
        middle = _collect(tasks, state, scratch, end, other, after_second, True)
        end = _collect(tasks, state, scratch, middle, first, one, True)
        end = _collect(tasks, state, scratch, end, second, other, False)
    else:
        middle = _collect(tasks, state, scratch, end, second, other, False)
        end = _collect(tasks, state, scratch, middle, other, after_second, False)
        end = _collect(tasks, state, scratch, end, first, one, False)
    rewrite_route(tasks, state, scratch, one, 0, middle)
    rewrite_route(tasks, state, scratch, other, middle, end)


@helper
def _reverse(tasks: Tasks, state: Routes, scratch: Scratch, first: int, second: int) -> None:
    route = state.visits[first].route
    end = _collect(tasks, state, scratch, 0, route, state.visits[first].next, False)
    end = _collect(tasks, state, scratch, end, first, state.visits[second].next, True)
    end = _collect(tasks, state, scratch, end, second, route, False)
    rewrite_route(tasks, state, scratch, route, 0, end)


@helper
def _collect(
    tasks: Tasks, state: Routes, scratch: Scratch, end: int, after: int, stop: int, backwards: bool
) -> int:
    """Append the visits strictly between `after` and `stop` to the order. Returns its new end."""
    index = state.visits[stop].prev if backwards else state.visits[after].next
    while index != (after if backwards else stop):
        visit = state.visits[index]
        scratch.order[end] = index
        end += 1
        if backwards:
            set_arc(tasks, visit, flipped(tasks, visit.arc))
        index = visit.prev if backwards else visit.next
    return end
