"""The keywords with which Python callers state times, fleets and optional work."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from epose.errors import require
from epose.problem.clock_times import TimeReader
from epose.problem.operations import Operations, Site, Vehicle, is_amount
from epose.problem.options import Options

_PER_JOB = ("pickups", "windows", "service_times", "release_times", "prizes", "skills")
_PER_PLAN = ("sites", "unload_last", "balance", "clock", "start", "locked")
_PER_VEHICLE = ("shift", "max_duration", "open_end")
_TEXTBOOK = ("problem", "capacity", "vehicles", "max_length", "depot", "rounding")
KEYWORDS = (*_TEXTBOOK, *_PER_JOB, *_PER_PLAN, *_PER_VEHICLE, "speed")
_KMH = 3.6  # in one metre per second


def split_keywords(
    keywords: dict[str, Any], loads: Any = None, in_metres: bool = False, timed: bool = False
) -> tuple[Options, Operations | None]:
    """No `Operations` if a textbook instance can say it all.

    `loads` are demands of several kinds. A `timed` instance has its own travel times.
    """
    for name in keywords:
        require(name in KEYWORDS, f"unknown option {name!r}; choose from {', '.join(KEYWORDS)}")
    given = {name: v for name, v in keywords.items() if v is not None and v is not False}
    depots = _depots(given, in_metres)
    is_plain = given.keys() <= set(_TEXTBOOK) and loads is None and not timed and not depots
    if is_plain and not any(_is_several(given.get(name)) for name in ("capacity", "vehicles")):
        return Options(**given), None

    fleet, speed = _fleet(given), given.pop("speed", None)
    if depots:
        require(
            len(fleet) == 1 and fleet[0].count is None and fleet[0].start is None,
            "with several depots and a limited fleet, give each Vehicle its start instead",
        )
        fleet = [replace(fleet[0], start=depot) for depot in depots]
    sites = given.pop("sites", [])
    sites = list(sites) if _is_several(sites) and not isinstance(sites, Site) else [sites]
    stated = {name: given.pop(name) for name in (*_PER_JOB, *_PER_PLAN) if name in given}
    sites = [site if isinstance(site, Site) else Site(site) for site in sites]
    operations = Operations(fleet=fleet, sites=sites, deliveries=loads, **stated)
    return Options(**given), _with_pace(operations, speed, in_metres, timed)


def _depots(given: dict[str, Any], in_metres: bool) -> list[Any]:
    """A list of ids is taken out of `given`. On the globe, a pair of floats is one position."""
    depots: Any = given.get("depot")
    if not _is_several(depots) or (in_metres and not all(isinstance(d, Integral) for d in depots)):
        return []
    return list(given.pop("depot"))


def _fleet(given: dict[str, Any]) -> list[Vehicle]:
    """Takes the keywords that it uses out of `given`."""
    vehicles = given.pop("vehicles", None)
    names = ("capacity", "max_length", *_PER_VEHICLE)
    shared = {name: given.pop(name) for name in names if name in given}
    if not _is_several(vehicles):
        return [Vehicle(count=vehicles, **shared)]
    fleet = [vehicles] if isinstance(vehicles, Vehicle) else list(vehicles)
    require(
        all(isinstance(vehicle, Vehicle) for vehicle in fleet),
        "vehicles must be a number, or a list of epose.Vehicle",
    )
    usual = Vehicle()
    for name in shared:
        require(
            all(np.all(getattr(vehicle, name) == getattr(usual, name)) for vehicle in fleet),
            f"{name} is given for all vehicles and for some Vehicle too; keep one",
        )
    return [replace(vehicle, **shared) for vehicle in fleet]


def _with_pace(operations: Operations, speed: Any, in_metres: bool, timed: bool) -> Operations:
    require(
        speed is None or (is_amount(speed) and speed > 0),
        f"speed must be a positive number, not {speed!r}",
    )
    require(speed is None or not timed, "give speed or durations, not both")
    clock = TimeReader()
    operations = clock.in_seconds(operations)
    on_clock = operations.clock or clock.has_units or (in_metres and not timed)
    if not on_clock:
        return replace(operations, pace=1 / (speed or 1))
    has_times = clock.has_units or clock.bare or any(v.time_cost for v in operations.fleet)
    require(speed or timed or not has_times, "there are times, so give speed in km/h, or durations")
    if not operations.clock:
        clock.require_units()
    return replace(operations, pace=_KMH / speed if speed else 1, clock=bool(speed or timed))


def _is_several(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Vehicle | Mapping) or (
        hasattr(value, "__iter__") and not isinstance(value, str)
    )
