"""What a user gives for each stop or edge, as checked arrays."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from epose.errors import require
from epose.problem.validation import Describe, numbers, require_usable


@dataclass
class JobColumns:
    size: int
    unit: str  # what each entry is for, in messages
    describe: Describe
    position: Callable[[Any], int]  # of the job with an id

    def listed(self, values: Any) -> Any:
        """A dict by ids becomes a list, with None for the jobs that it leaves out."""
        if not isinstance(values, Mapping):
            return values
        by_position = {self.position(id_): value for id_, value in values.items()}
        return [by_position.get(position) for position in range(self.size)]

    def windows(self, values: Any) -> tuple[np.ndarray, np.ndarray]:
        if values is None:
            values = np.full((self.size, 2), np.nan)
        values = self.listed(values)
        if isinstance(values, list | tuple) and len(values) == 2 and all(map(_is_time, values)):
            values = [values] * self.size
        if isinstance(values, list | tuple):
            values = [(None, None) if pair is None else pair for pair in values]
        windows = numbers(values, "windows")
        require(
            windows.shape == (self.size, 2),
            f"there must be {self.size} windows of two times each, one per {self.unit}, "
            f"not shape {windows.shape}",
        )
        return (
            self.column(windows[:, 0], "the start of the window", 0),
            self.column(windows[:, 1], "the end of the window", math.inf),
        )

    def column(self, values: Any, what: str, default: Any) -> np.ndarray:
        """One value may stand for all, and `default` fills the blanks."""
        column = numbers(np.nan if values is None else self.listed(values), f"each {what}")
        require(
            column.shape in ((), (self.size,)),
            f"there must be one {what} for all, or {self.size}, one per {self.unit}, "
            f"not shape {column.shape}",
        )
        column = np.where(np.isnan(column), default, np.broadcast_to(column, self.size))
        is_open = np.isinf(default) & (column == math.inf)
        require_usable(np.where(is_open, 0, column), what, self.describe)
        return column

    def quantities(
        self, deliveries: Any, pickups: Any
    ) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
        """The names of the kinds of load, and (J, kinds) deliveries and pickups."""
        tables = [self._by_name(deliveries, "demand"), self._by_name(pickups, "pickup")]
        names = tuple(dict.fromkeys([*tables[0], *tables[1]])) or ("demand",)
        are_named = all(map(_is_named, (deliveries, pickups)))
        require(
            are_named or not all(tables) or tables[0].keys() == tables[1].keys(),
            "demands and pickups must have the same kinds of load",
        )
        nothing = np.zeros(self.size)
        first, second = (np.stack([t.get(name, nothing) for name in names], 1) for t in tables)
        return names, first, second

    def _by_name(self, values: Any, what: str) -> dict[str, np.ndarray]:
        if values is None:
            return {}
        if not _is_named(values):
            table = numbers(values, f"{what}s")
            require(
                table.ndim in (1, 2) and len(table) == self.size,
                f"there must be {self.size} {what}s, one per {self.unit}, not shape {table.shape}",
            )
            columns = table.reshape(self.size, -1).T
            values = {f"load {number}": column for number, column in enumerate(columns, 1)}
            values = {"demand": columns[0]} if len(columns) == 1 else values
        return {str(name): self.column(column, what, 0) for name, column in values.items()}


def _is_time(value: Any) -> bool:
    return value is None or np.isscalar(value)


def _is_named(loads: Any) -> bool:
    return isinstance(loads, Mapping) or hasattr(loads, "columns")  # as a data frame has
