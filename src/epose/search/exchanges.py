"""Moves that ruin and recreate cannot make: tail exchange, reversal, and new directions.

They need running totals along each route, so they come in sweeps over the whole solution.
"""

import numpy as np

from epose.jit import helper, inline, unsigned
from epose.search.directions import redirect
from epose.search.edits import settle
from epose.search.exchange_prices import exchange_pays, reversal_pays
from epose.search.parameters import Moves
from epose.search.refitting import refit_route
from epose.search.rewriting import Scratch, accept_all, rewrite_route
from epose.search.routes import UNROUTED, Routes, set_arc
from epose.tasks.definition import Tasks, flipped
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
    for number in range(len(state.routes)):
        route = unsigned(number)
        redirect(tasks, state, scratch.turns, route, route)
        refit_route(tasks, state, moves, random, number)
        settle(tasks, state, state.ledger.value <= state.ledger.accepted_value)
        size = _collect(tasks, state, scratch, 0, route, route, False)
        rewrite_route(tasks, state, scratch, route, scratch.order[:size])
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
            if exchange_pays(tasks, state, scratch, first, second, kind > 0, allowance):
                _exchange(tasks, state, scratch, first, second, kind > 0)
                return allowance
        elif kind and first != second:
            if scratch.prefixes[first].place > scratch.prefixes[second].place:
                first, second = second, first
            if reversal_pays(tasks, state, first, second):
                _reverse(tasks, state, scratch, first, second)
                return allowance
    return 0.0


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
    rewrite_route(tasks, state, scratch, one, scratch.order[:middle])
    rewrite_route(tasks, state, scratch, other, scratch.order[middle:end])


@helper
def _reverse(tasks: Tasks, state: Routes, scratch: Scratch, first: int, second: int) -> None:
    route = state.visits[first].route
    end = _collect(tasks, state, scratch, 0, route, state.visits[first].next, False)
    end = _collect(tasks, state, scratch, end, first, state.visits[second].next, True)
    end = _collect(tasks, state, scratch, end, second, route, False)
    rewrite_route(tasks, state, scratch, route, scratch.order[:end])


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
