"""What a user may state about an instance beyond, or instead of, its file; and the size limits."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Real
from typing import Any

from epose.errors import require
from epose.problem.fleet_rows import FleetRow

PROBLEMS = ("tsp", "cvrp", "sdvrp", "carp")
ROUNDINGS = ("nearest", "none", "tenths", "thousandths")

MAX_STOPS = 200_000
MAX_MATRIX_STOPS = 10_000
MAX_POLICY_NODES = 10_000
MAX_REQUIRED_EDGES = 250_000
MAX_MATRIX_EDGES = 25_000  # for the methods that need the distances between all of them
MAX_EDGES = 1_000_000
MAX_TRIPS = 100_000
MAX_VALUE = 1e15


@dataclass(frozen=True)
class Options:
    problem: str | None = None
    capacity: float | None = None
    vehicles: int | None = None
    max_length: float | None = None
    depot: str | int | tuple[float, float] | None = None
    rounding: str | None = None
    speed: float | None = None  # km/h
    profile: str | None = None  # who travels on a map: car, truck, bike or foot
    traffic: float | None = None  # a factor on a map's travel times
    balance: bool | None = None
    fleet: tuple[FleetRow, ...] | None = None

    def __post_init__(self) -> None:
        require(
            self.problem in (None, *PROBLEMS),
            f"unknown problem {self.problem!r}; choose from {', '.join(PROBLEMS)}",
        )
        require(
            self.rounding in (None, *ROUNDINGS),
            f"unknown rounding {self.rounding!r}; choose from {', '.join(ROUNDINGS)}",
        )
        for name in ("capacity", "vehicles", "max_length", "speed"):
            value = getattr(self, name)
            require(
                value is None or (isinstance(value, Real) and 0 < float(value) < math.inf),
                f"{name.replace('_', ' ')} must be a positive number, not {value!r}",
            )
        require(
            self.vehicles is None or self.vehicles == int(self.vehicles),
            f"vehicles must be a whole number, not {self.vehicles}",
        )

    @classmethod
    def named(cls, options: dict[str, Any]) -> "Options":
        known = [field.name for field in fields(cls)]
        for name in options:
            require(name in known, f"unknown option {name!r}; choose from {', '.join(known)}")
        return cls(**options)

    def over(self, stated: "Options") -> "Options":
        """These options, with those that a file states filling the blanks."""
        given = {f.name: getattr(self, f.name) for f in fields(self)}
        return replace(stated, **{key: value for key, value in given.items() if value is not None})

    def refuse(self, *names: str, of: str) -> None:
        """Options that would have no effect must not pass in silence."""
        for name in names:
            require(not getattr(self, name), f"--{name} does not apply to {of}")

    def depot_point(self) -> tuple[float, float] | None:
        """The depot as (lat, lon), if that is how it was given."""
        parts = self.depot if isinstance(self.depot, tuple | list) else str(self.depot).split(",")
        try:
            lat, lon = map(float, parts)
        except ValueError:
            return None
        require(abs(lat) <= 90 and abs(lon) <= 180, f"depot {lat},{lon} is not a LAT,LON position")
        return lat, lon


def require_within(count: float, limit: int, what: str) -> None:
    require(count <= limit, f"{count:,.0f} {what} is above the limit of {limit:,}")
