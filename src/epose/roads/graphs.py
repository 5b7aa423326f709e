"""networkx graphs as osmnx makes them: in memory, or from GraphML."""

import math
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import networkx
import shapely

from epose.errors import InputError, require
from epose.problem.instance import Id
from epose.roads.access import blocks_the_road
from epose.roads.attributes import as_tags, is_required, label, settle_lists
from epose.roads.direction_codes import settle_directions
from epose.roads.profiles import Profile
from epose.roads.tags import tag
from epose.roads.ways import NO_RESTRICTIONS, Roads


class _Course(NamedTuple):
    tail: Id
    head: Id
    bends: tuple[tuple[float, float], ...]  # the points between the ends, as (lat, lon)

    @property
    def opposite(self) -> "_Course":
        return _Course(self.head, self.tail, self.bends[::-1])


_Edges = list[tuple[_Course, dict[str, Any]]]


def read_graphml(path: Path, profile: Profile) -> Roads:
    try:
        graph = networkx.read_graphml(path, node_type=_node_id, force_multigraph=True)
    except Exception as error:  # the XML parser and networkx each have their own errors
        raise InputError(f"not a readable GraphML file ({error})") from None
    return graph_roads(graph, profile)


def graph_roads(graph: Any, profile: Profile) -> Roads:
    roads = Roads(profile, notes=[NO_RESTRICTIONS])
    id_of: dict[Any, Id] = {n: n if isinstance(n, int) else str(n) for n in graph.nodes}
    for node, data in graph.nodes(data=True):
        try:
            roads.places[id_of[node]] = float(data["y"]), float(data["x"])
        except (KeyError, TypeError, ValueError):
            raise InputError(f"node {node} needs the attributes x (lon) and y (lat)") from None
        if len(data) > 2 and blocks_the_road(as_tags(data), profile):
            roads.barriers.add(id_of[node])
    edges: _Edges = []
    for tail, head, data in graph.edges(data=True):
        tags = as_tags(data)
        settle_lists(tags, profile)
        edges.append((_course(roads, id_of[tail], id_of[head], tags), tags))
    streets = _directed_streets(edges) if graph.is_directed() else _undirected_streets(edges)
    for number, (course, tags) in enumerate(streets):
        bends: list[Id] = [f"{number}.{position}" for position in range(len(course.bends))]
        roads.places.update(zip(bends, course.bends, strict=True))
        roads.add(number, [course.tail, *bends, course.head], tags, is_required(tags))
    return roads


def _directed_streets(edges: _Edges) -> _Edges:
    """Two opposite edges along the same line are one two-way street, and a lone edge is one-way.

    With all_oneway=True, though, osmnx keeps each way as one edge with its own tag, if it had any.
    """
    unpaired = Counter(course for course, _ in edges)
    keeps_tags = not any(
        "osmid" not in tags or tag(tags, "oneway") in ("true", "false") for _, tags in edges
    ) and not any(course.opposite in unpaired for course, tags in edges if "oneway" not in tags)
    streets = []
    for course, tags in edges:
        if not unpaired[course]:
            continue
        unpaired[course] -= 1
        stated = tag(tags, "oneway")
        if stated in ("true", "yes", "1", "-1", "reverse"):  # the edge has been turned already
            tags["oneway"] = "yes"
        elif unpaired[course.opposite] > 0:
            unpaired[course.opposite] -= 1
            tags["oneway"] = stated if stated == "reversible" else "no"
        elif stated not in ("no", "reversible") and not keeps_tags:
            tags["oneway"] = "yes"
        streets.append((course, tags))
    return streets


def _undirected_streets(edges: _Edges) -> _Edges:
    """The order of an edge's ends means nothing. osmnx notes where it starts in `from`."""
    settle_directions([tags for _, tags in edges])
    streets = []
    for course, tags in edges:
        if "from" in tags:
            course = course if str(tags["from"]) == str(course.tail) else course.opposite
        if tags.get("oneway") in ("yes", "-1"):
            require(
                "from" in tags,
                f"{label(tags)} is one-way, but this undirected graph does not say in which "
                "direction; give the directed graph, or use osmnx.convert.to_undirected",
            )
            if "osmid" in tags:
                tags["oneway"] = "yes"
        streets.append((course, tags))
    return streets


def _course(roads: Roads, tail: Id, head: Id, tags: dict[str, Any]) -> _Course:
    """From `tail` to `head`. Which end an edge's geometry starts at is noted as its `from`."""
    if "geometry" not in tags:
        return _Course(tail, head, ())
    line = tags["geometry"]
    try:
        lon_lat = shapely.get_coordinates(shapely.from_wkt(line) if isinstance(line, str) else line)
        points = [(lat, lon) for lon, lat in lon_lat.tolist()]
        gaps = [math.dist(points[0], roads.places[end]) for end in (tail, head)]
    except (shapely.errors.ShapelyError, TypeError, IndexError):
        raise InputError(f"the geometry of the edge from {tail} to {head} is no line") from None
    backwards = gaps[1] < gaps[0]
    tags.setdefault("from", head if backwards else tail)
    return _Course(tail, head, tuple(points[::-1] if backwards else points)[1:-1])


def _node_id(text: str) -> Id:
    return int(text) if re.fullmatch(r"0|-?[1-9]\d*", text) else text
