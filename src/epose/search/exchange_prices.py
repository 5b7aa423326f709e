"""Whether a tail exchange or a reversal pays.

Both cut the links after `first` and after `second`. In an exchange that leaves two heads and two
tails: each head takes the other's tail, or the heads join each other, and so do the tails.
"""

from typing import NamedTuple

import numpy as np

from epose.jit import helper, inline
from epose.search.evaluators import by_evaluator, penalty, room_on, route_value, surcharge
from epose.search.rewriting import Scratch
from epose.search.routes import Routes
from epose.search.segment_upkeep import try_visits, work_out_around
from epose.search.segments import joined
from epose.tasks.definition import Tasks
from epose.tasks.distances import distance


class Join(NamedTuple):
    """A route: a head, then backwards what lies strictly between two visits, then a tail."""

    head: int
    after: int
    stop: int
    tail: int


@inline
def _new_links(
    tasks: Tasks, state: Routes, first: int, second: int, head_to_head: bool
) -> tuple[float, float]:
    one, other = state.visits[first], state.visits[second]
    one_tail, other_tail = state.visits[one.next].entry, state.visits[other.next].entry
    target, origin = (other.exit, one_tail) if head_to_head else (other_tail, other.exit)
    end = other_tail if head_to_head else one_tail
    return distance(tasks.distances, one.exit, target), distance(tasks.distances, origin, end)


@inline
def _relink_cost(tasks: Tasks, state: Routes, first: int, second: int, head_to_head: bool) -> float:
    one_link, other_link = _new_links(tasks, state, first, second, head_to_head)
    return one_link + other_link - (state.visits[first].gap + state.visits[second].gap)


@inline
def _first_new_route(
    state: Routes, scratch: Scratch, first: int, second: int, head_to_head: bool
) -> tuple[int, int]:
    """The size and load of the route that keeps the head up to `first`."""
    head, other_head = scratch.prefixes[first], scratch.prefixes[second]
    size, load = other_head.place, other_head.load
    if not head_to_head:
        other = state.routes[state.visits[second].route]
        size, load = other.size - size, other.load - load
    return head.place + size, head.load + load


@inline
def _summed_exchange_pays(
    tasks: Tasks,
    state: Routes,
    scratch: Scratch,
    first: int,
    second: int,
    head_to_head: bool,
    allowance: float,
) -> bool:
    ledger, visits = state.ledger, state.visits
    one, other = state.routes[visits[first].route], state.routes[visits[second].route]
    one_link, other_link = _new_links(tasks, state, first, second, head_to_head)
    size, load = _first_new_route(state, scratch, first, second, head_to_head)
    taken_over = scratch.prefixes[second].length
    if not head_to_head:
        taken_over = other.travel + other.duration - taken_over - visits[second].gap
    length = scratch.prefixes[first].length + one_link + taken_over
    travel = one.travel + other.travel + one_link + other_link
    travel -= visits[first].gap + visits[second].gap
    rest = travel + one.duration + other.duration - length
    value = travel + tasks.route_cost * (1 + (0 < size < one.size + other.size))
    value += penalty(tasks, ledger, load, length)
    value += penalty(tasks, ledger, one.load + other.load - load, rest)
    return value - route_value(tasks, ledger, one) - route_value(tasks, ledger, other) < allowance


@inline
def _ruled_exchange_pays(
    tasks: Tasks,
    state: Routes,
    scratch: Scratch,
    first: int,
    second: int,
    head_to_head: bool,
    allowance: float,
) -> bool:
    ledger, visits = state.ledger, state.visits
    one, other = state.routes[visits[first].route], state.routes[visits[second].route]
    size, load = _first_new_route(state, scratch, first, second, head_to_head)
    gained, used = load - one.load, (size > 0, size < one.size + other.size)
    # Most offers fail on the new links and the total loads alone.
    vehicle, other_vehicle = tasks.rules.vehicles[one.kind], tasks.rules.vehicles[other.kind]
    estimate = vehicle.distance_cost * _relink_cost(tasks, state, first, second, head_to_head)
    estimate -= vehicle.fixed_cost * (1 - used[0]) + other_vehicle.fixed_cost * (1 - used[1])
    overload = max(gained - room_on(tasks, one), 0) + max(-gained - room_on(tasks, other), 0)
    estimate += ledger.load_penalty * overload - surcharge(ledger, one) - surcharge(ledger, other)
    if estimate >= allowance:
        return False
    limit = allowance + route_value(tasks, ledger, one) + route_value(tasks, ledger, other)
    # With more than this, lateness alone eats up the gain.
    most_warp = (allowance - estimate) / ledger.time_penalty
    if ledger.breach_penalty:
        most_warp = 0.0
    after_first, after_second = visits[first].next, visits[second].next
    depot, other_depot = visits[first].route, visits[second].route
    if head_to_head:
        joins = (
            Join(first, other_depot, after_second, depot),
            Join(other_depot, first, depot, after_second),
        )
    else:
        joins = (
            Join(first, first, after_first, after_second),
            Join(second, first, after_first, after_first),
        )
    for number in range(2):
        if used[number] and limit > 0:
            limit -= _joined_value(tasks, state, joins[number], most_warp)
    return limit > 0


@helper
def _joined_value(tasks: Tasks, state: Routes, join: Join, most_warp: float) -> float:
    head, tail, visits = join.head, join.tail, state.visits
    depot, tail_depot = visits[head].route, visits[tail].route
    kind = state.routes[depot].kind
    is_alike = state.routes[tail_depot].kind == kind
    end = tail if is_alike else depot
    work_out_around(tasks, state, head, end)
    head = try_visits(tasks, state, kind, head, join.after, join.stop, True, most_warp)
    if not is_alike:  # the tail was worked out for another vehicle
        head = try_visits(tasks, state, kind, head, visits[tail].prev, tail_depot, False, most_warp)
    if state.segments.heads.slots[head].warp > most_warp:
        return np.inf
    return route_value(tasks, state.ledger, joined(tasks, state, kind, head, end))


@inline
def _summed_reversal_pays(tasks: Tasks, state: Routes, first: int, second: int) -> bool:
    return _relink_cost(tasks, state, first, second, True) < 0


@inline
def _ruled_reversal_pays(tasks: Tasks, state: Routes, first: int, second: int) -> bool:
    change, ledger = _relink_cost(tasks, state, first, second, True), state.ledger
    if change >= 0:
        return False
    route, tail = state.routes[state.visits[first].route], state.visits[second].next
    gain = surcharge(ledger, route) - change * tasks.rules.vehicles[route.kind].distance_cost
    value = _joined_value(tasks, state, Join(first, first, tail, tail), gain / ledger.time_penalty)
    return value < route_value(tasks, ledger, route)


exchange_pays = by_evaluator(_summed_exchange_pays, _ruled_exchange_pays)
reversal_pays = by_evaluator(_summed_reversal_pays, _ruled_reversal_pays)
