"""Where on the roads a vehicle stands while it serves a stop."""

from typing import NamedTuple

import numpy as np
import shapely

from epose.problem.distance_metrics import metres_between
from epose.roads.globe import flattened, unbroken
from epose.roads.pieces import Piece


class Snaps(NamedTuple):
    """Arrays have one entry per stop."""

    piece: np.ndarray
    along: np.ndarray  # metres from the piece's first node
    away: np.ndarray  # metres from the stop


class StreetIndex:
    def __init__(self, pieces: list[Piece]) -> None:
        self.pieces, self.origin = pieces, pieces[0].shape[0]
        points = flattened(np.concatenate([piece.shape for piece in pieces]), self.origin)
        owners = np.arange(len(pieces)).repeat([len(piece.shape) for piece in pieces])
        self.lines = shapely.linestrings(points, indices=owners)
        self.low, self.high = points.min(axis=0), points.max(axis=0)

    def snap(self, places: np.ndarray, usable: np.ndarray) -> Snaps:
        """To the nearest point of the pieces that the mask allows."""
        candidates = np.flatnonzero(usable)
        points = shapely.points(flattened(places, self.origin))
        nearest = candidates[shapely.STRtree(self.lines[candidates]).nearest(points)]
        found = [
            _nearest_point(self.pieces[piece].shape, place)
            for piece, place in zip(nearest.tolist(), places, strict=True)
        ]
        return Snaps(nearest, *np.transpose(found))

    def covers(self, places: np.ndarray) -> np.ndarray:
        """Whether each place lies in the box round all the streets."""
        points = flattened(places, self.origin)
        return ((self.low <= points) & (points <= self.high)).all(axis=1)


def part_of(shape: np.ndarray, start: float, end: float) -> np.ndarray:
    """The points of a line between two distances along it."""
    reached = np.append(0, metres_between(shape[:-1], shape[1:]).cumsum())
    lat, lon = (np.interp([start, end], reached, axis) for axis in unbroken(shape, shape[0, 1]).T)
    ends = unbroken(np.array([lat, lon]).T, 0)
    inner = shape[(start + 1e-6 < reached) & (reached < end - 1e-6)]
    return np.concatenate([ends[:1], inner, ends[1:]])


def _nearest_point(shape: np.ndarray, place: np.ndarray) -> tuple[float, float]:
    """How far along the line it is, and how far from the place."""
    points = flattened(shape, place)
    starts, steps = points[:-1], np.diff(points, axis=0)
    shares = (-(starts * steps).sum(axis=1) / (steps**2).sum(axis=1).clip(1e-12)).clip(0, 1)
    away = np.linalg.norm(starts + shares[:, None] * steps, axis=1)
    step, metres = away.argmin(), metres_between(shape[:-1], shape[1:])
    return metres[:step].sum() + shares[step] * metres[step], away[step]
