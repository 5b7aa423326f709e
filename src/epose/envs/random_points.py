"""Random points in the unit square."""

import numpy as np

DISTRIBUTIONS = ("uniform", "clustered", "mixed")


def random_points(
    random: np.random.Generator, size: int, count: int, distribution: str, has_depot: bool
) -> tuple[np.ndarray, list[int]]:
    """`count` layouts of `size` customers (B, N, 2), and the rows whose layout is varied.

    Half of a `mixed` batch is like the standard sets. The rest varies in layout and aspect ratio.
    """
    varied = random.random(count) < (0.5 if distribution == "mixed" else 0)
    coords = random.random((count, size + has_depot, 2))
    for row in range(count):
        if varied[row]:
            coords[row] = _varied_layout(random, size + has_depot)
        elif distribution == "clustered":
            coords[row, int(has_depot) :] = fit_unit_square(_clusters(random, size))
    return coords, np.flatnonzero(varied).tolist()


def fit_unit_square(coords: np.ndarray) -> np.ndarray:
    """Shift and scale (..., N, 2) points into the unit square, keeping their aspect ratio."""
    shifted = coords - coords.min(axis=-2, keepdims=True)
    extent = shifted.max(axis=(-2, -1), keepdims=True)
    return shifted / np.where(extent > 0, extent, 1)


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
