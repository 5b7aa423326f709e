"""Writing whole routes anew, which the undo log of single moves does not cover."""

from typing import NamedTuple

import numpy as np

from epose.jit import by_reference, helper
from epose.search.directions import TURNS
from epose.search.edits import revalue
from epose.search.routes import Routes, connect
from epose.search.ruled_totals import retotal
from epose.tasks.definition import Tasks

# Totals from the depot up to and including a visit.
PREFIX = np.dtype([("place", np.int64), ("load", np.int64), ("length", np.float64)])


@by_reference
class Scratch(NamedTuple):
    prefixes: np.ndarray  # PREFIX, per visit
    order: np.ndarray  # visits, while routes are being rewritten
    turns: np.ndarray  # TURNS, per visit


def empty_scratch(state: Routes) -> Scratch:
    count = len(state.visits)
    return Scratch(np.zeros(count, PREFIX), np.zeros(count, np.uint32), np.zeros(count, TURNS))


@helper
def rewrite_route(
    tasks: Tasks, state: Routes, scratch: Scratch, index: int, order: np.ndarray
) -> None:
    """Make a route of the visits in `order`, with fresh totals."""
    route, before = state.routes[index], index
    route.size, route.load, route.travel, route.duration = 0, 0, 0.0, 0.0
    for current in order:
        visit, prefix = state.visits[current], scratch.prefixes[current]
        visit.route = index
        route.size += 1
        route.load += visit.amount
        route.travel += connect(tasks, state, before, current)
        route.duration += tasks.duration[visit.arc >> 1]
        prefix.place, prefix.load = route.size, route.load
        prefix.length = route.travel + route.duration
        before = current
    route.travel += connect(tasks, state, before, index)
    retotal(tasks, state, index, index, 0)


@helper
def accept_all(tasks: Tasks, state: Routes) -> None:
    for index in range(len(state.visits)):
        state.accepted_visits[index] = state.visits[index]
    for index in range(len(state.routes)):
        state.accepted_routes[index] = state.routes[index]
    revalue(tasks, state)
