"""Routes as GeoJSON and GPX: in one file, or in a file for each."""

import json
import math
import re
from itertools import groupby
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from epose.errors import require
from epose.formats.reports.figures import Figures
from epose.formats.reports.instructions import cues
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.route_lines import roads_of, route_line, route_title, stop_label, visits
from epose.problem.solution import Route, Solution
from epose.system.text import printable

_FIELD = re.compile(r"\{(route|vehicle)\}")


def names_each_route(path: Path) -> bool:
    """Whether the name has a place for each route's number or vehicle."""
    found = bool(_FIELD.search(path.name))
    require(
        not found or path.suffix.lower() in WRITERS,
        f"cannot write {path}: only {' and '.join(WRITERS)} make a file for each route",
    )
    return found


def route_paths(path: Path, solution: Solution) -> list[Path]:
    """A vehicle's name may hold anything, so it is reduced to what every file system takes."""
    paths: dict[str, Path] = {}
    for number, route in enumerate(solution.routes, 1):
        vehicle = re.sub(r"[^\w-]+", "-", str(route.vehicle or number)).strip("-")[:60]
        name = path.name.replace("{route}", str(number))
        own = path.with_name(name.replace("{vehicle}", vehicle or str(number)))
        while own.name.casefold() in paths:
            own = own.with_stem(f"{own.stem}-{number}")
        paths[own.name.casefold()] = own
    return list(paths.values())


def files_named_like(path: Path) -> list[Path]:
    """The files in its folder to which `route_paths` could have given their names."""
    pattern = re.escape(path.name).replace(r"\{route\}", r"\d+").replace(r"\{vehicle\}", r"[\w-]+")
    found = (file for file in path.parent.glob("*") if re.fullmatch(pattern, file.name, re.I))
    return sorted(filter(Path.is_file, found), key=lambda file: (len(file.name), file.name))


def geojson_text(instance: Instance, solution: Solution, only: int | None = None) -> str:
    """A line for each route, or for the route of that number. Stops follow as Points."""
    assert instance.coords is not None
    lines, points, lon_lat = [], [], instance.coords[:, ::-1].round(7).tolist()
    figures, roads = Figures(instance), roads_of(instance)
    is_timed = figures.is_timed
    for number, route in _numbered(solution, only):
        facts: dict[str, Any] = {"route": number, "cost": route.cost, "load": route.load}
        facts |= {"vehicle": route.vehicle, "distance": route.distance} if instance.rules else {}
        facts |= {"departure": route.departure, "duration": route.duration} if is_timed else {}
        parts = _cut_at_antimeridian(route_line(instance, instance.coords, route))
        kind, line = ("LineString", parts[0]) if len(parts) == 1 else ("MultiLineString", parts)
        lines.append(_feature(kind, line, facts | {"straight_lines": roads is None}))
        reached = route.legs.cumsum().round(2).tolist() if roads and route.legs is not None else []
        for index, (order, position, name, call) in enumerate(visits(instance, route)):
            facts = {"name": name, "id": instance.ids[position], "on_route": number, "order": order}
            facts |= {"metres": reached[index]} if reached else {}
            facts |= {"arrive": call.arrive, "leave": call.leave} if call and is_timed else {}
            points.append(_feature("Point", lon_lat[position], facts))
    if isinstance(instance, NodeInstance) and only is None:
        for entry in solution.unserved:
            at = instance.positions[str(entry.stop)]
            facts = {"name": stop_label(instance, at), "id": entry.stop, "unserved": entry.reason}
            points.append(_feature("Point", lon_lat[at], facts))
    credit = {"attribution": figures.credit[0]} if figures.credit else {}
    return json.dumps({"type": "FeatureCollection", **credit, "features": lines + points})


def gpx_text(instance: Instance, solution: Solution, only: int | None = None) -> str:
    """A waypoint for each stop, the cues of street routes as route points, and then the tracks."""
    assert instance.coords is not None
    namespace = "http://www.topografix.com/GPX/1/1"
    gpx = ElementTree.Element("gpx", version="1.1", creator="epose", xmlns=namespace)
    routes, figures, roads = _numbered(solution, only), Figures(instance), roads_of(instance)
    for credit in figures.credit:
        _add(_add(gpx, "metadata"), "desc", credit)
    for number, route in routes:
        for order, position, name, call in visits(instance, route):
            text = f"{route_title(route, number)}, {f'stop {order}' if order else 'reload'}"
            if call and figures.is_timed:
                text += f", arrive {figures.moment(call.arrive)}"
            _add_point(gpx, "wpt", *instance.coords[position].tolist(), name=name, desc=text)
    if isinstance(instance, ArcInstance):
        for number, route in routes:
            course = _add(gpx, "rte")
            _add(course, "name", route_title(route, number))
            for cue in cues(instance, route):
                _add_point(course, "rtept", cue.lat, cue.lon, name=cue.name, desc=cue.description)
    for number, route in routes:
        track = _add(gpx, "trk")
        _add(track, "name", route_title(route, number))
        if roads is None:
            _add(track, "desc", "Straight lines between the stops")
        segment = _add(track, "trkseg")
        for place in route_line(instance, instance.coords, route).tolist():
            _add_point(segment, "trkpt", *place)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(gpx, "unicode") + "\n"


WRITERS = {".geojson": geojson_text, ".gpx": gpx_text}


def _numbered(solution: Solution, only: int | None) -> list[tuple[int, Route]]:
    return [pair for pair in enumerate(solution.routes, 1) if only in (None, pair[0])]


def _cut_at_antimeridian(line: np.ndarray) -> list[list]:
    """From rows of (lat, lon) to parts of (lon, lat) that no map draws the long way round."""
    points = line[:, ::-1].round(7).tolist()
    parts, start, entry = [], 0, list[list[float]]()
    for k in np.flatnonzero(np.abs(np.diff(line[:, 1])) > 180).tolist():
        (lon, lat), (next_lon, next_lat) = points[k : k + 2]
        edge = math.copysign(180, lon)
        share = (edge - lon) / (next_lon + 2 * edge - lon or 1)
        crossing = round(lat + share * (next_lat - lat), 7)
        parts.append([*entry, *points[start : k + 1], [edge, crossing]])
        start, entry = k + 1, [[-edge, crossing]]
    if not parts:
        return [points]
    parts = [[point for point, _ in groupby(part)] for part in (*parts, entry + points[start:])]
    return [part for part in parts if len(part) > 1] or [points[:1] * 2]


def _feature(kind: str, coordinates: list, properties: dict[str, Any]) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def _add(parent: ElementTree.Element, name: str, text: str | None = None) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, name)
    element.text = text and printable(text)
    return element


def _add_point(
    parent: ElementTree.Element, kind: str, lat: float, lon: float, **texts: str
) -> None:
    lon = -180 if round(lon, 7) == 180 else lon  # GPX has no longitude of 180
    point = ElementTree.SubElement(parent, kind, lat=f"{lat:.7f}", lon=f"{lon:.7f}")
    for name, text in texts.items():
        _add(point, name, text)
