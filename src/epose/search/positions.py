"""Where it is promising to insert a task."""

import numpy as np

from epose.jit import inline
from epose.search.evaluators import room_on
from epose.search.parameters import Moves
from epose.search.routes import UNROUTED, Routes
from epose.tasks.definition import Tasks
from epose.tasks.random import below


@inline
def add_stretch(state: Routes, listed: int, start: int, count: int) -> int:
    """Add to the first `listed` of `state.stretches`. Like the others here, returns how many."""
    state.stretches[listed].start, state.stretches[listed].count = start, count
    return listed + 1


@inline
def list_near(neighbours: np.ndarray, state: Routes, moves: Moves, task: int) -> int:
    """The ruined routes, and both sides of the task's neighbours."""
    ledger, listed = state.ledger, 0
    # Short ruined routes are searched in full. Long ones only at the depot and at the cuts.
    for route in state.changed_routes[: ledger.changed_routes]:
        size = state.routes[route].size
        count = size + 1 if size <= moves.short_route else 2
        listed = add_stretch(state, listed, state.visits[route].prev, count)
    for index in state.cuts[: ledger.cuts]:
        if _is_unsearched(state, moves, index):
            listed = add_stretch(state, listed, index, 2)
    for rank in range(min(moves.neighbours, neighbours.shape[1])):
        other = neighbours[task, rank]
        for index in range(state.first_visit[other], state.first_visit[other + 1]):
            if _is_unsearched(state, moves, index):
                listed = add_stretch(state, listed, state.visits[index].prev, 2)
    return listed


@inline
def list_passing(
    tasks: Tasks, state: Routes, moves: Moves, random: np.ndarray, amount: int, listed: int
) -> int:
    """Any route with room for `amount` may pass close by on its way out or home."""
    route_count = len(state.routes)
    route = below(random, route_count)
    for _ in range(min(moves.other_routes, route_count)):
        route = route + 1 if route + 1 < route_count else 0
        has_room = room_on(tasks, state.routes[route]) >= amount
        if has_room and state.routes[route].size and not state.route_changed[route]:
            listed = add_stretch(state, listed, state.visits[route].prev, 2)
    return listed


@inline
def list_all(state: Routes) -> int:
    listed = 0
    for route in range(len(state.routes)):
        if state.routes[route].size:
            listed = add_stretch(state, listed, route, state.routes[route].size + 1)
    return listed


@inline
def _is_unsearched(state: Routes, moves: Moves, index: int) -> bool:
    route = state.visits[index].route
    if route == UNROUTED:
        return False
    return not state.route_changed[route] or state.routes[route].size > moves.short_route
