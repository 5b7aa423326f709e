"""Each task's nearest tasks."""

import numpy as np
from scipy.spatial import KDTree

from epose.jit import inline, kernel
from epose.tasks.addresses import by_address
from epose.tasks.definition import Tasks, link
from epose.tasks.distances import Points

# Reading a large matrix by columns is slow, so above this only outgoing distances count.
_BOTH_WAYS_UP_TO = 3000
_MOST_TIES = 16  # equally near tasks in a list; the orders at one address would fill it otherwise
_FEW = 5
_OUTLYING = 1000  # times the median; such a leg stands for a missing road


def nearest_tasks(tasks: Tasks, among: np.ndarray, count: int) -> np.ndarray:
    """For each task in `among`, its nearest others in `among`, nearest first. (len(among), K)"""
    count = max(0, min(count, len(among) - 1))
    if not isinstance(tasks.distances, Points):
        return _nearest_in_matrix(tasks, among, count)
    if not count:
        return np.zeros((len(among), 0), np.uint32)
    points = tasks.distances.coords[tasks.entry[2 * among]]
    order, firsts = by_address(points)
    if len(firsts) == len(among):
        return among[KDTree(points).query(points, count + 1)[1][:, 1:]].astype(np.uint32)
    addresses = points[order[firsts]]
    near = KDTree(addresses).query(addresses, np.arange(min(count + 1, len(firsts))) + 1)[1]
    return _at_addresses(among, order, np.append(firsts, len(order)), near, count)


@kernel
def _at_addresses(
    among: np.ndarray, order: np.ndarray, firsts: np.ndarray, near: np.ndarray, count: int
) -> np.ndarray:
    """Address a has among[order[firsts[a] : firsts[a + 1]]], and is first in near[a]."""
    nearest = np.empty((len(among), count), np.uint32)
    for address in range(len(near)):
        for own in range(firsts[address], firsts[address + 1]):
            listed = skipped = 0
            while listed < count:  # again, if there are too few addresses
                for other in near[address]:
                    size = firsts[other + 1] - firsts[other]
                    left = min(size - (other == address) - skipped, _MOST_TIES, count - listed)
                    for step in range(skipped + 1, skipped + left + 1):
                        member = firsts[other] + (own - firsts[address] + step) % size
                        nearest[order[own], listed] = among[order[member]]
                        listed += 1
                skipped += _MOST_TIES
    return nearest


@kernel
def _nearest_in_matrix(tasks: Tasks, among: np.ndarray, count: int) -> np.ndarray:
    nearest, gaps = np.zeros((len(among), count), np.uint32), np.empty(count)
    both_ways = not tasks.reversible and len(among) <= _BOTH_WAYS_UP_TO
    for row in range(len(among) if count else 0):
        task = among[row]
        gaps[:] = np.inf
        for rank in range(count):  # for the places that ties leave open
            nearest[row, rank] = among[row + count - rank - len(among)]
        for step in range(1, len(among)):  # from its own place on, so that ties differ by task
            other = among[row + step - len(among)]
            gap = np.inf
            for arc in range(2 * task, 2 * task + 1 + tasks.two_way[task]):
                for other_arc in range(2 * other, 2 * other + 1 + tasks.two_way[other]):
                    gap = min(gap, link(tasks, arc, other_arc))
                    if both_ways:
                        gap = min(gap, link(tasks, other_arc, arc))
            rank = count - 1
            if gap < gaps[rank] and not _is_crowded(gaps, gap):
                while rank and gap < gaps[rank - 1]:
                    gaps[rank], nearest[row, rank] = gaps[rank - 1], nearest[row, rank - 1]
                    rank -= 1
                gaps[rank], nearest[row, rank] = gap, other
    return nearest


@inline
def _is_crowded(gaps: np.ndarray, gap: float) -> bool:
    ties = 0
    for listed in gaps:
        ties += listed == gap
    return ties >= _MOST_TIES


def typical_gap(tasks: Tasks, neighbours: np.ndarray) -> float:
    """The mean distance from a task to one of its few nearest: the scale of a local move."""
    return usual_length(_nearest_gaps(tasks, neighbours))


def usual_length(lengths: np.ndarray) -> float:
    """The mean of the rows' entries, without nan and those that only stand for a missing road."""
    least = np.where(lengths > 0, lengths, np.inf).min(axis=1, initial=np.inf)
    least = least[least < np.inf]
    return float(lengths[lengths <= _OUTLYING * np.median(least)].mean()) if len(least) else 0.0


@kernel
def _nearest_gaps(tasks: Tasks, neighbours: np.ndarray) -> np.ndarray:
    gaps = np.full((len(neighbours), _FEW), np.nan)
    for task in range(1, len(neighbours)):
        is_stop, found = tasks.entry[2 * task] == tasks.exit[2 * task], 0
        for other in neighbours[task]:
            gap = link(tasks, 2 * task, 2 * other)
            if found < _FEW and (gap > 0 or not is_stop):  # other orders at its address say nothing
                gaps[task, found] = gap
                found += 1
    return gaps


@kernel
def has_shortcuts(tasks: Tasks, neighbours: np.ndarray) -> bool:
    """Whether some way past a stop is far longer than by way of it, as where roads are missing."""
    for task in range(1, len(neighbours)):
        if tasks.entry[2 * task] != tasks.exit[2 * task] or tasks.two_way[task]:
            continue
        for before in neighbours[task, :_FEW]:
            for after in neighbours[task, :_FEW]:
                by_way = link(tasks, 2 * before, 2 * task) + link(tasks, 2 * task, 2 * after)
                if link(tasks, 2 * before, 2 * after) > 4 * by_way > 0:
                    return True
    return False
