"""Fleets, times and optional work as a user or a file states them: by ids, in their own units."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import time, timedelta
from typing import Any

from numpy.typing import ArrayLike

from epose.errors import require
from epose.problem.instance import Id
from epose.problem.options import Options

Time = Any  # a number; or "08:30", "15min", a `time` or `timedelta`, which `TimeReader` converts
Window = tuple[Time, Time]  # None for no bound
Quantities = ArrayLike | Mapping[str, ArrayLike]  # (J,), (J, kinds of load), or (J,) by name
Skills = str | Collection[str] | None
_WRITTEN = (str, time, timedelta)


@dataclass(frozen=True, kw_only=True)
class Vehicle:
    """`count` equal vehicles. One that is used costs its fixed cost, distance and duration."""

    name: str = ""
    count: int | None = 1  # None for as many as are needed
    capacity: float | Sequence[float] | Mapping[str, float] | None = None
    start: Id | None = None  # by default the depot
    end: Id | None = None  # by default the start
    open_end: bool = False  # the route ends at its last job
    shift: Window = (None, None)  # the earliest departure and the latest return
    max_duration: Time = None
    max_length: float | None = None
    fixed_cost: float = 0.0
    distance_cost: float = 1.0
    time_cost: float = 0.0
    skills: Skills = ()
    allowed: Collection[Id] | None = None  # the only stops, or edge indices, that it may serve
    reloads: Collection[Id] | None = None  # the only sites that it may use

    def __post_init__(self) -> None:
        who = f"vehicle {self.name}".strip()
        require(
            self.count is None or (is_amount(self.count) and self.count in range(1, 10**6 + 1)),
            f"{who}: count must be a whole number from 1 to a million, not {self.count!r}",
        )
        require(self.end is None or not self.open_end, f"{who}: give end or open_end, not both")
        _require_amounts(self, who, "fixed_cost", "distance_cost", "time_cost")
        for name in ("max_duration", "max_length"):
            value = getattr(self, name)
            require(
                value is None
                or (is_amount(value, math.inf) and value > 0)
                or (name == "max_duration" and isinstance(value, _WRITTEN)),
                f"{who}: {name} must be a positive number, not {value!r}",
            )
        for name in ("allowed", "reloads"):
            ids = getattr(self, name)
            require(
                ids is None or (isinstance(ids, Collection) and not isinstance(ids, str)),
                f"{who}: {name} must be a list of ids, not {ids!r}",
            )
        _require_window(self.shift, f"{who}: shift")


@dataclass(frozen=True)
class Site:
    """Here a vehicle takes on the next trip's deliveries, and drops what it has picked up."""

    place: Id
    duration: Time = 0.0
    cost: float = 0.0  # per call
    window: Window = (None, None)

    def __post_init__(self) -> None:
        amounts = ["cost"] if isinstance(self.duration, _WRITTEN) else ["duration", "cost"]
        _require_amounts(self, f"site {self.place}", *amounts)
        _require_window(self.window, f"site {self.place}: window")


@dataclass(frozen=True, eq=False, kw_only=True)
class Operations:
    """Arrays have an entry for each stop or edge, and NaN or None where there is no rule.

    The window of a stop where vehicles start, end or reload bounds those instead.
    """

    fleet: Sequence[Vehicle] = field(default_factory=lambda: [Vehicle(count=None)])
    sites: Sequence[Site] = ()
    deliveries: Quantities | None = None  # by default the instance's demands
    pickups: Quantities | None = None
    windows: ArrayLike | None = None  # (J, 2), for the start of service
    service_times: ArrayLike | None = None  # for an edge, by default the drive along it
    release_times: ArrayLike | None = None
    prizes: ArrayLike | None = None  # the cost of leaving a job out; without one it is required
    skills: Sequence[Skills] | None = None  # that a job needs
    urgency: ArrayLike | None = None  # whole numbers; the least urgent jobs are left out first
    lenient: bool = False  # a required job that no vehicle can do is left out, not refused
    pace: float = 1.0  # travel time per unit of distance
    clock: bool = False  # times are seconds from midnight
    unload_last: bool = False  # at a site, before a route ends; an edge's demand is then a pickup
    balance: bool = False
    start: Any = None  # a plan, as `given_plan.starting_from` takes it
    locked: Collection[Id] = ()

    def under(self, given: Options) -> "Operations":
        """With the user's capacity and limits in the place of the fleet's own."""
        require(
            given.vehicles is None or len(self.fleet) == 1,
            f"the fleet has {len(self.fleet)} types of vehicle, so --vehicles could mean any of "
            "them; change the counts in the fleet",
        )
        require(
            given.depot is None or not self.has_own_starts or self._starts_at(given.depot),
            f"no vehicle starts at --depot {given.depot}; change the starts in the fleet",
        )
        stated = {
            "capacity": given.capacity,
            "count": given.vehicles and int(given.vehicles),
            "max_length": given.max_length,
        }
        changes: dict[str, Any] = {name: value for name, value in stated.items() if value}
        fleet = [replace(vehicle, **changes) for vehicle in self.fleet]
        return replace(self, fleet=fleet, balance=self.balance or bool(given.balance))

    @property
    def has_own_starts(self) -> bool:
        return bool(self.fleet) and all(vehicle.start is not None for vehicle in self.fleet)

    def _starts_at(self, depot: object) -> bool:
        return any(str(vehicle.start) == str(depot) for vehicle in self.fleet)


def is_amount(value: Any, most: float = 1e15) -> bool:
    try:
        return bool(0 <= value <= most)
    except (TypeError, ValueError):
        return False


def _require_amounts(holder: object, who: str, *names: str) -> None:
    for name in names:
        value = getattr(holder, name)
        require(is_amount(value), f"{who}: {name} must be a number, 0 or more, not {value!r}")


def _require_window(window: Any, what: str) -> None:
    require(
        isinstance(window, Collection)
        and len(window) == 2
        and all(
            bound is None or isinstance(bound, _WRITTEN) or is_amount(bound, most)
            for bound, most in zip(window, (1e15, math.inf), strict=True)
        ),
        f"{what} must be a pair of times, 0 or more, not {window!r}",
    )
