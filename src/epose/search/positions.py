"""Where it is promising to insert a task."""

import numpy as np

from epose.jit import inline, unsigned
from epose.search.evaluators import room_on
from epose.search.parameters import Moves
from epose.search.routes import UNROUTED, Routes
from epose.tasks.definition import Tasks
from epose.tasks.random import below


@inline
def add_stretch(state: Routes, listed: int, start: int, count: int) -> int:
    """Add to the first `listed` of `state.stretches`. Like the others here, returns how many."""
    stretch = state.stretches[unsigned(listed)]
    stretch.start, stretch.count = start, count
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
        listed = _add_if(state, listed, index, _is_unsearched(state, moves, index))
    for rank in range(min(moves.neighbours, neighbours.shape[1])):
        other = neighbours[task, rank]
        for index in range(state.first_visit[other], state.first_visit[other + 1]):
            is_new = _is_unsearched(state, moves, unsigned(index))
            listed = _add_if(state, listed, state.visits[unsigned(index)].prev, is_new)
    return listed


@inline
def list_passing(
    tasks: Tasks, state: Routes, moves: Moves, random: np.ndarray, amount: int, listed: int
) -> int:
    """Any route with room for `amount` may pass close by on its way out or home."""
    route_count = len(state.routes)
    route = below(random, route_count)
    for _ in range(min(moves.other_routes, route_count)):
        route = unsigned(route + 1 if route + 1 < route_count else 0)
        has_room = room_on(tasks, state.routes[route]) >= amount
        is_intact = (state.routes[route].size > 0) & (not state.route_changed[route])
        listed = _add_if(state, listed, state.visits[route].prev, has_room & is_intact)
    return listed


@inline
def list_all(state: Routes) -> int:
    listed = 0
    for route in range(len(state.routes)):
        if state.routes[route].size:
            listed = add_stretch(state, listed, route, state.routes[route].size + 1)
    return listed


@inline
def _add_if(state: Routes, listed: int, start: int, is_wanted: bool) -> int:
    """Two positions. The conditions are hard to predict, so they are counted, not branched on."""
    return add_stretch(state, listed, start, 2) - 1 + is_wanted


@inline
def _is_unsearched(state: Routes, moves: Moves, index: int) -> bool:
    is_routed = state.visits[index].route != UNROUTED
    route = unsigned(state.visits[index].route * is_routed)
    is_long = state.routes[route].size > moves.short_route
    return is_routed & (is_long | (not state.route_changed[route]))
