"""The ruin-and-recreate loop, and the way in and out of its working solution."""

import numpy as np

from epose.jit import inline, kernel
from epose.search.directions import redirect_changes
from epose.search.exchanges import sweep
from epose.search.parameters import Moves
from epose.search.recreate import recreate
from epose.search.rewriting import Scratch, accept_all, rewrite_route
from epose.search.routes import UNROUTED, Routes, owe, revalue, set_arc, settle, write_plan
from epose.search.ruin import ruin
from epose.tasks.definition import DEPOT, Plan, Tasks
from epose.tasks.random import uniform


@kernel
def anneal(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    scratch: Scratch,
    moves: Moves,
    random: np.ndarray,
    focus: np.ndarray,
    temperature: float,
    first: int,
    count: int,
) -> tuple[int, int]:
    """Run iterations first..first + count. Returns how many ended overloaded, and overlong."""
    ledger = state.ledger
    revalue(tasks, state)
    overloaded = overlong = 0
    period = max(1, int(moves.exchange_every * len(neighbours)))
    for iteration in range(first, first + count):
        if iteration % period == 0:
            sweep(tasks, neighbours, state, scratch, moves, temperature, random)
        else:
            threshold = ledger.value - temperature * np.log(1 - uniform(random))
            ruin(tasks, neighbours, state, moves, random, focus)
            slack = moves.turn_slack
            complete = recreate(tasks, neighbours, state, moves, random, threshold + slack)
            if complete and slack and ledger.value != ledger.accepted_value:
                redirect_changes(tasks, state, scratch.turns)
            settle(tasks, state, complete and ledger.value <= threshold)
        overloaded += ledger.overloaded > 0
        overlong += ledger.overlong > 0
        ledger.since_saved += 1
        # Copying a large solution at each new best would take longer than finding it.
        if ledger.since_saved * 16 >= len(neighbours):
            _keep_if_best(state)
    _keep_if_best(state)
    return overloaded, overlong


@inline
def _keep_if_best(state: Routes) -> None:
    ledger = state.ledger
    if ledger.overloaded + ledger.overlong == 0 and ledger.value < ledger.best_cost * (1 - 1e-12):
        ledger.best_cost, ledger.since_saved = ledger.value, 0
        ledger.best_size = write_plan(state, state.best)


@kernel
def working_plan(state: Routes) -> np.ndarray:
    """The arcs and amounts of the working solution, which also becomes the best if it is. (2, n)"""
    _keep_if_best(state)
    plan = np.empty_like(state.best)
    return plan[:, : write_plan(state, plan)]


@kernel
def load_plan(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    scratch: Scratch,
    moves: Moves,
    random: np.ndarray,
    plan: Plan,
    unplaced: np.ndarray,
) -> None:
    """Make `plan` the working solution, then insert `unplaced` and any routes beyond the fleet."""
    for index in range(len(state.visits)):
        state.visits[index].route = index if index < len(state.routes) else UNROUTED
    route = size = position = 0
    while position < len(plan.arcs) and route < len(state.routes):
        arc = plan.arcs[position]
        if arc == DEPOT:
            rewrite_route(tasks, state, scratch, route, 0, size)
            route, size = route + 1, 0
        else:
            index = state.first_visit[arc >> 1]
            while state.visits[index].route != UNROUTED:
                index += 1
            visit = state.visits[index]
            set_arc(tasks, visit, arc)
            visit.amount, visit.route = plan.amounts[position], route
            scratch.order[size] = index
            size += 1
        position += 1
    for unused in range(route, len(state.routes)):
        rewrite_route(tasks, state, scratch, unused, 0, 0)
    accept_all(tasks, state)
    left_over = unplaced.copy()
    for rest in range(position, len(plan.arcs)):
        task = plan.arcs[rest] >> 1
        left_over[task] = max(left_over[task], 0) + plan.amounts[rest]
    for task in range(1, len(left_over)):
        if left_over[task] >= 0:
            owe(state, task, left_over[task])
            settle(tasks, state, recreate(tasks, neighbours, state, moves, random, np.inf))
    _keep_if_best(state)
