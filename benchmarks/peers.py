"""The peer solvers, on a distance matrix with the depot first.

They work in integers, so each takes the matrix already rounded and returns closed walks.
"""

import numpy as np

Walks = list[list[int]]


def walks_length(matrix: np.ndarray, walks: Walks) -> float:
    return float(sum(matrix[walk, np.roll(walk, -1)].sum() for walk in walks))


def lkh(matrix: np.ndarray, runs: int = 1) -> Walks:
    import elkai

    return [elkai.DistanceMatrix(matrix.tolist()).solve_tsp(runs=runs)[:-1]]


def hgs(
    matrix: np.ndarray, coords: np.ndarray, demand: np.ndarray, capacity: int, seconds: float
) -> Walks:
    import hygese

    solver = hygese.Solver(hygese.AlgorithmParameters(timeLimit=seconds), verbose=False)
    data = {
        "x_coordinates": coords[:, 0],
        "y_coordinates": coords[:, 1],
        "distance_matrix": matrix,
        "demands": demand,
        "vehicle_capacity": capacity,
        "service_times": np.zeros(len(demand)),
        "depot": 0,
    }
    return [[0, *route] for route in solver.solve_cvrp(data).routes]


def alkaid(matrix: np.ndarray, demand: np.ndarray, capacity: int, seconds: float) -> Walks:
    from sdvrp_py import solve_sdvrp

    routes = solve_sdvrp(capacity, demand[1:].tolist(), matrix.tolist(), time_limit=seconds)
    return [[0, *(stop for stop, _ in route)] for route in routes]


def pyvrp(
    matrix: np.ndarray, coords: np.ndarray, demand: np.ndarray, capacity: int, seconds: float
) -> Walks:
    import pyvrp
    from pyvrp.stop import MaxRuntime

    data = pyvrp.ProblemData(
        locations=[pyvrp.Location(x, y) for x, y in coords],
        clients=[pyvrp.Client(node, delivery=[demand[node]]) for node in range(1, len(demand))],
        depots=[pyvrp.Depot(0)],
        vehicle_types=[pyvrp.VehicleType(len(demand), [capacity])],
        distance_matrices=[matrix],
        duration_matrices=[np.zeros_like(matrix)],
    )
    best = pyvrp.solve(data, MaxRuntime(seconds), collect_stats=False).best
    assert best.is_feasible()
    return [[0, *(stop.idx + 1 for stop in route if stop.is_client())] for route in best.routes()]
