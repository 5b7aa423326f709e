"""Choosing which type of vehicle drives a route."""

import numpy as np

from epose.jit import helper, inline, signed, unsigned
from epose.search.edits import adjust_route
from epose.search.evaluators import route_value
from epose.search.routes import Routes, connect, note_visit
from epose.search.segment_upkeep import try_vehicle, try_visits
from epose.search.segments import joined
from epose.tasks.definition import Tasks
from epose.tasks.distances import distance


@inline
def is_free(tasks: Tasks, state: Routes, kind: int) -> bool:
    return state.segments.in_use[kind] < tasks.rules.vehicles[kind].count


@inline
def set_vehicle(tasks: Tasks, state: Routes, index: int, kind: int) -> None:
    """All that an empty route needs. Others also need their totals brought up to date."""
    depot, vehicle = state.visits[index], tasks.rules.vehicles[kind]
    route = state.routes[index]
    depot.exit, depot.entry = vehicle.start, vehicle.end
    depot.amount = route.kind = kind
    for before in (unsigned(index), depot.prev):
        route.travel -= state.visits[before].gap
        route.travel += connect(tasks, state, before, state.visits[before].next)
    state.segments.heads.slots[index].known = state.segments.tails.slots[index].known = False


@helper
def change_vehicle(tasks: Tasks, state: Routes, index: int, kind: int) -> None:
    route, depot = state.routes[index], state.visits[index]
    note_visit(state, index)
    note_visit(state, depot.prev)
    state.segments.in_use[route.kind] -= route.size > 0
    state.segments.in_use[kind] += route.size > 0
    set_vehicle(tasks, state, index, kind)
    adjust_route(tasks, state, depot, (unsigned(index), unsigned(index)), 0, 0, 0.0)


@inline
def _least_change(tasks: Tasks, state: Routes, index: int, kind: int) -> float:
    """A lower bound on what another type would add to a route's value."""
    route, depot, vehicle = state.routes[index], state.visits[index], tasks.rules.vehicles[kind]
    first, last = state.visits[depot.next], state.visits[depot.prev]
    travel = route.travel + route.duration - depot.gap - last.gap
    travel += distance(tasks.distances, vehicle.start, first.entry)
    travel += distance(tasks.distances, last.exit, vehicle.end)
    overload = state.ledger.load_penalty * max(route.load - vehicle.room, 0)
    value = vehicle.fixed_cost + vehicle.distance_cost * travel + overload
    return value - route_value(tasks, state.ledger, route)


@helper
def change_with(tasks: Tasks, state: Routes, index: int, kind: int) -> float:
    """What another type would add to a route's value; inf if it may not do one of the tasks."""
    ends = try_vehicle(tasks, state, kind)
    head = try_visits(tasks, state, kind, ends, unsigned(index), unsigned(index), False, np.inf)
    value = route_value(tasks, state.ledger, joined(tasks, state, kind, head, ends))
    return value - route_value(tasks, state.ledger, state.routes[index])


@helper
def take_best_vehicle(tasks: Tasks, state: Routes, index: int, partners: np.ndarray) -> None:
    """Change to the best free type, or else swap types with one of the `partners`, if it pays."""
    own = state.routes[index].kind
    best, least = own, 0.0
    for kind in range(len(tasks.rules.vehicles)):
        if kind == own or not is_free(tasks, state, kind):
            continue
        if _least_change(tasks, state, index, kind) < least:
            change = change_with(tasks, state, index, kind)
            if change < least:
                best, least = kind, change
    for position in range(len(partners)):
        partner = signed(partners[position])
        kind = state.routes[partner].kind
        if (
            kind != own
            and state.routes[partner].size
            and _swap_pays(tasks, state, index, partner, least)
        ):
            change_vehicle(tasks, state, partner, own)
            best = kind
            break
    if best != own:
        change_vehicle(tasks, state, index, best)


@inline
def _swap_pays(tasks: Tasks, state: Routes, one: int, other: int, limit: float) -> bool:
    kind, other_kind = state.routes[one].kind, state.routes[other].kind
    bound = _least_change(tasks, state, one, other_kind) + _least_change(tasks, state, other, kind)
    if bound >= limit:
        return False
    return (
        change_with(tasks, state, one, other_kind) + change_with(tasks, state, other, kind) < limit
    )
