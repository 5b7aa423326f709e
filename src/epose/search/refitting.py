"""The steps that rules add to an iteration: declined jobs, reloads and vehicle types."""

import numpy as np

from epose.jit import helper, inline, signed
from epose.search.edits import remove
from epose.search.evaluators import room_on, with_rules
from epose.search.parameters import Moves
from epose.search.reloads import add_best_reload, drop_reloads
from epose.search.routes import UNROUTED, Routes, owe
from epose.search.vehicles import change_vehicle, change_with, is_free, take_best_vehicle
from epose.tasks.definition import Tasks
from epose.tasks.random import below, uniform


@with_rules
@inline
def recall(tasks: Tasks, state: Routes, task: int) -> None:
    """Take back the prize that a declined job has paid, so that it can be offered again."""
    state.ledger.value -= tasks.rules.tasks[task].prize


@with_rules
@helper
def after_ruin(
    tasks: Tasks, neighbours: np.ndarray, state: Routes, moves: Moves, random: np.ndarray
) -> None:
    rules, ledger = tasks.rules, state.ledger
    ledger.opens_route = uniform(random) < moves.opening_chance
    ledger.prize_factor = 1 + moves.prize_noise * uniform(random) ** 3
    for rank in range(-1, min(below(random, moves.recalled), neighbours.shape[1])):
        task = ledger.seed_task if rank < 0 else signed(neighbours[ledger.seed_task, rank])
        if state.visits[state.first_visit[task]].route == UNROUTED and state.owed[task] < 0:
            recall(tasks, state, task)
            owe(state, task, tasks.demand[task])
    if ledger.changed_routes and uniform(random) < moves.retype_chance:
        ruined = state.changed_routes[below(random, ledger.changed_routes)]
        _retype(tasks, state, random, signed(ruined))
    if ledger.changed_routes and uniform(random) < moves.emptying_chance:
        _empty_smallest(tasks, state, moves)
    for ruined in state.changed_routes[: ledger.changed_routes]:
        if rules.vehicles[state.routes[ruined].kind].reloads:
            _mend_reloads(tasks, state, moves, random, signed(ruined))


@inline
def _mend_reloads(
    tasks: Tasks, state: Routes, moves: Moves, random: np.ndarray, index: int
) -> None:
    route, accepted = state.routes[index], state.accepted_routes[index]
    if route.size <= moves.short_route and uniform(random) < moves.drop_chance:
        drop_reloads(tasks, state, index)
    # Jobs only add to the value as they return, so a reload that was needed comes back first.
    while route.overload > accepted.overload or route.lateness > accepted.lateness:
        if not add_best_reload(tasks, state, random, moves.blink, index):
            break


@inline
def _retype(tasks: Tasks, state: Routes, random: np.ndarray, index: int) -> None:
    """Give a route a random type. If none of that type is free, another route swaps with it."""
    own, kind, lender = state.routes[index].kind, below(random, len(tasks.rules.vehicles)), -1
    if kind == own or change_with(tasks, state, index, kind) == np.inf:
        return
    if not is_free(tasks, state, kind):
        lender = below(random, len(state.routes))
        while state.routes[lender].kind != kind or not state.routes[lender].size:
            lender = (lender + 1) % len(state.routes)
        if not state.routes[index].size or change_with(tasks, state, lender, own) == np.inf:
            return
        change_vehicle(tasks, state, lender, own)
    change_vehicle(tasks, state, index, kind)
    for changed in (index, lender):
        forwards = uniform(random) < 0.5
        while changed >= 0 and room_on(tasks, state.routes[changed]) < 0:
            depot = state.visits[changed]
            _take_out(tasks, state, depot.next if forwards else depot.prev)


@inline
def _empty_smallest(tasks: Tasks, state: Routes, moves: Moves) -> None:
    smallest = state.changed_routes[0]
    for index in state.changed_routes[: state.ledger.changed_routes]:
        if state.routes[index].size < state.routes[smallest].size:
            smallest = index
    while 0 < state.routes[smallest].size <= moves.short_route:
        _take_out(tasks, state, state.visits[smallest].next)


@helper
def _take_out(tasks: Tasks, state: Routes, index: int) -> None:
    remove(tasks, state, index)


@with_rules
@helper
def after_recreate(tasks: Tasks, state: Routes, moves: Moves) -> None:
    changed = state.changed_routes[: state.ledger.changed_routes]
    for position in range(len(changed)):
        _refit(tasks, state, signed(changed[position]), changed[position + 1 :], moves.short_route)


@with_rules
@helper
def refit_route(tasks: Tasks, state: Routes, moves: Moves, random: np.ndarray, index: int) -> None:
    """Drop a route's needless reloads, and offer its vehicle to some other routes."""
    first = below(random, len(state.routes))
    partners = state.segments.route_numbers[first : first + moves.other_routes]
    _refit(tasks, state, index, partners, len(state.visits))


@inline
def _refit(tasks: Tasks, state: Routes, index: int, partners: np.ndarray, longest: int) -> None:
    route = state.routes[index]
    if tasks.rules.vehicles[route.kind].reloads and route.size <= longest:
        drop_reloads(tasks, state, index)
    if route.size and len(tasks.rules.vehicles) > 1:
        take_best_vehicle(tasks, state, index, partners)
