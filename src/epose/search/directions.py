"""Choosing the directions in which streets are served, by dynamic programming."""

import numpy as np

from epose.jit import helper, inline, signed, unsigned
from epose.search.edits import adjust_route
from epose.search.routes import UNROUTED, Routes, connect, note_visit, set_arc
from epose.tasks.definition import Tasks, flipped, link

# Per visit: whether it changed, and whether each of its directions is best reached from the
# flipped visit before it.
TURNS = np.dtype([("changed", np.bool_), ("from_flipped", np.uint8, (2,))])
_MARGIN = 2  # unchanged visits on either side of a change that may turn with it


@helper
def redirect_changes(tasks: Tasks, state: Routes, turns: np.ndarray) -> None:
    """Choose directions afresh wherever the working solution differs from the accepted one."""
    visits, changed = state.visits, state.changed_visits[: state.ledger.changed_visits]
    for index in changed:
        turns[index].changed = index >= len(state.routes) and visits[index].route != UNROUTED
    for index in changed:
        if turns[index].changed:
            before = _end_of_change(state, turns, index, False)
            redirect(tasks, state, turns, before, _end_of_change(state, turns, index, True))


@inline
def _end_of_change(state: Routes, turns: np.ndarray, start: int, forwards: bool) -> int:
    """The depot, or the first visit beyond the margin. Clears the marks that it passes."""
    index, unchanged = unsigned(start), 0
    turns[index].changed = False
    while index >= len(state.routes) and unchanged <= _MARGIN:
        index = state.visits[index].next if forwards else state.visits[index].prev
        unchanged = 0 if turns[index].changed else unchanged + 1
        turns[index].changed = False
    return index


@helper
def redirect(tasks: Tasks, state: Routes, turns: np.ndarray, before: int, after: int) -> None:
    """Give the visits strictly between `before` and `after` their best directions."""
    visits, index = state.visits, state.visits[before].next
    arc = other = signed(visits[before].arc)
    as_is = turned = 0.0
    present = visits[before].gap
    while index != after:
        next_arc = signed(visits[index].arc)
        next_other = flipped(tasks, next_arc)
        to_as_is = as_is + link(tasks, arc, next_arc), turned + link(tasks, other, next_arc)
        to_turned = as_is + link(tasks, arc, next_other), turned + link(tasks, other, next_other)
        turns[index].from_flipped[0] = to_as_is[1] < to_as_is[0]
        turns[index].from_flipped[1] = to_turned[1] < to_turned[0]
        arc, other, as_is, turned = next_arc, next_other, min(to_as_is), min(to_turned)
        present += visits[index].gap
        index = visits[index].next
    as_is += link(tasks, arc, signed(visits[after].arc))
    turned += link(tasks, other, signed(visits[after].arc))
    if min(as_is, turned) < present * (1 - 1e-12):
        _turn_backwards_from(tasks, state, turns, before, after, turned < as_is)


@inline
def _turn_backwards_from(
    tasks: Tasks, state: Routes, turns: np.ndarray, before: int, after: int, turn: bool
) -> None:
    index, change = unsigned(after), 0.0
    while True:
        following, index = index, state.visits[index].prev
        visit = state.visits[index]
        note_visit(state, index)
        if turn and index != before:
            set_arc(tasks, visit, flipped(tasks, visit.arc))
        change -= visit.gap
        change += connect(tasks, state, index, following)
        if index == before:
            break
        turn = turns[index].from_flipped[int(turn)] > 0
    adjust_route(
        tasks, state, state.visits[before], (unsigned(before), unsigned(after)), 0, 0, change
    )
