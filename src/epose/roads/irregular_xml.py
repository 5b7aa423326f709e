"""OpenStreetMap XML as Overpass and editors write it, which osmium refuses or misreads."""

import re
from typing import IO
from xml.parsers import expat

from epose.errors import require
from epose.roads.osm_objects import Item, Member, OsmObjects, require_complete

# Remarks, deleted and new objects, and coordinates inside ways or relations
_MARKS = [b"<remark", b"<center", b"</member>", b'"delete"', b"'delete'"]
_MARKS += [b'visible="false', b"visible='false", b'ref="-', b"ref='-"]
_PLACED_IN_WAY = re.compile(rb"<nd [^>]*lat=")
_OVERLAP = 200  # bytes, so that no mark is missed between two blocks


def is_irregular(file: IO[bytes]) -> bool:
    """By one of the marks, or by a node after a way."""
    tail, in_ways = b"", False
    while block := file.read(2**22):
        text = tail + block
        start = 0 if in_ways else text.find(b"<way")
        in_ways = start >= 0
        tail = text[max(start, len(text) - _OVERLAP, 0) :]
        if any(mark in text for mark in _MARKS):
            return True
        if in_ways and (text.find(b"<node", start) >= 0 or _PLACED_IN_WAY.search(text)):
            return True
    return False


def read_irregular(file: IO[bytes], objects: OsmObjects) -> None:
    reader = _Reader(objects)
    reader.parser.ParseFile(file)
    require_complete("".join(reader.remark))


class _Reader:
    def __init__(self, objects: OsmObjects) -> None:
        self.objects, self.places = objects, objects.roads.places
        self.remark: list[str] = []
        self.attributes: dict[str, str] = {}  # these three are of the object being read
        self.tags: dict[str, str] = {}
        self.parts: list = []
        self.in_way = False
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name == "tag":
            self.tags[attributes["k"]] = attributes["v"]
        elif name == "nd" and self.in_way:
            require("ref" in attributes, "its ways name no nodes; download it with `out geom`")
            self.parts.append(self._placed(int(attributes["ref"]), attributes))
        elif name == "member":
            kind, role = attributes["type"][:1], attributes.get("role", "")
            self.parts.append(Member(kind, int(attributes["ref"]), role))
        elif name in ("node", "way", "relation"):
            self.attributes, self.tags, self.parts, self.in_way = attributes, {}, [], name == "way"
        elif name == "remark":
            self.parser.CharacterDataHandler = self.remark.append

    def _end(self, name: str) -> None:
        if name == "remark":
            self.parser.CharacterDataHandler = None
        if name not in ("node", "way", "relation"):
            return
        attributes, id_ = self.attributes, int(self.attributes["id"])
        if name == "node":
            self._placed(id_, attributes)
        if self.tags and (name != "way" or "highway" in self.tags):
            item = Item(int(attributes.get("version", 0)), self.tags, self.parts)
            self.objects.add(name[0], id_, item)
        if attributes.get("action") == "delete" or attributes.get("visible") == "false":
            self.objects.delete(name[0], id_)

    def _placed(self, node: int, attributes: dict[str, str]) -> int:
        if "lat" in attributes:
            self.places[node] = float(attributes["lat"]), float(attributes["lon"])
        return node
