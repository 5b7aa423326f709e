"""What OpenStreetMap's tags mean for a car or van."""

from collections.abc import Mapping
from typing import Any

_MAIN = ("motorway", "trunk", "primary", "secondary", "tertiary")
PUBLIC = (
    *_MAIN,
    *(f"{road}_link" for road in _MAIN),
    "unclassified",
    "residential",
    "living_street",
)
DRIVABLE = (*PUBLIC, "service", "road")
_ACCESS_KEYS = ("motorcar", "motor_vehicle", "vehicle", "access")  # the most specific first
_CLOSED = {"no", "private", "agricultural", "forestry", "emergency", "military", "psv", "bus"}
_FIXED_BARRIERS = {"bollard", "block", "jersey_barrier", "planter", "cycle_barrier", "bus_trap"}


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


def direction_of(tags: Mapping[str, Any]) -> int:
    """1 along the nodes, -1 against them, 0 both ways."""
    oneway = tag(tags, "oneway")
    if oneway in ("-1", "reverse"):
        return -1
    if oneway:
        return int(oneway in ("yes", "true", "1", "1.0"))
    return int(
        tag(tags, "junction") in ("roundabout", "circular") or road_class(tags) == "motorway"
    )
