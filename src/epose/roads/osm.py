"""OpenStreetMap XML and PBF extracts."""

import bz2
import gzip
import zlib
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

import osmium

from epose.errors import InputError, require
from epose.roads.access import LIMIT_KEYS, MODES
from epose.roads.crop import Crop
from epose.roads.osm_objects import Item, Member, OsmObjects, require_complete
from epose.roads.profiles import Profile
from epose.roads.ways import Roads
from epose.system.files import MAX_FILE_BYTES

# Smaller extracts are read whole in a few seconds. These hold about 150,000 streets.
CROP_FROM_BYTES = {"xml": 30_000_000, "pbf": 3_000_000}
_OPENERS: dict[str, Any] = {"osm": open, "osm.gz": gzip.open, "osm.bz2": bz2.open}
_HIDDEN_FROM_OSMIUM = (b"<remark", b'"delete"', b"'delete'", b'visible="false', b"visible='false")
_KEYS = {
    osmium.osm.NODE: ("barrier", "access", *MODES, *LIMIT_KEYS),
    osmium.osm.WAY: ("highway",),
    osmium.osm.RELATION: (
        *("restriction", "restriction:conditional"),
        *(f"restriction:{mode}" for mode in MODES),
    ),
}
_UNREADABLE = (RuntimeError, OSError, EOFError, zlib.error, expat.ExpatError)


def read_osm(path: Path, kind: str, profile: Profile, crop: Crop | None = None) -> Roads:
    objects = OsmObjects(Roads(profile))
    try:
        size, deleted = (path.stat().st_size, []) if kind == "pbf" else _survey(path, kind)
        is_large = size > CROP_FROM_BYTES["pbf" if kind == "pbf" else "xml"]
        file = osmium.io.File(str(path.resolve()), kind)
        unplaced = _read_objects(file, objects, crop if is_large else None)
        # A large PBF file is in order, so what it has not placed by now lies beyond its edge.
        if unplaced and not (kind == "pbf" and is_large and objects.roads.places):
            _place_late_nodes(file, objects, unplaced)
    except InputError:
        raise
    except (*_UNREADABLE, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(f"not a readable OpenStreetMap file ({error})") from None
    for object_kind, id_ in deleted:
        objects.delete(object_kind, id_)
    return objects.finish()


def _survey(path: Path, kind: str) -> tuple[int, list[tuple[str, int]]]:
    """The size of the XML once it is expanded, and the objects that are marked as deleted."""
    size, tail, has_marks = 0, b"", False
    with _OPENERS[kind](path, "rb") as file:
        while block := file.read(2**22):
            size += len(block)
            require(size <= MAX_FILE_BYTES, "it expands past the limit of 1 GiB")
            text, tail = tail + block, block[-20:]
            has_marks = has_marks or any(mark in text for mark in _HIDDEN_FROM_OSMIUM)
        file.seek(0)
        return size, _deleted_objects(file) if has_marks else []


def _deleted_objects(file: IO[bytes]) -> list[tuple[str, int]]:
    """What an editor has deleted. The same pass refuses a download that Overpass cut short."""
    deleted: dict[tuple[str, int], bool] = {}
    remark: list[str] = []
    parser = expat.ParserCreate()

    def start(name: str, attributes: dict[str, str]) -> None:
        parser.CharacterDataHandler = remark.append if name == "remark" else None
        if name in ("node", "way", "relation"):
            key = name[0], int(attributes.get("id", 0))
            gone = attributes.get("action") == "delete" or attributes.get("visible") == "false"
            if gone or key in deleted:
                deleted[key] = gone

    parser.StartElementHandler = start
    parser.ParseFile(file)
    require_complete("".join(remark))
    return [key for key, gone in deleted.items() if gone]


def _read_objects(file: Any, objects: OsmObjects, crop: Crop | None) -> set[int]:
    """Returns the ways that have a node with no place yet."""
    items = osmium.FileProcessor(file).with_locations()
    for entity, keys in _KEYS.items():
        items = items.with_filter(_key_filter(entity, *keys))
    roads, unplaced = objects.roads, set()
    item: Any
    for item in items:
        kind, parts = item.type_str(), []
        if kind == "w":
            if crop and not _reaches(item, crop):
                roads.cropped = True
                roads.left_out["far from the stops"] += 1
                continue
            parts = _place_nodes(item, roads)
            if not all(map(roads.places.__contains__, parts)):
                unplaced.add(item.id)
        elif kind == "r":
            parts = [Member(member.type, member.ref, member.role) for member in item.members]
        objects.add(kind, item.id, Item(item.version, dict(_pairs(item.tags)), parts))
    return unplaced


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


def _reaches(way: Any, crop: Crop) -> bool:
    """Judged by every tenth node and the last. A way with unknown places is kept."""
    nodes = way.nodes
    count = len(nodes)
    places = [nodes[k].location for k in (*range(0, count - 1, 10), count - 1) if count]
    known = [(place.lat, place.lon) for place in places if place.valid()]
    return not known or crop.meets(known, way.tags["highway"])


def _place_late_nodes(file: Any, objects: OsmObjects, unplaced: set[int]) -> None:
    """Overpass puts nodes after the ways or inside them, and editors give new ones negative ids."""
    roads, ways = objects.roads, objects.items["w"]
    missing = {node for way in unplaced for node in ways[way].parts} - roads.places.keys()
    items = osmium.FileProcessor(file, osmium.osm.NODE | osmium.osm.WAY)
    item: Any
    for item in items.with_filter(_key_filter(osmium.osm.WAY, "highway")):
        if item.is_way():
            if item.id in unplaced:
                _place_nodes(item, roads)
        elif item.id in missing and item.location.valid():
            roads.places[item.id] = item.location.lat, item.location.lon
