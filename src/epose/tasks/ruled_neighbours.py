"""Nearness where time and skills count as well as distance."""

import numpy as np

from epose.jit import inline, kernel, signed
from epose.tasks.definition import Tasks
from epose.tasks.task_rules import leg_between

_WAIT_WEIGHT = 0.2  # beside travel time and lateness, as in Vidal et al. (2013)
_LEAST_CHANCE = 0.01


def by_suitability(tasks: Tasks, near: np.ndarray, has_skills: bool) -> np.ndarray:
    """Each row of `near` (T, K), with the tasks first that can best come just before or after."""
    order = _remoteness(tasks, near, has_skills).argsort(axis=1, kind="stable")
    return np.take_along_axis(near, order, axis=1)


@kernel
def _remoteness(tasks: Tasks, near: np.ndarray, has_skills: bool) -> np.ndarray:
    remoteness = np.zeros(near.shape, np.float32)
    for task in range(1, len(near)):
        for rank in range(near.shape[1]):
            other = signed(near[task, rank])
            apart = min(_in_turn(tasks, task, other), _in_turn(tasks, other, task))
            if has_skills:  # where half of the routes can take a task, it needs twice the area
                apart /= np.sqrt(_chance_of_sharing(tasks, task, other))
            remoteness[task, rank] = apart
    return remoteness


@inline
def _chance_of_sharing(tasks: Tasks, task: int, other: int) -> float:
    """That the vehicle which does `other` may do `task` too."""
    assignment, theirs, shared = tasks.rules.assignment, 0, 0
    for kind in range(len(assignment)):
        if assignment[kind, other] < np.inf:
            theirs += 1
            shared += assignment[kind, task] < np.inf
    return max(shared / max(theirs, 1), _LEAST_CHANCE)


@inline
def _in_turn(tasks: Tasks, first: int, second: int) -> float:
    one, other, travel = tasks.rules.tasks[first], tasks.rules.tasks[second], np.inf
    for before in range(2 * first, 2 * first + 1 + tasks.two_way[first]):
        for after in range(2 * second, 2 * second + 1 + tasks.two_way[second]):
            travel = min(travel, leg_between(tasks, tasks.exit[before], tasks.entry[after]).time)
    wait = max(other.opens - (one.closes + one.service + travel), 0.0)
    lateness = max(one.opens + one.service + travel - other.closes, 0.0)
    return travel + _WAIT_WEIGHT * wait + lateness


@kernel
def usual_pace(tasks: Tasks, near: np.ndarray) -> float:
    """Travel time per unit of distance, between near tasks."""
    time = length = 0.0
    for task in range(1, len(near)):
        for other in near[task, :8]:
            leg = leg_between(tasks, tasks.exit[2 * task], tasks.entry[2 * other])
            if leg.distance < tasks.no_way:
                time, length = time + leg.time, length + leg.distance
    return time / length if length else tasks.rules.pace
