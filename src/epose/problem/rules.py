"""Time, fleets and optional work: what real operations add to a textbook instance.

A place is a position in the instance's `ids`. A job is a node of a `NodeInstance` or an edge of an
`ArcInstance`; a node where vehicles start, end or reload is no job, and its entries are ignored.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

# Lets 0.1 + 0.2 meet a window that closes at 0.3. It is a share of `Rules.horizon`.
TIME_TOLERANCE = 1e-11


@dataclass(frozen=True, kw_only=True)
class VehicleType:
    """`count` equal vehicles. One that is used costs its fixed cost, distance and duration."""

    name: str = ""
    count: int = 1
    start: int
    end: int | None  # None for a route that ends at its last job
    capacity: tuple[int, ...]  # units per dimension; `loads.UNLIMITED` where there is none
    earliest: float = 0.0  # departure
    latest: float = math.inf  # return
    max_duration: float = math.inf  # with the departure that makes the route's duration least
    max_length: float = math.inf  # of the distance driven, along served edges too
    fixed_cost: float = 0.0
    distance_cost: float = 1.0
    time_cost: float = 0.0
    reloads: tuple[int, ...] = ()  # the sites that it may use, as positions in `Rules.sites`


class ReloadSite(NamedTuple):
    """Here a vehicle takes on the next trip's deliveries, and drops what it has picked up."""

    place: int
    duration: float = 0.0
    cost: float = 0.0  # per call
    opens: float = 0.0
    closes: float = math.inf


class GivenRoute(NamedTuple):
    """A route of the plan that the search starts from."""

    vehicle: int  # a position in `Rules.vehicle_labels`
    calls: tuple[int, ...]  # a job, or ~k for `Rules.sites[k]`
    locked: bool = False
    turned: tuple[bool, ...] = ()  # per call of a locked arc route: served from head to tail


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules:
    """Arrays have one entry per job."""

    vehicles: tuple[VehicleType, ...]
    sites: tuple[ReloadSite, ...] = ()
    deliveries: np.ndarray  # (J, D) int64 units, on board from the start of the trip
    pickups: np.ndarray  # (J, D) int64 units, on board until its end
    load_scales: tuple[int, ...]  # per dimension: units per 1 in the input
    load_names: tuple[str, ...]
    service: np.ndarray  # (J,) how long a job takes; for an edge, with the drive along it
    opens: np.ndarray  # (J,) the window for the start of service
    closes: np.ndarray
    release: np.ndarray  # (J,) the job's trip leaves its depot or site no sooner
    prizes: np.ndarray  # (J,) the cost of leaving a job out; inf if it is required
    allowed: np.ndarray  # (vehicle types, J) bool
    urgency: np.ndarray | None = None  # (J,) from 0; the least urgent are left out first
    pace: float = 1.0  # travel time per unit of distance, unless the instance has its own times
    clock: bool = False  # times are seconds from midnight
    unloads_last: bool = False  # a route calls at one of its vehicle's sites just before its end
    balance: bool = False  # the longest duration is least, and then the cost
    given: tuple[GivenRoute, ...] = ()
    keeps_given: bool = False  # a job leaves its given vehicle only for a clear gain

    @cached_property
    def places(self) -> list[int]:
        """Where vehicles start, end or reload."""
        ends = [place for kind in self.vehicles for place in (kind.start, kind.end)]
        places = [*ends, *(site.place for site in self.sites)]
        return list(dict.fromkeys(place for place in places if place is not None))

    @cached_property
    def vehicle_types(self) -> np.ndarray:
        """Each vehicle's position in `vehicles`."""
        return np.arange(len(self.vehicles)).repeat([kind.count for kind in self.vehicles])

    @cached_property
    def vehicle_labels(self) -> list[int | str]:
        """Each vehicle's name, numbered if its type has several, or else its number from 1."""
        labels: list[int | str] = []
        for kind in self.vehicles:
            for ordinal in range(1, kind.count + 1):
                name = kind.name if kind.count == 1 else f"{kind.name} {ordinal}"
                labels.append(name if kind.name else len(labels) + 1)
        return labels

    @cached_property
    def horizon(self) -> float:
        """The greatest time that a rule names."""
        shifts = [(kind.earliest, kind.latest, kind.max_duration) for kind in self.vehicles]
        sites = [(site.opens, site.closes) for site in self.sites]
        parts = (self.opens, self.closes, self.release, shifts, sites)
        times = np.abs(np.concatenate([np.ravel(part) for part in parts]))
        return float(times[np.isfinite(times)].max(initial=0))
