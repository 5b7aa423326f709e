"""GeoJSON: lines as roads, and polygons as the area to serve."""

import json
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import shape

from epose.errors import InputError, require
from epose.problem.instance import Id
from epose.roads.ways import NO_RESTRICTIONS, Roads
from epose.system.files import read_text


def read_geojson(path: Path) -> Roads:
    """Lines meet wherever they share a point, to seven decimals."""
    roads = Roads(notes=[NO_RESTRICTIONS])
    node_at: dict[tuple[float, float], Id] = {}
    for number, (geometry, properties) in enumerate(_features(path)):
        if geometry.geom_type not in ("LineString", "MultiLineString"):
            continue
        tags = {str(key).lower(): value for key, value in properties.items()}
        for line in shapely.get_parts(geometry):
            points = [(lat, lon) for lon, lat in shapely.get_coordinates(line).round(7).tolist()]
            roads.add(number, [node_at.setdefault(point, len(node_at)) for point in points], tags)
    require(node_at, "there are no LineString features; give stops as a CSV table instead")
    roads.places = {node: point for point, node in node_at.items()}
    return roads


def read_area(area: Any) -> Any:
    """One shapely geometry, from such a geometry or from a GeoJSON file of polygons."""
    if not isinstance(area, shapely.Geometry):
        area = shapely.union_all([shapely.make_valid(found) for found, _ in _features(Path(area))])
    require(area.area > 0, "the area holds no polygon")
    return area


def _features(path: Path) -> list[tuple[Any, dict]]:
    text = read_text(path)
    try:
        document = json.loads(text)
        features = document.get("features", [document])
        return [
            (shape(feature.get("geometry", feature)), dict(feature.get("properties") or {}))
            for feature in features
            if feature.get("geometry", feature)
        ]
    except (
        ValueError,
        TypeError,
        AttributeError,
        LookupError,
        shapely.errors.ShapelyError,
    ) as error:
        raise InputError(f"{path} does not hold valid GeoJSON ({error})") from None
