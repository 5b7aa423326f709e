"""Making a plan the working solution."""

import numpy as np

from epose.jit import inline, kernel, unsigned
from epose.search.evaluators import by_evaluator
from epose.search.rewriting import Scratch, accept_all, rewrite_route
from epose.search.routes import UNROUTED, Routes, free_visit, set_arc
from epose.search.vehicles import set_vehicle
from epose.tasks.definition import DEPOT, Plan, Tasks


@kernel
def load_plan(
    tasks: Tasks, state: Routes, scratch: Scratch, plan: Plan, left_over: np.ndarray
) -> None:
    """Take `plan`'s routes. What those beyond the fleet deliver is added to `left_over` (T,)."""
    for index in range(len(state.visits)):
        visit = state.visits[index]
        visit.route = visit.prev = visit.next = index if index < len(state.routes) else UNROUTED
    route = first = 0
    for last in range(len(plan.arcs)):
        if plan.arcs[last] != DEPOT:
            continue
        if route < len(state.routes) and _take_vehicle(tasks, state, route, plan.amounts[last]):
            _load_route(
                tasks, state, scratch, route, plan.arcs[first:last], plan.amounts[first:last]
            )
            route += 1
        else:
            for position in range(first, last):
                task = plan.arcs[position] >> 1
                left_over[task] = max(left_over[task], 0) + plan.amounts[position]
        first = last + 1
    for unused in range(route, len(state.routes)):
        _take_vehicle(tasks, state, unused, 0)
        _load_route(tasks, state, scratch, unused, plan.arcs[:0], plan.amounts[:0])
    accept_all(tasks, state)


@inline
def _load_route(
    tasks: Tasks, state: Routes, scratch: Scratch, route: int, arcs: np.ndarray, amounts: np.ndarray
) -> None:
    size = 0
    for position in range(len(arcs)):
        index = free_visit(state, arcs[position] >> 1)
        if index >= 0:
            visit = state.visits[index]
            set_arc(tasks, visit, arcs[position])
            visit.amount, visit.route = amounts[position], route
            scratch.order[size] = index
            size += 1
    rewrite_route(tasks, state, scratch, unsigned(route), scratch.order[:size])


@inline
def _take_any_vehicle(tasks: Tasks, state: Routes, route: int, kind: int) -> bool:
    return True


@inline
def _take_if_free(tasks: Tasks, state: Routes, route: int, kind: int) -> bool:
    taken = 0
    for earlier in range(route):
        taken += state.routes[earlier].kind == kind and state.routes[earlier].size > 0
    set_vehicle(tasks, state, route, kind)
    return taken < tasks.rules.vehicles[kind].count


_take_vehicle = by_evaluator(_take_any_vehicle, _take_if_free)
