"""The engine's working solution: linked routes that can be changed and taken back in O(1).

Visit r < R is route r's depot, and closes its ring. Every task owns a fixed range of further
visits: one, or several if it can be split.
"""

from typing import Any, NamedTuple

import numpy as np

from epose.jit import helper, inline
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
ROUTE = np.dtype(
    [("load", np.int64), ("size", np.int64), ("travel", np.float64), ("duration", np.float64)]
)
LEDGER = np.dtype(
    [
        *((name, np.float64) for name in ("value", "accepted_value", "best_cost")),
        *((name, np.float64) for name in ("load_penalty", "length_penalty")),
        *((name, np.int64) for name in ("overloaded", "overlong")),  # accepted routes that are
        *((name, np.int64) for name in ("changed_visits", "changed_routes", "removed", "cuts")),
        *((name, np.int64) for name in ("spare_route", "seed_task", "best_size", "since_saved")),
    ]
)


class Routes(NamedTuple):
    visits: np.ndarray  # VISIT
    routes: np.ndarray  # ROUTE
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
    best: np.ndarray  # (2, n) arcs and amounts of the best feasible plan


def empty_routes(tasks: Tasks, route_count: int, start: Plan) -> Routes:
    parts = np.ones_like(tasks.demand)
    if tasks.splittable:
        parts = -(-tasks.demand // tasks.capacity) + _SPARE_PARTS
        parts = np.maximum(parts, np.bincount(start.arcs // 2))
    parts[DEPOT] = 0
    first_visit = route_count + np.append(0, parts.cumsum())
    count = int(first_visit[-1])
    ledger = np.zeros(1, LEDGER)[0]
    ledger["best_cost"], ledger["seed_task"] = np.inf, 1
    return Routes(
        np.zeros(count, VISIT),
        np.zeros(route_count, ROUTE),
        first_visit,
        ledger,
        np.zeros(count, VISIT),
        np.zeros(route_count, ROUTE),
        np.zeros(8 * count + 64, np.uint32),
        np.zeros(route_count, np.uint32),
        np.zeros(route_count, bool),
        np.zeros(len(parts), np.int64),
        np.full(len(parts), -1),
        np.zeros(MAX_STRINGS, np.uint32),
        np.zeros((2, count), np.int64),
    )


@inline
def penalty(tasks: Tasks, ledger: Any, load: int, length: float) -> float:
    overload = ledger.load_penalty * max(load - tasks.capacity, 0)
    return overload + ledger.length_penalty * max(length - tasks.max_length, 0.0)


@inline
def route_value(tasks: Tasks, ledger: Any, route: Any) -> float:
    if route.size == 0:
        return 0.0
    length = route.travel + route.duration
    return route.travel + tasks.route_cost + penalty(tasks, ledger, route.load, length)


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
    state.changed_visits[state.ledger.changed_visits] = index
    state.ledger.changed_visits += 1


@inline
def note_route(state: Routes, index: int) -> None:
    if not state.route_changed[index]:
        state.route_changed[index] = True
        state.changed_routes[state.ledger.changed_routes] = index
        state.ledger.changed_routes += 1


@inline
def adjust_route(
    tasks: Tasks, state: Routes, visit: Any, size: int, load: int, travel: float
) -> None:
    """Book `size` more visits like this one, and changes of load and travel, on its route."""
    route, ledger = state.routes[visit.route], state.ledger
    note_route(state, visit.route)
    ledger.value -= route_value(tasks, ledger, route)
    route.size += size
    route.load += load
    route.travel += travel
    route.duration += size * tasks.duration[visit.arc >> 1]
    ledger.value += route_value(tasks, ledger, route)


@inline
def remove(tasks: Tasks, state: Routes, index: int) -> None:
    """Take a visit out, and add its amount to what its task is owed."""
    visit = state.visits[index]
    before, after = visit.prev, visit.next
    note_visit(state, before)
    note_visit(state, index)
    note_visit(state, after)
    old = state.visits[before].gap + visit.gap
    adjust_route(tasks, state, visit, -1, -visit.amount, connect(tasks, state, before, after) - old)
    visit.route = UNROUTED
    owe(state, visit.arc >> 1, visit.amount)


@inline
def owe(state: Routes, task: int, amount: int) -> None:
    if state.owed[task] < 0:
        state.owed[task] = 0
        state.removed[state.ledger.removed] = task
        state.ledger.removed += 1
    state.owed[task] += amount


@inline
def insert(tasks: Tasks, state: Routes, index: int, arc: int, amount: int, before: int) -> None:
    visit, after = state.visits[index], state.visits[before].next
    note_visit(state, before)
    note_visit(state, index)
    note_visit(state, after)
    set_arc(tasks, visit, arc)
    visit.amount, visit.route = amount, state.visits[before].route
    old = state.visits[before].gap
    new = connect(tasks, state, before, index) + connect(tasks, state, index, after)
    adjust_route(tasks, state, visit, 1, amount, new - old)


@inline
def settle(tasks: Tasks, state: Routes, accept: bool) -> None:
    """Keep the changes since the last call, or take them back."""
    ledger = state.ledger
    for index in state.changed_visits[: ledger.changed_visits]:
        if accept:
            state.accepted_visits[index] = state.visits[index]
        else:
            state.visits[index] = state.accepted_visits[index]
    for index in state.changed_routes[: ledger.changed_routes]:
        state.route_changed[index] = False
        if accept:
            count_violations(tasks, ledger, state.accepted_routes[index], -1)
            count_violations(tasks, ledger, state.routes[index], 1)
            state.accepted_routes[index] = state.routes[index]
        else:
            state.routes[index] = state.accepted_routes[index]
    for task in state.removed[: ledger.removed]:
        state.owed[task] = -1
    ledger.value = ledger.accepted_value = ledger.value if accept else ledger.accepted_value
    ledger.changed_visits = ledger.changed_routes = ledger.removed = ledger.cuts = 0


@inline
def count_violations(tasks: Tasks, ledger: Any, route: Any, sign: int) -> None:
    ledger.overloaded += sign * (route.load > tasks.capacity)
    ledger.overlong += sign * (route.travel + route.duration > tasks.max_length)


@helper
def revalue(tasks: Tasks, state: Routes) -> None:
    """Total the routes afresh, after the penalties have changed. Nothing may be unsettled."""
    ledger = state.ledger
    ledger.value, ledger.overloaded, ledger.overlong = 0.0, 0, 0
    for index in range(len(state.routes)):
        ledger.value += route_value(tasks, ledger, state.routes[index])
        count_violations(tasks, ledger, state.routes[index], 1)
    ledger.accepted_value = ledger.value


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
