"""OpenStreetMap XML and PBF extracts."""

from collections.abc import Iterator
from itertools import groupby, pairwise, product
from pathlib import Path
from typing import Any

import osmium

from epose.errors import InputError
from epose.problem.instance import Id
from epose.roads.tags import blocks_the_road, is_drivable
from epose.roads.ways import Restriction, Roads

_RESTRICTION_KEYS = ("restriction:motorcar", "restriction")
# osmium's id filter is a bit map, which real ids spread over hundreds of megabytes.
_FILTER_FROM_BYTES = 10_000_000


def read_osm(path: Path, kind: str) -> Roads:
    roads, barriers = Roads(), set[Id]()
    try:
        ways = _ways_and_restrictions(osmium.io.File(str(path.resolve()), kind), roads)
        # A second pass finds the nodes wherever they stand; Overpass puts them after the ways.
        wanted = {int(node) for _, nodes, _ in ways for node in nodes}
        nodes = osmium.FileProcessor(osmium.io.File(str(path.resolve()), kind), osmium.osm.NODE)
        # The filter cannot hold an editor's negative ids.
        if path.stat().st_size > _FILTER_FROM_BYTES and min(wanted, default=0) >= 0:
            nodes = nodes.with_filter(osmium.filter.IdFilter(wanted))
        node: Any
        for node in nodes:
            if node.id in wanted and node.location.valid():
                roads.places[node.id] = node.location.lat, node.location.lon
                if "barrier" in node.tags and blocks_the_road(dict(node.tags)):
                    barriers.add(node.id)
    except (RuntimeError, ValueError, osmium.InvalidLocationError) as error:
        raise InputError(f"not a readable OpenStreetMap file ({error})") from None
    for id_, way_nodes, tags in ways:
        # A clipped extract lacks some nodes. The way is cut there, never bridged.
        for pair in pairwise(way_nodes):
            if len(inside := [node for node in pair if node in roads.places]) == 1:
                roads.cut_off.update(inside)
        for present, run in groupby(way_nodes, roads.places.__contains__):
            if present:
                for stretch in _between_barriers(list(run), barriers, roads):
                    roads.add(id_, stretch, tags)
    return roads


def _between_barriers(nodes: list[Id], barriers: set[Id], roads: Roads) -> Iterator[list[Id]]:
    """Each side of a barrier ends at a node of its own, and so is a dead end."""
    cuts = [k for k, node in enumerate(nodes) if node in barriers or k in (0, len(nodes) - 1)]
    for first, last in pairwise(cuts):
        stretch = nodes[first : last + 1]
        for end, neighbour in ((0, nodes[first + 1]), (-1, nodes[last - 1])):
            if (node := stretch[end]) in barriers:
                stretch[end] = f"{node}@{neighbour}"
                roads.places[stretch[end]] = roads.places[node]
        yield stretch


def _ways_and_restrictions(file: Any, roads: Roads) -> list[tuple[int, list[Id], dict[str, str]]]:
    ways, over_ways = [], 0
    items = osmium.FileProcessor(file, osmium.osm.WAY | osmium.osm.RELATION)
    item: Any
    for item in items.with_filter(osmium.filter.KeyFilter("highway", *_RESTRICTION_KEYS)):
        tags = dict(item.tags)
        if item.is_way():
            if "highway" in tags and is_drivable(tags):
                ways.append((item.id, [node.ref for node in item.nodes], tags))
        elif any(member.role == "via" and member.type == "w" for member in item.members):
            over_ways += 1
        else:
            roads.restrictions += _restrictions(item, tags)
    if over_ways:
        roads.notes.append(
            f"{over_ways} turn restriction(s) via a way, not a node, are not applied."
        )
    return ways


def _restrictions(relation: Any, tags: dict[str, str]) -> Iterator[Restriction]:
    kind = next((tags[key] for key in _RESTRICTION_KEYS if key in tags), "")
    exempt = {"motorcar", "motor_vehicle"} & set(tags.get("except", "").split(";"))
    if kind.startswith(("no_", "only_")) and not exempt:
        members = [(member.role, member.ref) for member in relation.members]
        roles = (
            [ref for role, ref in members if role == wanted] for wanted in ("from", "via", "to")
        )
        for from_way, via, to_way in product(*roles):
            yield Restriction(from_way, via, to_way, kind)
