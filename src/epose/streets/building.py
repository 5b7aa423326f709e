"""From a road network to an arc instance: the streets to serve, and the crews that serve them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from epose.errors import require
from epose.problem.arc_paths import U_TURN_METRES, TurnNetwork, TurnRules
from epose.problem.edges import Edges
from epose.problem.instance import ArcInstance
from epose.problem.loads import Loads
from epose.problem.options import Options
from epose.problem.street_map import StreetMap
from epose.roads.road_network import Piece, RoadNetwork
from epose.streets import turning
from epose.streets.choosing import choose, matching
from epose.streets.crews import Crews
from epose.streets.depot import Terminals
from epose.streets.selection import Selection

_U_TURN_METRES = {"bike": 20.0, "foot": 0.0}
UNREACHABLE = "unreachable from the depot and back"
NO_TURNING = "reachable only by turning round in a tunnel, driveway or car park"
STUB = "only a stub that the edge of the map cut off"


def street_instance(
    name: str, roads: RoadNetwork, options: Options, selection: Selection
) -> ArcInstance:
    profile, area = roads.profile, _area(selection)
    wanted, demand, passed_over = choose(roads.pieces, selection, profile, area)
    is_stub = turning.stubs(roads, wanted)
    sided = np.full(len(wanted), selection.both_sides)
    if selection.both_sides_on is not None:
        sided |= matching(roads.pieces, selection.both_sides_on, profile, "--both-sides-on")
    pieces, ends, banned, origin = _split_sides(roads, wanted & ~is_stub & sided)
    wanted, demand, is_stub = (wanted & ~is_stub)[origin], demand[origin], is_stub[origin]
    metres, oneway, street = (
        np.array([getattr(piece, field) for piece in pieces])
        for field in ("metres", "oneway", "number")
    )
    legal = turns = TurnRules(banned, street, _U_TURN_METRES.get(profile.name, U_TURN_METRES))
    terminals = Terminals(roads, pieces, TurnNetwork(ends, metres, oneway, [0], legal), wanted)
    crews = Crews(options, selection, profile, terminals, area)
    places = terminals.junctions
    if profile.motorised:
        turns = turns._replace(no_turning=turning.no_turning(pieces, wanted))
        closed = turning.needless_driveways(pieces, ends, oneway, wanted, places, turns)
        turns = turns._replace(closed=closed)

    network = TurnNetwork(ends, metres, oneway, places, turns)
    required = wanted & _within_reach(network, terminals)
    require(required.any(), "none of the chosen streets can be reached from the depot")
    lost = wanted & ~required
    lawful = lost
    if lost.any():
        lawful = _within_reach(TurnNetwork(ends, metres, oneway, places, legal), terminals)
    left_out = {UNREACHABLE: lost & ~lawful, NO_TURNING: lost & lawful, STUB: is_stub}
    fates = {"to serve": required} | {why: mask[origin] for why, mask in passed_over.items()}
    streets = StreetMap(
        names=[piece.way.name for piece in pieces],
        shapes=[piece.shape for piece in pieces],
        turns=turns,
        left_out={int(e): why for why, mask in left_out.items() for e in np.flatnonzero(mask)},
        roundabout=np.array([piece.way.is_roundabout for piece in pieces]),
        speeds=(crews.kmh / 3.6, crews.serve_kmh / 3.6),
        from_osm=roads.from_osm,
        verb={"bike": "ride", "foot": "walk"}.get(profile.name, "drive"),
    )
    notes = *roads.notes, _census(fates | left_out, origin, metres), *terminals.notes, crews.note
    tails, heads = ([piece.nodes[end] for piece in pieces] for end in (0, -1))
    edges = Edges(tails, heads, metres, demand, required, oneway, streets=streets, notes=notes)
    depot = roads.junctions[crews.depot]
    # Under rules, a fleet that cannot carry it all gets a partial plan instead of a refusal.
    can_carry = (options.vehicles or math.inf) * crews.capacities[0] >= demand[required].sum()
    if can_carry and not crews.has_rules:
        return edges.instance(name, replace(options, depot=depot))
    instance = edges.instance(name, Options(problem=options.problem, depot=depot))
    loads = _loads(demand * required, crews.capacities)
    return replace(instance, loads=loads, rules=crews.rules(pieces, required, loads))


def _area(selection: Selection) -> Any:
    if selection.area is None:
        return None
    from epose.roads.geojson import read_area

    return read_area(selection.area)


def _loads(demand: np.ndarray, capacities: list[float]) -> Loads:
    """In units that fit every vehicle's capacity, with the greatest of them as the limit."""
    limited = [capacity for capacity in capacities if capacity < math.inf]
    most = max(capacities)
    loads = Loads.of(np.append(demand, limited), most if most < math.inf else None)
    return replace(loads, demand=loads.demand[: len(demand)])


def _within_reach(network: TurnNetwork, terminals: Terminals) -> np.ndarray:
    """Per edge, whether a vehicle can get there and back."""
    for graph, start, goals in (
        (network.graph, network.source, network.arrivals),
        (network.graph.T, network.sink, network.departures),
    ):
        others = list(zip(terminals.junctions, terminals.labels, strict=True))[1:]
        reached = breadth_first_order(graph, start, return_predecessors=False) if others else []
        for junction, label in others:
            require(
                junction == terminals.junctions[0] or goals[junction] in reached,
                f"there is no legal way from {terminals.labels[0]} to {label} and back",
            )
    return np.isfinite(network.round_trips).reshape(-1, 2).any(axis=1)


def _census(fates: dict[str, np.ndarray], origin: np.ndarray, metres: np.ndarray) -> str:
    """What became of every piece. The two sides of a street count once."""
    counts, unaccounted = [], np.ones(origin.max() + 1, bool)
    for fate, mask in fates.items():
        edges = np.flatnonzero(mask & unaccounted[origin])
        edges = edges[np.unique(origin[edges], return_index=True)[1]]
        unaccounted[origin[edges]] = False
        if len(edges):
            counts.append(f"{len(edges):,} ({metres[edges].sum():,.0f} m) {fate}")
    return f"Of {(~unaccounted).sum():,} street segments: {'; '.join(counts)}."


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
