"""Demands and capacities of many instances as whole units, so that no mask errs by rounding."""

import numpy as np

from epose.errors import InputError, require, require_choice
from epose.problem.loads import Loads
from epose.problem.validation import require_usable

DEMAND_UNITS = ("auto", "raw", "divided")
_PRECISION = 3e-7  # of a float32 quotient
_DENOMINATORS = np.arange(1, 2001)


def whole_loads(
    demand: np.ndarray, capacity: np.ndarray, demand_units: str = "auto"
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Demands (B, N) and capacities (B,) in units, and the units per 1 of each capacity (B,).

    `divided` demands are shares of the capacity, as RL4CO's generator returns them.
    """
    require_choice("demand_units", demand_units, DEMAND_UNITS)
    demand, capacity = _as_written(demand), _as_written(capacity).reshape(-1)
    require_usable(demand, "demand", "instance {}".format)
    require_usable(capacity, "capacity", "instance {}".format)
    for row in np.flatnonzero(capacity == 0):
        raise InputError(f"instance {row}: the capacity is 0")
    if demand_units == "divided" or (demand_units == "auto" and are_divided(demand, capacity)):
        demand = demand * capacity[:, None]
    both, scales = np.column_stack([demand, capacity]), np.ones(len(demand))
    units = np.rint(both).astype(np.int64)
    for row in np.flatnonzero(~_is_whole(both).all(1)):
        units[row] = _fractions_in_units(both[row])
        scales[row] = units[row, -1] / capacity[row]
    return units[:, :-1], units[:, -1], scales


def are_divided(demand: np.ndarray, capacity: np.ndarray) -> bool:
    """Whether demands are shares of a capacity above 1. Refuses those that could be either."""
    capacity = capacity.reshape(-1, 1)
    if demand.max() > 1 or capacity.max() <= 1 or _is_whole(demand).all():
        return False
    give_whole_demands = _is_whole(demand * capacity).all()
    # Taken as they stand, they must at least fill a vehicle, and look typed or measured.
    fill_a_vehicle = (demand.sum(1, keepdims=True) > capacity).any()
    if give_whole_demands and not (fill_a_vehicle and _is_whole(demand * 1000).all()):
        return True
    require(
        fill_a_vehicle and not give_whole_demands,
        f"no demand is above 1 while the capacity is {capacity.max():g}, so they may be shares of "
        "it; settle that with demand_units=raw or divided (data.demand_units in a config)",
    )
    return False


def _fractions_in_units(quantities: np.ndarray) -> np.ndarray:
    """Of one instance, whose capacity comes last. Three thirds must fit, however they are cut."""
    shares = quantities / quantities[-1]
    largest = np.unique(shares)[-2:, None]
    for denominator in _DENOMINATORS[_is_whole(largest * _DENOMINATORS).all(0)]:
        if _is_whole(shares * denominator).all():
            return np.rint(shares * denominator)
    loads = Loads.of(quantities[:-1], quantities[-1])
    return np.append(loads.demand, loads.capacity)


def _is_whole(values: np.ndarray) -> np.ndarray:
    return np.abs(values - np.rint(values)) <= np.minimum(_PRECISION * values, 1e-3)


def _as_written(values: np.ndarray) -> np.ndarray:
    """Through text, a float32 0.1 becomes the 0.1 that was meant."""
    if values.dtype != np.float32:
        return values.astype(float)
    distinct, which = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype(float)[which].reshape(values.shape)
