"""Roads as every map source delivers them, and what OpenStreetMap's tags mean for a car or van."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from epose.problem.instance import Id
from epose.streets.selection import DRIVABLE

_ACCESS_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")  # the most specific first
_CLOSED = {"no", "private", "agricultural", "forestry", "emergency", "military", "psv", "bus"}
_FIXED_BARRIERS = {"bollard", "block", "jersey_barrier", "planter", "cycle_barrier", "bus_trap"}


class Way(NamedTuple):
    id: Id
    nodes: list[Id]  # in the direction of travel, if it is one-way
    oneway: bool
    tags: Mapping[str, Any]


class Piece(NamedTuple):
    """A stretch of one way between two junctions."""

    number: int
    way: Way
    nodes: list[Id]
    shape: np.ndarray  # (k, 2) lat, lon
    metres: float
    oneway: bool
    wanted: bool = False
    demand: float = 0.0


class Restriction(NamedTuple):
    from_way: Id
    via: Id
    to_way: Id
    kind: str  # such as no_left_turn or only_straight_on


@dataclass
class Roads:
    ways: list[Way] = field(default_factory=list)
    places: dict[Id, tuple[float, float]] = field(default_factory=dict)  # lat, lon of each node
    restrictions: list[Restriction] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, id_: Id, nodes: list[Id], tags: Mapping[str, Any]) -> None:
        """Add a way in the direction that its tags give, unless they close it."""
        nodes = [
            node for node, before in zip(nodes, [None, *nodes], strict=False) if node != before
        ]
        if len(nodes) > 1 and is_drivable(tags):
            direction = _direction(tags)
            self.ways.append(Way(id_, nodes[:: direction or 1], direction != 0, tags))


NO_RESTRICTIONS = "This source carries no turn restrictions; an .osm or .pbf extract does."


def tag(tags: Mapping[str, Any], key: str) -> str:
    """A tag as lower-case text. Simplified graphs hold lists, of which the first counts."""
    value = tags.get(key)
    value = value[0] if isinstance(value, list) and value else value
    return "" if value is None else str(value).strip().lower()


def road_class(tags: Mapping[str, Any]) -> str:
    """Lines with no class at all are the user's own streets."""
    return tag(tags, "highway") or "unclassified"


def _is_closed(tags: Mapping[str, Any], default: str) -> bool:
    access = next(filter(None, (tag(tags, key) for key in _ACCESS_KEYS)), default)
    return set(access.split(";")) <= _CLOSED


def blocks_the_road(tags: Mapping[str, Any]) -> bool:
    """For a node: a bollard and its like, or a gate that is closed to the public."""
    barrier = tag(tags, "barrier")
    return bool(barrier) and _is_closed(tags, "no" if barrier in _FIXED_BARRIERS else "yes")


def is_drivable(tags: Mapping[str, Any]) -> bool:
    return (
        road_class(tags) in DRIVABLE
        and not _is_closed(tags, "yes")
        and tag(tags, "area") != "yes"
        and tag(tags, "service") != "emergency_access"
        and tag(tags, "oneway") != "reversible"  # its direction depends on the hour
    )


def _direction(tags: Mapping[str, Any]) -> int:
    """1 along the nodes, -1 against them, 0 both ways."""
    oneway = tag(tags, "oneway")
    if oneway in ("-1", "reverse"):
        return -1
    if oneway:
        return int(oneway in ("yes", "true", "1", "1.0"))
    return int(
        tag(tags, "junction") in ("roundabout", "circular") or road_class(tags) == "motorway"
    )
