"""Seeded input files in every format, at any size. No default was tuned on these."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from make_city import city_xml
from scipy.spatial.distance import cdist

CAPACITY = 200
_STREETS_PER_ORDER = 20


def _stops(count: int) -> list[tuple[int, int, int, int]]:
    """Rows of id, x, y and demand around a few towns. The first is the depot."""
    random = np.random.default_rng(count)
    towns = random.uniform(20_000, 80_000, (12, 2))
    places = random.normal(towns[random.integers(12, size=count)], 6000).astype(int)
    demand = np.append(0, random.integers(1, 25, count - 1))
    return list(map(tuple, np.column_stack([np.arange(1, count + 1), places, demand]).tolist()))


def _lines(rows: Any, separator: str = " ") -> str:
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def _addresses(count: int) -> list[tuple]:
    rows = [(f"Shop {i}", 50 + y / 1e5, 8 + x / 1e5, demand) for i, x, y, demand in _stops(count)]
    return [("name", "lat", "lon", "demand"), *rows]


def _workbook(count: int, path: Path) -> None:
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in _addresses(count):
        sheet.append(row)
    book.save(path)


def _matrix(count: int) -> str:
    places = [row[1:3] for row in _stops(count)]
    hills = np.random.default_rng(0).uniform(1, 1.2, (count, count))
    return _lines((cdist(places, places) * hills).astype(int).tolist(), ",")


def _tsplib(count: int, kind: str) -> str:
    stops = _stops(count)
    head = f"TYPE: {kind}\nDIMENSION: {count}\nEDGE_WEIGHT_TYPE: EUC_2D\n"
    coords = "NODE_COORD_SECTION\n" + _lines(row[:3] for row in stops)
    if kind == "TSP":
        return head + coords
    demands = "DEMAND_SECTION\n" + _lines(row[::3] for row in stops)
    return f"{head}CAPACITY: {CAPACITY}\n{coords}{demands}DEPOT_SECTION\n1\n-1\n"


def _dimacs(count: int) -> str:
    stops = _stops(count)
    demands = [3 * row[3] for row in stops[1:]]
    return _lines([(count - 1, CAPACITY), demands, *(row[1:3] for row in stops)])


def _side(streets: int) -> int:
    return round(math.sqrt(streets / 2)) + 1


def _grid(count: int) -> list[tuple[int, int, int, int]]:
    """About `count` rows of from, to, cost and demand, on junctions numbered from 1."""
    junctions = np.arange(1, _side(count) ** 2 + 1).reshape(_side(count), -1)
    ends = [np.stack([j[:-1].ravel(), j[1:].ravel()], 1) for j in (junctions, junctions.T)]
    figures = np.random.default_rng(count).integers(1, (99, 10), (2 * len(ends[0]), 2))
    return list(map(tuple, np.hstack([np.vstack(ends), figures]).tolist()))


def _carp(count: int) -> str:
    edges = _grid(count)
    head = f"VERTICES : {_side(count) ** 2}\nARISTAS_REQ : {len(edges)}\nARISTAS_NOREQ : 0\n"
    rows = "".join("( {}, {}) coste {} demanda {}\n".format(*edge) for edge in edges)
    return f"NOMBRE : grid\n{head}CAPACIDAD : {CAPACITY}\nLISTA_ARISTAS_REQ :\n{rows}DEPOSITO : 1\n"


def _lon_lat(junction: int, count: int) -> tuple[float, float]:
    row, column = divmod(junction - 1, _side(count))
    return 8 + column * 14e-4, 50 + row * 9e-4


def _geojson(count: int) -> str:
    lines = [[_lon_lat(end, count) for end in edge[:2]] for edge in _grid(count)]
    shapes = [{"type": "LineString", "coordinates": line} for line in lines]
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    return json.dumps({"type": "FeatureCollection", "features": features})


def _graphml(count: int, path: Path) -> None:
    import networkx
    import osmnx

    graph = networkx.MultiDiGraph(crs="epsg:4326")
    for tail, head, _, _ in _grid(count):
        graph.add_edges_from([(tail, head), (head, tail)], highway="residential", oneway=False)
    for junction, data in graph.nodes(data=True):
        data["x"], data["y"] = _lon_lat(junction, count)
    osmnx.save_graphml(graph, path)


def _day(count: int, path: Path) -> None:
    """Orders with windows and two loads in the city of `options_of`, and two types of vehicle."""
    import xlsxwriter

    random = np.random.default_rng(count)
    size = (_side(_STREETS_PER_ORDER * count) - 1) * np.array([9e-4, 14e-4])
    places = ((50, 8) + random.uniform(0.05, 0.95, (count, 2)) * size).round(6).tolist()
    windows = random.choice(["7:00-10:00", "8:00-12:00", "10:00-15:00", ""], count).tolist()
    figures = random.integers((5, 1, 3), (120, 6, 12), (count, 3)).tolist()
    orders = [
        ("Order no", "Lat", "Lon", "Window", "Weight (kg)", "Crates", "Unloading (min)", "Notes"),
        ("Depot", *((50, 8) + size / 2).tolist()),
        *((f"A{k}", *places[k], windows[k], *figures[k], "Back door") for k in range(count)),
    ]
    fleet = [
        ("Vehicle", "Count", "Max kg", "Crates", "Shift"),
        ("Van", count // 30 + 1, 1200, 60, "6:30-15:30"),
        ("Truck", count // 60 + 1, 3000, 150, "6:00-15:00"),
    ]
    with xlsxwriter.Workbook(path) as book:
        for name, rows in (("Orders", orders), ("Vehicles", fleet)):
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)


def _text(make: Callable[[int], str]) -> Callable[[int, Path], Any]:
    return lambda count, path: path.write_text(make(count))


class Format(NamedTuple):
    write: Callable[[int, Path], Any]
    sizes: tuple[int, int, int]  # small, large, and ten times that
    options: dict[str, Any] = {}  # noqa: RUF012
    is_on_a_map: bool = False


_city = _text(lambda n: city_xml(_side(n), seed=n))
_STOPS, _STREETS = (50, 10_000, 100_000), (50, 1000, 10_000)
_TRUCK, _GRITTER = {"capacity": CAPACITY}, {"capacity": 20_000}
FORMATS = {
    "stops.csv": Format(_text(lambda n: _lines(_addresses(n), ",")), _STOPS, _TRUCK),
    "stops.xlsx": Format(_workbook, _STOPS, _TRUCK),
    "matrix.csv": Format(_text(_matrix), (50, 600, 1900)),
    "tour.tsp": Format(_text(lambda n: _tsplib(n, "TSP")), _STOPS),
    "fleet.vrp": Format(_text(lambda n: _tsplib(n, "CVRP")), _STOPS),
    "split.sd": Format(_text(_dimacs), _STOPS),
    "streets.csv": Format(
        _text(lambda n: _lines([("from", "to", "cost", "demand"), *_grid(n)], ",")),
        _STREETS,
        _TRUCK,
    ),
    "streets.dat": Format(_text(_carp), _STREETS),
    "city.osm": Format(_city, _STREETS, _GRITTER),
    "city.geojson": Format(_text(_geojson), _STREETS, _GRITTER),
    "city.graphml": Format(_graphml, _STREETS, _GRITTER),
    "day.xlsx": Format(_day, (50, 1000, 10_000), {"speed": 20}),
    "day-by-road.xlsx": Format(_day, (50, 450, 4500), is_on_a_map=True),
    "shifts.osm": Format(_city, _STREETS, {"shift": "2h", "serve_speed": 10}),
}


def input_file(name: str, size: int) -> Path:
    """A file in the working directory, written on first use."""
    path = Path(f"{size}-{name}")
    if not path.exists():
        FORMATS[name].write(size, path)
    return path


def options_of(name: str, size: int) -> dict[str, Any]:
    """The keywords with which `epose.read` takes that file."""
    options = FORMATS[name].options
    if FORMATS[name].is_on_a_map:
        return options | {"map": input_file("city.osm", _STREETS_PER_ORDER * size)}
    return options
