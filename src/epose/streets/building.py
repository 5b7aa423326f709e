"""From a road network to an arc instance: the streets to serve, and the depot."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from epose.errors import require
from epose.problem.arc_paths import TurnNetwork, TurnRules
from epose.problem.edges import Edges
from epose.problem.instance import ArcInstance, Id
from epose.problem.options import Options
from epose.problem.street_map import StreetMap
from epose.roads.road_network import Piece, RoadNetwork
from epose.roads.tags import tag
from epose.streets.depot import place_depot
from epose.streets.selection import Selection
from epose.system.text import is_number


def street_instance(
    name: str, roads: RoadNetwork, options: Options, selection: Selection
) -> ArcInstance:
    wanted, demand = _select(roads.pieces, selection)
    pieces, ends, banned, origin = _split_sides(roads, wanted & selection.both_sides)
    wanted, demand, junctions, coords = (
        wanted[origin],
        demand[origin],
        roads.junctions,
        roads.coords,
    )
    metres, oneway, street = (
        np.array([getattr(piece, field) for piece in pieces])
        for field in ("metres", "oneway", "number")
    )
    turns = TurnRules(banned, street)

    network = TurnNetwork(ends, metres, oneway, [0], turns)
    component = network.components
    # What a set of mutually reachable arcs is worth: the metres in it that are to be served.
    worth = np.bincount(component, (metres * wanted).repeat(2) + 1e-6)
    worth[np.bincount(component) < 2] = 0
    depot, note = place_depot(options, junctions, coords, pieces, network, worth[component])
    trips = TurnNetwork(ends, metres, oneway, [depot], turns).round_trips
    reachable = np.isfinite(trips).reshape(-1, 2).any(axis=1)
    require((wanted & reachable).any(), "none of the chosen streets can be reached from the depot")

    unreachable = np.flatnonzero(wanted & ~reachable)
    names = [piece.way.name for piece in pieces]
    shapes = [piece.shape for piece in pieces]
    edges = Edges(
        [piece.nodes[0] for piece in pieces],
        [piece.nodes[-1] for piece in pieces],
        metres,
        demand,
        required=wanted & reachable,
        oneway=oneway,
        streets=StreetMap(names, shapes, turns, unreachable, roads.from_osm),
        notes=(*roads.notes, note),
    )
    return edges.instance(name, replace(options, depot=junctions[depot]))


def _select(pieces: list[Piece], selection: Selection) -> tuple[np.ndarray, np.ndarray]:
    """Per piece, whether it is to be served, and its demand."""
    classes = set(selection.classes)
    wanted = np.array(
        [
            piece.way.road_class in classes and piece.way.required and not piece.is_copy
            for piece in pieces
        ]
    )
    if selection.area is not None:
        import shapely

        from epose.roads.geojson import read_area

        lines = [shapely.LineString(piece.shape[:, ::-1]) for piece in pieces]
        middles = shapely.line_interpolate_point(lines, 0.5, normalized=True)
        wanted &= shapely.intersects(read_area(selection.area), middles)
    demands = _demands(pieces, wanted, selection.demand)
    if selection.demand is not None:
        wanted &= demands > 0
    require(wanted.any(), "no street matches --roads, --area and --demand, or is a public street")
    return wanted, demands


def _split_sides(
    roads: RoadNetwork, sided: np.ndarray
) -> tuple[list[Piece], np.ndarray, np.ndarray, np.ndarray]:
    """Two-way streets to serve on both sides become two one-way pieces.

    Returns the pieces, their ends, the banned turns, and the piece that each came from.
    """
    sided = sided & ~np.array([piece.oneway for piece in roads.pieces])
    pieces = []
    for piece, is_sided in zip(roads.pieces, sided.tolist(), strict=True):
        pieces.append(piece._replace(oneway=True) if is_sided else piece)
        if is_sided:
            pieces.append(pieces[-1]._replace(nodes=piece.nodes[::-1], shape=piece.shape[::-1]))
    origin = np.arange(len(sided)).repeat(1 + sided)
    first = np.cumsum(1 + sided) - 1 - sided
    ends = roads.ends[origin]
    ends[first[sided] + 1] = roads.ends[sided, ::-1]
    new_arc = np.stack([2 * first, 2 * first + 1 + sided], axis=1).ravel()
    return pieces, ends, new_arc[roads.banned], origin


def _demands(pieces: list[Piece], wanted: np.ndarray, attribute: str | None) -> np.ndarray:
    """Lengths to the centimetre, or each way's attribute shared out by length."""
    metres = np.array([piece.metres for piece in pieces])
    if attribute is None:
        return metres.round(2)
    way_metres: dict[Id, float] = defaultdict(float)
    for piece in pieces:
        way_metres[piece.way.id] += piece.metres * (not piece.is_copy)
    demands = np.zeros(len(pieces))
    for row in np.flatnonzero(wanted):
        way = pieces[row].way
        value = tag(way.tags, attribute) or tag(way.tags, attribute.lower()) or "0"
        require(
            is_number(value) and 0 <= float(value) < np.inf,
            f"{way.name}: {attribute} is {value!r}, but must be a number, 0 or more",
        )
        demands[row] = float(value) * metres[row] / (way_metres[way.id] or 1)
    return demands
