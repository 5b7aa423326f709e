"""What OpenStreetMap's tags allow a profile. The facts for cars follow OSRM's car profile."""

import re
from functools import lru_cache
from typing import NamedTuple

from epose.roads.profiles import PROFILES, Profile
from epose.roads.size_limits import LIMIT_KEYS, exceeded_limits, is_lifted_for_access, settled
from epose.roads.tags import Tags, road_class, speed_kmh, tag

_OPEN = {"yes", "designated", "official", "permissive"}
_NO_THROUGH = {"destination", "delivery", "customers"}
_CLOSED = {
    *("no", "private", "agricultural", "forestry", "emergency", "military", "restricted"),
    *("psv", "bus", "minibus", "taxi", "share_taxi", "permit", "residents", "use_sidepath"),
    *("disabled", "police", "construction"),
}
_UNBUILT = {"construction", "proposed", "planned", "abandoned", "disused", "razed"}
_DRIVEN_THROUGH = {
    *("no", "gate", "lift_gate", "entrance", "arch", "sally_port", "height_restrictor"),
    *("bump_gate", "cattle_grid", "border_control", "toll_booth"),
}
_WALLS = {"wall", "fence", "hedge", "retaining_wall", "city_wall", "ditch"}
_STILES = {"stile", "turnstile", "full-height_turnstile", "kissing_gate"}
_DIRECTIONS = {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1}
MODES = tuple({mode: None for profile in PROFILES.values() for mode in profile.modes})
_RULE_KEYS = {
    *MODES,
    *LIMIT_KEYS,
    *("highway", "access", "area", "service", "oneway", "junction", "cycleway", "maxspeed"),
    *("impassable", "status", "smoothness", "motorroad", "hov"),
}


class Passage(NamedTuple):
    """How a way may be travelled."""

    direction: int = 0  # 1 along its nodes, -1 against them, 0 both ways
    kmh: tuple[float, float] = (0.0, 0.0)  # along and against, with no traffic
    no_through: bool = False  # only for those who have business there
    refusal: str = ""  # why not at all


def passage(tags: Tags, profile: Profile) -> Passage:
    rules = tuple((key, tag(tags, key)) for key in tags if key.partition(":")[0] in _RULE_KEYS)
    return _passage(rules, profile)


@lru_cache(maxsize=10_000)  # a city's ways have few distinct sets of rules
def _passage(rules: tuple[tuple[str, str], ...], profile: Profile) -> Passage:
    tags = settled(dict(rules), profile)
    if not _is_meant_for(tags, profile):
        return Passage(refusal=f"of other classes ({road_class(tags)})")
    direction, sides = _direction(tags, profile), ("forward", "backward")
    limits = [exceeded_limits(tags, profile, side) for side in sides]
    too_big = [not all(is_lifted_for_access(tags, limit) for limit in own) for own in limits]
    if all(too_big):
        return Passage(refusal="with a limit on weight or size")
    access = [_access(tags, profile, side) for side in sides]
    along = direction in (0, 1) and not (access[0] <= _CLOSED or too_big[0])
    against = direction in (0, -1) and not (access[1] <= _CLOSED or too_big[1])
    if not (along or against) or _is_shut(tags, profile):
        return Passage(refusal="closed")
    forward, backward = (_speed(tags, profile, side) for side in sides)
    no_through = any(values <= _NO_THROUGH | _CLOSED and values & _NO_THROUGH for values in access)
    is_exempt = bool((along and limits[0]) or (against and limits[1]))
    return Passage(along - against, (forward, backward), no_through or is_exempt)


def blocks_the_road(tags: Tags, profile: Profile) -> bool:
    """For a node. To a motor vehicle every barrier does, unless it is known to be passable."""
    tags = settled(tags, profile)
    barrier = tags.get("barrier", "no")
    if exceeded_limits(tags, profile) or (barrier != "no" and tags.get("locked") == "yes"):
        return True
    if tags.keys() & _access_keys(profile):
        access = _access(tags, profile)
        if access <= _CLOSED or access & (_OPEN | _NO_THROUGH):
            return access <= _CLOSED
    if not profile.motorised:
        return barrier in _WALLS or (barrier in _STILES and "vehicle" in profile.modes)
    flat_kerb = tags.get("kerb") in ("lowered", "flush") or tags.get("highway") == "crossing"
    return not (
        barrier in _DRIVEN_THROUGH
        or (barrier == "kerb" and flat_kerb)
        or tags.get("bollard") == "rising"
    )


def restriction_kind(tags: Tags, profile: Profile) -> str:
    """Such as no_left_turn or only_straight_on; empty if the relation does not bind the profile."""
    tags = settled(tags, profile)
    # A truck has to stay off roads that are closed to cars, but does not share their exemptions.
    own = set(profile.modes) - ({"motorcar"} if "hgv" in profile.modes else set())
    exempt = set(re.split(r"[;,\s]+", tag(tags, "except")))
    keys = [f"restriction:{mode}" for mode in profile.modes]
    only_for = tag(tags, "type").partition("restriction:")[2]
    if only_for in profile.modes or (not only_for and "vehicle" in profile.modes):
        keys.append("restriction")
    kind = next(filter(None, (tag(tags, key) for key in keys)), "")
    binds = kind.startswith(("no_", "only_")) and not kind.endswith("_on_red")
    return kind if binds and not exempt & own else ""


def has_timed_rule(tags: Tags, profile: Profile) -> bool:
    """Whether access, direction or a turn depends on the hour or on something else."""
    subjects = (*profile.modes, "access", "oneway", "restriction")
    subjects += LIMIT_KEYS * profile.motorised
    keys = [k for k in tags if k.endswith(":conditional") and k.partition(":")[0] in subjects]
    if not keys:
        return False
    left = settled(tags, profile)
    return any(
        key in left and not is_lifted_for_access(left, key.removesuffix(":conditional"))
        for key in keys
    )


def _is_meant_for(tags: Tags, profile: Profile) -> bool:
    """By its class, or because a tag invites the profile onto a track or a footway."""
    road = road_class(tags)
    invited = next((tags[mode] for mode in profile.modes if mode in tags), "") in _OPEN
    if road in profile.speeds:
        return invited or profile.motorised or tags.get("motorroad") != "yes"
    return invited and road not in _UNBUILT and road != "steps"


def _is_shut(tags: Tags, profile: Profile) -> bool:
    if tags.get("impassable") == "yes" or tags.get("status") == "impassable":
        return True
    if profile.motorised and (
        tags.get("service") == "emergency_access" or tags.get("hov") == "designated"
    ):
        return True
    # The outline of a square is no road, but those on foot can follow it across.
    return "vehicle" in profile.modes and (
        tags.get("area") == "yes" or tags.get("smoothness") == "impassable"
    )


def _access_keys(profile: Profile, side: str = "") -> list[str]:
    """The most specific first. Some write access:hgv for hgv."""
    keys = [key for mode in profile.modes for key in (mode, f"access:{mode}")] + ["access"]
    return [own for key in keys for own in (f"{key}:{side}", key)]


def _access(tags: Tags, profile: Profile, side: str = "") -> set[str]:
    value = next((tags[key] for key in _access_keys(profile, side) if key in tags), "yes")
    if profile.name == "foot" and value == "use_sidepath":
        return {"yes"}  # the street is walked on its pavement, which is drawn as a way of its own
    return {part.strip() for part in value.split(";")}


def _direction(tags: Tags, profile: Profile) -> int | None:
    """None if it changes with the hour."""
    keys = [f"oneway:{mode}" for mode in profile.modes]
    contraflow = profile.name == "bike" and any(
        key.startswith("cycleway") and value.startswith("opposite") for key, value in tags.items()
    )
    obeys_signs = "vehicle" in profile.modes and not contraflow
    oneway = next((tags[key] for key in keys + ["oneway"] * obeys_signs if key in tags), "")
    if oneway:
        return None if oneway == "reversible" else _DIRECTIONS.get(oneway, 0)
    implied = tags.get("junction") in ("roundabout", "circular") or road_class(tags) == "motorway"
    return int(obeys_signs and implied)


def _speed(tags: Tags, profile: Profile, side: str) -> float:
    usual = profile.speeds.get(road_class(tags), 10.0)
    if not profile.motorised:
        return min(usual, profile.top_speed)
    keys = (f"maxspeed:{profile.modes[0]}", f"maxspeed:{side}", "maxspeed")
    limit = speed_kmh(next((tags[key] for key in keys if key in tags), ""))
    # A country lane may carry the national limit, though nobody can drive that fast on it.
    return min(usual if limit == float("inf") else limit, 2 * usual, profile.top_speed)
