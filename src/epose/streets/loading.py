"""Recognising map files, and turning any source of roads into an instance."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from epose.errors import InputError
from epose.problem.instance import ArcInstance
from epose.problem.options import Options
from epose.streets.building import street_instance
from epose.streets.selection import Selection, split_options

_SIGNATURES = {
    "pbf": rb"\A.{4}\n\tOSMHeader",
    "osm": rb"<osm[\s>]",
    "graphml": rb"<graphml[\s>]",
    "geojson": rb'\A(\xef\xbb\xbf)?\s*\{.*"(features|Feature\w*|(Multi)?LineString)"',
    "osm.gz": rb"\A\x1f\x8b",
    "osm.bz2": rb"\ABZh\d1AY",
}


def map_format(start: bytes) -> str | None:
    """The format of a map file, from its first bytes."""
    return next((kind for kind, sign in _SIGNATURES.items() if re.search(sign, start, re.S)), None)


@contextmanager
def maps_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"maps need {error.name}; install epose with its maps extra, "
            "for example in its clone with pip install '.[maps]'"
        ) from None


def read_map(path: Path, kind: str, options: Options, selection: Selection) -> ArcInstance:
    with maps_extra():
        if kind == "geojson":
            from epose.streets.geojson import read_geojson

            roads = read_geojson(path)
        elif kind == "graphml":
            from epose.streets.graphs import read_graphml

            roads = read_graphml(path)
        else:
            from epose.streets.osm import read_osm

            roads = read_osm(path, kind)
        return street_instance(path.stem, roads, options, selection)


def from_graph(graph: Any, **options: Any) -> ArcInstance:
    """Streets from a networkx graph whose nodes have x (lon) and y (lat), as osmnx makes them."""
    with maps_extra():
        from epose.streets.graphs import graph_roads

        return street_instance("graph", graph_roads(graph), *split_options(options))


def from_place(place: str, **options: Any) -> ArcInstance:
    """Download a named place's streets from OpenStreetMap."""
    chosen = split_options(options)
    with maps_extra():
        from epose.streets.graphs import download_roads

        return street_instance(place, download_roads(place), *chosen)
