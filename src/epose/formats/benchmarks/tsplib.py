"""TSPLIB and VRPLIB instances."""

import re

import numpy as np

from epose.errors import InputError, require
from epose.formats.benchmarks import vrplib
from epose.formats.benchmarks.keyword_files import Document, NodeTable
from epose.problem.distance_metrics import Metric
from epose.problem.options import MAX_MATRIX_STOPS, MAX_STOPS, Options, require_within
from epose.problem.stops import Stops

SIGNATURE = re.compile(r"(?im)^[ \t]*(?:(?:NODE_COORD|EDGE_WEIGHT)_SECTION|EDGE_WEIGHT_TYPE)\b")

_PROBLEMS = {"TSP": "tsp", "ATSP": "tsp", "CVRP": "cvrp", "SDVRP": "sdvrp"}
_PROBLEMS |= dict.fromkeys(("VRP", "ACVRP", "DCVRP", *vrplib.TYPES), "cvrp")
_METRICS = {
    "EXPLICIT": Metric.MATRIX,
    "EUC_2D": Metric.ROUNDED,
    "EUC_3D": Metric.ROUNDED,
    "EXACT_2D": Metric.EUCLIDEAN,
    "CEIL_2D": Metric.CEILING,
    "MAN_2D": Metric.MANHATTAN,
    "MAN_3D": Metric.MANHATTAN,
    "MAX_2D": Metric.MAXIMUM,
    "MAX_3D": Metric.MAXIMUM,
    "GEO": Metric.GEO,
    "ATT": Metric.ATT,
}
# (upper triangle?, with the diagonal?) when read row by row. Columns mirror the other triangle.
_TRIANGLES = {
    f"{side}{diagonal}_{order}": ((side == "UPPER") == (order == "ROW"), bool(diagonal))
    for side in ("UPPER", "LOWER")
    for diagonal in ("", "_DIAG")
    for order in ("ROW", "COL")
}
_SECTIONS = {"NODE_COORD", "EDGE_WEIGHT", "DISPLAY_DATA", "DEMAND", "DEPOT", "SERVICE_TIME"}


def read_tsplib(text: str) -> Stops:
    document = Document(text, _SECTIONS | vrplib.SECTIONS)
    has_demand, has_rules = "DEMAND" in document.sections, vrplib.has_rules(document)
    default = "CVRP" if has_demand or has_rules else "TSP"
    problem = _PROBLEMS[document.word("TYPE", _PROBLEMS, default)]
    require(problem != "tsp" or not has_demand, "TYPE says TSP, but there is a DEMAND_SECTION")
    require(problem == "tsp" or has_demand or has_rules, "DEMAND_SECTION is missing")
    size = document.count("DIMENSION")
    require_within(size or 0, MAX_STOPS, "stops (DIMENSION)")
    stops = _places(document, size)
    size = len(stops.ids)
    if has_demand:
        stops.demand = NodeTable(document, "DEMAND", 1, size).values_for(stops.ids)[:, 0]
    stops.service_times = np.full(size, document.number("SERVICE_TIME") or 0.0)
    if "SERVICE_TIME" in document.sections:
        times = NodeTable(document, "SERVICE_TIME", 1, size)
        stops.service_times = times.values_for(stops.ids)[:, 0]
    if has_rules:
        vrplib.add_rules(document, stops, problem)
        return stops
    stops.stated = Options(
        problem,
        document.number("CAPACITY"),
        document.count("VEHICLES"),
        document.number("DISTANCE") or None,  # 0 is the usual way of writing "no limit"
        next(iter(vrplib.depots(document)), None),
    )
    return stops


def _places(document: Document, size: int | None) -> Stops:
    kind = document.word("EDGE_WEIGHT_TYPE", _METRICS)
    if kind != "EXPLICIT":
        require(
            "EDGE_WEIGHT" not in document.sections,
            f"there is an EDGE_WEIGHT_SECTION, but EDGE_WEIGHT_TYPE is {kind}; make it EXPLICIT",
        )
        table = NodeTable(document, "NODE_COORD", 3 if kind.endswith("3D") else 2, size)
        return Stops(table.ids, _METRICS[kind], table.values, line_of=table.line_of)
    if size is None:
        raise InputError("DIMENSION is missing")
    require_within(size, MAX_MATRIX_STOPS, "stops in a distance matrix")
    stops = Stops(list(range(1, size + 1)), Metric.MATRIX, matrix=_matrix(document, size))
    for name in ("DISPLAY_DATA", "NODE_COORD"):
        if name in document.sections:
            table = NodeTable(document, name, 2, size)
            stops.ids, stops.coords = table.ids, table.values
    return stops


def _matrix(document: Document, size: int) -> np.ndarray:
    layout = document.word("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *_TRIANGLES])
    weights = document.section("EDGE_WEIGHT").values
    upper, diagonal = _TRIANGLES.get(layout, (False, False))
    expected = size * size if layout == "FULL_MATRIX" else size * (size - 1) // 2 + size * diagonal
    require(
        len(weights) == expected,
        f"DIMENSION says {size}, so {layout} needs {expected} weights, not {len(weights)}",
    )
    if layout == "FULL_MATRIX":
        return weights.reshape(size, size)
    lower_triangle = np.tri(size, k=diagonal - 1, dtype=bool)
    cells = lower_triangle.T if upper else lower_triangle
    matrix = np.zeros((size, size))
    matrix[cells] = weights
    matrix.T[cells] = weights
    return matrix
