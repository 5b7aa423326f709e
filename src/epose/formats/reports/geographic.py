"""Routes as GeoJSON and GPX."""

import json
from typing import Any
from xml.etree import ElementTree

from epose.problem.instance import Instance, NodeInstance
from epose.problem.route_lines import named_stops, route_line
from epose.problem.solution import Solution
from epose.system.text import printable

_ATTRIBUTION = "Map data © OpenStreetMap contributors, ODbL"


def geojson_text(instance: Instance, solution: Solution) -> str:
    """One LineString per route. Stops follow as Points."""
    assert instance.coords is not None
    lines, points, lon_lat = [], [], instance.coords[:, ::-1].round(7).tolist()
    for number, route in enumerate(solution.routes, 1):
        line = route_line(instance, instance.coords, route)[:, ::-1].round(7).tolist()
        lines.append(_feature("LineString", line, route=number, cost=route.cost, load=route.load))
        for order, (name, stop) in enumerate(named_stops(instance, route), 1):
            points.append(_feature("Point", lon_lat[stop], name=name, on_route=number, order=order))
    credit = {"attribution": _ATTRIBUTION} if _is_from_osm(instance) else {}
    return json.dumps({"type": "FeatureCollection", **credit, "features": lines + points})


def gpx_text(instance: Instance, solution: Solution) -> str:
    """One track per route, after a waypoint for each stop."""
    assert instance.coords is not None
    namespace = "http://www.topografix.com/GPX/1/1"
    gpx = ElementTree.Element("gpx", version="1.1", creator="epose", xmlns=namespace)
    if _is_from_osm(instance):
        _add(_add(gpx, "metadata"), "desc", _ATTRIBUTION)
    for number, route in enumerate(solution.routes, 1):
        for order, (name, stop) in enumerate(named_stops(instance, route), 1):
            waypoint = _add_point(gpx, "wpt", instance.coords[stop].tolist())
            _add(waypoint, "name", name)
            _add(waypoint, "desc", f"Route {number}, stop {order}")
    for number, route in enumerate(solution.routes, 1):
        track = _add(gpx, "trk")
        _add(track, "name", f"Route {number}")
        segment = _add(track, "trkseg")
        for place in route_line(instance, instance.coords, route).tolist():
            _add_point(segment, "trkpt", place)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(gpx, "unicode") + "\n"


def _is_from_osm(instance: Instance) -> bool:
    return not isinstance(instance, NodeInstance) and bool(
        instance.streets and instance.streets.from_osm
    )


def _feature(kind: str, coordinates: list, **properties: Any) -> dict[str, Any]:
    geometry = {"type": kind, "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def _add(parent: ElementTree.Element, name: str, text: str | None = None) -> ElementTree.Element:
    element = ElementTree.SubElement(parent, name)
    element.text = text and printable(text)
    return element


def _add_point(parent: ElementTree.Element, name: str, place: list[float]) -> ElementTree.Element:
    return ElementTree.SubElement(parent, name, lat=f"{place[0]:.7f}", lon=f"{place[1]:.7f}")
