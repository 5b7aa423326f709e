"""OpenStreetMap XML and PBF extracts."""

import bz2
import gzip
import zlib
from pathlib import Path
from typing import Any
from xml.parsers import expat

import osmium

from epose.errors import InputError, require
from epose.roads.access import MODES
from epose.roads.crop import Crop
from epose.roads.irregular_xml import is_irregular, read_irregular
from epose.roads.osm_objects import Item, Member, OsmObjects
from epose.roads.profiles import Profile
from epose.roads.size_limits import LIMIT_KEYS
from epose.roads.ways import Roads
from epose.system.files import MAX_FILE_BYTES

# Smaller extracts are read whole in a few seconds.
CROP_FROM_BYTES = {"xml": 30_000_000, "pbf": 3_000_000}
_OPENERS: dict[str, Any] = {"osm": open, "osm.gz": gzip.open, "osm.bz2": bz2.open}
_KEYS = {
    osmium.osm.NODE: ("barrier", "access", *MODES, *LIMIT_KEYS),
    osmium.osm.WAY: ("highway",),
    osmium.osm.RELATION: tuple(
        key + suffix
        for key in ("restriction", *(f"restriction:{mode}" for mode in MODES))
        for suffix in ("", ":conditional")
    ),
}
_UNREADABLE = (RuntimeError, OSError, EOFError, zlib.error, expat.ExpatError)


def read_osm(path: Path, kind: str, profile: Profile, crop: Crop | None = None) -> Roads:
    objects = OsmObjects(Roads(profile))
    try:
        (_read_pbf if kind == "pbf" else _read_xml)(path, kind, objects, crop)
    except InputError:
        raise
    except (*_UNREADABLE, KeyError, ValueError, osmium.InvalidLocationError) as error:
        cause = f"an attribute {error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"not a readable OpenStreetMap file ({cause})") from None
    return objects.finish()


def _read_xml(path: Path, kind: str, objects: OsmObjects, crop: Crop | None) -> None:
    with _OPENERS[kind](path, "rb") as file:
        # A seek in a compressed file stops at the end, and so measures it.
        size = file.seek(MAX_FILE_BYTES + 1) if kind != "osm" else path.stat().st_size
        require(size <= MAX_FILE_BYTES, "it expands past the limit of 1 GiB")
        file.seek(0)
        crop = crop if size > CROP_FROM_BYTES["xml"] else None
        if not is_irregular(file):
            _read_objects(osmium.io.File(str(path.resolve()), kind), objects, crop)
            return
        file.seek(0)
        read_irregular(file, objects)
    places, ways = objects.roads.places, objects.items["w"]
    for id_, way in list(ways.items()) if crop else ():
        known = [places[node] for node in way.parts if node in places]
        if _is_cropped(known, way.tags["highway"], crop, objects.roads):
            del ways[id_]


def _read_pbf(path: Path, kind: str, objects: OsmObjects, crop: Crop | None) -> None:
    file, places = osmium.io.File(str(path.resolve()), kind), objects.roads.places
    is_large = path.stat().st_size > CROP_FROM_BYTES["pbf"]
    _read_objects(file, objects, crop if is_large else None)
    # osmium does not place nodes that follow their ways, or have an editor's negative ids.
    missing = {node for way in objects.items["w"].values() for node in way.parts} - places.keys()
    if missing and (not is_large or not places or min(missing) < 0):
        node: Any
        for node in osmium.FileProcessor(file, osmium.osm.NODE):
            if node.id in missing and node.location.valid():
                places[node.id] = node.location.lat, node.location.lon


def _read_objects(file: Any, objects: OsmObjects, crop: Crop | None) -> None:
    items = osmium.FileProcessor(file).with_locations()
    for entity, keys in _KEYS.items():
        items = items.with_filter(_key_filter(entity, *keys))
    roads = objects.roads
    item: Any
    for item in items:
        kind, parts = item.type_str(), []
        if kind == "w":
            if crop and _is_cropped(_some_places(item), item.tags["highway"], crop, roads):
                continue
            parts = _place_nodes(item, roads)
        elif kind == "r":
            parts = [Member(member.type, member.ref, member.role) for member in item.members]
        objects.add(kind, item.id, Item(item.version, dict(_pairs(item.tags)), parts))


def _key_filter(entity: Any, *keys: str) -> Any:
    """Lets other kinds of object pass."""
    chosen = osmium.filter.KeyFilter(*keys)
    chosen.enable_for(entity)
    return chosen


def _pairs(tags: Any) -> Any:
    """osmium ends a loop over tags with a C++ exception, which costs more than all the tags."""
    remaining = iter(tags)
    return (next(remaining) for _ in range(len(tags)))


def _place_nodes(way: Any, roads: Roads) -> list:
    nodes, refs = way.nodes, []
    for position in range(len(nodes)):
        node = nodes[position]
        refs.append(node.ref)
        if node.ref not in roads.places and (place := node.location).valid():
            roads.places[node.ref] = place.lat, place.lon
    return refs


def _some_places(way: Any) -> list[tuple[float, float]]:
    """Those of every tenth node and of the last, which tell well enough where the way runs."""
    nodes = way.nodes
    count = len(nodes)
    places = [nodes[k].location for k in (*range(0, count - 1, 10), count - 1) if count]
    return [(place.lat, place.lon) for place in places if place.valid()]


def _is_cropped(places: list, road_class: str, crop: Crop | None, roads: Roads) -> bool:
    if crop is None or not places or crop.meets(places, road_class):
        return False
    roads.cropped = True
    roads.left_out["far from the stops"] += 1
    return True
