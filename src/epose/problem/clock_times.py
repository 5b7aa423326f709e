"""Times written as "08:30", "15min", `time` or `timedelta`, turned into seconds."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date, time, timedelta
from typing import Any

import numpy as np

from epose.errors import require
from epose.problem.operations import Operations
from epose.system.units import clock_of, seconds_of


class TimeReader:
    """Converts times, and remembers how they were written."""

    def __init__(self) -> None:
        self.has_units = False
        self.bare: str | None = None  # the first time that was a plain number

    def in_seconds(self, operations: Operations) -> Operations:
        return replace(
            operations,
            fleet=[self._fields(vehicle, "shift", "max_duration") for vehicle in operations.fleet],
            sites=[self._fields(site, "window", "duration") for site in operations.sites],
            windows=self._times(operations.windows, "windows"),
            service_times=self._times(operations.service_times, "service_times"),
            release_times=self._times(operations.release_times, "release_times"),
        )

    def require_units(self) -> None:
        require(
            self.bare is None,
            f'{self.bare} could be seconds or minutes; write it as "10min" or "08:30", '
            "or add clock=True if all plain numbers are seconds",
        )

    def _fields(self, holder: Any, *names: str) -> Any:
        return replace(holder, **{name: self._times(getattr(holder, name), name) for name in names})

    def _times(self, values: Any, what: str) -> Any:
        if isinstance(values, str | time | timedelta):
            self.has_units = True
            if isinstance(values, time):
                return 3600 * values.hour + 60 * values.minute + values.second
            is_clock = isinstance(values, str) and ":" in values
            return clock_of(str(values), what) if is_clock else seconds_of(values, what)
        if values is None:
            return None
        if isinstance(values, Mapping):
            return {id_: self._times(value, what) for id_, value in values.items()}
        if not isinstance(values, list | tuple):
            array = np.asarray(values)
            is_dated = array.dtype.kind == "M" or isinstance(values, date)
            require(not is_dated, f'{what}: give times of day, such as "08:30"')
            if array.dtype.kind == "m":
                self.has_units = True
                return array / np.timedelta64(1, "s")
            if array.dtype.kind in "fiu":
                for bare in array[np.isfinite(array) & (array != 0)][:1]:
                    self.bare = self.bare or f"{what}: {bare:g}"
                return values
            if not array.ndim:
                return values
            values = array.tolist()
        return [self._times(value, what) for value in values]
