"""OpenStreetMap data as the Overpass API's JSON: from a file, or downloaded for a named place."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

import numpy as np
import shapely

from epose.errors import InputError
from epose.roads.osm_objects import Item, Member, OsmObjects, require_complete
from epose.roads.profiles import Profile
from epose.roads.ways import Roads, Way

_MARGIN_DEGREES = 0.005  # about 500 m, in which to turn round or to follow one-way streets


def overpass_roads(document: Any, profile: Profile) -> Roads:
    objects = OsmObjects(Roads(profile))
    try:
        require_complete(str(document.get("remark", "")))
        for element in document["elements"]:
            _add_element(objects, element)
    except (LookupError, TypeError, AttributeError) as error:
        raise InputError(f"not OpenStreetMap data as Overpass writes it ({error!r})") from None
    return objects.finish()


def download_roads(place: str, profile: Profile) -> Roads:
    """The streets of a place, and those just outside it, which are driven but not served."""
    import osmnx

    saved, osmnx.settings.use_cache = osmnx.settings.use_cache, False  # it would leave a folder
    try:
        outline = osmnx.geocode_to_gdf(place).union_all()
        document = _ask_overpass(outline, osmnx.settings)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"could not download the streets of {place!r}: {error}") from None
    finally:
        osmnx.settings.use_cache = saved
    roads = overpass_roads(document, profile)
    shapely.prepare(outline)
    roads.ways = [part for way in roads.ways for part in _split_at(outline, way, roads)]
    return roads


def _ask_overpass(outline: Any, settings: Any) -> Any:
    """osmnx's own download leaves out turn restrictions, so only its settings are used."""
    import requests

    areas = shapely.get_parts(outline.buffer(_MARGIN_DEGREES).simplify(_MARGIN_DEGREES / 4))
    corners = (" ".join(f"{y:.6f} {x:.6f}" for x, y in area.exterior.coords) for area in areas)
    ways = "".join(f'way["highway"](poly:"{polygon}");' for polygon in corners)
    query = (
        f"[out:json][timeout:{settings.requests_timeout:.0f}];({ways})->.roads;"
        '(.roads;node(w.roads);relation(bw.roads)["type"~"^restriction"];);out;'
    )
    response = requests.post(
        f"{settings.overpass_url.rstrip('/')}/interpreter",
        data={"data": query},
        headers={"User-Agent": settings.http_user_agent, "Referer": settings.http_referer},
        timeout=settings.requests_timeout + 30,
        **settings.requests_kwargs,
    )
    response.raise_for_status()
    return response.json()


def _add_element(objects: OsmObjects, element: dict) -> None:
    kind, tags, places = element["type"][0], element.get("tags", {}), objects.roads.places
    parts: list = []
    if kind == "n" and "lat" in element:
        places[element["id"]] = element["lat"], element["lon"]
    elif kind == "w":
        if "highway" not in tags:
            return
        parts = element["nodes"]
        for node, point in zip(parts, element.get("geometry", ()), strict=False):
            if point:
                places[node] = point["lat"], point["lon"]
    elif kind == "r":
        parts = [Member(part["type"][0], part["ref"], part["role"]) for part in element["members"]]
    if tags and kind in objects.items:
        objects.add(kind, element["id"], Item(element.get("version", 0), tags, parts))


def _split_at(outline: Any, way: Way, roads: Roads) -> Iterator[Way]:
    lat, lon = np.transpose([roads.places[node] for node in way.nodes])
    inside = shapely.intersects_xy(outline, lon, lat).tolist()
    first = 0
    for required, steps in groupby(map(all, pairwise(inside))):
        last = first + len(list(steps))
        yield way._replace(nodes=way.nodes[first : last + 1], required=required)
        first = last
