"""Starting solutions, made by joining fragments end to end in a greedy order.

Ordered by saving this is Clarke and Wright's method; ordered by length, the greedy tour.
A task has two ports: port a is where arc a leaves it, and so port a ^ 1 is where arc a enters.
"""

from typing import NamedTuple

import numpy as np

from epose.jit import by_reference, helper, kernel
from epose.tasks.definition import DEPOT, Plan, Tasks, link
from epose.tasks.neighbours import nearest_tasks

_CANDIDATES = 24


@by_reference
class Fragments(NamedTuple):
    joined: np.ndarray  # (2T,) the port that each port is joined to; 0 if it is free
    # These are kept up to date at free ports only.
    far_end: np.ndarray  # (2T,) the fragment's other free port
    load: np.ndarray  # (2T,)
    length: np.ndarray  # (2T,) without the legs to and from the depot
    may_leave: np.ndarray  # (2T,) the fragment may be driven so that it ends at this port


def greedy_plan(tasks: Tasks, neighbours: np.ndarray | None = None) -> Plan:
    """A single route."""
    arcs = _join_fragments(tasks, neighbours, depot_weight=0.0)
    return Plan.unsplit(tasks, np.append(arcs[arcs != DEPOT], DEPOT))


def savings_plan(tasks: Tasks, neighbours: np.ndarray) -> Plan:
    """Routes within capacity. A demand above it first gets full vehicles of its own."""
    full_trips = np.maximum(tasks.demand - 1, 0) // tasks.capacity
    rest = tasks._replace(demand=tasks.demand - full_trips * tasks.capacity)
    shared = Plan.unsplit(rest, _join_fragments(rest, neighbours, depot_weight=1.0))
    direct = np.zeros((full_trips.sum(), 2), np.int64)
    direct[:, 0] = 2 * np.repeat(np.arange(len(full_trips)), full_trips)
    amounts = np.where(direct.ravel() == DEPOT, 0, tasks.capacity)
    return Plan(np.append(shared.arcs, direct), np.append(shared.amounts, amounts))


def filled_plan(tasks: Tasks, routes: np.ndarray) -> Plan:
    """The tasks in the order of `routes`, split so that every vehicle but the last is full."""
    steps, room = [], tasks.capacity
    for arc in dict.fromkeys(routes[routes != DEPOT].tolist()):
        owed = int(tasks.demand[arc // 2])
        while owed > room:
            steps += [(arc, room)] * (room > 0) + [(DEPOT, 0)]
            owed, room = owed - room, tasks.capacity
        steps.append((arc, owed))
        room -= owed
    return Plan(*map(np.array, zip(*steps, (DEPOT, 0), strict=True)))


def packed_plan(tasks: Tasks, routes: np.ndarray, vehicles: int) -> Plan | None:
    """First-fit decreasing, if that fits the fleet. Each route keeps the order of `routes`."""
    arcs = routes[routes != DEPOT]
    demand = tasks.demand[arcs // 2]
    room, route_of = np.full(vehicles, tasks.capacity), np.empty(len(arcs), int)
    for position in np.argsort(-demand, kind="stable"):
        route_of[position] = route = (room >= demand[position]).argmax()
        room[route] -= demand[position]
    if tasks.splittable or room.min() < 0:
        return None
    ends = np.bincount(route_of).cumsum()
    return Plan.unsplit(tasks, np.insert(arcs[np.argsort(route_of, kind="stable")], ends, DEPOT))


def _join_fragments(tasks: Tasks, neighbours: np.ndarray | None, depot_weight: float) -> np.ndarray:
    """Routes, from joins ranked by their length minus `depot_weight` times the legs they spare."""
    ports = np.arange(2 * len(tasks.demand))
    may_leave = tasks.reversible | tasks.two_way.repeat(2) | (ports % 2 == 0)
    fragments = Fragments(
        np.zeros_like(ports), ports ^ 1, tasks.demand.repeat(2), tasks.duration.repeat(2), may_leave
    )
    ends = np.arange(1, len(tasks.demand))
    near = (
        nearest_tasks(tasks, ends, 8) if neighbours is None else neighbours[1:, :_CANDIDATES].copy()
    )
    while True:
        pairs, ranks = _candidate_joins(tasks, ends, near, depot_weight)
        order = np.argsort(ranks)
        if depot_weight:  # a join must save something
            order = order[ranks[order] <= tasks.route_cost]
        if not _join(tasks, fragments, pairs[order]):
            return _routes(tasks, fragments)
        # The tasks that are still ends look further afield, among themselves.
        ends = np.flatnonzero((fragments.joined.reshape(-1, 2) == 0).any(axis=1))[1:]
        near = nearest_tasks(tasks, ends, _CANDIDATES)


@kernel
def _candidate_joins(
    tasks: Tasks, ends: np.ndarray, near: np.ndarray, depot_weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of arcs that could follow each other, with ranks: lower is better."""
    pairs, ranks = np.empty((4 * near.size, 2), np.int32), np.empty(4 * near.size)
    count = 0
    for row, task in enumerate(ends):
        for other in near[row]:
            for before in range(2 * task, 2 * task + 1 + tasks.two_way[task]):
                for after in range(2 * other, 2 * other + 1 + tasks.two_way[other]):
                    spared = link(tasks, before, DEPOT) + link(tasks, DEPOT, after)
                    pairs[count, 0], pairs[count, 1] = before, after
                    ranks[count] = link(tasks, before, after) - depot_weight * spared
                    count += 1
    return pairs[:count], ranks[:count]


@kernel
def _join(tasks: Tasks, fragments: Fragments, pairs: np.ndarray) -> int:
    """Make each join that is still possible, in order. Returns how many were made."""
    joins = 0
    for pair in range(len(pairs)):
        out = _free_port(tasks, fragments, pairs[pair, 0])
        into = _free_port(tasks, fragments, pairs[pair, 1] ^ 1)
        start, end = fragments.far_end[out], fragments.far_end[into]
        if fragments.joined[out] or fragments.joined[into] or start == into:
            continue
        load = fragments.load[out] + fragments.load[into]
        if load > tasks.capacity or not (fragments.may_leave[out] and fragments.may_leave[end]):
            continue
        length = fragments.length[out] + link(tasks, out, into ^ 1) + fragments.length[into]
        if link(tasks, DEPOT, start ^ 1) + length + link(tasks, end, DEPOT) > tasks.max_length:
            continue
        fragments.joined[out], fragments.joined[into] = into, out
        fragments.far_end[start], fragments.far_end[end] = end, start
        fragments.load[start] = fragments.load[end] = load
        fragments.length[start] = fragments.length[end] = length
        fragments.may_leave[start] = tasks.reversible
        joins += 1
    return joins


@helper
def _free_port(tasks: Tasks, fragments: Fragments, port: int) -> int:
    """A customer's two ports are one place, so the other one will do if this one is taken."""
    alike = tasks.reversible and not tasks.two_way[port >> 1]
    return port ^ 1 if alike and fragments.joined[port] else port


@kernel
def _routes(tasks: Tasks, fragments: Fragments) -> np.ndarray:
    routes, count = np.zeros(len(fragments.joined), np.int64), 0
    done = np.zeros(len(tasks.demand), np.bool_)
    for port in range(len(fragments.joined) - 1, 1, -1):
        is_start = not fragments.joined[port] and fragments.may_leave[fragments.far_end[port]]
        if is_start and not done[port >> 1]:
            entered = port
            while entered:
                task = entered >> 1
                routes[count] = entered ^ 1 if tasks.two_way[task] else 2 * task
                done[task] = True
                count += 1
                entered = fragments.joined[entered ^ 1]
            count += 1
    return routes[:count]
