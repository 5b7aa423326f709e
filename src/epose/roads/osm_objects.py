"""OpenStreetMap's nodes, ways and relations as roads, whichever format they came in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from epose.errors import require
from epose.problem.instance import Id
from epose.roads.access import blocks_the_road, has_timed_rule, restriction_kind
from epose.roads.tags import Tags
from epose.roads.ways import Restriction, Roads
from epose.system.text import printable


class Member(NamedTuple):
    kind: str  # n, w or r
    ref: int
    role: str


class Item(NamedTuple):
    version: int
    tags: Tags
    parts: list  # a way's nodes, or a relation's members


@dataclass
class OsmObjects:
    """Collects the objects of a source. Their places go straight into `roads`."""

    roads: Roads
    items: dict[str, dict[int, Item]] = field(default_factory=lambda: {"n": {}, "w": {}, "r": {}})

    def add(self, kind: str, id_: int, item: Item) -> None:
        """Of an object that merged extracts repeat, the latest version counts."""
        known = self.items[kind].setdefault(id_, item)
        if known is not item:
            self.roads.left_out["repeated"] += kind == "w"
            if item.version >= known.version:
                self.items[kind][id_] = item

    def delete(self, kind: str, id_: int) -> None:
        was_there = self.items[kind].pop(id_, None) is not None
        self.roads.left_out["deleted"] += was_there and kind == "w"
        if kind == "n":
            self.roads.places.pop(id_, None)

    def finish(self) -> Roads:
        roads, profile = self.roads, self.roads.profile
        nodes = self.items["n"].items()
        roads.barriers = {id_ for id_, node in nodes if blocks_the_road(node.tags, profile)}
        for id_, way in self.items["w"].items():
            roads.add(id_, way.parts, way.tags)
        for relation in self.items["r"].values():
            roads.timed_rules += has_timed_rule(relation.tags, profile)
            if kind := restriction_kind(relation.tags, profile):
                roads.restrictions += _restrictions(relation.parts, kind)
        return roads


def require_complete(remark: str) -> None:
    """Overpass answers a query that ran out of time or memory with a part, and a remark."""
    require(
        "error" not in remark.lower(),
        f"the download is incomplete ({printable(remark).strip()[:200]}); "
        "download it again, with a longer timeout or a smaller area",
    )


def _restrictions(members: list[Member], kind: str) -> Iterator[Restriction]:
    def refs(role: str, of_kind: str) -> list[Id]:
        return [member.ref for member in members if (member.role, member.kind) == (role, of_kind)]

    ways = tuple(refs("via", "w"))
    vias: list[Id | tuple[Id, ...]] = [ways] if ways else [*refs("via", "n")]
    for from_way, via, to_way in product(refs("from", "w"), vias, refs("to", "w")):
        yield Restriction(from_way, via, to_way, kind)
