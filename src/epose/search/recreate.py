"""Putting removed tasks back, each at its cheapest position among the promising ones."""

import numpy as np

from epose.jit import helper, inline, signed
from epose.search.evaluators import by_evaluator, with_rules
from epose.search.parameters import Moves
from epose.search.routes import Routes
from epose.search.ruled_insertion import place_or_decline
from epose.search.summed_insertion import deliver
from epose.tasks.definition import DEPOT, Tasks, link
from epose.tasks.random import below

_put_back = by_evaluator(deliver, place_or_decline)


@helper
def recreate(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    moves: Moves,
    random: np.ndarray,
    threshold: float,
) -> bool:
    """False as soon as the value passes `threshold`, since insertions only add to it."""
    _order_removed(tasks, state, moves, random)
    for task in state.removed[: state.ledger.removed]:
        while state.owed[task] >= 0:
            if state.ledger.value > threshold:
                return False
            affordable = threshold - state.ledger.value
            _put_back(tasks, neighbours, state, moves, random, signed(task), affordable)
    return state.ledger.value <= threshold


@inline
def _order_removed(tasks: Tasks, state: Routes, moves: Moves, random: np.ndarray) -> None:
    """At random, by demand, farthest first or nearest first, in the ratio 4 : 4 : 2 : 1.

    Further draws order by the time windows.
    """
    removed, draw = state.removed, below(random, 11 + moves.window_orders)
    for count in range(state.ledger.removed):
        task, slot = removed[count], count
        if draw < 4:
            slot = below(random, count + 1)
            removed[count] = removed[slot]
        else:
            urgency = _urgency(tasks, state, task, draw)
            while slot and _urgency(tasks, state, removed[slot - 1], draw) < urgency:
                removed[slot] = removed[slot - 1]
                slot -= 1
        removed[slot] = task


@inline
def _urgency(tasks: Tasks, state: Routes, task: int, draw: int) -> float:
    if draw < 8:
        return float(state.owed[task])
    if draw < 11:
        return link(tasks, DEPOT, 2 * task) * (1 if draw < 10 else -1)
    return _window_urgency(tasks, task, draw % 3)


@with_rules
@inline
def _window_urgency(tasks: Tasks, task: int, draw: int) -> float:
    """Narrowest first, first to open, or last to close."""
    work = tasks.rules.tasks[task]
    return work.opens - work.closes if draw == 0 else -work.opens if draw == 1 else work.closes
