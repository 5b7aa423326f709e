"""The totals of routes and of the whole solution under rules. Without rules, these do nothing."""

from epose.jit import helper, inline
from epose.search.evaluators import surcharge, with_rules
from epose.search.routes import UNROUTED, Routes
from epose.search.segment_upkeep import forget, forget_route, work_out
from epose.search.segments import Totals, joined
from epose.tasks.definition import Tasks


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


@with_rules
@helper
def shown_cost(tasks: Tasks, state: Routes) -> float:
    """The routes and the lost prizes as the user counts them, without what only ranks plans."""
    cost = 0.0
    for index in range(len(state.routes)):
        cost += state.routes[index].cost
    for task in range(1, tasks.rules.first_site):
        if state.visits[state.first_visit[task]].route == UNROUTED:
            cost += tasks.rules.shown_prizes[task]
    return cost
