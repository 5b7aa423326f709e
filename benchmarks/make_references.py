"""Compute the reference lengths in datamodules/references. Resumes where it stopped.

python benchmarks/make_references.py tsp cvrp sdvrp
"""

import sys
from pathlib import Path

import numpy as np
import peers
from scipy.spatial.distance import cdist

from epose.datamodules.standard import SEEDS, reference_name, standard_set

FOLDER = Path(__file__).parents[1] / "datamodules" / "references"
SECONDS = {20: 0.1, 50: 0.5, 100: 2.0}
# HGS rejects distances above 100,000, so the unit square's diagonal must stay below that.
SCALE = 50_000


def reference(problem: str, coords: np.ndarray, demand: np.ndarray, capacity: int) -> float:
    exact = cdist(coords, coords)
    matrix = np.rint(exact * SCALE).astype(int)
    if problem == "tsp":
        walks = peers.lkh(matrix, runs=2)
    elif problem == "cvrp":
        walks = peers.hgs(matrix, coords * SCALE, demand, capacity, SECONDS[len(coords) - 1])
    else:
        walks = peers.alkaid(matrix, demand, capacity, SECONDS[len(coords) - 1])
    return peers.walks_length(exact, walks)


def extend(problem: str, size: int, split: str) -> None:
    path = FOLDER / reference_name(problem, size, split)
    done = len(path.read_text().split()) if path.exists() else 0
    instances = standard_set(problem, size, 1000 if problem == "tsp" else 128, split)
    with path.open("a") as file:
        for coords, demand, capacity in zip(*instances.select(slice(done, None)), strict=True):
            print(f"{reference(problem, coords, demand, int(capacity)):.6f}", file=file, flush=True)


if __name__ == "__main__":
    for size in SECONDS:
        for problem in sys.argv[1:]:
            for split in SEEDS:
                extend(problem, size, split)
