"""What the head or the tail of a route amounts to, so that any two can be joined in O(1).

The method is from Vidal, Crainic, Gendreau and Prins (2014). Each visit has a slot for the head
that ends with it and for the tail that begins with it. `segment_upkeep` keeps the slots current.
"""

from typing import Any, NamedTuple

import numpy as np

from epose.jit import inline, unsigned
from epose.search.routes import Routes
from epose.tasks.definition import Tasks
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
