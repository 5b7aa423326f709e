"""Each task's nearest tasks."""

import numpy as np
from scipy.spatial import KDTree

from epose.jit import kernel
from epose.tasks.definition import Tasks, link
from epose.tasks.distances import Points

# Reading a large matrix by columns is slow, so above this only outgoing distances count.
_BOTH_WAYS_UP_TO = 3000


def nearest_tasks(tasks: Tasks, among: np.ndarray, count: int) -> np.ndarray:
    """For each task in `among`, its nearest others in `among`, nearest first. (len(among), K)"""
    count = max(0, min(count, len(among) - 1))
    if not isinstance(tasks.distances, Points):
        return _nearest_in_matrix(tasks, among, count)
    if not count:
        return np.zeros((len(among), 0), np.uint32)
    points = tasks.distances.coords[among]
    found = KDTree(points).query(points, count + 1)[1]
    # Among coinciding points a task need not come first in its own list, or be in it at all.
    others = found != np.arange(len(among))[:, None]
    others[others.all(axis=1), -1] = False
    return among[found[others].reshape(-1, count)].astype(np.uint32)


@kernel
def _nearest_in_matrix(tasks: Tasks, among: np.ndarray, count: int) -> np.ndarray:
    nearest, gaps = np.zeros((len(among), count), np.uint32), np.empty(count)
    both_ways = not tasks.reversible and len(among) <= _BOTH_WAYS_UP_TO
    for row in range(len(among) if count else 0):
        task = among[row]
        gaps[:] = np.inf
        for step in range(1, len(among)):  # from its own place on, so that ties differ by task
            other = among[row + step - len(among)]
            gap = np.inf
            for arc in range(2 * task, 2 * task + 1 + tasks.two_way[task]):
                for other_arc in range(2 * other, 2 * other + 1 + tasks.two_way[other]):
                    gap = min(gap, link(tasks, arc, other_arc))
                    if both_ways:
                        gap = min(gap, link(tasks, other_arc, arc))
            rank = count - 1
            if gap < gaps[rank]:
                while rank and gap < gaps[rank - 1]:
                    gaps[rank], nearest[row, rank] = gaps[rank - 1], nearest[row, rank - 1]
                    rank -= 1
                gaps[rank], nearest[row, rank] = gap, other
    return nearest


@kernel
def typical_gap(tasks: Tasks, neighbours: np.ndarray) -> float:
    """The mean distance from a task to one of its few nearest: the scale of a local move."""
    total, count = 0.0, 0
    for task in range(1, len(neighbours)):
        for other in neighbours[task, :5]:
            total += link(tasks, 2 * task, 2 * other)
            count += 1
    return total / max(count, 1)
