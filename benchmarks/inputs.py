"""Seeded input files in every format, at any size. No default was tuned on these."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import benchmark_files as published
import numpy as np
from benchmark_files import grid, lines, side, stops
from make_city import city_xml
from scipy.spatial.distance import cdist

_STREETS_PER_ORDER = 20
_BLOCK = np.array([9e-4, 14e-4])  # degrees of latitude and longitude, as in make_city.py
_CORNER_ORDERS = 200

Writer = Callable[[int, Path], Any]


def _addresses(count: int) -> str:
    rows = [(f"Shop {i}", 50 + y / 1e5, 8 + x / 1e5, demand) for i, x, y, demand in stops(count)]
    return lines([("name", "lat", "lon", "demand"), *rows], ",")


def _with_hills(distances: np.ndarray) -> list[list[int]]:
    hills = np.random.default_rng(0).uniform(1, 1.2, distances.shape)
    return (distances * hills).astype(int).tolist()


def _matrix(count: int) -> str:
    places = [row[1:3] for row in stops(count)]
    return lines(_with_hills(cdist(places, places)), ",")


def _orders(count: int) -> list[tuple]:
    """With windows and two loads, in the city of roads.osm. The first row is the depot."""
    random = np.random.default_rng(count)
    size = (side(_STREETS_PER_ORDER * count) - 1) * _BLOCK
    places = ((50, 8) + random.uniform(0.05, 0.95, (count, 2)) * size).round(6).tolist()
    windows = random.choice(["7:00-10:00", "8:00-12:00", "10:00-15:00", ""], count).tolist()
    figures = random.integers((5, 1, 3), (120, 6, 12), (count, 3)).tolist()
    return [
        ("Depot", *((50, 8) + size / 2).tolist()),
        *((f"A{k}", *places[k], windows[k], *figures[k], "Back door") for k in range(count)),
    ]


def _day(count: int, path: Path) -> None:
    import xlsxwriter

    heads = "Order no", "Lat", "Lon", "Window", "Weight (kg)", "Crates", "Unloading (min)", "Notes"
    fleet = [
        ("Vehicle", "Count", "Max kg", "Crates", "Shift"),
        ("Van", count // 30 + 1, 1200, 60, "6:30-15:30"),
        ("Truck", count // 60 + 1, 3000, 150, "6:00-15:00"),
    ]
    with xlsxwriter.Workbook(path) as book:
        for name, rows in (("Orders", [heads, *_orders(count)]), ("Vehicles", fleet)):
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 0, row)


def _durations(count: int) -> str:
    """Between the orders of day.xlsx, at 25 s a block."""
    ids, *places = zip(*(order[:3] for order in _orders(count)), strict=True)
    blocks = np.transpose(places) / _BLOCK
    rows = zip(ids, _with_hills(25 * cdist(blocks, blocks)), strict=True)
    return lines([("Seconds", *ids), *((name, *row) for name, row in rows)], ",")


def _earlier_plan(count: int, path: Path) -> None:
    """For day.xlsx, without five of its orders."""
    import epose

    day = epose.read(input_file("day.xlsx", count, path.parent), speed=20)
    rows = epose.solve(day, iterations=0).to_frame()
    rows[~rows["Id"].isin([f"A{k}" for k in range(5)])].to_csv(path, index=False)


def _city(count: int) -> str:
    return city_xml(side(count), seed=count)


def _region(count: int, path: Path) -> None:
    import osmium

    with osmium.SimpleWriter(path) as writer:
        osmium.apply(osmium.io.FileBuffer(_city(count).encode(), "osm"), writer)


def _lon_lat(junction: int, count: int) -> list[float]:
    return ((50, 8) + divmod(junction - 1, side(count)) * _BLOCK)[::-1].tolist()


def _geojson(count: int) -> str:
    streets = [[_lon_lat(end, count) for end in edge[:2]] for edge in grid(count)]
    shapes = [{"type": "LineString", "coordinates": line} for line in streets]
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    return json.dumps({"type": "FeatureCollection", "features": features})


def _graphml(count: int, path: Path) -> None:
    import networkx
    import osmnx

    graph = networkx.MultiDiGraph(crs="epsg:4326")
    for tail, head, _, _ in grid(count):
        graph.add_edges_from([(tail, head), (head, tail)], highway="residential", oneway=False)
    for junction, data in graph.nodes(data=True):
        data["x"], data["y"] = _lon_lat(junction, count)
    osmnx.save_graphml(graph, path)


def _instances_with_windows(count: int, path: Path) -> None:
    """`count` instances of 20 customers."""
    random = np.random.default_rng(count)
    windows = random.uniform(150, 500, (count, 21, 1)) + np.array([0, 100])
    windows[:, 0] = 0, 800
    places, demand = random.uniform(0, 100, (count, 21, 2)), random.integers(1, 10, (count, 20))
    np.savez(path, coords=places, demand=demand, capacity=30, time_windows=windows)


def _tours(count: int, path: Path) -> None:
    """`count` files of 20 to 60 stops."""
    path.mkdir()
    for number in range(count):
        (path / f"{number}.tsp").write_text(published.tour(20 + number % 5 * 10))


def _sweep(jobs: int) -> str:
    parameters = {"seed": {"values": list(range(jobs))}, "trainer.max_steps": {"value": 1}}
    return json.dumps({"method": "grid", "parameters": parameters})


def _text(make: Callable[[int], str]) -> Writer:
    return lambda count, path: path.write_text(make(count))


WRITERS: dict[str, Writer] = {
    "tour.tsp": _text(published.tour),
    "loads.vrp": _text(published.loads),
    "split.sd": _text(published.split_loads),
    "windows.txt": _text(published.windows),
    "fleet.vrp": _text(published.fleet),
    "depots.vrp": _text(published.depots),
    "reloads.vrp": _text(published.reloads),
    "prizes.vrp": _text(published.prizes),
    "pickups.vrp": _text(published.pickups),
    "streets.dat": _text(published.streets),
    "dumps.dat": _text(published.streets_with_dumps),
    "stops.csv": _text(_addresses),
    "matrix.csv": _text(_matrix),
    "day.xlsx": _day,
    "durations.csv": _text(_durations),
    "earlier.csv": _earlier_plan,
    "roads.osm": _text(lambda orders: _city(_STREETS_PER_ORDER * orders)),
    "corner.xlsx": lambda _, path: _day(_CORNER_ORDERS, path),
    "region.osm.pbf": _region,
    "streets.csv": _text(lambda n: lines([("from", "to", "cost", "demand"), *grid(n)], ",")),
    "city.osm": _text(_city),
    "city.geojson": _text(_geojson),
    "city.graphml": _graphml,
    "instances.npz": _instances_with_windows,
    "tours": _tours,
    "sweep.yaml": _text(_sweep),
}


def input_file(name: str, count: int, folder: Path = Path()) -> Path:
    """It is written on first use."""
    path = folder / f"{count}-{name}"
    if not path.exists():
        WRITERS[name](count, path)
    return path
