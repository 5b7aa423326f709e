"""The options that describe an instance. Each reaches `epose.read` under its own name."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from epose.system.text import is_number


def _number_or_text(text: str | None) -> Any:
    """A length may come with its unit."""
    return float(text) if text and is_number(text) else text


class ProblemOptions:
    problem: Annotated[
        str | None, Option(help="tsp, cvrp, sdvrp or carp. Default: from the input.")
    ] = None
    capacity: Annotated[
        str | None,
        Option(
            metavar="AMOUNT",
            callback=_number_or_text,
            help="Of one vehicle, in the units of demand.",
        ),
    ] = None
    vehicles: Annotated[int | None, Option(help="The most routes allowed.")] = None
    max_length: Annotated[
        str | None,
        Option(
            metavar="LENGTH",
            callback=_number_or_text,
            help="Of one route: in the units of distance, or as 10km.",
        ),
    ] = None
    depot: Annotated[
        list[str] | None,
        Option(metavar="ID|LAT,LON", help="Default: the input's own. Repeatable."),
    ] = None
    rounding: Annotated[
        str | None, Option(help="Of each leg: nearest, none, tenths (cut down) or thousandths.")
    ] = None


class SheetOptions:
    sheet: Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet to read.")] = (
        None
    )
    columns: Annotated[
        list[str] | None,
        Option(
            "--column",
            metavar="ROLE=HEADER",
            help="What a column holds, such as load=Kilos or ignore=Notes. Repeatable.",
        ),
    ] = None


class FleetOptions:
    fleet: Annotated[Path | None, Option(help="A table of vehicles.")] = None
    sites: Annotated[Path | None, Option(help="A table of depots and reload sites.")] = None
    map: Annotated[Path | None, Option(help="Drive between the stops on this map's roads.")] = None
    distances: Annotated[Path | None, Option(help="A matrix of distances between stops.")] = None
    durations: Annotated[Path | None, Option(help="A matrix of travel times.")] = None
    speed: Annotated[float | None, Option(metavar="KMH", help="Driving speed.")] = None
    balance: Annotated[
        bool, Option("--balance", help="Keep the longest route's duration least, then the cost.")
    ] = False


class ReplanOptions:
    from_plan: Annotated[
        Path | None,
        Option("--from", metavar="PLAN", help="Change this earlier plan as little as is sensible."),
    ] = None
    lock: Annotated[
        list[str] | None,
        Option(metavar="VEHICLE", help="With --from: keep its route as it is. Repeatable."),
    ] = None
