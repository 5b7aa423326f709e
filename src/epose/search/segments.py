"""What the head or the tail of a route amounts to, so that any two can be joined in O(1).

The method is from Vidal, Crainic, Gendreau and Prins (2014). Each visit has a slot for the head
that ends with it and for the tail that begins with it. A change only marks slots as unknown; they
are worked out again when they are asked for. The last slot of each kind is for trials.
"""

from typing import Any, NamedTuple

import numpy as np

from epose.jit import helper, inline, unsigned
from epose.search.routes import Routes
from epose.tasks.definition import Tasks, flipped
from epose.tasks.task_rules import leg_between


class Span(NamedTuple):
    """The times of a sequence of visits."""

    duration: float  # with waiting that no choice of start avoids
    warp: float  # how late it is in all, if each late visit turns the clock back
    earliest: float  # the starts that give the least of both
    latest: float


class Totals(NamedTuple):
    """Of a whole route."""

    cost: float
    overload: float
    overlength: float
    lateness: float
    elapsed: float


SEGMENT = np.dtype(
    [
        *((name, np.float64) for name in Span._fields),
        ("place", np.uint32),  # the location at its open end
        *((name, np.bool_) for name in ("known", "at_job", "at_end")),
        *((name, np.float64) for name in ("cost", "length")),
        ("overload", np.float64),  # of its complete trips
        ("release", np.float64),  # of its open trip
        # With release times, a head keeps the span of its complete trips apart from its open one.
        ("complete", np.float64, (len(Span._fields),)),
    ],
    align=True,
)


class Side(NamedTuple):
    slots: np.ndarray  # (V + 1,) SEGMENT
    # (V + 1, D, 2) of the open trip: what is on board at the open end, and the most anywhere.
    loads: np.ndarray


class Segments(NamedTuple):
    heads: Side
    tails: Side
    in_use: np.ndarray  # (K,) vehicles of each type
    route_numbers: np.ndarray  # (R,) uint32 0, 1, ...; compiled helpers cannot make it


def empty_segments(tasks: Tasks, state: Routes) -> Segments:
    visits, routes = len(state.visits), len(state.routes)
    kinds, dimensions = tasks.rules.capacity.shape
    heads, tails = (
        Side(np.zeros(visits + 1, SEGMENT), np.zeros((visits + 1, dimensions, 2), np.int64))
        for _ in range(2)
    )
    return Segments(
        heads,
        tails,
        np.zeros(kinds, np.int64),
        np.arange(routes, dtype=np.uint32),
    )


@inline
def trial_slot(state: Routes) -> int:
    return unsigned(len(state.visits))


@inline
def chained(first: Span, travel: float, second: Span) -> Span:
    offset = first.duration - first.warp + travel
    wait = max(second.earliest - offset - first.latest, 0.0)
    warp = max(first.earliest + offset - second.latest, 0.0)
    return Span(
        first.duration + second.duration + travel + wait,
        first.warp + second.warp + warp,
        max(second.earliest - offset, first.earliest) - wait,
        min(second.latest - offset, first.latest) + warp,
    )


@inline
def _span(slot: Any) -> Span:
    return Span(slot.duration, slot.warp, slot.earliest, slot.latest)


@inline
def _not_before(time: float) -> Span:
    return Span(0.0, 0.0, time, np.inf)


@inline
def _after_complete_trips(head: Any, release: float, trip: Span) -> Span:
    complete = Span(head.complete[0], head.complete[1], head.complete[2], head.complete[3])
    return chained(chained(complete, 0.0, _not_before(release)), 0.0, trip)


@inline
def _set_times(slot: Any, span: Span, release: float) -> None:
    slot.duration, slot.warp, slot.earliest, slot.latest = span
    slot.release = release


@inline
def _begin_trip(head: Any, complete: Span) -> None:
    head.complete[0], head.complete[1], head.complete[2], head.complete[3] = complete
    _set_times(head, _not_before(-np.inf), -np.inf)


@inline
def begin(tasks: Tasks, side: Side, kind: int, target: int, forwards: bool) -> None:
    """Make a slot hold only the start, or only the end, of a vehicle's day."""
    vehicle, slot = tasks.rules.vehicles[kind], side.slots[target]
    shift = Span(0.0, 0.0, vehicle.earliest, vehicle.latest)
    _set_times(slot, shift, -np.inf)
    if forwards and tasks.rules.has_release:
        _begin_trip(slot, shift)
    slot.place = vehicle.start if forwards else vehicle.end
    slot.at_job, slot.at_end = False, not forwards
    slot.cost = slot.length = slot.overload = 0.0
    for dimension in range(side.loads.shape[1]):
        side.loads[target, dimension, 0] = side.loads[target, dimension, 1] = 0


@inline
def extend(
    tasks: Tasks, side: Side, kind: int, source: int, target: int, arc: int, forwards: bool
) -> None:
    """Fill slot `target` with the head (if `forwards`) or tail in slot `source`, and `arc`."""
    rules, task = tasks.rules, unsigned(arc >> 1)
    old, new, work = side.slots[source], side.slots[target], rules.tasks[task]
    vehicle, is_job = rules.vehicles[kind], task < rules.first_site
    own = Span(work.service, 0.0, work.opens, work.closes)
    if forwards:
        leg = leg_between(tasks, old.place, tasks.entry[arc])
        span = chained(_span(old), leg.time, own)
    else:
        leg = leg_between(tasks, tasks.exit[arc], old.place)
        if rules.has_release and not is_job:  # the vehicle waits at the site, not after the leg
            own = chained(own, 0.0, _not_before(old.release))
        span = chained(own, leg.time, _span(old))
    if not (forwards and rules.has_release):
        _set_times(new, span, max(old.release, work.release) if is_job else -np.inf)
    elif is_job:
        for field in range(4):
            new.complete[field] = old.complete[field]
        _set_times(new, span, max(old.release, work.release))
    else:
        _begin_trip(new, _after_complete_trips(old, old.release, span))
    overload = old.overload + vehicle.unemptied * (old.at_end and is_job)
    for dimension in range(side.loads.shape[1]):
        on_board, peak = side.loads[source, dimension, 0], side.loads[source, dimension, 1]
        if is_job:
            # A delivery weighs on all that comes before it, and a pickup on all that comes after.
            on_board += rules.loads[task, dimension, int(forwards)]
            peak = max(peak + rules.loads[task, dimension, 1 - int(forwards)], on_board)
        else:
            overload += _excess(tasks, kind, dimension, peak)
            on_board = peak = 0
        side.loads[target, dimension, 0], side.loads[target, dimension, 1] = on_board, peak
    driven = vehicle.distance_cost * (leg.distance + tasks.duration[task])
    new.cost = old.cost + driven + rules.assignment[kind, task]
    new.length = old.length + leg.length + tasks.duration[task]
    new.place = tasks.exit[arc] if forwards else tasks.entry[arc]
    new.overload, new.at_job, new.at_end = overload, is_job, False


@inline
def _excess(tasks: Tasks, kind: int, dimension: int, load: int) -> float:
    rules = tasks.rules
    return rules.load_weights[dimension] * max(load - rules.capacity[kind, dimension], 0)


@inline
def joined(tasks: Tasks, state: Routes, kind: int, head_slot: int, tail_slot: int) -> Totals:
    """The route that is a head and then a tail."""
    heads, tails, vehicle = state.segments.heads, state.segments.tails, tasks.rules.vehicles[kind]
    head, tail = heads.slots[head_slot], tails.slots[tail_slot]
    leg = leg_between(tasks, head.place, tail.place)
    span = chained(_span(head), leg.time, _span(tail))
    if tasks.rules.has_release:
        span = _after_complete_trips(head, max(head.release, tail.release), span)
    overload = head.overload + tail.overload
    overload += vehicle.unemptied * (head.at_job and tail.at_end)
    for dimension in range(heads.loads.shape[1]):
        before = heads.loads[head_slot, dimension, 1] + tails.loads[tail_slot, dimension, 0]
        after = heads.loads[head_slot, dimension, 0] + tails.loads[tail_slot, dimension, 1]
        overload += _excess(tasks, kind, dimension, max(before, after))
    cost = head.cost + tail.cost + vehicle.distance_cost * leg.distance
    return Totals(
        cost + vehicle.fixed_cost + vehicle.time_cost * span.duration,
        overload,
        max(head.length + leg.length + tail.length - vehicle.max_length, 0.0),
        span.warp + max(span.duration - vehicle.max_duration, 0.0),
        span.duration,
    )


@inline
def work_out(tasks: Tasks, state: Routes, index: int, forwards: bool) -> None:
    """Make the head that ends with a visit, or the tail that begins with it, known."""
    side = state.segments.heads if forwards else state.segments.tails
    if side.slots[index].known:
        return
    visits, known = state.visits, unsigned(index)
    depot = visits[index].route
    kind = unsigned(state.routes[depot].kind)
    while known != depot and not side.slots[known].known:
        known = visits[known].prev if forwards else visits[known].next
    if not side.slots[known].known:
        begin(tasks, side, kind, known, forwards)
        side.slots[known].known = True
    while known != index:
        source, known = known, visits[known].next if forwards else visits[known].prev
        extend(tasks, side, kind, source, known, visits[known].arc, forwards)
        side.slots[known].known = True


@helper
def work_out_around(tasks: Tasks, state: Routes, before: int, after: int) -> None:
    """Make the head up to one visit, and the tail from another, known."""
    work_out(tasks, state, unsigned(before), True)
    work_out(tasks, state, unsigned(after), False)


@helper
def try_next(tasks: Tasks, state: Routes, kind: int, head_slot: int, arc: int) -> int:
    """Put a head and then `arc` into the trial slot, which is returned."""
    extend(tasks, state.segments.heads, kind, head_slot, trial_slot(state), arc, True)
    return trial_slot(state)


@inline
def try_visits(
    tasks: Tasks,
    state: Routes,
    kind: int,
    head_slot: int,
    after: int,
    stop: int,
    backwards: bool,
    most_warp: float,
) -> int:
    """Add the visits strictly between `after` and `stop` to a head. Returns the result's slot.

    It stops short once the head is later than `most_warp`.
    """
    heads, visits = state.segments.heads, state.visits
    index = visits[stop].prev if backwards else visits[after].next
    while index != (after if backwards else stop):
        arc = flipped(tasks, visits[index].arc) if backwards else visits[index].arc
        extend(tasks, heads, kind, head_slot, trial_slot(state), arc, True)
        if heads.slots[trial_slot(state)].warp > most_warp:
            return trial_slot(state)
        head_slot, index = (
            trial_slot(state),
            visits[index].prev if backwards else visits[index].next,
        )
    return head_slot


@inline
def try_vehicle(tasks: Tasks, state: Routes, kind: int) -> int:
    """Put the start and the end of a vehicle's day into the trial slots."""
    begin(tasks, state.segments.heads, kind, trial_slot(state), True)
    begin(tasks, state.segments.tails, kind, trial_slot(state), False)
    return trial_slot(state)


@inline
def forget(state: Routes, before: int, after: int) -> None:
    """Drop every head and tail that reaches between two visits of a route."""
    visits, heads, tails = state.visits, state.segments.heads.slots, state.segments.tails.slots
    index = visits[before].next
    while index != after:
        heads[index].known = tails[index].known = False
        index = visits[index].next
    # Whatever builds on an unknown slot is unknown already.
    while index >= len(state.routes) and heads[index].known:
        heads[index].known = False
        index = visits[index].next
    index = unsigned(before)
    while index >= len(state.routes) and tails[index].known:
        tails[index].known = False
        index = visits[index].prev


@inline
def forget_route(state: Routes, route: int) -> None:
    state.segments.heads.slots[route].known = state.segments.tails.slots[route].known = False
    forget(state, route, route)
