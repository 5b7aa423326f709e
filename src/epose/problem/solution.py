"""Solutions, in the ids and units of their instance."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from epose.problem.instance import Id


class Served(NamedTuple):
    """One served edge, in its direction of service."""

    edge: int  # counts the input's edge rows from 0
    start: Id
    end: Id


class Step(NamedTuple):
    """One arc of a route's walk."""

    arc: int
    serving: bool


class Reload(NamedTuple):
    """A call at a reload site on an arc route. A route of stops lists the site among its stops."""

    after: int  # how many of the route's edges are served before it
    site: Id


class Call(NamedTuple):
    """The times at one stop, reload site or served edge. An edge is named by its index."""

    stop: Id
    arrive: float
    start: float
    leave: float


class Unserved(NamedTuple):
    stop: Id  # or an edge's index
    reason: str = ""
    required: bool = True  # or else it has a prize


@dataclass(frozen=True)
class Route:
    """Has `stops` (with `amounts` for split deliveries) or `edges`. The checker adds the rest."""

    stops: list[Id] | None = None
    amounts: list[int | float] | None = None
    edges: list[Served] | None = None
    path: list[Id] | None = None  # every vertex passed, from the depot and back
    load: int | float | None = None
    cost: int | float | None = None
    steps: list[Step] = field(default_factory=list, repr=False)
    vehicle: Id | None = None  # as `Rules.vehicle_labels` has it
    reloads: list[Reload] = field(default_factory=list)
    sides: list[int] | None = None  # with `RoadLegs`: 0 or 1 for each stop
    distance: int | float | None = None
    duration: int | float | None = None
    schedule: list[Call] | None = field(default=None, repr=False)
    start: Id | None = None  # these two with rules only; an open route has no end
    end: Id | None = None
    departure: int | float | None = None  # the route ends `duration` later
    loads: dict[str, int | float] | None = None  # with several kinds of load: the most of each
    # With rules, of stops: the length of each leg, the one to the end included
    legs: np.ndarray | None = field(default=None, repr=False, compare=False)
    # (calls + 1, kinds of load): on leaving the start, and on leaving each call of the schedule
    on_board: np.ndarray | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class Solution:
    problem: str
    routes: list[Route]
    cost: int | float | None = None
    unserved: list[Unserved] = field(default_factory=list)
    notes: tuple[str, ...] = field(default=(), compare=False)  # for the user, about its cost
