"""The seam between the moves and the two ways of pricing a route.

Without rules, a route's price follows from sums that no order changes. With them, it comes from
`segments`. Each function here is compiled for one of the two, so neither pays for the other.
"""

from typing import Any, cast

from numba import types

from epose.jit import Function, by_type, helper, inline
from epose.search.routes import UNROUTED, Routes
from epose.search.segments import (
    Totals,
    forget,
    forget_route,
    joined,
    work_out,
)
from epose.tasks.definition import Tasks

_CEILING_BAND = 0.02  # a share of the ceiling; this far above it, the price per unit has doubled


def by_evaluator(with_sums: Function, with_segments: Any) -> Function:
    """One of two compiled functions, by whether the tasks in their first argument have rules."""
    rules = Tasks._fields.index("rules")
    return by_type(lambda tasks: with_sums if tasks[rules] == types.none else with_segments)


@inline
def _nothing(*_: Any) -> float:
    return 0.0


def with_rules(function: Function) -> Function:
    """Where there are no rules, it does nothing and returns 0."""
    return cast(Function, by_evaluator(_nothing, function))


@inline
def penalty(tasks: Tasks, ledger: Any, load: int, length: float) -> float:
    overload = ledger.load_penalty * max(load - tasks.capacity, 0)
    return overload + ledger.length_penalty * max(length - tasks.max_length, 0.0)


@inline
def surcharge(ledger: Any, totals: Any) -> float:
    """What the search adds to the cost in `Totals`, or in a ruled route."""
    price = ledger.load_penalty * totals.overload + ledger.time_penalty * totals.lateness
    price += ledger.length_penalty * totals.overlength
    if price > 0:
        price += ledger.breach_penalty
    if totals.elapsed > ledger.ceiling:
        # Growing with the square, it evens out routes that are all above the ceiling.
        above = totals.elapsed - ledger.ceiling
        price += ledger.ceiling_penalty * above * (1 + above / (_CEILING_BAND * ledger.ceiling))
    return price


@inline
def _summed_value(tasks: Tasks, ledger: Any, route: Any) -> float:
    if route.size == 0:
        return 0.0
    length = route.travel + route.duration
    return route.travel + tasks.route_cost + penalty(tasks, ledger, route.load, length)


@inline
def _ruled_value(tasks: Tasks, ledger: Any, totals: Any) -> float:
    return totals.cost + surcharge(ledger, totals)


@inline
def _summed_breaches(tasks: Tasks, route: Any) -> tuple[bool, bool, bool]:
    return route.load > tasks.capacity, route.travel + route.duration > tasks.max_length, False


@inline
def _ruled_breaches(tasks: Tasks, route: Any) -> tuple[bool, bool, bool]:
    return route.overload > 0, route.overlength > 0, route.lateness > 0


@inline
def _shared_room(tasks: Tasks, route: Any) -> int:
    return tasks.capacity - route.load


@inline
def _vehicle_room(tasks: Tasks, route: Any) -> int:
    return tasks.rules.vehicles[route.kind].room - route.load


route_value = by_evaluator(_summed_value, _ruled_value)
breaches = by_evaluator(_summed_breaches, _ruled_breaches)  # of load, length and time
room_on = by_evaluator(_shared_room, _vehicle_room)


@with_rules
@helper
def retotal(tasks: Tasks, state: Routes, before: int, after: int, added: int) -> None:
    """Follow a change between two visits of a route, which has `added` more visits for it."""
    route = state.routes[state.visits[before].route]
    state.segments.in_use[route.kind] += (route.size > 0) - (route.size > added)
    forget(state, before, after)
    totals = Totals(0.0, 0.0, 0.0, 0.0, 0.0)
    if route.size:
        following = state.visits[before].next
        work_out(tasks, state, before, True)
        work_out(tasks, state, following, False)
        totals = joined(tasks, state, route.kind, before, following)
    route.cost, route.overload, route.overlength, route.lateness, route.elapsed = totals


@with_rules
@inline
def forget_changes(tasks: Tasks, state: Routes) -> None:
    """Follow the taking back of the changed visits. The routes' totals are still the new ones."""
    visits, in_use = state.visits, state.segments.in_use
    for index in state.changed_visits[: state.ledger.changed_visits]:
        if index >= len(state.routes) and visits[index].route != UNROUTED:
            forget(state, visits[index].prev, visits[index].next)
    for index in state.changed_routes[: state.ledger.changed_routes]:
        route, accepted = state.routes[index], state.accepted_routes[index]
        in_use[route.kind] -= route.size > 0
        in_use[accepted.kind] += accepted.size > 0
        if route.kind != accepted.kind:
            forget_route(state, index)


@with_rules
@helper
def recount(tasks: Tasks, state: Routes) -> float:
    """Count the vehicles in use afresh. Returns the prizes of the jobs that are on no route."""
    for kind in range(len(state.segments.in_use)):
        state.segments.in_use[kind] = 0
    for index in range(len(state.routes)):
        state.segments.in_use[state.routes[index].kind] += state.routes[index].size > 0
    prizes = 0.0
    for task in range(1, tasks.rules.first_site):
        if state.visits[state.first_visit[task]].route == UNROUTED:
            prizes += tasks.rules.tasks[task].prize
    return prizes


@with_rules
@inline
def balance_term(tasks: Tasks, state: Routes) -> float:
    """What turns a feasible value into a score that puts the longest duration first."""
    if not tasks.rules.balance:
        return 0.0
    ledger, surcharges = state.ledger, 0.0
    ledger.longest = 0.0
    for index in range(len(state.routes)):
        ledger.longest = max(ledger.longest, state.routes[index].elapsed)
        surcharges += surcharge(ledger, state.routes[index])
    return ledger.longest_weight * ledger.longest - surcharges
