"""Shifts, sites and due times as a planner types them."""

import math
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import Any

from epose.errors import require
from epose.streets.selection import Names
from epose.system.units import clock_of, seconds_of

DAY = 86_400.0


def shift_of(shift: Any) -> tuple[float, float]:
    """Its start and its duration."""
    if shift is None:
        return 0.0, math.inf
    if isinstance(shift, str) and ":" in shift:
        times = re.split("[-\N{EN DASH}]", shift)
        require(
            len(times) == 2, f"--shift {shift}: write a duration as 3h, or times as 05:00-08:00"
        )
        start, end = (clock_of(time, "--shift") for time in times)
        return start, (end - start) % DAY or DAY
    seconds = seconds_of(shift, "--shift")
    require(seconds > 0, "--shift must be longer than 0")
    return 0.0, seconds


def sites_of(given: Any, flag: str) -> Iterator[tuple[Any, float]]:
    """Each site's place, and the seconds that a call takes."""
    if isinstance(given, str) or (given and isinstance(given[0], Real)):
        given = [given]
    for site in given or ():
        parts = site.split(",") if isinstance(site, str) else list(site)
        require(len(parts) in (2, 3), f"{flag} {site}: write LAT,LON or LAT,LON,15min")
        yield f"{parts[0]},{parts[1]}", seconds_of(parts[2], flag) if parts[2:] else 0.0


def due_pairs(given: Any) -> list[tuple[Names, Any]]:
    if isinstance(given, Mapping):
        return list(given.items())
    texts = [given] if isinstance(given, str) else given or []
    for text in texts:
        require("=" in text, f"--due {text}: write the streets and a time, as primary,secondary=1h")
    return [text.rpartition("=")[::2] for text in texts]
