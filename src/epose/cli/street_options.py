"""The options for serving the streets of a map. Each reaches `epose.read` under its own name."""

from pathlib import Path
from typing import Annotated

from epose.cli.option_groups import options_under

_street = options_under("Serving the streets of a map")
_SITE = "LAT,LON[,15min]"


class StreetOptions:
    roads: Annotated[
        str | None, _street("CLASSES", "Serve only these road classes, as in primary,secondary.")
    ] = None
    area: Annotated[Path | None, _street("FILE", "Serve only inside these GeoJSON polygons.")] = (
        None
    )
    both_sides: Annotated[
        bool, _street(None, "Serve each two-way street in both directions.", "--both-sides")
    ] = False
    both_sides_on: Annotated[
        str | None, _street("STREETS", "Serve just these streets in both directions.")
    ] = None
    demand: Annotated[
        str | None, _street("ATTRIBUTE", "What holds a street's load. By default it is the length.")
    ] = None
    serve_speed: Annotated[
        float | None, _street("KMH", "The speed while serving. By default it is --speed.")
    ] = None
    refill: Annotated[
        list[str] | None,
        _street(_SITE, "Where to load again, or depot, and how long that takes. Repeatable."),
    ] = None
    dump: Annotated[
        list[str] | None, _street(_SITE, "The same for unloading, also after the last street.")
    ] = None
    due: Annotated[
        list[str] | None,
        _street("STREETS=TIME", "Serve these streets by then, as in primary=1h. Repeatable."),
    ] = None
