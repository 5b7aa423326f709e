"""The attributes of GIS lines and of graph edges, as OpenStreetMap tags."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from epose.errors import require
from epose.roads.access import passage
from epose.roads.profiles import Profile
from epose.roads.tags import DRIVABLE, Tags, tag

OSM_IDS = {"osm_id", "osm_way_id", "osmid", "@id"}
_BLANK = ("", "nan", "null", "none", "<null>", "<na>")
_HSTORE = re.compile(r'"((?:[^"\\]|\\.)*)"=>"((?:[^"\\]|\\.)*)"')
_GDAL_LIST = re.compile(r"\(\d+:(.*)\)")
_CLASS_COLUMN = re.compile(r"(road_?|f)?(class|type)")
_NOT_FOR_CARS = {
    *("footway", "cycleway", "path", "steps", "pedestrian", "bridleway", "track", "corridor"),
    *("platform", "construction", "proposed"),
}
# GIS formats allow no colon in a column's name, so oneway:bicycle becomes oneway_bicycle.
_LOST_COLON = re.compile(
    r"^(oneway|maxspeed|access|vehicle|motor_vehicle|motorcar|hgv)_"
    r"(forward|backward|bicycle|foot|hgv|motorcar|motor_vehicle|vehicle|bus|psv|conditional)$"
)
_NAME = re.compile(r"(full|street|str?|road|rd)_?name|street|full_street_name")
_UNSIMPLIFY = "export the graph with simplify=False, or use the .osm file"
TRUE, FALSE = ("yes", "y", "true", "1", "1.0"), ("no", "n", "false", "0", "0.0")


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
    if isinstance(tags.get("highway"), str) and ";" in tags["highway"]:
        tags["highway"] = [road.strip() for road in tags["highway"].split(";")]
    if "name" not in tags and (key := next(filter(_NAME.fullmatch, tags), "")):
        tags["name"] = tags[key]
    return tags


def settle_classes(lines: list[dict[str, Any]]) -> None:
    """A portal's HIGHWAY may be a road's number, while its TYPE holds OpenStreetMap's classes."""
    classes = {*DRIVABLE, *_NOT_FOR_CARS}
    if any(tag(tags, "highway") in classes for tags in lines):
        return
    keys = filter(_CLASS_COLUMN.fullmatch, dict.fromkeys(key for tags in lines for key in tags))
    column = next((key for key in keys if any(tag(t, key) in _NOT_FOR_CARS for t in lines)), None)
    for tags in lines:
        if column:
            tags["highway"] = road if (road := tag(tags, column)) in classes else "unclassified"
        elif (road := tag(tags, "highway")) in TRUE + FALSE or re.search(r"\d", road):
            tags.pop("highway", None)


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


def is_required(tags: Tags) -> bool:
    value = tag(tags, "required") or "yes"
    require(value in TRUE + FALSE, f"{label(tags)}: required is {value!r}; write true or false")
    return value in TRUE


def label(tags: Tags) -> str:
    for key, form in (("name", "{}"), ("osmid", "way {}"), ("osm_id", "way {}")):
        if key in tags:
            return form.format(tags[key])
    return "an unnamed line"


def _unpacked(value: Any) -> Any:
    if isinstance(value, str) and value.startswith("[") and value.endswith("]"):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError):
            value = ast.literal_eval(re.sub(r"'\s+'", "', '", value))  # NumPy prints no commas
    elif isinstance(value, str) and (listed := _GDAL_LIST.fullmatch(value)):
        value = listed[1].split(",")
    if isinstance(value, list | tuple):
        return [item for item in value if _unpacked(item) is not None] or None
    is_blank = isinstance(value, str | float) and str(value).strip().lower() in _BLANK
    return None if is_blank else value


def _reading(tags: Tags, profile: Profile) -> tuple | None:
    found = passage(tags, profile)
    served = (tag(tags, "highway") or "unclassified") in profile.served
    return None if found.refusal else (found.direction, served)
