"""Compute the reference lengths in datamodules/references. Resumes where it stopped.

    python benchmarks/make_references.py tsp cvrp sdvrp cvrptw [--sizes 20 50]

Each file's first line names its solver.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import peers
from scipy.spatial.distance import cdist

from epose.datamodules.standard import SEEDS, reference_name, standard_set
from epose.envs import ENVS, Arrays

FOLDER = Path(__file__).parents[1] / "datamodules" / "references"
# For each size: how many instances, and the seconds for each.
SMALL = {20: (128, 0.1), 50: (128, 0.5), 100: (128, 2)}
LARGE = {200: (8, 1), 500: (8, 2.5), 1000: (8, 5)}
PLANS = {
    "tsp": dict.fromkeys(SMALL, (1000, 0)) | {200: (16, 0.2), 500: (16, 0.6), 1000: (16, 1.5)},
    "cvrp": SMALL | LARGE,
    "sdvrp": SMALL | LARGE,
    "cvrptw": {20: (128, 0.1), 50: (128, 1), 100: (16, 2)},
}
PEERS = {
    "tsp": "LKH through elkai, 2 runs",
    "cvrp": "HGS through hygese, {} s",
    "sdvrp": "Alkaid through sdvrp-py, {} s",
    "cvrptw": "PyVRP 0.14.1, {} CPU s",
}
# HGS rejects distances above 100,000, so the unit square's diagonal must stay below that.
SCALE = 50_000


def by_peer(problem: str, one: Arrays, seconds: float) -> float:
    exact = cdist(one.coords, one.coords)
    matrix = np.rint(exact * SCALE).astype(int)
    if problem == "tsp":
        walks = peers.lkh(matrix, runs=2)
    elif problem == "cvrp":
        walks = peers.hgs(matrix, one.coords * SCALE, one.demand, int(one.capacity), seconds)
    elif problem == "sdvrp":
        walks = peers.alkaid(matrix, one.demand, int(one.capacity), seconds)
    else:
        walks = pyvrp_with_windows(one, exact, seconds)
        ENVS[problem].check(one, np.concatenate(walks))
    return peers.walks_length(exact, walks)


def pyvrp_with_windows(one: Arrays, exact: np.ndarray, seconds: float) -> peers.Walks:
    """Times are rounded against the vehicle, so that its routes hold in exact times too."""
    import pyvrp

    opens, service, driving = (
        np.ceil(SCALE * t).astype(int) for t in (one.opens, one.service, exact)
    )
    closes = (SCALE * one.closes).astype(int)
    clients = [
        pyvrp.Client(n, [one.demand[n]], [], service[n], tw_early=opens[n], tw_late=closes[n])
        for n in range(1, one.nodes)
    ]
    data = pyvrp.ProblemData(
        locations=[pyvrp.Location(x, y) for x, y in one.coords],
        clients=clients,
        depots=[pyvrp.Depot(0)],
        vehicle_types=[pyvrp.VehicleType(one.nodes, [one.capacity], tw_late=closes[0])],
        distance_matrices=[np.rint(exact * SCALE).astype(int)],
        duration_matrices=[driving],
    )
    deadline = time.process_time() + seconds
    best = pyvrp.solve(data, lambda _: time.process_time() > deadline, collect_stats=False).best
    return [[0, *(stop.idx + 1 for stop in route if stop.is_client())] for route in best.routes()]


def by_search(problem: str, one: Arrays, seconds: float) -> float:
    import epose

    time.perf_counter = time.process_time  # other work on the machine does not shorten the search
    return epose.solve(ENVS[problem].instance(one), time_limit=seconds, count_loading=False).cost


def extend(problem: str, size: int, split: str) -> None:
    count, seconds = PLANS[problem][size]
    solve, solver = (
        (by_peer, PEERS[problem]) if size in SMALL else (by_search, "epose's search, {} CPU s")
    )
    path = FOLDER / reference_name(problem, size, split)
    if not path.exists():
        path.write_text(f"# {solver.format(seconds)}\n")
    instances = standard_set(problem, size, count, split)
    for row in range(len(path.read_text().splitlines()) - 1, count):
        length = solve(problem, instances.select(row), seconds)
        with path.open("a") as file:
            print(f"{length:.6f}", file=file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", nargs="+", choices=list(PLANS))
    parser.add_argument("--sizes", nargs="+", type=int, default=[*SMALL, *LARGE])
    chosen = parser.parse_args()
    for size in chosen.sizes:
        for problem in (problem for problem in chosen.problems if size in PLANS[problem]):
            for split in reversed(SEEDS) if size in SMALL else ["test"]:
                extend(problem, size, split)
