"""Ulusoy's split: the cheapest way to cut a giant tour into feasible routes."""

import numpy as np

from epose.jit import kernel
from epose.tasks.definition import DEPOT, Tasks, link


@kernel
def split(tasks: Tasks, tour: np.ndarray) -> np.ndarray:
    """The tour's arcs with a 0 after each route. Directions are kept.

    A task is always allowed a route of its own, even if that is too long in this direction.
    """
    count = len(tour)
    if tasks.single_route:
        return _cut(tour, np.zeros(count + 1, np.int64))
    cheapest, route_start = np.full(count + 1, np.inf), np.zeros(count + 1, np.int64)
    cheapest[0] = 0.0
    onward, home = np.zeros(count), np.empty(count)
    for position in range(count):
        home[position] = link(tasks, tour[position], DEPOT)
        if position:
            onward[position] = link(tasks, tour[position - 1], tour[position])
    for first in range(count):
        load, travel, duration = 0, link(tasks, DEPOT, tour[first]) - onward[first], 0.0
        for last in range(first, count):
            load += tasks.demand[tour[last] >> 1]
            duration += tasks.duration[tour[last] >> 1]
            travel += onward[last]
            if last > first and (load > tasks.capacity or travel + duration > tasks.max_length):
                break
            fits = last == first or travel + duration + home[last] <= tasks.max_length
            cost = cheapest[first] + travel + home[last] + tasks.route_cost
            if fits and cost < cheapest[last + 1]:
                cheapest[last + 1], route_start[last + 1] = cost, first
    return _cut(tour, route_start)


@kernel
def _cut(tour: np.ndarray, route_start: np.ndarray) -> np.ndarray:
    routes = np.empty(2 * len(tour), np.int64)
    written, end = len(routes), len(tour)
    while end:
        written -= 1
        routes[written] = DEPOT
        for position in range(end - 1, route_start[end] - 1, -1):
            written -= 1
            routes[written] = tour[position]
        end = route_start[end]
    return routes[written:]
