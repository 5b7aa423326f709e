"""Stops that lie far from the rest, because of a slip that would explain it."""

from collections.abc import Callable

import numpy as np

from epose.errors import InputError, require
from epose.problem.distance_metrics import metres_between

_FAR_METRES = 100_000
_OPEN_SEA_METRES = 500_000  # around 0, 0
_GRID_FROM = 10_000  # national grids are far from their origin, and textbook planes are not

Describe = Callable[[int], str]  # a place -> "line 4: Bakery"


def check_degrees(coords: np.ndarray, describe: Describe) -> list[str]:
    """Returns a warning of a far stop that no slip explains."""
    if not (np.abs(coords) <= (90, 180)).all():
        return []  # the instance refuses those outside the globe, with the bound
    is_null = (coords == 0).all(axis=1)
    if is_null.any() and not is_null.all():
        row = int(is_null.argmax())
        require(
            metres_between(coords[~is_null], coords[[row]]).min() < _OPEN_SEA_METRES,
            f"{describe(row)} lies at 0, 0, out at sea, as if its position is missing; "
            "correct it or remove the row",
        )
    middle = np.median(coords, axis=0, keepdims=True) if len(coords) > 2 else coords[:1]
    metres = metres_between(coords, middle)
    near = max(_FAR_METRES, 10 * float(np.quantile(metres, 0.5, method="lower")))
    far = np.flatnonzero(metres > near)
    for slip, mended in _mended(coords[far], middle, "lat and lon"):
        is_explained = metres_between(mended, middle) < np.minimum(near, metres[far] / 10)
        for row in far[is_explained & (np.abs(mended) <= (90, 180)).all(axis=1)][:1].tolist():
            raise _refusal(describe(row), coords[row], f"{metres[row] / 1000:,.0f} km", slip)
    row = int(metres.argmax())
    warning = f"Warning: {describe(row)} lies {metres[row] / 1000:,.0f} km from most stops."
    return [warning] * (len(far) > 0 and len(coords) > 2)


def check_grid(coords: np.ndarray, describe: Describe) -> None:
    """For eastings and northings."""
    middle = np.median(coords, axis=0, keepdims=True)
    if len(coords) < 4 or (np.abs(middle) < _GRID_FROM).any():
        return
    lengths = np.hypot(*(coords - middle).T)
    near = 10 * float(np.quantile(lengths, 0.75, method="lower"))
    far = np.flatnonzero(lengths > 10 * near)
    for slip, mended in _mended(coords[far], middle, "x and y"):
        for row in far[np.hypot(*(mended - middle).T) < near][:1].tolist():
            raise _refusal(describe(row), coords[row], "far", slip)


def look_like_degrees(coords: np.ndarray) -> bool:
    """Whether x and y are crowded into a small spot of the globe, as a GIS writes lon and lat."""
    sizes = np.abs(coords).max(axis=0)
    return bool(
        len(coords) > 2
        and sizes.min() <= 90
        and 5 < sizes.max() <= 180
        and (np.ptp(coords, axis=0) < 1).all()
        and (coords.round(2) != coords).any()
    )


def _mended(points: np.ndarray, middle: np.ndarray, axes: str) -> list[tuple[str, np.ndarray]]:
    is_repeat = (points == points[:, ::-1]) & (
        np.abs(points - middle) >= np.abs(points - middle[:, ::-1])
    )
    shifts = ((10, 1), (0.1, 1), (1, 10), (1, 0.1))
    return [
        ("its position is missing", np.where(points == 0, middle, points)),
        (f"{axes} are swapped", points[:, ::-1]),
        ("a minus sign is wrong", np.copysign(points, middle)),
        (f"one number was entered for both {axes}", np.where(is_repeat, middle, points)),
        *(("a decimal point has slipped", points * shift) for shift in shifts),
    ]


def _refusal(place: str, point: np.ndarray, how_far: str, slip: str) -> InputError:
    return InputError(
        f"{place} lies at {point[0]:.10g}, {point[1]:.10g}, {how_far} from the other stops, "
        f"as if {slip}; correct it or remove the row"
    )
