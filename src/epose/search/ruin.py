"""Removing adjacent strings of visits (Christiaens and Vanden Berghe's SISR)."""

import numpy as np

from epose.jit import inline, unsigned
from epose.search.edits import remove
from epose.search.parameters import Moves
from epose.search.routes import UNROUTED, Routes
from epose.tasks.definition import Tasks
from epose.tasks.random import below, uniform

_STRAY_REACH = 20  # visits from the depot


@inline
def ruin(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    moves: Moves,
    random: np.ndarray,
    focus: np.ndarray,
) -> None:
    ledger = state.ledger
    if neighbours.shape[1] and uniform(random) < moves.stay_near:
        ledger.seed_task = neighbours[ledger.seed_task, below(random, neighbours.shape[1])]
    else:
        ledger.seed_task = focus[below(random, len(focus))]
    strings = min(int(moves.strings + uniform(random)), len(state.cuts))
    for rank in range(-1, neighbours.shape[1]):
        task = ledger.seed_task if rank < 0 else neighbours[ledger.seed_task, rank]
        for index in range(state.first_visit[task], state.first_visit[task + 1]):
            route = state.visits[index].route
            if route == UNROUTED:
                continue
            size = state.routes[route].size
            # A long route passes the same place several times, so it may lose several strings.
            if state.route_changed[route] and (size <= moves.short_route or uniform(random) < 0.7):
                continue
            length = int(1 + uniform(random) * min(size, moves.max_string))
            _remove_string(tasks, state, index, length, moves, random)
            if state.routes[route].size and uniform(random) < moves.stray_chance:
                _remove_stray(tasks, state, route, random)
            if ledger.cuts >= strings:
                return


@inline
def _remove_stray(tasks: Tasks, state: Routes, route: int, random: np.ndarray) -> None:
    """Room for a string is often best made by handing on a visit that lies on the way."""
    index, forwards = unsigned(route), uniform(random) < 0.5
    for _ in range(1 + below(random, min(state.routes[route].size, _STRAY_REACH))):
        index = state.visits[index].next if forwards else state.visits[index].prev
    remove(tasks, state, index)


@inline
def _remove_string(
    tasks: Tasks, state: Routes, inside: int, length: int, moves: Moves, random: np.ndarray
) -> None:
    """Remove `length` visits from a stretch around `inside`, perhaps sparing some in between."""
    depot = state.visits[inside].route
    size, kept = state.routes[depot].size, 0
    if 1 < length < size and uniform(random) < moves.keep_chance:
        kept = 1
        while length + kept < size and uniform(random) < 0.9:
            kept += 1
    # The stretch may run through the depot, and so take both ends of a route.
    index = unsigned(inside)
    for _ in range(below(random, length + kept)):
        index = state.visits[index].prev
        if index == depot:
            index = state.visits[index].prev
    state.cuts[state.ledger.cuts] = state.visits[index].prev
    state.ledger.cuts += 1
    keep_from = 1 + below(random, length - 1)
    for position in range(length + kept):
        if index == depot:
            index = state.visits[index].next
        following = state.visits[index].next
        if not keep_from <= position < keep_from + kept:
            remove(tasks, state, index)
        index = following
