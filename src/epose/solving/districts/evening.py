"""The moves that even out routes cut from one tour. Both weigh the routes' squared sizes.

A job is a position in the tour. A use is a share of the limit on length, time or load, and a
route's size is its greatest use.
"""

from typing import NamedTuple

import numpy as np

from epose.jit import by_reference, helper, kernel


@by_reference
class Tour(NamedTuple):
    gaps: np.ndarray  # (J,) the length to each job from the one before it
    outward: np.ndarray  # (J,) the length to it from the depot
    homeward: np.ndarray
    per_length: np.ndarray  # (3,) the uses of driving one unit
    exits: np.ndarray  # (J,) graph nodes
    entries: np.ndarray
    first_turn: np.ndarray  # the graph's rows, with -1 for the turns that cost something
    free_turns: np.ndarray


@by_reference
class Cuts(NamedTuple):
    following: np.ndarray  # (J,) job; -1 at a route's end
    route: np.ndarray  # (J,)
    own: np.ndarray  # (J, 3) the uses of a job with the way to it, and from it if it is the last
    so_far: np.ndarray  # (J, 3) with all jobs before it
    first: np.ndarray  # per route: its first job
    total: np.ndarray  # (routes, 3)
    sides: np.ndarray  # (cuts, 2) the jobs before and after each cut


@kernel
def exchange(tour: Tour, cuts: Cuts, pairs: np.ndarray, allowances: np.ndarray, most: int) -> None:
    """Exchange what follows each pair of jobs that end at one junction, at `most` that often."""
    following, so_far, total = cuts.following, cuts.so_far, cuts.total
    for pair in range(len(pairs)):
        one, other = pairs[pair, 0], pairs[pair, 1]
        own, others = cuts.route[one], cuts.route[other]
        if own == others or following[one] < 0 or following[other] < 0:
            continue
        if tour.gaps[following[one]] or tour.gaps[following[other]]:
            continue
        change = 0.0
        for head, route, tail, donor in ((one, own, other, others), (other, others, one, own)):
            node, goal = tour.exits[head], tour.entries[following[tail]]
            turns = tour.free_turns[tour.first_turn[node] : tour.first_turn[node + 1]]
            size, new_size = 0.0, 0.0 if node == goal or goal in turns else np.inf
            for use in range(3):
                size = max(size, total[route, use])
                new_size = max(new_size, so_far[head, use] + total[donor, use] - so_far[tail, use])
            change += new_size**2 - size**2
        if change < allowances[pair]:
            following[one], following[other] = following[other], following[one]
            _refresh(cuts, own)
            _refresh(cuts, others)
            if (most := most - 1) == 0:
                return


@kernel
def move_cuts(tour: Tour, cuts: Cuts, by_size: np.ndarray, weight: float) -> None:
    """Join the routes on both sides of each cut. Then cut that route afresh, or a larger one."""
    rank = 0
    for cut in range(len(by_size) - 1):
        last, first = cuts.sides[cut, 0], cuts.sides[cut, 1]
        route, spare, large = cuts.route[last], cuts.route[first], by_size[rank]
        if route == spare:
            continue
        _set_cut(tour, cuts, last, first, -1.0)
        _refresh(cuts, route)
        is_divisible = large != spare and cuts.following[cuts.first[large]] >= 0
        if is_divisible and cuts.total[large].max() > cuts.total[route].max():
            route, rank = large, rank + 1
        _cut_at_best(tour, cuts, route, spare, cut, weight)


@kernel
def add_cuts(tour: Tour, cuts: Cuts, routes: np.ndarray, count: int, weight: float) -> None:
    """Cut each of these routes in two. `count` cuts exist already."""
    for cut, route in enumerate(routes, count):
        _cut_at_best(tour, cuts, route, cut + 1, cut, weight)


@helper
def _cut_at_best(tour: Tour, cuts: Cuts, route: int, spare: int, cut: int, weight: float) -> None:
    job = best = cuts.first[route]
    after, least = cuts.following[job], np.inf
    while after >= 0:
        back, out = tour.homeward[job], tour.outward[after] - tour.gaps[after]
        one = other = 0.0
        for use in range(3):
            so_far, rate = cuts.so_far[job, use], tour.per_length[use]
            one = max(one, so_far + back * rate)
            other = max(other, cuts.total[route, use] - so_far + out * rate)
        price = back + out + weight * (one**2 + other**2)
        if price < least:
            best, least = job, price
        job, after = after, cuts.following[after]
    cuts.sides[cut, 0], cuts.sides[cut, 1] = best, cuts.following[best]
    cuts.first[spare] = cuts.following[best]
    _set_cut(tour, cuts, best, cuts.following[best], 1.0)
    _refresh(cuts, route)
    _refresh(cuts, spare)


@helper
def _set_cut(tour: Tour, cuts: Cuts, last: int, first: int, sign: float) -> None:
    """Make it with a sign of 1, or undo it with -1."""
    cuts.following[last] = -1 if sign > 0 else first
    for use in range(3):
        rate = sign * tour.per_length[use]
        cuts.own[last, use] += tour.homeward[last] * rate
        cuts.own[first, use] += (tour.outward[first] - tour.gaps[first]) * rate


@helper
def _refresh(cuts: Cuts, route: int) -> None:
    job, own, length, time, load = cuts.first[route], cuts.own, 0.0, 0.0, 0.0
    while job >= 0:
        length, time, load = length + own[job, 0], time + own[job, 1], load + own[job, 2]
        cuts.so_far[job, 0], cuts.so_far[job, 1], cuts.so_far[job, 2] = length, time, load
        cuts.route[job], job = route, cuts.following[job]
    cuts.total[route, 0], cuts.total[route, 1], cuts.total[route, 2] = length, time, load
