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
