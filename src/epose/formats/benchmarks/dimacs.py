"""The DIMACS split-delivery layout: n and Q, then n demands, then n + 1 points, depot first."""

import re

import numpy as np

from epose.errors import require
from epose.formats.benchmarks.numbers import Numbers, without_eof
from epose.problem.distance_metrics import Metric
from epose.problem.options import MAX_STOPS, Options, require_within
from epose.problem.stops import Stops

SIGNATURE = re.compile(r"\A\s*[1-9]\d*[ \t]+\d[\d.]*[ \t]*\n")


def read_dimacs(text: str) -> Stops:
    numbers = Numbers(without_eof(text), 1)
    values = numbers.values
    require_within(values[0], MAX_STOPS, "customers")
    count = int(values[0])
    demand, coords = values[2 : 2 + count], values[2 + count :]
    require(len(demand) == count, f"{count} demands expected, {len(demand)} found")
    require(
        len(coords) == 2 * (count + 1),
        f"{count + 1} coordinate rows expected (depot + {count}), {len(coords) / 2:g} found",
    )
    return Stops(
        list(range(count + 1)),
        Metric.ROUNDED,
        coords.reshape(-1, 2),
        demand=np.append(0, demand),
        stated=Options("sdvrp", float(values[1])),
        line_of=lambda row: numbers.line_of(2 + count + 2 * row),
    )
