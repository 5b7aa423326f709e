"""The options for reading and drawing maps."""

from typing import Annotated

from typer import Option


class RoadOptions:
    """Each reaches `epose.read` under its own name."""

    profile: Annotated[str | None, Option(help="Maps: car, truck, bike or foot. Default: car.")] = (
        None
    )


class WebMapOptions:
    """Each reaches `plot_map` under its own name."""

    tiles: Annotated[str | None, Option(metavar="URL", help="The background of an .html map.")] = (
        None
    )
