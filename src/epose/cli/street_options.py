"""The options for serving the streets of a map. Each reaches `epose.read` under its own name."""

from pathlib import Path
from typing import Annotated

from typer import Option


class StreetOptions:
    roads: Annotated[
        str | None, Option(help="Maps: road classes to serve, separated by commas.")
    ] = None
    area: Annotated[Path | None, Option(help="Maps: serve only in this GeoJSON polygon.")] = None
    both_sides: Annotated[
        bool, Option("--both-sides", help="Maps: serve each direction of a street.")
    ] = False
    demand: Annotated[
        str | None, Option(help="Maps: the attribute with the demand. Default: length.")
    ] = None
    both_sides_on: Annotated[
        str | None, Option(metavar="CLASSES", help="Maps: serve only these in each direction.")
    ] = None
    shift: Annotated[
        str | None, Option(metavar="3h|05:00-08:00", help="The time that a crew or a driver works.")
    ] = None
    serve_speed: Annotated[
        float | None, Option(metavar="KMH", help="Maps: the speed while serving. Default: --speed.")
    ] = None
    refill: Annotated[
        list[str] | None,
        Option(metavar="LAT,LON[,15min]", help="Maps: a site to load again. Repeatable."),
    ] = None
    dump: Annotated[
        list[str] | None,
        Option(
            metavar="LAT,LON[,15min]", help="Maps: a site to unload, also after the last street."
        ),
    ] = None
    due: Annotated[
        list[str] | None,
        Option(metavar="CLASSES=1h", help="Maps: serve these streets by then. Repeatable."),
    ] = None
