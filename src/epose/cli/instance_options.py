"""The options that describe an instance. Each reaches `epose.read` under its own name."""

from typing import Annotated

from typer import Option


class FleetOptions:
    speed: Annotated[float | None, Option(metavar="KMH", help="Driving speed.")] = None
    balance: Annotated[
        bool, Option("--balance", help="Keep the longest route's duration least, then the cost.")
    ] = False


class ProblemOptions:
    problem: Annotated[
        str | None, Option(help="tsp, cvrp, sdvrp or carp. Default: from the input.")
    ] = None
    capacity: Annotated[float | None, Option(help="Of one vehicle, in the units of demand.")] = None
    vehicles: Annotated[int | None, Option(help="The most routes allowed.")] = None
    max_length: Annotated[float | None, Option(help="Of one route, in the units of cost.")] = None
    depot: Annotated[
        str | None, Option(metavar="ID|LAT,LON", help="Default: the input's first.")
    ] = None
    rounding: Annotated[
        str | None, Option(help="Of each leg: nearest, none, tenths (cut down) or thousandths.")
    ] = None
