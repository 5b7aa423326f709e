"""Limits on a vehicle's weight and size, and the conditional tags that its size settles."""

import operator
import re

from epose.roads.profiles import Profile
from epose.roads.tags import Tags, length_metres, tag, weight_tonnes

# Tags and conditions name a measure alike: maxweight=7.5 and hgv:conditional=no @ (weight>7.5).
_MEASURES = {
    "weight": ("tonnes", weight_tonnes),
    "weightrating": ("tonnes", weight_tonnes),
    "axleload": ("axle_tonnes", weight_tonnes),
    "height": ("height", length_metres),
    "height:physical": ("height", length_metres),
    "width": ("width", length_metres),
    "width:physical": ("width", length_metres),
    "length": ("length", length_metres),
}
LIMIT_KEYS = tuple(f"max{measure}" for measure in _MEASURES)
_SIGNS = {">": operator.gt, ">=": operator.ge, "<": operator.lt, "<=": operator.le}
_COMPARISON = re.compile(rf"({'|'.join(_MEASURES)}) *([<>]=?) *(.+)")
_CLAUSE = re.compile(r"([^@]+?) *@ *(?:\(([^)]*)\)|([^;]*));? *")
_FOR_ACCESS = re.compile(r"\b(destination|delivery)\b")


def exceeded_limits(tags: Tags, profile: Profile, side: str = "") -> list[str]:
    """The keys of the limits that the vehicle is above. The most specific of a measure counts."""
    mode, exceeded = profile.modes[0], []
    for measure, (size, parse) in _MEASURES.items():
        key = f"max{measure}"
        own = f"{key}:{mode}:{side}", f"{key}:{mode}", f"{key}:{side}", key
        found = next(filter(tags.__contains__, own), None)
        if found and parse(tags[found]) < getattr(profile, size):
            exceeded.append(found)
    return exceeded


def is_lifted_for_access(tags: Tags, limit: str) -> bool:
    """Whether the limit's sign says "except for access" or "except for deliveries"."""
    return tags.get(f"{limit}:destination") == "none" or any(
        value == "none" and _FOR_ACCESS.search(condition) and " and " not in condition
        for value, condition in _clauses(tags.get(f"{limit}:conditional", ""))
    )


def settled(tags: Tags, profile: Profile) -> dict[str, str]:
    """The tags as text, with each condition that is only on the vehicle's size decided.

    A clause that holds replaces the plain tag. Undecided ones stay under the `:conditional` key.
    """
    plain = {key: value for key in tags if (value := tag(tags, key))}
    for key in [key for key in plain if key.endswith(":conditional")]:
        clauses = _clauses(plain[key])
        verdicts = [_holds(condition, profile) for _, condition in clauses]
        for (value, _), holds in zip(clauses, verdicts, strict=True):
            if holds:
                plain[key.removesuffix(":conditional")] = value
        if verdicts and None not in verdicts:
            del plain[key]
    return plain


def _clauses(text: str) -> list[tuple[str, str]]:
    """Each value with its condition, as in "no @ (weight>7.5); delivery @ (Mo-Fr 06:00-10:00)"."""
    return [(value, (inner or bare).strip()) for value, inner, bare in _CLAUSE.findall(text)]


def _holds(condition: str, profile: Profile) -> bool | None:
    """None if that depends on more than the vehicle."""
    verdicts: list[bool | None] = []
    for part in condition.split(" and "):
        if found := _COMPARISON.fullmatch(part.strip()):
            size, parse = _MEASURES[found[1]]
            bound = parse(found[3])
            is_known = bound < float("inf")
            verdicts.append(_SIGNS[found[2]](getattr(profile, size), bound) if is_known else None)
        else:
            verdicts.append(True if part.strip() == "24/7" else None)
    return False if False in verdicts else None if None in verdicts else True
