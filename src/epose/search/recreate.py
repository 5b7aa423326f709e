"""Putting removed tasks back, each at its cheapest position among the promising ones."""

from typing import NamedTuple

import numpy as np

from epose.jit import helper, inline, signed, unsigned
from epose.search.parameters import Moves
from epose.search.routes import (
    UNROUTED,
    Routes,
    adjust_route,
    insert,
    note_visit,
    penalty,
)
from epose.tasks.definition import DEPOT, Tasks, link
from epose.tasks.distances import distance
from epose.tasks.random import below, uniform


class Request(NamedTuple):
    """What is being placed."""

    task: int
    amount: int
    may_split: bool
    shortfall_price: float  # per unit that a partial delivery leaves for later
    blink: float


class Placement(NamedTuple):
    price: float
    before: int  # the visit to insert after; -1 if none was found
    arc: int


@helper
def recreate(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    moves: Moves,
    random: np.ndarray,
    threshold: float,
) -> bool:
    """False as soon as the value passes `threshold`, since insertions only add to it."""
    _order_removed(tasks, state, random)
    for task in state.removed[: state.ledger.removed]:
        while state.owed[task] >= 0:
            if state.ledger.value > threshold:
                return False
            _deliver(tasks, neighbours, state, moves, random, task)
    return state.ledger.value <= threshold


@inline
def _order_removed(tasks: Tasks, state: Routes, random: np.ndarray) -> None:
    """At random, by demand, farthest first or nearest first, in the ratio 4 : 4 : 2 : 1."""
    removed, draw = state.removed, below(random, 11)
    for count in range(state.ledger.removed):
        task, slot = removed[count], count
        if draw < 4:
            slot = below(random, count + 1)
            removed[count] = removed[slot]
        else:
            urgency = _urgency(tasks, state, task, draw)
            while slot and _urgency(tasks, state, removed[slot - 1], draw) < urgency:
                removed[slot] = removed[slot - 1]
                slot -= 1
        removed[slot] = task


@inline
def _urgency(tasks: Tasks, state: Routes, task: int, draw: int) -> float:
    if draw < 8:
        return float(state.owed[task])
    return link(tasks, DEPOT, 2 * task) * (1 if draw < 10 else -1)


@inline
def _deliver(
    tasks: Tasks, neighbours: np.ndarray, state: Routes, moves: Moves, random: np.ndarray, task: int
) -> None:
    """Place what a task is owed or, if it can be split, at least a part of it."""
    free_visit, free_count = 0, 0
    for index in range(state.first_visit[task], state.first_visit[task + 1]):
        visit = state.visits[index]
        if visit.route == UNROUTED:
            free_visit, free_count = index, free_count + 1
            continue
        # Topping up an existing visit costs nothing.
        extra = min(state.owed[task], max(0, tasks.capacity - state.routes[visit.route].load))
        if extra and uniform(random) < moves.top_up_chance:
            note_visit(state, index)
            visit.amount += extra
            adjust_route(tasks, state, visit, 0, extra, 0.0)
            state.owed[task] -= extra
        if state.owed[task] == 0:
            state.owed[task] = -1
            return
    owed, shortfall_price = state.owed[task], 0.0
    if free_count > 1:
        shortfall_price = 2 * uniform(random) * link(tasks, DEPOT, 2 * task) / tasks.capacity
    request = Request(task, owed, free_count > 1, shortfall_price, moves.blink)
    best = _best_placement(tasks, neighbours, state, moves, random, request)
    room = tasks.capacity - state.routes[state.visits[best.before].route].load
    amount = room if request.may_split and 0 < room < owed else owed
    insert(tasks, state, free_visit, best.arc, amount, best.before)
    state.owed[task] = owed - amount if amount < owed else -1


@inline
def _best_placement(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    moves: Moves,
    random: np.ndarray,
    request: Request,
) -> Placement:
    ledger, route_count = state.ledger, len(state.routes)
    best = Placement(np.inf, -1, 0)
    # Short ruined routes are searched in full. Long ones only at the depot and at the cuts.
    for route in state.changed_routes[: ledger.changed_routes]:
        size = state.routes[route].size
        count = size + 1 if size <= moves.short_route else 2
        best = _scan(tasks, state, random, request, state.visits[route].prev, count, best)
    for index in state.cuts[: ledger.cuts]:
        if _is_unsearched(state, moves, index):
            best = _scan(tasks, state, random, request, index, 2, best)
    for rank in range(min(moves.neighbours, neighbours.shape[1])):
        other = neighbours[request.task, rank]
        for index in range(state.first_visit[other], state.first_visit[other + 1]):
            if _is_unsearched(state, moves, index):
                best = _scan(tasks, state, random, request, state.visits[index].prev, 2, best)
    # Any route with room may pass close by on its way out or home.
    route = below(random, route_count)
    for _ in range(min(moves.other_routes, route_count)):
        route = route + 1 if route + 1 < route_count else 0
        room = tasks.capacity - state.routes[route].load
        has_room = room >= request.amount or (request.may_split and room > 0)
        if has_room and state.routes[route].size and not state.route_changed[route]:
            best = _scan(tasks, state, random, request, state.visits[route].prev, 2, best)
    return _or_new_route(tasks, state, random, request, best)


@inline
def _is_unsearched(state: Routes, moves: Moves, index: int) -> bool:
    route = state.visits[index].route
    if route == UNROUTED:
        return False
    return not state.route_changed[route] or state.routes[route].size > moves.short_route


@inline
def _or_new_route(
    tasks: Tasks, state: Routes, random: np.ndarray, request: Request, best: Placement
) -> Placement:
    """Try an unused vehicle. If there is none and nothing else was found, take any route."""
    ledger, arc = state.ledger, 2 * request.task
    if best.price <= link(tasks, DEPOT, arc):
        return best
    for _ in range(len(state.routes)):
        if state.routes[ledger.spare_route].size == 0:
            break
        ledger.spare_route = (ledger.spare_route + 1) % len(state.routes)
    count = 1 if best.before >= 0 else state.routes[ledger.spare_route].size + 1
    certain = Request(request.task, request.amount, request.may_split, request.shortfall_price, 0.0)
    return _scan(tasks, state, random, certain, ledger.spare_route, count, best)


@inline
def _scan(
    tasks: Tasks,
    state: Routes,
    random: np.ndarray,
    request: Request,
    start: int,
    count: int,
    best: Placement,
) -> Placement:
    """The better of `best` and the `count` positions from after visit `start` onwards."""
    index, task = unsigned(start), request.task
    route, ledger = state.routes[state.visits[index].route], state.ledger
    room = tasks.capacity - route.load
    shortfall = max(request.amount - max(room, 0), 0)
    splits = request.may_split and room > 0
    fixed = shortfall * (request.shortfall_price if splits else ledger.load_penalty)
    if route.size == 0:
        fixed += tasks.route_cost
    if fixed >= best.price:
        return best
    length = route.travel + route.duration
    for _ in range(count):
        visit = state.visits[index]
        following = state.visits[visit.next].entry
        for arc in range(2 * task, 2 * task + 1 + tasks.two_way[task]):
            detour = distance(tasks.distances, visit.exit, tasks.entry[arc]) - visit.gap
            detour += distance(tasks.distances, tasks.exit[arc], following)
            if fixed + detour < best.price and uniform(random) >= request.blink:
                longer = penalty(tasks, ledger, 0, length + detour + tasks.duration[task])
                price = fixed + detour + longer - penalty(tasks, ledger, 0, length)
                if price < best.price:
                    best = Placement(price, signed(index), arc)
        index = visit.next
    return best
