"""Choosing the junction that serves as a map's depot."""

import numpy as np

from epose.errors import InputError, require
from epose.problem.arc_paths import TurnNetwork
from epose.problem.distance_metrics import metres_between
from epose.problem.instance import Id
from epose.problem.options import Options
from epose.roads.road_network import Piece

MAX_DEPOT_METRES = 500.0


def place_depot(
    options: Options,
    junctions: list[Id],
    coords: np.ndarray,
    pieces: list[Piece],
    network: TurnNetwork,
    worth: np.ndarray,
) -> tuple[int, str]:
    """The depot's junction and a note on it. `worth` is that of each arc's component."""
    usable = network.allowed & (worth > 0)
    require(usable.any(), "no street of this map can be driven along and left again")
    if options.depot is None:
        central = np.unique(network.tails[usable & (worth == worth.max())])
        middle = coords[central].mean(axis=0, keepdims=True)
        depot = central[metres_between(coords[central], middle).argmin()]
        how = "No depot was given, so it is the central junction"
    elif (point := options.depot_point()) is not None:
        away = _metres_to_pieces(pieces, point).repeat(2)
        near = usable & (away <= MAX_DEPOT_METRES)
        require(
            near.any(),
            f"the depot {point[0]},{point[1]} is {away[usable].min():,.0f} m from the nearest "
            f"street, and the limit is {MAX_DEPOT_METRES:.0f} m; write it as LAT,LON",
        )
        # A stub that clipping has cut off is no place for a depot when the network is as near.
        near &= worth >= 0.1 * worth[near].max()
        nearby = np.unique(network.tails[near & (worth == worth[near][away[near].argmin()])])
        metres = metres_between(coords[nearby], np.array([point]))
        depot = nearby[metres.argmin()]
        how = f"The depot is {metres.min():.0f} m from the given point, at the junction"
    else:
        depot = next((k for k, node in enumerate(junctions) if str(node) == str(options.depot)), -1)
        if depot not in network.tails[usable]:
            raise InputError(f"depot {options.depot} is neither LAT,LON nor a usable junction's id")
        how = "The depot is the junction"
    return int(depot), f"{how} {junctions[depot]} ({coords[depot, 0]:.6f},{coords[depot, 1]:.6f})."


def _metres_to_pieces(pieces: list[Piece], point: tuple[float, float]) -> np.ndarray:
    import shapely

    flatten = 111_195 * np.array([1, np.cos(np.radians(point[0]))])  # metres per degree
    owners = np.arange(len(pieces)).repeat([len(piece.shape) for piece in pieces])
    offsets = (np.concatenate([piece.shape for piece in pieces]) - point) * flatten
    return shapely.distance(shapely.linestrings(offsets, indices=owners), shapely.Point(0, 0))
