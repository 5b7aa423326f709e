"""Changes to the working solution, each of which can be kept or taken back in O(1)."""

from typing import Any

from epose.jit import helper, inline
from epose.search.evaluators import breaches, route_value
from epose.search.routes import UNROUTED, Routes, connect, note_route, note_visit, owe, set_arc
from epose.search.ruled_totals import forget_changes, recount, retotal
from epose.tasks.definition import Tasks


@inline
def adjust_route(
    tasks: Tasks,
    state: Routes,
    visit: Any,
    between: tuple[int, int],
    size: int,
    load: int,
    travel: float,
) -> None:
    """Book `size` more visits like this one, and changes of load and travel, on its route."""
    route, ledger = state.routes[visit.route], state.ledger
    note_route(state, visit.route)
    ledger.value -= route_value(tasks, ledger, route)
    route.size += size
    route.load += load
    route.travel += travel
    route.duration += size * tasks.duration[visit.arc >> 1]
    retotal(tasks, state, between[0], between[1], size)
    ledger.value += route_value(tasks, ledger, route)


@inline
def remove(tasks: Tasks, state: Routes, index: int) -> None:
    """Take a visit out, and add its amount to what its task is owed."""
    visit = state.visits[index]
    before, after = visit.prev, visit.next
    note_visit(state, before)
    note_visit(state, index)
    note_visit(state, after)
    old = state.visits[before].gap + visit.gap
    travel = connect(tasks, state, before, after) - old
    adjust_route(tasks, state, visit, (before, after), -1, -visit.amount, travel)
    visit.route = UNROUTED
    owe(state, visit.arc >> 1, visit.amount)


@inline
def insert(tasks: Tasks, state: Routes, index: int, arc: int, amount: int, before: int) -> None:
    visit, after = state.visits[index], state.visits[before].next
    note_visit(state, before)
    note_visit(state, index)
    note_visit(state, after)
    set_arc(tasks, visit, arc)
    visit.amount, visit.route = amount, state.visits[before].route
    old = state.visits[before].gap
    new = connect(tasks, state, before, index) + connect(tasks, state, index, after)
    adjust_route(tasks, state, visit, (visit.prev, after), 1, amount, new - old)


@inline
def settle(tasks: Tasks, state: Routes, accept: bool) -> None:
    """Keep the changes since the last call, or take them back."""
    ledger = state.ledger
    for index in state.changed_visits[: ledger.changed_visits]:
        if accept:
            state.accepted_visits[index] = state.visits[index]
        else:
            state.visits[index] = state.accepted_visits[index]
    if not accept:
        forget_changes(tasks, state)
    for index in state.changed_routes[: ledger.changed_routes]:
        state.route_changed[index] = False
        if accept:
            _count_breaches(tasks, ledger, state.accepted_routes[index], -1)
            _count_breaches(tasks, ledger, state.routes[index], 1)
            state.accepted_routes[index] = state.routes[index]
        else:
            state.routes[index] = state.accepted_routes[index]
    for task in state.removed[: ledger.removed]:
        state.owed[task] = -1
    ledger.value = ledger.accepted_value = ledger.value if accept else ledger.accepted_value
    ledger.changed_visits = ledger.changed_routes = ledger.removed = ledger.cuts = 0


@inline
def _count_breaches(tasks: Tasks, ledger: Any, route: Any, sign: int) -> None:
    overloaded, overlong, late = breaches(tasks, route)
    ledger.overloaded += sign * overloaded
    ledger.overlong += sign * overlong
    ledger.late += sign * late


@helper
def revalue(tasks: Tasks, state: Routes) -> None:
    """Total the routes afresh, after the penalties have changed. Nothing may be unsettled."""
    ledger = state.ledger
    ledger.value, ledger.overloaded, ledger.overlong, ledger.late = recount(tasks, state), 0, 0, 0
    for index in range(len(state.routes)):
        ledger.value += route_value(tasks, ledger, state.routes[index])
        _count_breaches(tasks, ledger, state.routes[index], 1)
    ledger.accepted_value = ledger.value
