"""OpenStreetMap's road classes, and the values of its tags."""

import math
import re
from collections.abc import Mapping
from typing import Any

Tags = Mapping[str, Any]

_MAIN = ("motorway", "trunk", "primary", "secondary", "tertiary")
PUBLIC = (
    *_MAIN,
    *(f"{road}_link" for road in _MAIN),
    "unclassified",
    "residential",
    "living_street",
)
DRIVABLE = (*PUBLIC, "service", "road")

_NUMBER = r"(\d+(?:[.,]\d+)?)"
_KMH = {"": 1.0, "km/h": 1.0, "kmh": 1.0, "kph": 1.0, "mph": 1.609344, "knots": 1.852}
_METRES = dict.fromkeys(("", "m", "metres", "meters"), 1.0) | {"cm": 0.01}
_METRES |= dict.fromkeys(("ft", "feet", "'"), 0.3048)
_TONNES = dict.fromkeys(("", "t", "tonnes"), 1.0) | {"kg": 1e-3, "lt": 1.0160469088}
_TONNES |= dict.fromkeys(("lb", "lbs"), 0.45359237e-3)
_TONNES |= dict.fromkeys(("st", "ton", "tons"), 0.90718474)  # the least that a ton can mean
_TYPED_QUOTES = str.maketrans("\u2019\u2032\u201d\u2033", "''\"\"")
# A limit such as DE:urban names the country's rule instead of a number.
_ZONE_KMH = {"walk": 7.0, "living_street": 10.0, "urban": 50.0}


def tag(tags: Tags, key: str) -> str:
    """A tag as lower-case text. Simplified graphs hold lists, of which the first counts."""
    value = tags.get(key)
    value = value[0] if isinstance(value, list) and value else value
    return "" if value is None else str(value).strip().lower()


def road_class(tags: Tags) -> str:
    """Lines with no class at all are the user's own streets."""
    return tag(tags, "highway") or "unclassified"


def speed_kmh(text: str) -> float:
    zone = re.sub(r"^[a-z-]+:(zone:?)?", "", text)
    return _ZONE_KMH.get(zone) or _least(zone, _KMH)


def length_metres(text: str) -> float:
    text = text.translate(_TYPED_QUOTES)
    if imperial := re.fullmatch(rf"(\d+)\s*(?:'|ft)\s*{_NUMBER}\s*(?:\"|''|in)?", text):
        return 0.3048 * int(imperial[1]) + 0.0254 * float(imperial[2].replace(",", "."))
    return _least(text, _METRES)


def weight_tonnes(text: str) -> float:
    return _least(re.sub(r",(?=\d{3}\s*(lb|kg))", "", text), _TONNES)


def _least(text: str, units: dict[str, float]) -> float:
    """The lowest of the limits in a tag. It is inf for words such as `none`, and for 0."""
    parts = (re.fullmatch(rf"\s*{_NUMBER}\s*(\S*)\s*", part) for part in re.split("[;|]", text))
    limits = (
        float(part[1].replace(",", ".")) * units[part[2]]
        for part in parts
        if part and part[2] in units
    )
    return min(filter(None, limits), default=math.inf)
