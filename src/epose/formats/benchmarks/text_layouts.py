"""Solomon's and Cordeau's files: rows of numbers whose meaning follows from their place."""

import re

import numpy as np

from epose.errors import InputError, require
from epose.formats.benchmarks.numbers import Numbers, without_eof
from epose.problem.distance_metrics import Metric
from epose.problem.instance import Id
from epose.problem.operations import Operations, Vehicle
from epose.problem.options import MAX_STOPS, require_within
from epose.problem.stops import Stops

SOLOMON = re.compile(r"(?im)^\s*VEHICLES?\s+NUMBER\s+CAPACITY\s*$")
CORDEAU = re.compile(r"\A\s*\d(?:[ \t]+\d+){3}[ \t]*\n\s*[\d.]+[ \t]+[\d.]+[ \t]*\n")
LI_AND_LIM = re.compile(r"\A\s*\d+(?:[ \t]+[\d.]+){2}[ \t]*\n\s*0(?:[ \t]+[-\d.]+){8}[ \t]*\n")

_CORDEAU_TYPES = {
    1: "periodic routing",
    3: "site dependencies",
    5: "periodic routing",
    7: "site dependencies",
}


def read_solomon(text: str) -> Stops:
    heading = SOLOMON.search(text)
    assert heading is not None
    body = re.sub(r"(?im)^[ \t]*(?:CUST|EOF\b).*", "", text[heading.end() :])
    lines, rows = _rows(body, text.count("\n", 0, heading.end()) + 1)
    require(len(rows) > 1 and len(rows[0]) == 2, "the fleet's NUMBER and CAPACITY must come first")
    _require_width(lines[1:], rows[1:], 7, 7, "node x y demand ready due service")
    (count, capacity), table = rows[0], np.array(rows[1:])
    return Stops(
        _ids(lines[1:], table[:, 0]),
        Metric.EUCLIDEAN,
        table[:, 1:3].copy(),
        demand=table[:, 3],
        service_times=table[:, 6],
        operations=Operations(
            fleet=[Vehicle(count=_whole(count, lines[0]), capacity=capacity)], windows=table[:, 4:6]
        ),
        line_of=lines[1:].__getitem__,
    )


def read_cordeau(text: str) -> Stops:
    """The customers come first, and the depots last. Type 6 has windows, and type 2 has none."""
    lines, rows = _rows(without_eof(text), 1)
    kind, count, customers, depots = map(int, rows[0])
    require(
        kind in (2, 6),
        f"Cordeau's type {kind} ({_CORDEAU_TYPES.get(kind, 'one depot')}) is unsupported; "
        "supported are 2 and 6, with several depots",
    )
    require_within(customers + depots, MAX_STOPS, "stops")
    limits, nodes, node_lines = rows[1 : 1 + depots], rows[1 + depots :], lines[1 + depots :]
    _require_width(lines[1 : 1 + depots], limits, 2, 2, "duration capacity")
    require(
        len(nodes) == customers + depots and depots,
        f"line {lines[0]} promises {customers} customers and {depots} depots, "
        f"but there are {len(nodes)} nodes",
    )
    layout = "node x y service demand ..." + " ready due" * (kind == 6)
    _require_width(node_lines, nodes, 9 if kind == 6 else 5, np.inf, layout)
    table = np.array([[*row[:5], *row[-2:]] for row in nodes])
    ids = _ids(node_lines, table[:, 0])
    fleet = [
        Vehicle(count=count, capacity=capacity, start=home, max_duration=duration or None)
        for home, (duration, capacity) in zip(ids[customers:], limits, strict=True)
    ]
    return Stops(
        ids,
        Metric.EUCLIDEAN,
        table[:, 1:3].copy(),
        demand=table[:, 4],
        service_times=table[:, 3],
        operations=Operations(fleet=fleet, windows=table[:, 5:] if kind == 6 else None),
        line_of=node_lines.__getitem__,
    )


def refuse_li_and_lim(text: str) -> Stops:
    raise InputError("this is Li and Lim's layout, and paired shipments are unsupported")


def _rows(text: str, first_line: int) -> tuple[list[int], list[list[float]]]:
    """The lines that hold numbers, and those numbers."""
    rows = Numbers(text, first_line).rows()
    return list(rows), list(rows.values())


def _require_width(
    lines: list[int], rows: list[list[float]], least: int, most: float, layout: str
) -> None:
    for line, row in zip(lines, rows, strict=True):
        if not least <= len(row) <= most:
            raise InputError(f"line {line} has {len(row)} numbers; write: {layout}")


def _ids(lines: list[int], numbers: np.ndarray) -> list[Id]:
    return [_whole(*pair) for pair in zip(numbers.tolist(), lines, strict=True)]


def _whole(number: float, line: int) -> int:
    if not (number.is_integer() and abs(number) < 1e15):
        raise InputError(f"line {line}: {number:g} must be a whole number")
    return int(number)
