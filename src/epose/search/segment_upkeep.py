"""Which heads and tails are known, working out the others, and trying changes to them.

A change only marks slots as unknown; they are worked out again when they are asked for. The last
slot of each side is for trials.
"""

from epose.jit import helper, inline, unsigned
from epose.search.routes import Routes
from epose.search.segments import begin, extend
from epose.tasks.definition import Tasks, flipped


@inline
def trial_slot(state: Routes) -> int:
    return unsigned(len(state.visits))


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
        head_slot = trial_slot(state)
        index = visits[index].prev if backwards else visits[index].next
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
