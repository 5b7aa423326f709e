"""The attributes of GIS lines and of graph edges, as OpenStreetMap tags."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from epose.errors import InputError, require
from epose.roads.access import passage
from epose.roads.profiles import Profile
from epose.roads.tags import DRIVABLE, Tags, tag

_BLANK = ("", "nan", "null", "none", "<null>", "<na>")
_HSTORE = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
# GIS formats allow no colon in a column's name, so oneway:bicycle becomes oneway_bicycle.
_LOST_COLON = re.compile(
    r"^(oneway|maxspeed|access|vehicle|motor_vehicle|motorcar|hgv)_"
    r"(forward|backward|bicycle|foot|hgv|motorcar|motor_vehicle|vehicle|bus|psv|conditional)$"
)
_NAME = re.compile(r"(full|street|str?|road|rd)_?name|street|full_street_name")
_DIRECTION = re.compile(r"(?!.*:).*one[_ -]?way.*|traf\w*dir\w*|dir\w*trav\w*|trav\w*dir\w*")
_UNSIMPLIFY = "export the graph with simplify=False, or use the .osm file"
_TRUE, _FALSE = ("yes", "y", "true", "1", "1.0"), ("no", "n", "false", "0", "0.0")
_ONEWAY = {
    **dict.fromkeys((*_TRUE, "ft", "forward", "oneway"), "yes"),
    **dict.fromkeys(("-1", "-1.0", "reverse", "tf", "backward"), "-1"),
    **dict.fromkeys((*_FALSE, "b", "both", "tw", "twoway", "alternating"), "no"),
    "reversible": "reversible",
}


def as_tags(attributes: Mapping[Any, Any]) -> dict[str, Any]:
    """With lower-case keys, no blanks, lists as lists, and what GDAL or Overpass nests unpacked."""
    tags: dict[str, Any] = {}
    for key, value in attributes.items():
        key = _LOST_COLON.sub(r"\1:\2", str(key).strip().lower())
        if key in ("tags", "other_tags", "all_tags") and isinstance(value, dict | str):
            nested = dict(_HSTORE.findall(value)) if isinstance(value, str) else value
            tags = as_tags(nested) | tags
        elif (value := _unpacked(value)) is not None:
            tags[key] = value
    if "fclass" in tags and "osm_id" in tags:  # Geofabrik's shapefiles
        tags.setdefault("highway", tag(tags, "fclass").partition("_grade")[0])
    if "name" not in tags and (key := next(filter(_NAME.fullmatch, tags), "")):
        tags["name"] = tags[key]
    return tags


def settle_lists(tags: dict[str, Any], profile: Profile) -> None:
    """A simplified graph lists the values of the ways that it merged, but not where they change."""
    for key, values in tags.items():
        if not isinstance(values, list) or key in ("name", "ref", "osmid"):
            continue
        if key == "maxspeed":
            tags[key] = ";".join(map(str, values))
            continue
        readings = {_reading({**tags, key: value}, profile) for value in values}
        require(
            len(readings) == 1,
            f"{label(tags)} merges ways whose {key} differs ({', '.join(map(str, values))}), and "
            f"the file does not say where it changes; {_UNSIMPLIFY}",
        )
        if key == "highway":  # the list's order is by chance, so the highest class goes first
            tags[key] = [road for road in DRIVABLE if road in values] or values
    if isinstance(tags.get("osmid"), list) and tag(tags, "highway") in profile.served:
        require(
            _reading(tags, profile),  # a tag of just one of the ways is shown for them all
            f"{label(tags)} merges ways of which only some may be closed; {_UNSIMPLIFY}",
        )


def settle_directions(lines: list[dict[str, Any]]) -> list[str]:
    """Give each line the `oneway` tag that the file's own codes mean. Returns a note on them."""
    keys = dict.fromkeys(key for tags in lines for key in tags)
    columns = ["oneway"] if "oneway" in keys else list(filter(_DIRECTION.fullmatch, keys))
    columns = columns or [key for key in keys if {"ft", "tf"} <= _codes(lines, key)]
    if not columns:
        return []
    require(
        len(columns) == 1,
        f"{' and '.join(columns)} could each mark one-way streets; name the right one oneway",
    )
    column, codes = columns[0], _codes(lines, columns[0])
    meanings = dict(_ONEWAY)
    if "b" in codes or "fclass" in keys:  # from, to or both; without the B, F might be false
        meanings |= {"f": "yes", "t": "-1"}
    if codes & {"ft", "tf"}:  # beside these, ArcGIS's N closes a street, and others' means no
        del meanings["n"]
    for tags in lines:
        if code := _code(tags, column):
            if code not in meanings:
                raise InputError(
                    f"{label(tags)}: {column} is {tags[column]!r}, which could be read in more "
                    "than one way; write yes (as the line is drawn), -1 (against it) or no"
                )
            tags["oneway"] = meanings[code]
    unusual = sorted(codes - {*_TRUE, *_FALSE, "-1", "alternating", "reversible"})
    words = {"yes": "one-way as drawn", "-1": "one-way against the line", "no": "two-way"}
    understood = "".join(f", {code.upper()} as {words[meanings[code]]}" for code in unusual)
    return [f"Directions are read from {column}{understood}."] * (
        column != "oneway" or bool(unusual)
    )


def is_required(tags: Tags) -> bool:
    value = tag(tags, "required") or "yes"
    require(value in _TRUE + _FALSE, f"{label(tags)}: required is {value!r}; write true or false")
    return value in _TRUE


def label(tags: Tags) -> str:
    for key, form in (("name", "{}"), ("osmid", "way {}"), ("osm_id", "way {}")):
        if key in tags:
            return form.format(tags[key])
    return "an unnamed line"


def _unpacked(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            value = ast.literal_eval(value)
    if isinstance(value, list | tuple):
        return [item for item in value if _unpacked(item) is not None] or None
    is_blank = isinstance(value, str | float) and str(value).strip().lower() in _BLANK
    return None if is_blank else value


def _reading(tags: Tags, profile: Profile) -> tuple | None:
    found = passage(tags, profile)
    served = (tag(tags, "highway") or "unclassified") in profile.served
    return None if found.refusal else (found.direction, served)


def _code(tags: Tags, key: str) -> str:
    return re.sub(r"(?<=[a-z])[ _-]", "", tag(tags, key))


def _codes(lines: list[dict[str, Any]], key: str) -> set[str]:
    return {_code(tags, key) for tags in lines if key in tags}
