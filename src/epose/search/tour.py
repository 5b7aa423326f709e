"""A tour as an array, with reversals that can be taken back."""

from typing import Any, NamedTuple

import numpy as np

from epose.jit import helper, inline, signed, unsigned

STATUS = np.dtype(
    [
        ("length", np.float64),
        ("step", np.int64),  # +1 or -1: the direction in which `order` is read
        ("logged", np.int64),
        ("queue_head", np.int64),
        ("queued", np.int64),
    ]
)
LOG_SIZE = 20_000


class Tour(NamedTuple):
    order: np.ndarray  # (n,) nodes
    place: np.ndarray  # (n,) each node's position in `order`
    status: Any  # one STATUS record
    log: np.ndarray  # (LOG_SIZE, 2) start and size of each reversal of `order`
    queue: np.ndarray  # (n,) ring of the nodes to search from
    in_queue: np.ndarray  # (n,) bool


def tour_of(order: np.ndarray, length: float) -> Tour:
    """A tour with every node queued."""
    order = order.astype(np.int32)
    status = np.array([(length, 1, 0, 0, len(order))], STATUS)[0]
    log, in_queue = np.zeros((LOG_SIZE, 2), np.int32), np.ones(len(order), bool)
    return Tour(order, order.argsort().astype(np.int32), status, log, order.copy(), in_queue)


@inline
def node_at(tour: Tour, node: int, steps: int) -> int:
    """The node `steps` further along, for steps between -n and n."""
    position, size = tour.place[node] + steps * tour.status.step, len(tour.order)
    return signed(tour.order[position - size if position >= size else position])


@inline
def steps_between(tour: Tour, first: int, second: int) -> int:
    steps = (tour.place[second] - tour.place[first]) * tour.status.step
    return steps + len(tour.order) if steps < 0 else steps


@helper
def reverse(tour: Tour, first: int, last: int) -> None:
    """Reverse the path from `first` to `last`."""
    status, size = tour.status, len(tour.order)
    start = signed(tour.place[first if status.step > 0 else last])
    count = steps_between(tour, first, last) + 1
    if 2 * count > size:  # reversing the rest, and reading backwards, gives the same tour
        start, count = (start + count) % size, size - count
        status.step = -status.step
    tour.log[status.logged, 0], tour.log[status.logged, 1] = start, count
    status.logged += 1
    _reverse_positions(tour, start, count)


@helper
def take_back(tour: Tour, logged: int, step: int) -> None:
    """Return to the moment at which the status had these values."""
    while tour.status.logged > logged:
        tour.status.logged -= 1
        _reverse_positions(tour, tour.log[tour.status.logged, 0], tour.log[tour.status.logged, 1])
    tour.status.step = step


@inline
def _reverse_positions(tour: Tour, start: int, count: int) -> None:
    size, swaps = len(tour.order), count // 2
    low, high = start, (start + count - 1) % size
    while swaps:
        run = min(swaps, size - low, high + 1)  # until either end wraps round
        for offset in range(run):
            left, right = np.uintp(low + offset), np.uintp(high - offset)
            one, other = unsigned(tour.order[left]), unsigned(tour.order[right])
            tour.order[left], tour.order[right] = other, one
            tour.place[other], tour.place[one] = left, right
        swaps, low, high = swaps - run, (low + run) % size, (high - run) % size


@inline
def enqueue(tour: Tour, node: int) -> None:
    if not tour.in_queue[node]:
        tour.in_queue[node] = True
        tour.queue[(tour.status.queue_head + tour.status.queued) % len(tour.queue)] = node
        tour.status.queued += 1


@inline
def dequeue(tour: Tour) -> int:
    node = signed(tour.queue[tour.status.queue_head])
    tour.status.queue_head = (tour.status.queue_head + 1) % len(tour.queue)
    tour.status.queued -= 1
    tour.in_queue[node] = False
    return node
