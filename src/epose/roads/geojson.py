"""GeoJSON: lines as roads, and polygons as the area to serve."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from epose.errors import InputError, require
from epose.problem.instance import Id
from epose.roads.access import blocks_the_road
from epose.roads.attributes import OSM_IDS, as_tags, is_required, settle_classes, settle_lists
from epose.roads.direction_codes import settle_directions
from epose.roads.loose_ends import JOIN_METRES, Line, join_loose_ends
from epose.roads.overpass import overpass_roads
from epose.roads.profiles import Profile
from epose.roads.tags import Tags
from epose.roads.ways import NO_RESTRICTIONS, Roads, Way
from epose.system.files import as_path, read_text
from epose.system.text import printable

_OTHER_THINGS = {
    *("waterway", "railway", "aerialway", "aeroway", "barrier", "man_made", "power", "natural"),
    *("building", "landuse", "leisure", "amenity", "boundary", "route", "public_transport"),
}
_GAP = re.compile(r"[\s\x1e]*")  # between the features of a GeoJSON sequence


def read_geojson(path: Path, profile: Profile) -> Roads:
    """Lines meet wherever they share a point, to seven decimals."""
    documents = _documents(path)
    if isinstance(documents[0], dict) and "elements" in documents[0]:
        return overpass_roads(documents[0], profile)
    roads = Roads(profile, notes=[NO_RESTRICTIONS])
    features = [(geometry, as_tags(found)) for geometry, found in _features(path, documents)]
    streets = _streets(features, roads)
    roads.notes += settle_directions([tags for _, tags in streets])
    numbered = [(number, line) for number, (lines, _) in enumerate(streets) for line in lines]
    lines = [line for _, line in numbered]
    # OpenStreetMap's own lines share a node wherever they meet.
    is_exact = any(OSM_IDS & tags.keys() for _, tags in streets)
    if not is_exact and (joined := join_loose_ends(lines)):
        roads.notes.append(f"{joined:,} line end(s) within {JOIN_METRES} m of a line were joined.")
    node_at: dict[tuple[float, float], Id] = {}
    nodes = [[node_at.setdefault(point, len(node_at)) for point in line] for line in lines]
    roads.places = {node: point for point, node in node_at.items()}
    for geometry, tags in features:
        if geometry.geom_type == "Point" and blocks_the_road(tags, profile):
            roads.barriers |= {node_at[point] for point in _points(geometry) if point in node_at}
    for (number, _), line_nodes in zip(numbered, nodes, strict=True):
        tags = streets[number][1]
        roads.add(number, line_nodes, tags, is_required(tags))
    _drop_repeats(roads)
    return roads


def read_area(area: Any) -> Any:
    """One shapely geometry, from such a geometry or from a GeoJSON file of polygons."""
    if not isinstance(area, shapely.Geometry):
        path = as_path(area)
        found = [geometry for geometry, _ in _features(path, _documents(path))]
        require(
            (np.abs(shapely.get_coordinates(found)) <= (180, 90)).all(),
            f"{path} is not in longitude and latitude; export the area in WGS 84 (EPSG:4326)",
        )
        area = shapely.union_all(shapely.make_valid(found))
    require(area.area > 0, "the area holds no polygon")
    return area


def _streets(features: list[tuple[Any, dict]], roads: Roads) -> list[tuple[list[Line], dict]]:
    drawn = [(list(_lines(geometry)), tags) for geometry, tags in features]
    require(
        any(lines for lines, _ in drawn),
        "there are no LineString features; give stops as a CSV table instead",
    )
    settle_classes([tags for lines, tags in drawn if lines])
    has_classes = any("highway" in tags for _, tags in features)
    streets = []
    for (geometry, _), (lines, tags) in zip(features, drawn, strict=True):
        if not lines:
            roads.left_out["that are no lines"] += geometry.geom_type != "Point"
        elif has_classes and _is_something_else(tags):
            roads.left_out["that are no roads"] += 1
        else:
            settle_lists(tags, roads.profile)
            streets.append((lines, tags))
    return streets


def _is_something_else(tags: Tags) -> bool:
    """An export of a whole map has streams and railways. A line drawn into it is a street."""
    return "highway" not in tags and bool((OSM_IDS | _OTHER_THINGS) & tags.keys())


def _drop_repeats(roads: Roads) -> None:
    """osmnx's table of edges, for one, holds each two-way street once for each direction."""
    kept: dict[tuple, Way] = {}
    for way in roads.ways:
        nodes = tuple(way.nodes)
        key = way.oneway, nodes if way.oneway else frozenset((nodes, nodes[::-1]))
        if key not in kept or way.required > kept[key].required:
            kept[key] = way
    roads.left_out["repeated"] += len(roads.ways) - len(kept)
    roads.ways = list(kept.values())


def _lines(geometry: Any) -> Iterator[Line]:
    if geometry.geom_type == "LineString":
        yield _points(geometry)
    for part in getattr(geometry, "geoms", ()):
        yield from _lines(part)


def _points(geometry: Any) -> Line:
    """As (lat, lon). The two halves of a line that was cut at the antimeridian meet again."""
    lon_lat = shapely.get_coordinates(geometry).round(7).tolist()
    return [(lat, 180.0 if lon == -180 else lon) for lon, lat in lon_lat]


def _documents(path: Path) -> list[Any]:
    """The one JSON document in a file, or each of a sequence."""
    text = read_text(path).strip()
    prefix = printable(text.partition("{")[0]).strip()
    require(not prefix, f"{path} has the text {prefix[:60]!r} before its JSON; remove it")
    require(text, f"{path} is empty")
    documents, position = [], 0
    try:
        while position < len(text):
            document, position = json.JSONDecoder().raw_decode(text, position)
            documents.append(document)
            position = _GAP.match(text, position).end()  # type: ignore[union-attr]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} does not hold valid GeoJSON ({error})") from None
    return documents


def _features(path: Path, documents: list[Any]) -> list[tuple[Any, dict]]:
    try:
        for document in documents:
            # ArcGIS servers stop at a few thousand features, and say so in one of two places.
            flags = document | (document.get("properties") or {})
            require(
                not flags.get("exceededTransferLimit"),
                "the server sent only a part (exceededTransferLimit); download the whole layer",
            )
        return [
            (
                shape(feature.get("geometry", feature) or {"type": "Polygon", "coordinates": []}),
                dict(feature.get("properties") or {}),
            )
            for document in documents
            for feature in document.get("features", [document])
        ]
    except InputError:
        raise
    except (
        ValueError,
        TypeError,
        AttributeError,
        LookupError,
        shapely.errors.ShapelyError,
    ) as error:
        raise InputError(f"{path} does not hold valid GeoJSON ({error})") from None
