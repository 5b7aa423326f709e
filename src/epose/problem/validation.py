"""Checks that stops and edges share, with messages that point into the input."""

from collections.abc import Callable
from typing import Any

import numpy as np

from epose.errors import InputError, require
from epose.problem.instance import Instance
from epose.problem.itinerary import LENGTH_TOLERANCE
from epose.problem.options import MAX_VALUE

Describe = Callable[[int], str]  # a row's position -> "node 4 (line 9)"


def numbers(values: Any, what: str) -> np.ndarray:
    """A new float array, with NaN for None."""
    try:
        return np.array(values, float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{what} must be an array of numbers: {error}") from None


def require_legs(matrix: np.ndarray, what: str, describe: Describe) -> None:
    """As `require_usable`, but inf stands for a leg with no road."""
    np.fill_diagonal(matrix, 0)  # often a placeholder, and never driven
    if not 0 <= matrix.min() <= matrix.max() <= MAX_VALUE:
        require_usable(np.where(matrix == np.inf, 0, matrix), what, describe)


def require_usable(values: np.ndarray, what: str, describe: Describe, signed: bool = False) -> None:
    """Every value is finite, of a workable size and, unless `signed`, not negative."""
    lowest = -MAX_VALUE if signed else 0
    for cell in np.argwhere(~((values >= lowest) & (values <= MAX_VALUE)))[:1]:
        value = values[tuple(cell)]
        if not np.isfinite(value):
            fault = "is not finite; give a number"
        elif abs(value) > MAX_VALUE:
            fault = f"is beyond the limit of {MAX_VALUE:g}; use a larger unit"
        else:
            fault = "is negative; it must be zero or more"
        raise InputError(f"{describe(cell[0])}: {what} {value:.12g} {fault}")


def require_demands_fit(instance: Instance, describe: Describe, remedy: str) -> None:
    loads = instance.loads
    for row in np.flatnonzero(loads.demand > loads.capacity).tolist():
        raise InputError(
            f"{describe(row)}: demand {loads.quantity(loads.demand[row])} is above the capacity "
            f"{loads.quantity(loads.capacity)}; {remedy}"
        )


def require_fleet_suffices(instance: Instance) -> None:
    loads, total = instance.loads, int(instance.loads.demand.sum())
    require(
        instance.vehicles is None or instance.vehicles * loads.capacity >= total,
        f"{instance.vehicles} vehicles of capacity {loads.quantity(loads.capacity)} cannot carry "
        f"the total demand {loads.quantity(total)}; allow more with --vehicles",
    )


def require_within_reach(trips: np.ndarray, limit: float | None, describe: Describe) -> None:
    """Nothing breaks the length limit even on a route of its own."""
    if limit is not None and trips.max(initial=0) > limit * (1 + LENGTH_TOLERANCE):
        row = int(trips.argmax())
        raise InputError(
            f"{describe(row)}: the round trip from the depot alone is {trips[row]:.12g} long, "
            f"above the length limit {limit:.12g}; raise --max-length"
        )
