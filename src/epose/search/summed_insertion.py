"""Putting a task back where there are no rules, in parts if it can be split."""

from typing import NamedTuple

import numpy as np

from epose.jit import inline, signed, unsigned
from epose.search.edits import adjust_route, insert
from epose.search.evaluators import penalty
from epose.search.parameters import Moves
from epose.search.positions import list_near, list_passing
from epose.search.routes import UNROUTED, Routes, note_visit, spare_route
from epose.tasks.definition import DEPOT, Tasks, distance_to, link
from epose.tasks.distances import distance
from epose.tasks.random import uniform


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


@inline
def deliver(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    moves: Moves,
    random: np.ndarray,
    task: int,
    _affordable: float,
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
            adjust_route(tasks, state, visit, (visit.prev, visit.next), 0, extra, 0.0)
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
    best = Placement(np.inf, -1, 0)
    for stretch in state.stretches[: list_near(neighbours, state, moves, request.task)]:
        if stretch.count == 2:  # most are, and the scan of a fixed number is unrolled
            best = _scan(tasks, state, random, request, stretch.start, 2, best)
        else:
            best = _scan(tasks, state, random, request, stretch.start, stretch.count, best)
    least = min(request.amount, 1) if request.may_split else request.amount
    for stretch in state.stretches[: list_passing(tasks, state, moves, random, least, 0)]:
        best = _scan(tasks, state, random, request, stretch.start, 2, best)
    return _or_new_route(tasks, state, random, request, best)


@inline
def _or_new_route(
    tasks: Tasks, state: Routes, random: np.ndarray, request: Request, best: Placement
) -> Placement:
    """Try an unused vehicle. If there is none and nothing else was found, take any route."""
    if best.price <= link(tasks, DEPOT, 2 * request.task):
        return best
    spare = spare_route(state)
    count = 1 if best.before >= 0 else state.routes[spare].size + 1
    certain = Request(request.task, request.amount, request.may_split, request.shortfall_price, 0.0)
    return _scan(tasks, state, random, certain, spare, count, best)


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
            detour = distance_to(tasks, visit.exit, tasks.entry[arc]) - visit.gap
            detour += distance(tasks.distances, tasks.exit[arc], following)
            if fixed + detour < best.price and uniform(random) >= request.blink:
                longer = penalty(tasks, ledger, 0, length + detour + tasks.duration[task])
                price = fixed + detour + longer - penalty(tasks, ledger, 0, length)
                if price < best.price:
                    best = Placement(price, signed(index), arc)
        index = visit.next
    return best
