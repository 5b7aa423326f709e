"""networkx graphs as osmnx makes them: in memory, from GraphML, or downloaded."""

from collections import Counter
from pathlib import Path
from typing import Any

from epose.errors import InputError, require
from epose.problem.instance import Id
from epose.roads.tags import tag
from epose.roads.ways import NO_RESTRICTIONS, Roads


def read_graphml(path: Path) -> Roads:
    import osmnx

    try:
        graph = osmnx.load_graphml(path)
    except Exception as error:  # the XML parser, networkx and osmnx each have their own errors
        raise InputError(f"not a GraphML file saved by osmnx ({error})") from None
    return graph_roads(graph)


def download_roads(place: str) -> Roads:
    import osmnx

    settings = osmnx.settings
    saved = settings.use_cache, settings.useful_tags_way
    settings.use_cache = False  # it would leave a folder in the working directory
    settings.useful_tags_way = [*saved[1], "motorcar", "motor_vehicle", "vehicle"]
    try:
        graph = osmnx.graph_from_place(
            place, network_type="drive_service", simplify=False, retain_all=True
        )
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"could not download the streets of {place!r}: {error}") from None
    finally:
        settings.use_cache, settings.useful_tags_way = saved
    return graph_roads(graph)


def graph_roads(graph: Any) -> Roads:
    """In a directed graph, two opposite edges along the same line are one two-way street."""
    roads = Roads(notes=[NO_RESTRICTIONS])
    id_of: dict[Any, Id] = {n: n if isinstance(n, int) else str(n) for n in graph.nodes}
    for node, data in graph.nodes(data=True):
        require(
            "x" in data and "y" in data, f"node {node} needs the attributes x (lon) and y (lat)"
        )
        roads.places[id_of[node]] = float(data["y"]), float(data["x"])
    lines = [(id_of[tail], id_of[head], data) for tail, head, data in graph.edges(data=True)]
    keys = [(tail, head, _bends(roads, tail, head, data)) for tail, head, data in lines]
    unpaired = Counter(keys)
    for number, (key, (tail, head, data)) in enumerate(zip(keys, lines, strict=True)):
        if not unpaired[key]:
            continue
        unpaired[key] -= 1
        opposite, tags = (head, tail, key[2][::-1]), dict(data)
        if graph.is_directed():
            two_way = unpaired[opposite] > 0 and tag(data, "oneway") not in ("true", "yes", "1")
            unpaired[opposite] -= two_way
            tags["oneway"] = "no" if two_way else "yes"
        elif "from" in data and data["from"] != tail:  # osmnx's record of the true direction
            tail, head, key = head, tail, opposite
        bends: list[Id] = [f"{number}.{position}" for position in range(len(key[2]))]
        roads.places.update(zip(bends, key[2], strict=True))
        roads.add(number, [tail, *bends, head], tags)
    return roads


def _bends(roads: Roads, tail: Id, head: Id, data: dict) -> tuple[tuple[float, float], ...]:
    """The points between an edge's ends, as (lat, lon) from its tail on."""
    if "geometry" not in data:
        return ()
    points = [(point[1], point[0]) for point in data["geometry"].coords]
    backwards = tail != head and points[0] == roads.places[head]
    return tuple(points[::-1] if backwards else points)[1:-1]
