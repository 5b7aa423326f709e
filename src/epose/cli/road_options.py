"""The options for reading and drawing maps."""

from typing import Annotated

from typer import Option

from epose.plots.tiles import checked_tiles


class RoadOptions:
    """Each reaches `epose.read` under its own name."""

    profile: Annotated[
        str | None,
        Option(help="Maps: car, truck, bike or foot, or with sizes truck,7.5t,3.2m. Default: car."),
    ] = None
    traffic: Annotated[
        float | None,
        Option(metavar="FACTOR", help="Maps: how much traffic slows a car or truck. Default: 1.4."),
    ] = None


class WebMapOptions:
    """Each reaches `plot_map` under its own name."""

    tiles: Annotated[
        str | None,
        Option(
            metavar="osm|none|URL",
            help="The background of an .html map; a URL holds {z}, {x} and {y}.",
            callback=checked_tiles,
        ),
    ] = None
