"""Applying a selection to a map's pieces: which are wanted, why others are not, and demands."""

from collections import defaultdict
from typing import Any

import numpy as np

from epose.errors import require
from epose.problem.instance import Id
from epose.roads.profiles import Profile
from epose.roads.road_network import Piece
from epose.roads.tags import tag
from epose.roads.ways import Way
from epose.streets.selection import Names, Selection, names_in
from epose.system.text import is_number

_FALSE = ("", "no", "false", "f", "n", "0", "0.0", "none", "nan")


def choose(
    pieces: list[Piece], selection: Selection, profile: Profile, area: Any
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Per piece, whether it is wanted and its demand; and by reason, those that are not wanted."""
    classes = [name.lower() for name in names_in(selection.roads or profile.served)]
    for name in classes:
        require(
            name in profile.classes,
            f"unknown road class {name!r} for a {profile.name}; use {', '.join(profile.classes)}",
        )
    wanted = np.array([not piece.is_copy for piece in pieces])
    passed_over: dict[str, np.ndarray] = {}

    def keep(kept: Any, reason: str) -> None:
        passed_over[reason] = wanted & ~np.asarray(kept)
        wanted[passed_over[reason]] = False

    keep([piece.way.road_class in classes for piece in pieces], "of other road classes")
    keep([piece.way.required for piece in pieces], "marked as not required")
    if area is not None:
        import shapely

        lines = [shapely.LineString(piece.shape[:, ::-1]) for piece in pieces]
        middles = shapely.line_interpolate_point(lines, 0.5, normalized=True)
        keep(shapely.intersects(area, middles), "outside the area")
    demands = _demands(pieces, wanted, selection.demand)
    if selection.demand is not None:
        require(
            demands.any() or not wanted.any(),
            f"--demand: no street to serve has an attribute {selection.demand!r} above 0",
        )
        keep(demands > 0, f"with no {selection.demand}")
    require(wanted.any(), "the map has no street to serve; see --roads and --area")
    return wanted, demands, passed_over


def matching(pieces: list[Piece], names: Names, profile: Profile, flag: str) -> np.ndarray:
    """Per piece, whether it has any of the road classes, attributes or KEY=VALUE pairs."""
    require(names_in(names), f"{flag} needs a road class or an attribute, such as primary")
    found = np.zeros(len(pieces), bool)
    for name in names_in(names):
        if name.lower() in profile.classes:
            found |= [piece.way.road_class == name.lower() for piece in pieces]
            continue
        key, _, wanted = (part.strip() for part in name.partition("="))
        values = [attribute(piece.way, key) for piece in pieces]
        have = [_equal(v, wanted.lower()) if wanted else v not in _FALSE for v in values]
        hint = "" if wanted else f"; for a street of that name, write 'name={name}'"
        require(
            any(have), f"{flag}: {name!r} is neither a road class nor any street's attribute{hint}"
        )
        found |= have
    return found


def attribute(way: Way, key: str) -> str:
    return tag(way.tags, key) or tag(way.tags, key.lower())


def _equal(value: str, wanted: str) -> bool:
    """A GIS writes the priority 1 as 1.0."""
    return value == wanted or (
        is_number(value) and is_number(wanted) and float(value) == float(wanted)
    )


def _demands(pieces: list[Piece], wanted: np.ndarray, key: str | None) -> np.ndarray:
    """Lengths to the centimetre, or each way's attribute shared out by length."""
    metres = np.array([piece.metres for piece in pieces])
    if key is None:
        return metres.round(2)
    way_metres: dict[Id, float] = defaultdict(float)
    for piece in pieces:
        way_metres[piece.way.id] += piece.metres * (not piece.is_copy)
    demands = np.zeros(len(pieces))
    for row in np.flatnonzero(wanted):
        way = pieces[row].way
        value = attribute(way, key) or "0"
        require(
            is_number(value) and 0 <= float(value) < np.inf,
            f"{way.name}: {key} is {value!r}, but must be a number, 0 or more",
        )
        demands[row] = float(value) * metres[row] / (way_metres[way.id] or 1)
    return demands
