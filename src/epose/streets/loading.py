"""Street instances from a map file, a graph or a place's name."""

from pathlib import Path
from typing import Any

from epose.problem.instance import ArcInstance
from epose.problem.options import Options
from epose.roads.profiles import profile_named
from epose.roads.sources import file_network, graph_network, maps_extra, place_network
from epose.streets.building import street_instance
from epose.streets.selection import Selection, split_options


def read_map(path: Path, kind: str, options: Options, selection: Selection) -> ArcInstance:
    with maps_extra():
        roads = file_network(path, kind, profile_named(options.profile))
        return street_instance(path.stem, roads, options, selection)


def from_graph(graph: Any, **options: Any) -> ArcInstance:
    """Streets from a networkx graph whose nodes have x (lon) and y (lat), as osmnx makes them."""
    general, selection = split_options(options)
    with maps_extra():
        roads = graph_network(graph, profile_named(general.profile))
        return street_instance("graph", roads, general, selection)


def from_place(place: str, **options: Any) -> ArcInstance:
    """Download a named place's streets from OpenStreetMap."""
    general, selection = split_options(options)
    with maps_extra():
        roads = place_network(place, profile_named(general.profile))
        return street_instance(place, roads, general, selection)
