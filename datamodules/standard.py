"""The literature's seeded validation and test sets, and reference lengths for them."""

from importlib.resources import files
from typing import NamedTuple

import numpy as np

from epose.errors import require

SEEDS = {"test": 1234, "validation": 4321}
SET_SIZE = 10_000


class Arrays(NamedTuple):
    """B instances of N nodes each. Where there are demands, node 0 is the depot."""

    coords: np.ndarray  # (B, N, 2) float64
    demand: np.ndarray  # (B, N) int64, zero for tours
    capacity: np.ndarray  # (B,) int64, one for tours

    @classmethod
    def of_tours(cls, coords: np.ndarray) -> "Arrays":
        return cls(coords, np.zeros(coords.shape[:2], np.int64), np.ones(len(coords), np.int64))

    @classmethod
    def of_fleets(
        cls, depot: np.ndarray, customers: np.ndarray, demand: np.ndarray, capacity: np.ndarray
    ) -> "Arrays":
        coords = np.concatenate([depot[:, None], customers], axis=1)
        demand = np.pad(demand, ((0, 0), (1, 0)))
        return cls(coords, demand.astype(np.int64), capacity.astype(np.int64))

    def select(self, rows: slice | np.ndarray) -> "Arrays":
        return Arrays(*(array[rows] for array in self))


def standard_capacity(size: int) -> int:
    """Vehicle capacity for `size` customers whose demands are 1 to 9."""
    return round(np.interp(size, [20, 50, 100, 200, 500, 1000], [30, 40, 50, 70, 100, 150]))


def standard_set(problem: str, size: int, count: int, split: str) -> Arrays:
    """The first `count` instances of a standard set."""
    require(1 <= count <= SET_SIZE, f"a standard set has 1 to {SET_SIZE} instances, not {count}")
    random = np.random.RandomState(SEEDS[split])
    if problem == "tsp":
        return Arrays.of_tours(random.uniform(size=(count, size, 2)))
    # Later draws depend on how much came before, so depots and customers are drawn in full.
    depot = random.uniform(size=(SET_SIZE, 2))[:count]
    customers = random.uniform(size=(count, size, 2))
    for _ in range(count, SET_SIZE):
        random.random_sample(2 * size)
    demand = random.randint(1, 10, size=(count, size))
    return Arrays.of_fleets(depot, customers, demand, np.full(count, standard_capacity(size)))


def reference_name(problem: str, size: int, split: str) -> str:
    return f"{problem}{size}_{split}.txt"


def reference_lengths(problem: str, size: int, count: int, split: str) -> np.ndarray:
    """Reference lengths of a standard set's first `count` instances; NaN where there is none."""
    lengths = np.full(count, np.nan)
    path = files("epose.datamodules") / "references" / reference_name(problem, size, split)
    if path.is_file():
        known = np.array(path.read_text().split(), float)[:count]
        lengths[: len(known)] = known
    return lengths
