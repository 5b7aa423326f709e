"""Hierarchical decomposition: virtual tasks are grouped and chained until one tour is left.

A virtual task, or piece, is a run of arcs that moves as one. Piece p is
`arcs[bounds[p]:bounds[p + 1]]`.
"""

import numpy as np

from epose.jit import inline, kernel
from epose.tasks.definition import DEPOT, Tasks, flipped, link
from epose.tasks.distances import distance
from epose.tasks.random import below, uniform

_GROUPING_ROUNDS = 5


@kernel
def cut_routes(
    routes: np.ndarray, alpha: float, random: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each route as one piece or, with chance `alpha`, as two. Returns arcs and bounds."""
    arcs, bounds = np.empty_like(routes), np.zeros(len(routes) + 1, np.int64)
    size = pieces = 0
    for arc in routes:
        if arc != DEPOT:
            arcs[size] = arc
            size += 1
            continue
        start = bounds[pieces]
        if size - start > 1 and uniform(random) < alpha:
            pieces += 1
            bounds[pieces] = start + 1 + below(random, size - start - 1)
        pieces += 1
        bounds[pieces] = size
    return arcs[:size], bounds[: pieces + 1]


@kernel
def decompose(
    tasks: Tasks, arcs: np.ndarray, bounds: np.ndarray, beta: float, random: np.ndarray
) -> np.ndarray:
    """The giant tour. Each layer turns n pieces into between 1 and `beta` n."""
    while len(bounds) > 2:
        count = len(bounds) - 1
        groups = min(1 + below(random, int(np.ceil(beta * count))), count - 1)
        ends = np.zeros((count + 1, 2), np.uint32)  # the extra row is the depot
        for piece in range(count):
            ends[piece, 0] = tasks.entry[arcs[bounds[piece]]]
            ends[piece, 1] = tasks.exit[arcs[bounds[piece + 1] - 1]]
        members, starts = _members(_group(tasks, ends, groups), groups)
        arcs, bounds = _chain_groups(tasks, arcs, bounds, members, starts, random)
    return arcs


@inline
def _separation(tasks: Tasks, ends: np.ndarray, one: int, other: int) -> float:
    """The mean distance between the two ends of one piece and those of another."""
    total = 0.0
    for own in range(0 if one == other else 2):
        for theirs in range(2):
            total += distance(tasks.distances, ends[one, own], ends[other, theirs])
    return total / 4


@kernel
def _group(tasks: Tasks, ends: np.ndarray, groups: int) -> np.ndarray:
    """A group for each piece, by k-medoids from centres that are spread far apart."""
    count = len(ends) - 1
    centres, remoteness = np.empty(groups, np.int64), np.zeros(count)
    latest = count
    for group in range(groups):
        for piece in range(count):
            remoteness[piece] += _separation(tasks, ends, latest, piece)
        centres[group] = latest = int(remoteness.argmax())
        remoteness[latest] = -np.inf
    group_of = np.zeros(count, np.int64)
    for _ in range(_GROUPING_ROUNDS if groups > 1 else 0):
        nearest = np.full(count, np.inf)
        for group, centre in enumerate(centres):
            for piece in range(count):
                # A centre stays in its own group, so that none is empty.
                gap = -1.0 if piece == centre else _separation(tasks, ends, int(centre), piece)
                if gap < nearest[piece]:
                    nearest[piece], group_of[piece] = gap, group
        if not _move_centres(tasks, ends, group_of, centres):
            break
    return group_of


@kernel
def _move_centres(
    tasks: Tasks, ends: np.ndarray, group_of: np.ndarray, centres: np.ndarray
) -> bool:
    """Move each centre to its group's most central member. Returns whether any moved."""
    members, starts = _members(group_of, len(centres))
    moved = False
    for group in range(len(centres)):
        least, before = np.inf, centres[group]
        for piece in members[starts[group] : starts[group + 1]]:
            total = 0.0
            for other in members[starts[group] : starts[group + 1]]:
                total += _separation(tasks, ends, piece, other)
            if total < least:
                least, centres[group] = total, piece
        moved |= centres[group] != before
    return moved


@kernel
def _members(group_of: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """The pieces sorted by group, and where each group starts."""
    starts = np.zeros(groups + 2, np.int64)
    for group in group_of:
        starts[group + 2] += 1
    for group in range(groups):
        starts[group + 2] += starts[group + 1]
    members = np.empty_like(group_of)
    for piece, group in enumerate(group_of):
        members[starts[group + 1]] = piece
        starts[group + 1] += 1
    return members, starts[:-1]


@kernel
def _chain_groups(
    tasks: Tasks,
    arcs: np.ndarray,
    bounds: np.ndarray,
    members: np.ndarray,
    starts: np.ndarray,
    random: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """One piece per group: from the depot, always on to the nearest piece, either way round."""
    chained, new_bounds, size = np.empty_like(arcs), np.zeros_like(starts), 0
    for group in range(len(starts) - 1):
        here = DEPOT
        for done in range(starts[group], starts[group + 1]):
            left = members[done : starts[group + 1]]
            position, backwards = _nearest_piece(tasks, arcs, bounds, left, here, random)
            piece, left[position] = left[position], left[0]
            first, last = bounds[piece], bounds[piece + 1] - 1
            for step in range(last - first + 1):
                here = flipped(tasks, arcs[last - step]) if backwards else arcs[first + step]
                chained[size] = here
                size += 1
        new_bounds[group + 1] = size
    return chained, new_bounds


@inline
def _nearest_piece(
    tasks: Tasks,
    arcs: np.ndarray,
    bounds: np.ndarray,
    left: np.ndarray,
    here: int,
    random: np.ndarray,
) -> tuple[int, bool]:
    """Ties are broken at random. Under asymmetric distances only single tasks turn round."""
    nearest, ties, chosen = np.inf, 0, (0, False)
    for position, piece in enumerate(left):
        first, last = bounds[piece], bounds[piece + 1] - 1
        for turn in range(1 + (tasks.reversible or first == last)):
            gap = link(tasks, here, flipped(tasks, arcs[last]) if turn else arcs[first])
            if gap <= nearest:
                nearest, ties = gap, 1 if gap < nearest else ties + 1
                if below(random, ties) == 0:
                    chosen = position, turn == 1
    return chosen
