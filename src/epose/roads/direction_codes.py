"""Which column of a GIS layer marks its one-way streets, and what the codes in it mean."""

import re
from typing import Any

from epose.errors import InputError, require
from epose.roads.attributes import FALSE, OSM_IDS, TRUE, label
from epose.roads.tags import Tags, tag

_NAMES_ONE_WAY = re.compile(
    r".*(one|two)[_ -]?way.*|traf\w*dir\w*|dir\w*trav\w*|trav\w*dir\w*|einbahn\w*|sens[_ ]?unique"
)
_NAMES_A_DIRECTION = re.compile(r"(.*[_ ])?(dir|direction|directionality|flow|richtung|sens)")
_FOR_OTHERS = re.compile(r":|bike|bicycle|cycle|foot|ped|bus")
_YES, _NO = (*TRUE, "ja", "oui"), (*FALSE, "nein", "non")
_AS_DRAWN = ("ft", "forward", "oneway", "indirection")
_AGAINST = ("-1", "-1.0", "reverse", "tf", "backward", "inoppositedirection")
_BOTH = ("b", "both", "tw", "twoway", "bothdirections", "alternating")
_ONEWAY = {
    **dict.fromkeys((*_YES, *_AS_DRAWN), "yes"),
    **dict.fromkeys(_AGAINST, "-1"),
    **dict.fromkeys((*_NO, *_BOTH), "no"),
    "reversible": "reversible",
}


def settle_directions(lines: list[dict[str, Any]]) -> list[str]:
    """Give each line the `oneway` tag that the file's own codes mean. Returns a note on them."""
    keys = list(dict.fromkeys(key for tags in lines for key in tags))
    columns = _direction_columns(lines, keys)
    if not columns:
        return []
    require(
        len(columns) == 1,
        f"{' and '.join(columns)} could each mark one-way streets; name the right one oneway",
    )
    column, codes = columns[0], _codes(lines, columns[0])
    meanings = dict(_ONEWAY)
    if "two" in column and "one" not in column:
        meanings |= dict.fromkeys(_YES, "no") | dict.fromkeys(_NO, "yes")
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
    unusual = sorted(codes - {*TRUE, *FALSE, "-1", "alternating", "reversible"})
    words = {"yes": "one-way as drawn", "-1": "one-way against the line", "no": "two-way"}
    understood = "".join(f", {code.upper()} as {words[meanings[code]]}" for code in unusual)
    return [f"Directions are read from {column}{understood}."] * (
        column != "oneway" or bool(unusual)
    )


def _direction_columns(lines: list[dict[str, Any]], keys: list[str]) -> list[str]:
    """By their names, or else by their codes. A column called DIR often holds N, S, E and W."""
    if "oneway" in keys:
        return ["oneway"]
    keys = [key for key in keys if not _FOR_OTHERS.search(key)]
    if named := list(filter(_NAMES_ONE_WAY.fullmatch, keys)):
        return named
    is_osm = not OSM_IDS.isdisjoint(keys)  # direction is a tag there
    found = []
    for key in [] if is_osm else keys:
        codes = _codes(lines, key)
        is_evident = {"ft", "tf"} <= codes or any(re.match("(one|two)way$", c) for c in codes)
        if is_evident or (_NAMES_A_DIRECTION.fullmatch(key) and _are_directions(codes)):
            found.append(key)
    return found


def _are_directions(codes: set[str]) -> bool:
    """Unlike points of the compass, or bearings."""
    words = {*_AS_DRAWN, *_AGAINST, *_BOTH}
    return bool(codes & words) or ("1" in codes and codes <= {"0", "1", "2", "3"})


def _code(tags: Tags, key: str) -> str:
    return re.sub(r"(?<=[a-z])[ _-]", "", tag(tags, key))


def _codes(lines: list[dict[str, Any]], key: str) -> set[str]:
    return {_code(tags, key) for tags in lines if key in tags}
