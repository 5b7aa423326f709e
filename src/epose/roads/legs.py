"""The quickest legal paths between stops on a map."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from epose.errors import InputError, require
from epose.problem.options import MAX_MATRIX_STOPS, require_within
from epose.problem.street_map import RoadLegs
from epose.roads.crop import Crop
from epose.roads.profiles import Profile, profile_named, traffic_factor
from epose.roads.road_network import RoadNetwork
from epose.roads.sources import file_network, graph_network, map_format, maps_extra
from epose.system.files import as_path, check_readable

if TYPE_CHECKING:
    from epose.roads.kerbs import Kerbs

FAR_METRES = 100.0  # a stop further from its street is reported
OFF_MAP_METRES = 500.0  # beyond the map's edge, it is refused
REMOTE_METRES = 2000.0  # and so it is anywhere
_WIDENINGS = (1, 4, 16)
_NAMED = 5


def road_legs(
    source: Any,
    coords: np.ndarray,
    terminals: Sequence[int],
    describe: Callable[[int], str],
    *,
    profile: str | None = None,
    traffic: float | None = None,
    speed: float | None = None,
) -> tuple[RoadLegs, list[str]]:
    """The legs between all `coords` (lat, lon) on a map file or a networkx graph, and notes.

    `terminals` are the positions of depots and sites, and `describe` names a position in messages.
    `speed`, in km/h, replaces the map's speeds.
    """
    require_within(len(coords), MAX_MATRIX_STOPS // 2, "stops on a map")
    traveller = profile_named(profile)
    factor = traffic_factor(traveller, 1.0 if speed and traffic is None else traffic)
    with maps_extra():
        from epose.roads.kerbs import Kerbs

    for widening in _WIDENINGS:
        crop = Crop(coords, widening)
        network = _read(source, traveller, crop)
        kerbs = Kerbs(network, coords)
        # The road that joins a stop's own street to the others may lie outside what was read.
        if not network.cropped or all(crop.meets([at]) for at in kerbs.passed_over(FAR_METRES)):
            break
    _require_on_the_map(kerbs, describe)
    graph, two_sided = kerbs.leg_graph(terminals, factor, speed)
    metres, seconds = graph.matrices()
    if speed:
        seconds = metres * (3.6 * factor / speed)
    originals = [piece for piece in network.pieces if not piece.is_copy]
    shapes, names = [piece.shape for piece in originals], [piece.way.name for piece in originals]
    pace = f"{speed:g} km/h" if speed else "the map's speeds"
    slowed = f", with times multiplied by {factor:g} for traffic" * (factor != 1)
    notes = [f"Legs are the quickest legal roads for {traveller} at {pace}{slowed}."]
    notes += [*network.notes, *_far_stops(kerbs.snaps.away, describe)]
    return RoadLegs(metres, seconds, two_sided, graph.line, network.from_osm, shapes, names), notes


def _read(source: Any, profile: Profile, crop: Crop) -> RoadNetwork:
    if not isinstance(source, str | PathLike):
        require(hasattr(source, "is_directed"), "the map must be a file's path or a networkx graph")
        return graph_network(source, profile)
    path = as_path(source)
    check_readable(path)
    with path.open("rb") as file:
        kind = map_format(file.read(4096))
    if kind is None:
        raise InputError(f"{path} is no map; give an OpenStreetMap, GeoJSON or GraphML file")
    try:
        return file_network(path, kind, profile, crop)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path} ')}") from None


def _require_on_the_map(kerbs: "Kerbs", describe: Callable[[int], str]) -> None:
    away, network = kerbs.snaps.away, kerbs.network
    limits = np.where(kerbs.index.covers(kerbs.places), REMOTE_METRES, OFF_MAP_METRES)
    if not len(off := np.flatnonzero(away > limits)):
        return
    (south, west), (north, east) = network.coords.min(axis=0), network.coords.max(axis=0)
    extent = f"; the map spans {south:.4f},{west:.4f} to {north:.4f},{east:.4f}"
    raise InputError(
        f"{len(off):,} stop(s) are off the map, far from any street that {network.profile} can "
        f"reach and leave: {_listed(off, away, describe)}. Correct their lat and lon, or use a "
        f"larger extract{extent * (not network.cropped)}"
    )


def _far_stops(away: np.ndarray, describe: Callable[[int], str]) -> list[str]:
    far = np.flatnonzero(away > FAR_METRES)
    if not len(far):
        return [f"Every stop lies within {np.ceil(away.max()):.0f} m of its street."]
    return [
        f"{len(far):,} stop(s) lie far from the nearest usable street, and the way there is not "
        f"counted: {_listed(far, away, describe)}."
    ]


def _listed(stops: np.ndarray, away: np.ndarray, describe: Callable[[int], str]) -> str:
    furthest = stops[np.argsort(-away[stops], kind="stable")][:_NAMED].tolist()
    rest = f" and {len(stops) - _NAMED:,} more" * (len(stops) > _NAMED)
    return ", ".join(f"{describe(stop)} ({away[stop]:,.0f} m)" for stop in furthest) + rest
