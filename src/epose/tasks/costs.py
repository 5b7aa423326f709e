"""What routes cost, written as arcs with a 0 after each route."""

import numpy as np

from epose.jit import inline, kernel
from epose.tasks.definition import DEPOT, Tasks, link


@inline
def variable_cost(tasks: Tasks, routes: np.ndarray) -> float:
    """Deadheading and route costs: all of the cost that a search can change."""
    cost, before = 0.0, DEPOT
    for arc in routes:
        cost += link(tasks, before, arc) + (tasks.route_cost if arc == DEPOT else 0.0)
        before = arc
    return cost


@kernel
def total_cost(tasks: Tasks, routes: np.ndarray) -> float:
    return tasks.service_cost + variable_cost(tasks, routes)


@kernel
def leg_lengths(tasks: Tasks, routes: np.ndarray) -> np.ndarray:
    """The deadheading before each arc."""
    lengths = np.empty(len(routes))
    for position in range(len(routes)):
        lengths[position] = link(tasks, routes[position - 1], routes[position])
    return lengths


@kernel
def longest_route(tasks: Tasks, routes: np.ndarray) -> float:
    longest, length, before = 0.0, 0.0, DEPOT
    for arc in routes:
        length += link(tasks, before, arc) + tasks.duration[arc >> 1]
        longest, length, before = max(longest, length), length * (arc != DEPOT), arc
    return longest
