"""Recognising map files, and turning any source of roads into a network."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from epose.errors import InputError
from epose.roads.crop import Crop
from epose.roads.profiles import CAR, Profile
from epose.roads.road_network import RoadNetwork, build_network
from epose.system.garbage import no_garbage_collection

_SIGNATURES = {
    "pbf": rb"\A.{4}\n\tOSMHeader",
    "osm": rb"<osm[\s>]",
    "graphml": rb"<graphml[\s>]",
    "geojson": rb'\A[^{"\t]{0,200}\s*\{.*"(features|elements|Feature\w*|(Multi)?LineString)"',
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


def file_network(
    path: Path, kind: str, profile: Profile = CAR, crop: Crop | None = None
) -> RoadNetwork:
    """`kind` is what `map_format` found. Of a large OSM extract, only `crop` is read."""
    with maps_extra(), no_garbage_collection():
        if kind == "geojson":
            from epose.roads.geojson import read_geojson

            return build_network(read_geojson(path, profile))
        if kind == "graphml":
            from epose.roads.graphs import read_graphml

            return build_network(read_graphml(path, profile))
        from epose.roads.osm import read_osm

        return build_network(read_osm(path, kind, profile, crop))


def graph_network(graph: Any, profile: Profile = CAR) -> RoadNetwork:
    with maps_extra():
        from epose.roads.graphs import graph_roads

        return build_network(graph_roads(graph, profile))


def place_network(place: str, profile: Profile = CAR) -> RoadNetwork:
    with maps_extra():
        from epose.roads.overpass import download_roads

        return build_network(download_roads(place, profile))
