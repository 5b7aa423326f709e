"""Solutions, in the ids and units of their instance."""

from dataclasses import dataclass, field
from typing import NamedTuple

from epose.model.instance import Id


class Served(NamedTuple):
    """One served edge, in its direction of service."""

    edge: int  # counts the input's edge rows from 0
    start: Id
    end: Id


class Step(NamedTuple):
    """One arc of a route's walk."""

    arc: int
    serving: bool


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


@dataclass(frozen=True)
class Solution:
    problem: str
    routes: list[Route]
    cost: int | float | None = None
