"""Random instances in the unit square."""

import numpy as np

from epose.datamodules.standard import Arrays, standard_capacity
from epose.envs.base import fit_unit_square

DISTRIBUTIONS = ("uniform", "clustered", "mixed")


def generate(
    random: np.random.Generator, has_depot: bool, size: int, count: int, distribution: str
) -> Arrays:
    """`count` instances of `size` customers.

    Half of a `mixed` batch is like the standard sets. The rest varies in layout, aspect ratio,
    depot, demands and capacity.
    """
    varied = random.random(count) < (0.5 if distribution == "mixed" else 0)
    coords = random.random((count, size + has_depot, 2))
    for row in range(count):
        if varied[row]:
            coords[row] = _varied_layout(random, size + has_depot)
        elif distribution == "clustered":
            coords[row, int(has_depot) :] = fit_unit_square(_clusters(random, size))
    if not has_depot:
        return Arrays.of_tours(coords)
    demand = random.integers(1, 10, (count, size))
    capacity = np.full(count, standard_capacity(size))
    for row in np.flatnonzero(varied).tolist():
        demand[row], capacity[row] = _varied_loads(random, size)
        coords[row, 0] = [random.random(2), coords[row].mean(0), np.zeros(2)][random.integers(3)]
    return Arrays.of_fleets(coords[:, 0], coords[:, 1:], demand, capacity)


def _clusters(random: np.random.Generator, size: int) -> np.ndarray:
    centres = random.random((random.integers(3, 9), 2))
    spread = random.uniform(0.03, 0.1)
    return random.normal(centres[random.integers(len(centres), size=size)], spread)


def _varied_layout(random: np.random.Generator, size: int) -> np.ndarray:
    scattered = random.random((size, 2))
    kind = random.integers(4)
    if kind == 0:  # a grid with holes, as on a circuit board
        side = int(np.sqrt(size * random.uniform(1.2, 4))) + 1
        points = np.stack(np.divmod(random.permutation(side * side)[:size], side), axis=1) / side
    else:
        clustered = random.random((size, 1)) < (0, 0.5, 1)[kind - 1]
        points = np.where(clustered, _clusters(random, size), scattered)
    return fit_unit_square(points * (1, min(1, random.uniform(0.3, 1.5))))


def _varied_loads(random: np.random.Generator, size: int) -> tuple[np.ndarray, int]:
    low, high = [(1, 1), (1, 10), (5, 10), (1, 100), (50, 100)][random.integers(5)]
    demand = random.integers(low, high + 1, size)
    stops_per_route = np.exp(random.uniform(np.log(3), np.log(25)))
    return demand, max(high, int(np.ceil(stops_per_route * demand.mean())))
