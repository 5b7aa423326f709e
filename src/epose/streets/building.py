"""From roads to an arc instance: edges between junctions, the depot, and what can be served."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from epose.errors import require
from epose.problem.arc_paths import TurnNetwork, TurnRules
from epose.problem.distance_metrics import metres_between
from epose.problem.edges import Edges
from epose.problem.instance import ArcInstance, Id
from epose.problem.options import MAX_EDGES, Options, require_within
from epose.problem.street_map import StreetMap
from epose.streets.depot import place_depot
from epose.streets.roads import Piece, Roads, Way, road_class, tag
from epose.streets.selection import Selection
from epose.system.text import is_number


def street_instance(name: str, roads: Roads, options: Options, selection: Selection) -> ArcInstance:
    require(roads.ways, "the map has no drivable streets")
    pieces = _select(_cut_at_junctions(roads), selection)
    require_within(len(pieces), MAX_EDGES, "street segments")
    junctions = list(dict.fromkeys(piece.nodes[end] for piece in pieces for end in (0, -1)))
    position = {junction: index for index, junction in enumerate(junctions)}
    ends = np.array([(position[piece.nodes[0]], position[piece.nodes[-1]]) for piece in pieces])
    metres, oneway, wanted, demand = (
        np.array([getattr(piece, field) for piece in pieces])
        for field in ("metres", "oneway", "wanted", "demand")
    )
    turns = TurnRules(_banned_turns(roads, pieces), np.array([piece.number for piece in pieces]))

    network = TurnNetwork(ends, metres, oneway, [0], turns)
    component = network.components
    # What a set of mutually reachable arcs is worth: the metres in it that are to be served.
    worth = np.bincount(component, (metres * wanted).repeat(2) + 1e-6)
    worth[np.bincount(component) < 2] = 0
    coords = np.array([roads.places[junction] for junction in junctions])
    depot, note = place_depot(options, junctions, coords, pieces, network, worth[component])
    trips = TurnNetwork(ends, metres, oneway, [depot], turns).round_trips
    reachable = np.isfinite(trips).reshape(-1, 2).any(axis=1)
    require((wanted & reachable).any(), "none of the chosen streets can be reached from the depot")

    unreachable = np.flatnonzero(wanted & ~reachable)
    names = [_street_name(piece.way) for piece in pieces]
    shapes = [piece.shape for piece in pieces]
    from_osm = any("highway" in way.tags for way in roads.ways)
    edges = Edges(
        [piece.nodes[0] for piece in pieces],
        [piece.nodes[-1] for piece in pieces],
        metres,
        demand,
        required=wanted & reachable,
        oneway=oneway,
        streets=StreetMap(names, shapes, turns, unreachable, from_osm),
        notes=(*roads.notes, note),
    )
    return edges.instance(name, replace(options, depot=junctions[depot]))


def _cut_at_junctions(roads: Roads) -> list[Piece]:
    uses = Counter(node for way in roads.ways for node in way.nodes)
    row_of = {node: row for row, node in enumerate(uses)}
    places = np.array([roads.places[node] for node in uses])
    require(
        (np.abs(places) <= (90, 180)).all(),
        "the coordinates are not degrees of latitude and longitude; save the map in EPSG:4326",
    )
    points = places[[row_of[node] for way in roads.ways for node in way.nodes]]
    steps = metres_between(points[:-1], points[1:])
    pieces: list[Piece] = []
    offset = 0
    for way in roads.ways:
        last = len(way.nodes) - 1
        cuts = [k for k, node in enumerate(way.nodes) if k in (0, last) or uses[node] > 1]
        # A loop is cut in two, so that the ends of an edge always tell its direction.
        cuts += [(a + b) // 2 for a, b in pairwise(cuts) if way.nodes[a] == way.nodes[b]]
        for a, b in pairwise(sorted(cuts)):
            shape, metres = (
                points[offset + a : offset + b + 1],
                steps[offset + a : offset + b].sum(),
            )
            pieces.append(Piece(len(pieces), way, way.nodes[a : b + 1], shape, metres, way.oneway))
        offset += last + 1
    return pieces


def _select(pieces: list[Piece], selection: Selection) -> list[Piece]:
    """Mark what is wanted. A street to serve on both sides becomes two one-way pieces."""
    classes = set(selection.classes)
    wanted = np.array([road_class(piece.way.tags) in classes for piece in pieces])
    if selection.area is not None:
        import shapely

        from epose.streets.geojson import read_area

        lines = [shapely.LineString(piece.shape[:, ::-1]) for piece in pieces]
        middles = shapely.line_interpolate_point(lines, 0.5, normalized=True)
        wanted &= shapely.intersects(read_area(selection.area), middles)
    demands = _demands(pieces, wanted, selection.demand)
    if selection.demand is not None:
        wanted &= demands > 0
    require(wanted.any(), "no street matches --roads, --area and --demand, or is a public street")
    chosen = []
    for piece, is_wanted, demand in zip(pieces, wanted.tolist(), demands, strict=True):
        sided = selection.both_sides and is_wanted and not piece.oneway
        chosen.append(piece._replace(wanted=is_wanted, demand=demand, oneway=piece.oneway or sided))
        if sided:
            chosen.append(chosen[-1]._replace(nodes=piece.nodes[::-1], shape=piece.shape[::-1]))
    return chosen


def _demands(pieces: list[Piece], wanted: np.ndarray, attribute: str | None) -> np.ndarray:
    """Lengths to the centimetre, or each way's attribute shared out by length."""
    metres = np.array([piece.metres for piece in pieces])
    if attribute is None:
        return metres.round(2)
    way_metres: dict[Id, float] = defaultdict(float)
    for piece in pieces:
        way_metres[piece.way.id] += piece.metres
    demands = np.zeros(len(pieces))
    for row in np.flatnonzero(wanted):
        way = pieces[row].way
        value = tag(way.tags, attribute) or tag(way.tags, attribute.lower()) or "0"
        require(
            is_number(value) and 0 <= float(value) < np.inf,
            f"{_street_name(way)}: {attribute} is {value!r}, but must be a number, 0 or more",
        )
        demands[row] = float(value) * metres[row] / (way_metres[way.id] or 1)
    return demands


def _banned_turns(roads: Roads, pieces: list[Piece]) -> np.ndarray:
    leaving: dict[Id, list[int]] = defaultdict(list)
    for edge, piece in enumerate(pieces):
        leaving[piece.nodes[0]].append(2 * edge)
        leaving[piece.nodes[-1]].append(2 * edge + 1)

    def first_step(arc: int) -> Id:
        return pieces[arc // 2].nodes[-2 if arc % 2 else 1]

    banned = []
    for rule in roads.restrictions:
        exits = leaving.get(rule.via, [])
        for back in (arc for arc in exits if pieces[arc // 2].way.id == rule.from_way):
            named = [arc for arc in exits if pieces[arc // 2].way.id == rule.to_way]
            if rule.from_way == rule.to_way:  # the same way leads both on and back
                turns_round = rule.kind.endswith("u_turn")
                named = [
                    arc for arc in named if (first_step(arc) == first_step(back)) == turns_round
                ]
            forbidden = named if rule.kind.startswith("no_") else set(exits) - set(named)
            banned += [(back ^ 1, arc) for arc in forbidden]
    return np.array(banned, np.int64).reshape(-1, 2)


def _street_name(way: Way) -> str:
    name = way.tags.get("name") or way.tags.get("ref")
    name = " / ".join(map(str, name)) if isinstance(name, list) else name
    return str(name) if name else f"unnamed {road_class(way.tags).replace('_', ' ')}"
