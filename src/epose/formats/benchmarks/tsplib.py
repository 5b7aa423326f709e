"""TSPLIB and VRPLIB instances."""

import re
from typing import Any

import numpy as np

from epose.errors import InputError, require
from epose.formats.benchmarks.numbers import Numbers, header_count, header_number
from epose.problem.distance_metrics import Metric
from epose.problem.instance import Id
from epose.problem.options import MAX_MATRIX_STOPS, MAX_STOPS, Options, require_within
from epose.problem.stops import Stops

SIGNATURE = re.compile(r"(?im)^[ \t]*(?:(?:NODE_COORD|EDGE_WEIGHT)_SECTION|EDGE_WEIGHT_TYPE)\b")
_KEYWORD = re.compile(r"(?m)^[ \t]*([^\W\d]\w*)[ \t]*:?[ \t]*(.*)")

_PROBLEMS = {"TSP": "tsp", "ATSP": "tsp", "CVRP": "cvrp", "SDVRP": "sdvrp"}
_PROBLEMS |= dict.fromkeys(("VRP", "ACVRP", "DCVRP"), "cvrp")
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
_KEYS = {"TYPE", "DIMENSION", "CAPACITY", "VEHICLES", "DISTANCE", "SERVICE_TIME"}
_KEYS |= {"EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT"}
_REMARKS = {"NAME", "COMMENT", "DISPLAY_DATA_TYPE", "NODE_COORD_TYPE", "BEST_KNOWN", "OPTIMUM"}
_SECTIONS = {"NODE_COORD", "EDGE_WEIGHT", "DISPLAY_DATA", "DEMAND", "DEPOT", "SERVICE_TIME"}


class Document:
    """The keys and the sections of numbers in a TSPLIB-style file."""

    def __init__(self, text: str, sections: set[str]) -> None:
        self.keys: dict[str, tuple[str, int]] = {}  # value and line
        self.sections: dict[str, Numbers] = {}
        matches = list(_KEYWORD.finditer(text))
        line, counted, started = 1, 0, False
        for match, following in zip(matches, [*matches[1:], None], strict=False):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            key, end = match[1].upper(), following.start() if following else len(text)
            name = key.removesuffix("_SECTION")
            if key == "EOF":
                break
            require(
                key not in self.keys and (key == name or name not in self.sections),
                f"line {line}: {key} appears twice; keep one",
            )
            if key != name and name in sections:
                self.sections[name] = Numbers(text[match.start(2) : end], line)
            elif key in _KEYS:
                self.keys[key] = match[2].strip(), line
            elif key not in _REMARKS and (started or key != name or "_" in key):
                raise InputError(
                    f"line {line}: {match[1][:40]} is unsupported; "
                    "remove it to solve without that constraint"
                )
            started |= key in _KEYS or key != name  # whatever came before was a title

    def word(self, key: str, choices: Any, default: str | None = None) -> str:
        require(key in self.keys or default, f"{key} is missing; use one of {', '.join(choices)}")
        value, line = self.keys.get(key, (default or "", 0))
        word = next(iter(value.upper().split()), "")
        require(
            word in choices,
            f"line {line}: {key} {word} is unsupported; supported are {', '.join(choices)}",
        )
        return word

    def number(self, key: str) -> float | None:
        return header_number(key, *self.keys[key]) if key in self.keys else None

    def count(self, key: str) -> int | None:
        return header_count(key, *self.keys[key]) if key in self.keys else None

    def section(self, name: str) -> Numbers:
        require(name in self.sections, f"{name}_SECTION is missing")
        return self.sections[name]


class _NodeTable:
    """A section with one row per node: its number, then `width` values. Sorted by number."""

    def __init__(self, document: Document, name: str, width: int, size: int | None) -> None:
        self.name, self.numbers, self.width = f"{name}_SECTION", document.section(name), width + 1
        for offset, line in enumerate(self.numbers.text.split("\n")):
            if (found := len(line.split())) % self.width:
                raise InputError(
                    f"line {self.numbers.first_line + offset}: a row of {self.name} needs a node "
                    f"number and {width} value(s), but this one has {found} entries"
                )
        rows = self.numbers.values.reshape(-1, self.width)
        require(
            size in (None, len(rows)),
            f"DIMENSION says {size}, but {len(rows)} nodes were found in {self.name}",
        )
        for row in np.flatnonzero((rows[:, 0] != np.rint(rows[:, 0])) | (abs(rows[:, 0]) > 1e15)):
            line_number = self.numbers.line_of(int(row) * self.width)
            raise InputError(f"line {line_number}: {rows[row, 0]:g} is not a node number")
        self.order = np.argsort(rows[:, 0], kind="stable")
        self.ids: list[Id] = rows[self.order, 0].astype(int).tolist()
        self.values = rows[self.order, 1:]

    def line_of(self, row: int) -> int:
        return self.numbers.line_of(self.order[row] * self.width)

    def values_for(self, ids: list[Id]) -> np.ndarray:
        if self.ids != ids:
            odd = next(iter(set(ids) ^ set(self.ids)), "numbers")
            raise InputError(f"{self.name} must list each node once, but differs at node {odd}")
        return self.values


def read_tsplib(text: str) -> Stops:
    document = Document(text, _SECTIONS)
    has_demand = "DEMAND" in document.sections
    problem = _PROBLEMS[document.word("TYPE", _PROBLEMS, "CVRP" if has_demand else "TSP")]
    require(
        has_demand == (problem != "tsp"),
        "TYPE says TSP, but there is a DEMAND_SECTION"
        if has_demand
        else "DEMAND_SECTION is missing",
    )
    size = document.count("DIMENSION")
    require_within(size or 0, MAX_STOPS, "stops (DIMENSION)")
    stops = _places(document, size)
    size = len(stops.ids)
    if has_demand:
        stops.demand = _NodeTable(document, "DEMAND", 1, size).values_for(stops.ids)[:, 0]
    stops.service_times = np.full(size, document.number("SERVICE_TIME") or 0.0)
    if "SERVICE_TIME" in document.sections:
        times = _NodeTable(document, "SERVICE_TIME", 1, size)
        stops.service_times = times.values_for(stops.ids)[:, 0]
    stops.stated = Options(
        problem,
        document.number("CAPACITY"),
        document.count("VEHICLES"),
        document.number("DISTANCE") or None,  # 0 is the usual way of writing "no limit"
        _depot(document),
    )
    return stops


def _places(document: Document, size: int | None) -> Stops:
    kind = document.word("EDGE_WEIGHT_TYPE", _METRICS)
    if kind != "EXPLICIT":
        require(
            "EDGE_WEIGHT" not in document.sections,
            f"there is an EDGE_WEIGHT_SECTION, but EDGE_WEIGHT_TYPE is {kind}; make it EXPLICIT",
        )
        table = _NodeTable(document, "NODE_COORD", 3 if kind.endswith("3D") else 2, size)
        return Stops(table.ids, _METRICS[kind], table.values, line_of=table.line_of)
    if size is None:
        raise InputError("DIMENSION is missing")
    require_within(size, MAX_MATRIX_STOPS, "stops in a distance matrix")
    stops = Stops(list(range(1, size + 1)), Metric.MATRIX, matrix=_matrix(document, size))
    for name in ("DISPLAY_DATA", "NODE_COORD"):
        if name in document.sections:
            table = _NodeTable(document, name, 2, size)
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


def _depot(document: Document) -> str | None:
    if "DEPOT" not in document.sections:
        return None
    section = document.sections["DEPOT"]
    depots = [f"{depot:.15g}" for depot in section.values if depot != -1]
    require(
        len(depots) < 2,
        f"line {section.first_line}: several depots ({', '.join(depots[:5])}) are unsupported; "
        "keep one in DEPOT_SECTION",
    )
    return next(iter(depots), None)
