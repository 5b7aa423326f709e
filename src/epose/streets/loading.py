"""Street instances from a map file, a graph or a place's name."""

from pathlib import Path
from typing import Any

from epose.problem.instance import ArcInstance
from epose.problem.options import Options
from epose.roads.sources import file_network, graph_network, maps_extra, place_network
from epose.streets.building import street_instance
from epose.streets.selection import Selection, split_options


def read_map(path: Path, kind: str, options: Options, selection: Selection) -> ArcInstance:
    with maps_extra():
        return street_instance(path.stem, file_network(path, kind), options, selection)


def from_graph(graph: Any, **options: Any) -> ArcInstance:
    """Streets from a networkx graph whose nodes have x (lon) and y (lat), as osmnx makes them."""
    with maps_extra():
        return street_instance("graph", graph_network(graph), *split_options(options))


def from_place(place: str, **options: Any) -> ArcInstance:
    """Download a named place's streets from OpenStreetMap."""
    chosen = split_options(options)
    with maps_extra():
        return street_instance(place, place_network(place), *chosen)
