"""A table of vehicles as it was read, before its places and loads are matched with any work."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from epose.errors import InputError
from epose.system.units import clock_text

Place = str | tuple[float, float]  # an id or a name, or else a position: lat, lon or x, y
MAX_STOPS_LIMIT = "stops"  # the header of a limit on the number of stops
DAY = 86_400


class Limit(NamedTuple):
    """What a vehicle can carry of one load."""

    header: str  # of its column, such as "Max kg"
    amount: float  # in the header's unit; inf for no limit


@dataclass(frozen=True, kw_only=True)
class FleetRow:
    """`count` equal vehicles. Times are seconds (from midnight), and lengths metres."""

    line: int
    name: str = ""
    driver: str = ""
    count: int = 1
    limits: tuple[Limit, ...] = ()
    start: Place | None = None  # None for the depot
    end: Place | None = None  # None for the start
    open_end: bool = False  # the route ends at its last job
    earliest: float = 0.0
    latest: float = math.inf
    max_duration: float = math.inf
    max_length: float = math.inf
    fixed_cost: float = 0.0
    distance_cost: float = 1.0  # per metre
    time_cost: float = 0.0  # per second
    skills: frozenset[str] = field(default_factory=frozenset)  # in lower case
    reloads: tuple[str, ...] | None = None  # names of sites; None for all
    reloads_at_start: bool = False  # if there are no sites


def shift_end(start: float, end: float, what: str) -> float:
    """A shift that ends before it starts runs past midnight. But 8:00 to 4:00 may mean 4 pm."""
    if not end <= start:
        return end
    if end >= 3600 and end < start < 13 * 3600:
        afternoon, night = (f"{end // 3600 + h:.0f}{clock_text(end)[2:5]}" for h in (12, 24))
        raise InputError(
            f"{what}: a shift from {clock_text(start)[:5]} to {clock_text(end)[:5]} may end in the "
            f"afternoon or at night; write its end as {afternoon}, or as {night} for the next day"
        )
    return end + DAY
