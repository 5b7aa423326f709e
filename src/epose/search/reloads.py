"""Adding and dropping calls at reload sites."""

import numpy as np

from epose.jit import helper, inline, signed, unsigned
from epose.search.edits import insert, remove
from epose.search.evaluators import route_value
from epose.search.routes import Routes, free_visit
from epose.search.segment_upkeep import try_next, work_out_around
from epose.search.segments import joined
from epose.tasks.definition import Tasks
from epose.tasks.distances import distance
from epose.tasks.random import uniform


@helper
def add_reload(tasks: Tasks, state: Routes, site: int, before: int) -> bool:
    index = free_visit(state, site)
    if index >= 0:
        insert(tasks, state, index, 2 * site, 0, before)
    return index >= 0


@helper
def add_best_reload(
    tasks: Tasks, state: Routes, random: np.ndarray, blink: float, depot: int
) -> bool:
    """Add the call that lowers the route's value most. False if none does."""
    route, ledger, rules = state.routes[depot], state.ledger, tasks.rules
    least, best_site, best_before = route_value(tasks, ledger, route), 0, -1
    rate, before = rules.vehicles[route.kind].distance_cost, unsigned(depot)
    for _ in range(route.size + 1):
        visit = state.visits[before]
        for site in range(rules.first_site, len(rules.tasks)):
            place = tasks.entry[2 * site], tasks.exit[2 * site]
            detour = distance(tasks.distances, visit.exit, place[0]) - visit.gap
            detour += distance(tasks.distances, place[1], state.visits[visit.next].entry)
            bound = route.cost + rate * detour + rules.assignment[route.kind, site]
            if bound < least and uniform(random) >= blink:
                work_out_around(tasks, state, before, visit.next)
                head = try_next(tasks, state, route.kind, before, 2 * site)
                value = _value(tasks, state, route.kind, head, visit.next)
                if value < least:
                    least, best_site, best_before = value, site, signed(before)
        before = visit.next
    return best_before >= 0 and add_reload(tasks, state, best_site, best_before)


@helper
def drop_reloads(tasks: Tasks, state: Routes, depot: int) -> None:
    """Drop each call that the route is no worse without."""
    route, index = state.routes[depot], state.visits[depot].next
    while index != depot:
        visit = state.visits[index]
        if visit.arc >> 1 >= tasks.rules.first_site:
            work_out_around(tasks, state, visit.prev, visit.next)
            without = _value(tasks, state, route.kind, visit.prev, visit.next) * (route.size > 1)
            if without <= route_value(tasks, state.ledger, route) * (1 + 1e-12):
                remove(tasks, state, index)
        index = visit.next


@inline
def _value(tasks: Tasks, state: Routes, kind: int, head: int, tail: int) -> float:
    return route_value(tasks, state.ledger, joined(tasks, state, kind, head, tail))
