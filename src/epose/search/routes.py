"""The engine's working solution: linked routes, with a log of what differs from the accepted one.

Visit r < R is route r's depot, and closes its ring. Every task owns a fixed range of further
visits: one, or several if it can be split or is a reload site.
"""

from typing import Any, NamedTuple

import numpy as np

from epose.jit import by_reference, helper, inline, unsigned
from epose.tasks.definition import DEPOT, Plan, Tasks
from epose.tasks.distances import distance

UNROUTED = np.uint32(2**32 - 1)
MAX_STRINGS = 64
_SPARE_PARTS = 3  # visits that a split task may use beyond the fewest possible

VISIT = np.dtype(
    [
        *((name, np.uint32) for name in ("prev", "next", "route", "arc", "entry", "exit")),
        ("gap", np.float64),  # the deadheading to the next visit
        ("amount", np.int64),
    ],
    align=True,
)
_SUMS = [("load", np.int64), ("size", np.int64), ("travel", np.float64), ("duration", np.float64)]
ROUTE = np.dtype(_SUMS)
RULED_ROUTE = np.dtype(
    [
        *_SUMS,
        ("kind", np.int64),  # its vehicle type
        *((name, np.float64) for name in ("cost", "overload", "overlength", "lateness", "elapsed")),
    ]
)
LEDGER = np.dtype(
    [
        *((name, np.float64) for name in ("value", "accepted_value", "best_cost")),
        *((name, np.float64) for name in ("load_penalty", "length_penalty", "time_penalty")),
        ("breach_penalty", np.float64),  # for any route beyond a limit; with rules only
        # To balance routes: durations above the ceiling have a price, and the longest a weight.
        *((name, np.float64) for name in ("ceiling", "ceiling_penalty", "longest_weight")),
        *((name, np.float64) for name in ("longest", "best_longest")),
        *((name, np.float64) for name in ("shown_cost", "best_shown_cost")),  # with rules only
        ("prize_factor", np.float64),  # this iteration overrates optional jobs so much
        ("opens_route", np.int64),  # and gives its first job a vehicle of its own, if 1
        *((name, np.int64) for name in ("overloaded", "overlong", "late")),  # accepted routes
        *((name, np.int64) for name in ("changed_visits", "changed_routes", "removed", "cuts")),
        *((name, np.int64) for name in ("spare_route", "seed_task", "best_size", "since_saved")),
    ]
)
# Positions to try: after visit `start`, and after each of the `count - 1` that follow it.
STRETCH = np.dtype([("start", np.uint32), ("count", np.uint32)])


@by_reference
class Routes(NamedTuple):
    visits: np.ndarray  # VISIT
    routes: np.ndarray  # ROUTE or RULED_ROUTE
    first_visit: np.ndarray  # (T + 1,) task t owns first_visit[t]..first_visit[t + 1]
    ledger: Any  # one LEDGER record; "value" is the variable cost plus penalties
    # The last accepted solution, and where the working one differs from it.
    accepted_visits: np.ndarray
    accepted_routes: np.ndarray
    changed_visits: np.ndarray
    changed_routes: np.ndarray
    route_changed: np.ndarray  # (R,) bool
    # What the ruin took out, and the visits after which it cut.
    removed: np.ndarray
    owed: np.ndarray  # (T,) units; -1 unless the task is among the removed
    cuts: np.ndarray
    stretches: np.ndarray  # STRETCH
    best: np.ndarray  # (2, n) arcs and amounts of the best feasible plan
    segments: Any = None  # `Segments`, with rules


def empty_routes(tasks: Tasks, route_count: int, start: Plan) -> Routes:
    parts = np.ones_like(tasks.demand)
    if tasks.splittable:
        parts = -(-tasks.demand // tasks.capacity) + _SPARE_PARTS
        parts = np.maximum(parts, np.bincount(start.arcs // 2))
    if tasks.rules is not None:
        parts[tasks.rules.first_site :] = tasks.rules.first_site
    parts[DEPOT] = 0
    first_visit = route_count + np.append(0, parts.cumsum())
    count = int(first_visit[-1])
    ledger = np.zeros(1, LEDGER)[0]
    ledger["best_cost"], ledger["ceiling"], ledger["seed_task"] = np.inf, np.inf, 1
    route = ROUTE if tasks.rules is None else RULED_ROUTE
    return Routes(
        np.zeros(count, VISIT),
        np.zeros(route_count, route),
        first_visit,
        ledger,
        np.zeros(count, VISIT),
        np.zeros(route_count, route),
        np.zeros(16 * count + 64, np.uint32),
        np.zeros(route_count, np.uint32),
        np.zeros(route_count, bool),
        np.zeros(2 * len(parts), np.uint32),  # a site can be removed again after the recreate
        np.full(len(parts), -1),
        np.zeros(MAX_STRINGS, np.uint32),
        np.zeros(2 * count + MAX_STRINGS, STRETCH),
        np.zeros((2, count), np.int64),
    )


@inline
def set_arc(tasks: Tasks, visit: Any, arc: int) -> None:
    visit.arc, visit.entry, visit.exit = arc, tasks.entry[arc], tasks.exit[arc]


@inline
def connect(tasks: Tasks, state: Routes, before: int, after: int) -> float:
    """Make `after` follow `before`. Returns the gap between them."""
    first, second = state.visits[before], state.visits[after]
    first.next, second.prev = after, before
    first.gap = distance(tasks.distances, first.exit, second.entry)
    return first.gap


@inline
def note_visit(state: Routes, index: int) -> None:
    state.changed_visits[unsigned(state.ledger.changed_visits)] = index
    state.ledger.changed_visits += 1


@inline
def note_route(state: Routes, index: int) -> None:
    if not state.route_changed[index]:
        state.route_changed[index] = True
        state.changed_routes[state.ledger.changed_routes] = index
        state.ledger.changed_routes += 1


@inline
def owe(state: Routes, task: int, amount: int) -> None:
    if state.owed[task] < 0:
        state.owed[task] = 0
        state.removed[state.ledger.removed] = task
        state.ledger.removed += 1
    state.owed[task] += amount


@inline
def free_visit(state: Routes, task: int) -> int:
    """One of the task's visits that is on no route, or -1."""
    for index in range(state.first_visit[task], state.first_visit[task + 1]):
        if state.visits[index].route == UNROUTED:
            return index
    return -1


@inline
def spare_route(state: Routes) -> int:
    """An empty route, if there is one."""
    ledger = state.ledger
    for _ in range(len(state.routes)):
        if state.routes[ledger.spare_route].size == 0:
            break
        ledger.spare_route = (ledger.spare_route + 1) % len(state.routes)
    return ledger.spare_route


@helper
def write_plan(state: Routes, plan: np.ndarray) -> int:
    """Write arcs and amounts into the two rows of `plan`. Returns how many there are."""
    size = 0
    for route in range(len(state.routes)):
        index = state.visits[route].next
        for _ in range(state.routes[route].size + (state.routes[route].size > 0)):
            visit = state.visits[index]
            plan[0, size], plan[1, size] = visit.arc, visit.amount
            index = visit.next
            size += 1
    return size
