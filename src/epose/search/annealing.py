"""The ruin-and-recreate loop, and the best solution that it has met."""

import numpy as np

from epose.jit import inline, kernel
from epose.search.directions import redirect_changes
from epose.search.edits import revalue, settle
from epose.search.exchanges import sweep
from epose.search.parameters import Moves
from epose.search.recreate import recreate
from epose.search.refitting import after_recreate, after_ruin, recall
from epose.search.rewriting import Scratch
from epose.search.routes import Routes, owe, write_plan
from epose.search.ruin import ruin
from epose.search.ruled_totals import balance_term, shown_cost
from epose.tasks.definition import Tasks
from epose.tasks.random import uniform


@kernel
def anneal(
    tasks: Tasks,
    neighbours: np.ndarray,
    state: Routes,
    scratch: Scratch,
    moves: Moves,
    random: np.ndarray,
    waiting: np.ndarray,
    focus: np.ndarray,
    temperature: float,
    first: int,
    count: int,
) -> tuple[int, int, int]:
    """Insert the `waiting` rows of a task and its units, then run iterations first..first + count.

    Returns how many ended overloaded, overlong and late.
    """
    ledger = state.ledger
    revalue(tasks, state)
    for row in range(len(waiting)):
        recall(tasks, state, waiting[row, 0])
        owe(state, waiting[row, 0], waiting[row, 1])
        settle(tasks, state, recreate(tasks, neighbours, state, moves, random, np.inf))
    overloaded = overlong = late = 0
    period = max(1, int(moves.exchange_every * len(neighbours)))
    for iteration in range(first, first + count):
        if iteration % period == 0:
            sweep(tasks, neighbours, state, scratch, moves, temperature, random)
        else:
            threshold = ledger.value - temperature * np.log(1 - uniform(random))
            ruin(tasks, neighbours, state, moves, random, focus)
            after_ruin(tasks, neighbours, state, moves, random)
            slack = moves.slack
            # Where a ruin has taken away shortcuts, insertions can lower the value again.
            is_inflated = moves.has_shortcuts and ledger.value > threshold + slack
            hopeless = np.inf if is_inflated else threshold + slack
            complete = recreate(tasks, neighbours, state, moves, random, hopeless)
            if complete and slack and ledger.value != ledger.accepted_value:
                if moves.redirects:
                    redirect_changes(tasks, state, scratch.turns)
                after_recreate(tasks, state, moves)
            settle(tasks, state, complete and ledger.value <= threshold)
        overloaded += ledger.overloaded > 0
        overlong += ledger.overlong > 0
        late += ledger.late > 0
        ledger.since_saved += 1
        # Copying a large solution at each new best would take longer than finding it.
        if ledger.since_saved * 16 >= len(neighbours):
            _keep_if_best(tasks, state)
    _keep_if_best(tasks, state)
    ledger.shown_cost = shown_cost(tasks, state)
    return overloaded, overlong, late


@inline
def _keep_if_best(tasks: Tasks, state: Routes) -> None:
    ledger = state.ledger
    if ledger.overloaded + ledger.overlong + ledger.late == 0:
        score = ledger.value + balance_term(tasks, state)
        if score < ledger.best_cost * (1 - 1e-12):
            ledger.best_cost, ledger.best_longest, ledger.since_saved = score, ledger.longest, 0
            ledger.best_shown_cost = shown_cost(tasks, state)
            ledger.best_size = write_plan(state, state.best)


@kernel
def working_plan(tasks: Tasks, state: Routes) -> np.ndarray:
    """The arcs and amounts of the working solution, which also becomes the best if it is. (2, n)"""
    _keep_if_best(tasks, state)
    plan = np.empty_like(state.best)
    return plan[:, : write_plan(state, plan)]
