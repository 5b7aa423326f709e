"""A square table of legs, however it was stored, and the legs in it that have no road."""

import io
import re
from typing import Any, NamedTuple

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.cells import parse_ids
from epose.formats.tables.sheets import Row, Sheet
from epose.formats.tables.table import Table
from epose.problem.options import MAX_MATRIX_STOPS, MAX_VALUE, require_within

NPY_START = b"\x93NUMPY"
_LIMITS_OF_INTEGERS = (2**15 - 1, 2**16 - 1, 2**31 - 1, 2**32 - 1)


class Matrix(NamedTuple):
    values: np.ndarray  # (n, n) from row to column; inf where there is no road
    labels: list[str] | None
    caption: str  # the text around it, which may name its unit
    beside: Table  # a row for each stop, with any further columns
    notes: list[str]

    @classmethod
    def of(
        cls, values: np.ndarray, labels: list[str] | None, caption: str, beside: Table | None = None
    ) -> "Matrix":
        """NaN stands for a blank."""
        np.fill_diagonal(values, 0)
        rows = [Row(line, [""]) for line in range(1, len(values) + 1)]
        beside = beside or Table(Sheet([]), Row(0, [""]), rows, {})
        return cls(values, labels, caption, beside, _settle_missing_legs(values))


def array_matrix(source: Any) -> Matrix:
    """From the bytes of a .npy file, or from an array."""
    try:
        stored = np.load(io.BytesIO(source)) if isinstance(source, bytes) else np.asarray(source)
        is_square = stored.ndim == 2 and stored.shape[0] == stored.shape[1] > 0
        require(is_square, f"a matrix must be square, not of shape {stored.shape}")
        require_within(len(stored), MAX_MATRIX_STOPS, "stops in a distance matrix")
        require(stored.dtype.kind in "iuf", f"a matrix must hold numbers, not {stored.dtype}")
    except InputError:
        raise
    except (ValueError, EOFError) as error:
        raise InputError(f"not a readable matrix of numbers ({error})") from None
    return Matrix.of(stored.astype(float, order="C"), None, "")


def long_form_matrix(table: Table, role: str) -> Matrix:
    """From a row for each origin and destination."""
    count = len(table.rows)
    ends = list(map(str, parse_ids(table.filled("from") + table.filled("to"))))
    position = {label: place for place, label in enumerate(dict.fromkeys(ends))}
    require_within(len(position), MAX_MATRIX_STOPS, "stops in a distance matrix")
    origins, destinations = np.array([position[end] for end in ends]).reshape(2, count)
    legs, values = table.numbers(role, blank=np.nan), np.full((len(position),) * 2, np.nan)
    values[origins, destinations] = legs
    for row in np.flatnonzero(~np.isclose(values[origins, destinations], legs, equal_nan=True))[:1]:
        raise InputError(
            f"line {table.line_of(row)}: the leg from {ends[row]} to {ends[count + row]} is listed "
            "again with another value; keep one"
        )
    np.fill_diagonal(values, np.nan)
    is_one_direction = not (~np.isnan(values) & ~np.isnan(values.T)).any()
    if is_one_direction:
        values = np.fmin(values, values.T)
    matrix = Matrix.of(values, list(position), table.title(role))
    same = ["Each leg is listed once, and holds in both directions."] * is_one_direction
    return matrix._replace(notes=[*same, *matrix.notes, *table.notes()])


def is_triangle(values: np.ndarray) -> bool:
    """Whether one half is blank and the other full, as a symmetric table is often written."""
    if len(values) < 2 or np.isnan(values[0, 1]) == np.isnan(values[1, 0]):
        return False
    upper = ~np.tri(len(values), dtype=bool)
    return bool((np.isnan(values) == (upper if np.isnan(values[0, 1]) else upper.T)).all())


def _settle_missing_legs(values: np.ndarray) -> list[str]:
    notes, marks = [], []
    if is_triangle(values):
        values[:] = np.fmin(values, values.T)
        notes.append("Half of the matrix is blank, so each leg holds in both directions.")
    missing = np.isnan(values) | (values == np.inf)
    marks += ["blank or inf"] * bool(missing.any())
    while _is_sentinel(top := values.max(where=~missing, initial=0), values):
        missing |= values == top
        marks.append(f"{top:.0f}" if top < 1e15 else f"{top:.3g}")
    if marks:
        values[missing] = np.inf
        notes.append(f"Legs taken to have no road: {missing.sum():,} ({', '.join(marks)}).")
    return notes


def _is_sentinel(top: float, values: np.ndarray) -> bool:
    """A number that nobody measured, far above all the others."""
    if top < 9999:
        return False
    if top > MAX_VALUE:
        return bool((values == top).sum() > 1 or top >= 2**63 - 1 or _is_round(top))
    is_nines = bool(re.fullmatch(r"9+(\.9+)?", f"{top:.15g}"))
    if is_nines or top in _LIMITS_OF_INTEGERS:
        times = 10 if (values == top).sum() == 1 else 2
    elif top >= 1e5 and _is_round(top):
        times = 100
    else:
        return False
    others = values.max(where=values < top, initial=0)
    return bool(top >= times * others or (is_nines and _is_sentinel(others, values)))


def _is_round(value: float) -> bool:
    return bool(re.fullmatch(r"\d\.0+e.*", f"{value:.14e}"))
