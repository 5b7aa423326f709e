"""Demands and capacity as whole units, so that 0.1 + 0.1 + 0.1 fits 0.3."""

from dataclasses import dataclass

import numpy as np

from epose.errors import require

UNLIMITED = 2**62
# Fractions are kept to this many significant digits of the largest quantity.
DIGITS = 12


@dataclass(frozen=True, eq=False)
class Loads:
    demand: np.ndarray  # (n,) int64 units
    capacity: int  # units; UNLIMITED when there is none
    scale: int  # units per 1 in the file

    @classmethod
    def of(cls, demand: np.ndarray, capacity: float | None) -> "Loads":
        quantities = np.append(demand, capacity or 0).astype(float)
        finest = min(300, max(0, DIGITS - 1 - int(np.floor(np.log10(quantities.max() or 1)))))
        scale = next(
            (10**digits for digits in range(finest) if _is_whole(quantities * 10.0**digits).all()),
            10**finest,
        )
        require(
            quantities.sum() * scale < UNLIMITED,
            f"the demands add up to {quantities.sum():g}, which is too large; use a larger unit",
        )
        units = _to_units(quantities, scale)
        require(capacity is None or units[-1] > 0, f"capacity {capacity} is tiny beside demands")
        return cls(units[:-1], UNLIMITED if capacity is None else int(units[-1]), scale)

    @property
    def limited(self) -> bool:
        return self.capacity != UNLIMITED

    def units(self, quantities: np.ndarray) -> np.ndarray:
        """Quantities in units, as floats: a solution may split a demand finer than one unit."""
        scaled = quantities * float(self.scale)
        return np.where(_is_whole(scaled), np.rint(scaled), scaled)

    def quantity(self, units: float) -> int | float:
        """Units back in the file's terms."""
        return plain_number(float(units) / self.scale)


def plain_number(value: float) -> int | float:
    """A Python number that prints without '.0' when it is whole."""
    return int(value) if float(value).is_integer() and abs(value) < 2**53 else float(value)


def _is_whole(values: np.ndarray) -> np.ndarray:
    return np.abs(values - np.rint(values)) <= 1e-15 * np.abs(values)


def _to_units(quantities: np.ndarray, scale: int) -> np.ndarray:
    # Rounding down lets six sixths fit into one, whatever their last digit.
    scaled = quantities * float(scale)
    return np.where(_is_whole(scaled), np.rint(scaled), np.floor(scaled)).astype(np.int64)
