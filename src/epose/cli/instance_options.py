"""The options that describe an instance. Each reaches `epose.read` under its own name."""

from pathlib import Path
from typing import Annotated, Any

from epose.cli.option_groups import options_under
from epose.system.text import is_number

_problem = options_under("The problem and its limits")
_table = options_under("Tables")
_travel = options_under("Travel and working time")
_replan = options_under("Changing an earlier plan")


def _number_or_text(text: str | None) -> Any:
    """A length may come with its unit."""
    return float(text) if text and is_number(text) else text


class ProblemOptions:
    problem: Annotated[
        str | None, _problem("KIND", "tsp, cvrp, sdvrp or carp. By default the input decides.")
    ] = None
    capacity: Annotated[
        str | None,
        _problem(
            "AMOUNT",
            "What one vehicle holds, in the unit of the loads. On a street map, the length that "
            "one load lasts, such as 8km.",
            callback=_number_or_text,
        ),
    ] = None
    vehicles: Annotated[int | None, _problem("N", "The most vehicles to use.")] = None
    max_length: Annotated[
        str | None,
        _problem(
            "LENGTH",
            "The longest route, in the input's unit of distance or as 10km.",
            callback=_number_or_text,
        ),
    ] = None
    depot: Annotated[
        list[str] | None,
        _problem("ID|LAT,LON", "Where routes start and end. Repeat it for several depots."),
    ] = None
    rounding: Annotated[
        str | None,
        _problem("RULE", "How each leg is rounded: nearest, none, tenths (down) or thousandths."),
    ] = None


class SheetOptions:
    sheet: Annotated[str | None, _table("NAME", "The workbook's sheet to read.")] = None
    columns: Annotated[
        list[str] | None,
        _table(
            "ROLE=HEADER",
            "What a column holds, such as load=Kilos or ignore=Notes. Repeatable.",
            "--column",
        ),
    ] = None


class FleetOptions:
    fleet: Annotated[Path | None, _table("FILE", "A table of vehicles.")] = None
    sites: Annotated[Path | None, _table("FILE", "A table of depots and reload sites.")] = None
    balance: Annotated[
        bool,
        _problem(None, "Make the longest working day as short as it can be.", "--balance"),
    ] = False


class TravelOptions:
    map: Annotated[Path | None, _travel("FILE", "Drive between the stops on this map.")] = None
    distances: Annotated[Path | None, _travel("FILE", "A matrix of distances.")] = None
    durations: Annotated[Path | None, _travel("FILE", "A matrix of travel times.")] = None
    speed: Annotated[float | None, _travel("KMH", "One speed for all travel.")] = None
    profile: Annotated[
        str | None,
        _travel(
            "WHO",
            "Who travels on a map: car (the default), truck, bike or foot. A weight and a height "
            "may follow, as in truck,7.5t,3.2m.",
        ),
    ] = None
    traffic: Annotated[
        float | None,
        _travel("FACTOR", "Multiplies the travel times of --map. For cars and trucks it is 1.4."),
    ] = None
    shift: Annotated[
        str | None, _travel("3h|05:00-08:00", "How long, or from when to when, each vehicle works.")
    ] = None


class ReplanOptions:
    from_plan: Annotated[
        Path | None, _replan("PLAN", "Start from this plan, and change it little.", "--from")
    ] = None
    lock: Annotated[
        list[str] | None, _replan("VEHICLE", "Keep this vehicle's route as it is. Repeatable.")
    ] = None
