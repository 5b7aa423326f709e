"""Putting a job back under rules: on a route, with a reload, on a new vehicle, or nowhere."""

from typing import Any, NamedTuple

import numpy as np

from epose.jit import helper, inline, signed, unsigned
from epose.search.edits import insert
from epose.search.evaluators import room_on, route_value
from epose.search.parameters import Moves
from epose.search.positions import add_stretch, list_all, list_near, list_passing
from epose.search.reloads import add_reload
from epose.search.routes import Routes, spare_route
from epose.search.segment_upkeep import trial_slot, try_next, work_out
from epose.search.segments import extend, joined
from epose.search.vehicles import is_free, set_vehicle
from epose.tasks.definition import Tasks, distance_to
from epose.tasks.distances import distance
from epose.tasks.random import below, uniform
from epose.tasks.task_rules import leg_between


class Offer(NamedTuple):
    price: float
    before: int  # the visit to insert after; -1 to decline the job
    arc: int
    site: int  # the task of a reload that comes with the job, or 0
    site_first: bool


@inline
def place_or_decline(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    moves: Moves,
    random: np.ndarray,
    task: int,
    affordable: float,
) -> None:
    """An insertion dearer than is `affordable` dooms the iteration, so none is sought."""
    rules, ledger = tasks.rules, state.ledger
    state.owed[task] = -1
    if task >= rules.first_site:
        return
    prize = rules.tasks[task].prize
    is_required = prize >= rules.required_prize
    # Some jobs are worth a detour only together, so at times each counts for more than its prize.
    worth = prize if is_required else min(prize * ledger.prize_factor, rules.required_prize)
    best = decline = Offer(min(worth, affordable), -1, 0, 0, False)
    if ledger.opens_route:
        ledger.opens_route = False
        best = _or_new_route(tasks, state, random, task, best, 0.9)
    if best.before < 0:
        listed = list_near(neighbours, state, moves, task)
        listed = list_passing(tasks, state, moves, random, tasks.demand[task], listed)
        best = _cheapest(tasks, state, random, moves.blink, task, listed, decline)
        best = _or_new_route(tasks, state, random, task, best, moves.vehicle_blink)
    if (
        best.before < 0
        and is_required
        and worth < affordable
        and uniform(random) < moves.thorough_chance
    ):
        best = _cheapest(tasks, state, random, 0.0, task, list_all(state), best)
    if best.before < 0:
        ledger.value += prize
        return
    index = state.first_visit[task]
    insert(tasks, state, index, best.arc, tasks.demand[task], best.before)
    if best.site:
        add_reload(tasks, state, best.site, best.before if best.site_first else index)


@inline
def _or_new_route(
    tasks: Tasks,
    state: Routes,
    random: np.ndarray,
    task: int,
    best: Offer,
    blink: float,
) -> Offer:
    """Try the free vehicle types. Once one can do the job, others may be overlooked."""
    vehicles, spare, chosen = tasks.rules.vehicles, -1, -1
    first = below(random, len(vehicles))
    for turn in range(first, first + len(vehicles)):
        kind = turn if turn < len(vehicles) else turn - len(vehicles)
        vehicle = vehicles[kind]
        if not is_free(tasks, state, kind) or (chosen >= 0 and uniform(random) < blink):
            continue
        travel = distance(tasks.distances, vehicle.start, tasks.entry[2 * task])
        if not tasks.two_way[task]:
            travel += distance(tasks.distances, tasks.exit[2 * task], vehicle.end)
        if vehicle.fixed_cost + vehicle.distance_cost * travel >= best.price:
            continue
        spare = spare_route(state)
        if state.routes[spare].size:
            break
        set_vehicle(tasks, state, spare, kind)
        offer = _cheapest(tasks, state, random, 0.0, task, add_stretch(state, 0, spare, 1), best)
        if offer.price < best.price:
            best, chosen = offer, kind
    if chosen >= 0:
        set_vehicle(tasks, state, spare, chosen)
    return best


@helper
def _cheapest(
    tasks: Tasks,
    state: Routes,
    random: np.ndarray,
    blink: float,
    task: int,
    listed: int,
    best: Offer,
) -> Offer:
    """The better of `best` and the positions in the first `listed` of `state.stretches`."""
    rules, ledger, visits, trial = tasks.rules, state.ledger, state.visits, trial_slot(state)
    breach = ledger.breach_penalty
    for stretch in state.stretches[:listed]:
        index = stretch.start
        route = state.routes[visits[index].route]
        kind = unsigned(route.kind)
        vehicle = rules.vehicles[kind]
        shortfall = max(tasks.demand[task] - max(room_on(tasks, route), 0), 0)
        fixed = (
            shortfall * ledger.load_penalty
            + breach * (shortfall > 0)
            + rules.assignment[kind, task]
        )
        if fixed >= best.price or not (route.size or is_free(tasks, state, kind)):
            continue
        for _ in range(stretch.count):
            before, visit = index, visits[index]
            index = visit.next
            following = visits[index].entry
            for arc in range(2 * task, 2 * task + 1 + tasks.two_way[task]):
                detour = distance_to(tasks, visit.exit, tasks.entry[arc]) - visit.gap
                detour += distance(tasks.distances, tasks.exit[arc], following)
                bound = fixed + vehicle.distance_cost * detour
                if bound >= best.price:
                    continue
                work_out(tasks, state, before, True)
                work_out(tasks, state, index, False)
                later = _least_warp(tasks, state, before, index, arc) - route.lateness
                bound += ledger.time_penalty * later + breach * (later > 0)
                if bound >= best.price or uniform(random) < blink:
                    continue
                extend(tasks, state.segments.heads, kind, before, trial, arc, True)
                totals = joined(tasks, state, kind, trial, visit.next)
                present = route_value(tasks, ledger, route)
                price = route_value(tasks, ledger, totals) - present
                if price < best.price:
                    best = Offer(price, signed(before), arc, 0, False)
                if vehicle.reloads and _reload_may_help(tasks, route, totals):
                    best = _with_reload(tasks, state, before, arc, present, best)
    return best


@inline
def _least_warp(tasks: Tasks, state: Routes, before: int, after: int, arc: int) -> float:
    """Of the route with `arc` between two visits. Most positions fail on this alone."""
    head, tail = state.segments.heads.slots[before], state.segments.tails.slots[after]
    work = tasks.rules.tasks[unsigned(arc >> 1)]
    arrival = head.earliest + head.duration - head.warp
    arrival += leg_between(tasks, head.place, tasks.entry[arc]).time
    onward = min(max(arrival, work.opens), work.closes) + work.service
    onward += leg_between(tasks, tasks.exit[arc], tail.place).time
    return head.warp + max(arrival - work.closes, 0.0) + max(onward - tail.latest, 0.0) + tail.warp


@inline
def _reload_may_help(tasks: Tasks, route: Any, totals: Any) -> bool:
    is_held_up = tasks.rules.has_release and totals.lateness > route.lateness
    return totals.overload > route.overload or is_held_up


@helper
def _with_reload(
    tasks: Tasks, state: Routes, before: int, arc: int, present: float, best: Offer
) -> Offer:
    """The better of `best`, and `arc` after a visit with a reload on either side of it."""
    rules, visit = tasks.rules, state.visits[before]
    kind, following = state.routes[visit.route].kind, state.visits[visit.next].entry
    for site in range(rules.first_site, len(rules.tasks)):
        for site_first in (False, True):
            first, second = (2 * site, arc) if site_first else (arc, 2 * site)
            detour = distance(tasks.distances, visit.exit, tasks.entry[first]) - visit.gap
            detour += distance(tasks.distances, tasks.exit[first], tasks.entry[second])
            detour += distance(tasks.distances, tasks.exit[second], following)
            bound = rules.vehicles[kind].distance_cost * detour + rules.assignment[kind, site]
            if bound < best.price:
                head = try_next(tasks, state, kind, before, first)
                head = try_next(tasks, state, kind, head, second)
                totals = joined(tasks, state, kind, head, visit.next)
                price = route_value(tasks, state.ledger, totals) - present
                if price < best.price:
                    best = Offer(price, signed(before), arc, site, site_first)
    return best
