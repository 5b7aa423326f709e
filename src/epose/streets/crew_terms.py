"""Shifts, sites and due times as a planner types them."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from epose.errors import require
from epose.problem.fleet_rows import DAY, shift_end
from epose.streets.selection import Names
from epose.system.units import clock_of, seconds_of

_HOURS = re.compile(r"(\d\d?)(:[\d:]+)? ?[-\N{EN DASH}] ?([0-4]?\d)(:[\d:]+)?")


def shift_of(shift: Any) -> tuple[float | None, float]:
    """Its start, if it is by the clock, and its duration."""
    if shift is None:
        return None, math.inf
    if found := _HOURS.fullmatch(str(shift).strip()):
        days, hour = divmod(int(found[3]), 24)  # 28:00 is 04:00 on the next day
        start = clock_of(found[1] + (found[2] or ":00"), "--shift")
        end = DAY * days + clock_of(f"{hour}{found[4] or ':00'}", "--shift")
        return start, shift_end(start, end, "--shift") - start
    require(
        not isinstance(shift, str) or ":" not in shift,
        f"--shift {shift}: write a duration as 3h, or times as 05:00-08:00",
    )
    seconds = seconds_of(shift, "--shift")
    require(seconds > 0, "--shift must be longer than 0")
    return None, seconds


def sites_of(given: Any, flag: str) -> Iterator[tuple[Any, float]]:
    """Each site's place, which is None for the depot, and the seconds that a call takes."""
    if isinstance(given, str) or (given and isinstance(given[0], Real)):
        given = [given]
    for site in given or ():
        parts = site.split(",") if isinstance(site, str) else list(site)
        is_depot = bool(parts) and str(parts[0]).strip().lower() == "depot"
        time = parts[1 if is_depot else 2 :]
        require(
            len(time) < 2 and (is_depot or len(parts) > 1),
            f"{flag} {site}: write LAT,LON or depot, and perhaps a time, as in depot,15min",
        )
        place = None if is_depot else f"{parts[0]},{parts[1]}"
        yield place, seconds_of(time[0], flag) if time else 0.0


def due_pairs(given: Any) -> list[tuple[Names, Any]]:
    if isinstance(given, Mapping):
        return list(given.items())
    texts = [given] if isinstance(given, str) else given or []
    for text in texts:
        require("=" in text, f"--due {text}: write the streets and a time, as primary,secondary=1h")
    return [text.rpartition("=")[::2] for text in texts]
