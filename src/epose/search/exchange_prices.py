"""Whether a tail exchange or a reversal pays.

Both cut the links after `first` and after `second`. In an exchange that leaves two heads and two
tails: each head takes the other's tail, or the heads join each other, and so do the tails.
"""

from epose.jit import helper, inline
from epose.search.evaluators import by_evaluator, penalty, room_on, route_value, surcharge
from epose.search.rewriting import Scratch
from epose.search.routes import Routes
from epose.search.segments import joined, try_visits, work_out_around
from epose.tasks.definition import Tasks
from epose.tasks.distances import distance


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
    head, other_head = scratch.prefixes[first], scratch.prefixes[second]
    one_link, other_link = _new_links(tasks, state, first, second, head_to_head)
    size, load, length = other_head.place, other_head.load, other_head.length
    if not head_to_head:
        size, load = other.size - size, other.load - load
        length = other.travel + other.duration - length - visits[second].gap
    size, load, length = head.place + size, head.load + load, head.length + one_link + length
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
    head, other_head = scratch.prefixes[first], scratch.prefixes[second]
    size, load = other_head.place, other_head.load
    if not head_to_head:
        size, load = other.size - size, other.load - load
    size, gained = head.place + size, head.load + load - one.load
    used = size > 0, size < one.size + other.size
    # Most offers fail on the new links and the total loads alone.
    vehicle, other_vehicle = tasks.rules.vehicles[one.kind], tasks.rules.vehicles[other.kind]
    estimate = vehicle.distance_cost * _relink_cost(tasks, state, first, second, head_to_head)
    estimate -= vehicle.fixed_cost * (1 - used[0]) + other_vehicle.fixed_cost * (1 - used[1])
    overload = max(gained - room_on(tasks, one), 0) + max(-gained - room_on(tasks, other), 0)
    estimate += ledger.load_penalty * overload - surcharge(ledger, one) - surcharge(ledger, other)
    if estimate >= allowance:
        return False
    limit = allowance + route_value(tasks, ledger, one) + route_value(tasks, ledger, other)
    return _exchanged_value(tasks, state, first, second, head_to_head, used, limit) < limit


@helper
def _exchanged_value(
    tasks: Tasks,
    state: Routes,
    first: int,
    second: int,
    head_to_head: bool,
    used: tuple[bool, bool],
    limit: float,
) -> float:
    visits, value = state.visits, 0.0
    one, other = visits[first].route, visits[second].route
    if used[0]:
        stretch = (other, visits[second].next) if head_to_head else (second, second)
        value += _joined_value(
            tasks, state, first, stretch, one if head_to_head else visits[second].next, head_to_head
        )
    if used[1] and value < limit:
        stretch = (first, one) if head_to_head else (first, first)
        head, tail = (other, visits[second].next) if head_to_head else (second, visits[first].next)
        value += _joined_value(tasks, state, head, stretch, tail, head_to_head)
    return value


@helper
def _joined_value(
    tasks: Tasks, state: Routes, head: int, stretch: tuple[int, int], tail: int, reverses: bool
) -> float:
    """Of the head up to a visit, what lies within `stretch` backwards, and any route's tail."""
    depot, tail_depot = state.visits[head].route, state.visits[tail].route
    kind, slot = state.routes[depot].kind, head
    is_alike = state.routes[tail_depot].kind == kind
    work_out_around(tasks, state, head, tail if is_alike else depot)
    if reverses:
        slot = try_visits(tasks, state, kind, slot, stretch[0], stretch[1], True)
    if not is_alike:  # the tail was worked out for another vehicle
        slot = try_visits(tasks, state, kind, slot, state.visits[tail].prev, tail_depot, False)
    return route_value(
        tasks, state.ledger, joined(tasks, state, kind, slot, tail if is_alike else depot)
    )


@inline
def _summed_reversal_pays(tasks: Tasks, state: Routes, first: int, second: int) -> bool:
    return _relink_cost(tasks, state, first, second, True) < 0


@inline
def _ruled_reversal_pays(tasks: Tasks, state: Routes, first: int, second: int) -> bool:
    if not _summed_reversal_pays(tasks, state, first, second):
        return False
    route, tail = state.routes[state.visits[first].route], state.visits[second].next
    return _joined_value(tasks, state, first, (first, tail), tail, True) < route_value(
        tasks, state.ledger, route
    )


exchange_pays = by_evaluator(_summed_exchange_pays, _ruled_exchange_pays)
reversal_pays = by_evaluator(_summed_reversal_pays, _ruled_reversal_pays)
