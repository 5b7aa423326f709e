"""Where distances and travel times come from: a map, matrices, or straight lines at a speed."""

from dataclasses import dataclass, field

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.book import Book
from epose.formats.tables.cells import parse_ids
from epose.formats.tables.columns import spelling
from epose.formats.tables.headings import METRES, SECONDS, heading, unit_in
from epose.formats.tables.matrices import Matrix
from epose.formats.tables.places import Places
from epose.formats.tables.position_slips import look_like_degrees
from epose.formats.tables.table import Table
from epose.formats.tables.table_options import is_path, naming
from epose.formats.tables.time_columns import TIME_UNITS
from epose.problem.distance_metrics import Metric, metric_points, offset_length
from epose.problem.options import Options
from epose.problem.stops import Stops
from epose.system.files import as_path

_LENGTH_UNITS = {1: "metres", 1000: "kilometres", METRES["mi"]: "miles", METRES["ft"]: "feet"}
# Each range of km/h is too narrow for two readings to fit: of one unit, and of both.
_ROAD_SPEEDS = {1: (2.5, 140), 2: (8, 130)}
_SAMPLE = 200


@dataclass
class Travel:
    book: Book
    options: Options
    table: Table
    places: Places
    own: Matrix | None  # the main table, if it is a matrix
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        book, own = self.book, self.own
        self.map = book.options.map
        self.durations = book.matrix("durations") if book.has("durations") else None
        self.distances = book.matrix("distances") if book.has("distances") else own
        require(own is None or self.distances is own, "there are two matrices of distances")
        if self.map is not None:
            require(self.places.geographic, "--map needs stops with lat and lon")
            require(not (self.distances or self.durations), "give a map or matrices, not both")
        else:
            self.options.refuse("profile", "traffic", of="stops without --map")
        require(
            not (self.durations and self.options.speed), "give --durations or --speed, not both"
        )
        if self.distances and not self.durations and self._unit("distances", SECONDS):
            self.durations = self.distances
            require(not self.options.speed, "the matrix holds travel times already; drop --speed")
        if self.durations and self.places.coords is None and not self.distances:
            self.distances = self.durations
        self.seconds = self._unit("durations", SECONDS) if self.durations else None
        self.metres = self._metres()
        self.scale = 1.0  # from the input's unit of distance to the instance's

    @property
    def has_times(self) -> bool:
        return bool(self.map is not None or self.durations or self.options.speed)

    @property
    def has_real_units(self) -> bool:
        return bool(self.map is not None or self.seconds or (self.metres and self.options.speed))

    @property
    def in_metres(self) -> bool:
        return self.metres == self.scale

    @property
    def cost_is_time(self) -> bool:
        return self.durations is not None and self.distances is self.durations

    def _unit(self, which: str, sizes: dict[str, float]) -> float | None:
        matrix = getattr(self, which)
        return unit_in(matrix.caption, sizes) if matrix else None

    def _metres(self) -> float | None:
        """In one unit of distance, if that is known."""
        if self.distances:
            return None if self.cost_is_time else self._unit("distances", METRES)
        if self.places.geographic:
            return 1
        units = {METRES.get(self.table.unit(axis)) for axis in "xy"}
        require(len(units - {None}) < 2, f"{self.table.titles('xy')} must have the same unit")
        x, y = map(self.table.title, "xy")
        assert self.places.coords is not None
        require(
            units != {None}
            or self.table.is_chosen("x")
            or not look_like_degrees(self.places.coords),
            f"{x} and {y} look like degrees; if so, give --column 'lon={x}' --column 'lat={y}', "
            f"or the other way round, and if they are on a plane, give --column 'x={x}'",
        )
        is_grid = heading(x).key == "easting"
        return max(units - {None}, default=1 if is_grid else None)  # type: ignore[type-var]

    def stops(self, kept: np.ndarray) -> Stops:
        """With distances in the input's own unit."""
        matrix = self.distances and self._aligned(self.distances, "distances", kept)
        stops = self.places.stops(kept, matrix)
        if self.durations and not self.cost_is_time:
            stops.durations = self._aligned(self.durations, "durations", kept)
        return stops

    def set_units(self, stops: Stops, is_plain: bool) -> float:
        """Bring the stops to metres and seconds, unless times are plain. Returns the pace."""
        speed = self.options.speed
        if (
            not is_plain
            and self.durations
            and not (self.seconds and (self.metres or self.cost_is_time))
        ):
            self._infer_units(stops)
        require(
            is_plain or self.metres or not speed,
            "--speed is in km/h, but the distances have no unit; put km or m in the matrix's first "
            "cell, or in the headings, as in 'x (km)'",
        )
        self.scale = self.metres or 1
        if stops.durations is not None:
            stops.durations = stops.durations * (self.seconds or 1)
        if stops.matrix is not None:
            stops.matrix = stops.matrix * self.scale
        elif stops.metric == Metric.EUCLIDEAN and stops.coords is not None:
            stops.coords = stops.coords * self.scale
        if speed and self.map is None:
            return (1 if is_plain else 3.6) / speed
        return (self.seconds or 1) if self.cost_is_time else 1

    def longest_leg(self, stops: Stops, pace: float) -> tuple[float, float]:
        """Its length and its time, roughly."""
        sample = np.arange(0, len(stops.ids), len(stops.ids) // _SAMPLE + 1)
        lengths = _lengths(stops, sample)
        times = lengths * pace if stops.durations is None else stops.durations
        if stops.road_legs:
            lengths, times = stops.road_legs.metres, stops.road_legs.seconds
        length, time = (legs.max(where=legs < np.inf, initial=0) for legs in (lengths, times))
        return float(length), float(time)

    def _infer_units(self, stops: Stops) -> None:
        """Those under which vehicles drive at the speed of road traffic."""
        times = stops.matrix if stops.durations is None else stops.durations
        assert times is not None
        sample = np.arange(0, len(times), len(times) // _SAMPLE + 1)
        times = times[np.ix_(sample, sample)]
        driven = (times > 0) & np.isfinite(times)
        fitting: list[tuple[float | None, float]] = []
        if driven.any() and self.cost_is_time:  # a usual leg takes from 1 minute to 4 hours
            usual = np.median(times[driven])
            fitting = [(None, unit) for unit in (1, 60) if 60 <= usual * unit <= 4 * 3600]
        elif driven.any():
            slowest, fastest = _ROAD_SPEEDS[(self.metres is None) + (self.seconds is None)]
            speed = np.median(_lengths(stops, sample)[driven] / times[driven])
            fitting = [
                (metres, seconds)
                for metres in ([self.metres] if self.metres else [1, 1000])
                for seconds in ([self.seconds] if self.seconds else [1, 60])
                if slowest <= 3.6 * speed * metres / seconds <= fastest
            ]
        if len(fitting) == 1:
            unstated = "durations" if self.seconds is None else "distances"
            self.notes.append(f"The {unstated} state no unit; only this one fits road traffic.")
            self.metres, self.seconds = fitting[0]
        require(self.seconds, "the durations have no unit; write min or s in their first cell")

    def add_roads(self, stops: Stops, terminals: list[int]) -> None:
        from epose.roads.legs import road_legs

        assert stops.coords is not None
        stops.road_legs, notes = road_legs(
            as_path(self.map) if is_path(self.map) else self.map,
            stops.coords,
            terminals,
            stops.describe,
            profile=self.options.profile,
            traffic=self.options.traffic,
            speed=self.options.speed,
        )
        self.notes += notes

    def told(self, is_plain: bool = False) -> list[str]:
        length = _LENGTH_UNITS.get(self.metres or 0, "the input's own unit")
        time = TIME_UNITS.get(self.seconds or 0, "the input's own unit")
        if self.map is not None:
            return self.notes
        if self.cost_is_time:
            told = f"Legs cost their travel time, from the matrix, in {time}"
        elif self.distances:
            told = f"Distances are from the matrix, from row to column, in {length}"
        else:
            axes = ("lat", "lon") if self.places.geographic else ("x", "y")
            told = f"Distances are straight lines between {self.table.titles(axes)}, in {length}"
        if self.durations and not self.cost_is_time:
            told += f"; travel times are from {self.book.place_of('durations')}, in {time}"
        elif speed := self.options.speed:
            told += f", driven at {speed:g} {'per unit of time' if is_plain else 'km/h'}"
        matrices = {id(matrix): matrix for matrix in (self.distances, self.durations) if matrix}
        return [f"{told}.", *self.notes, *(n for m in matrices.values() for n in m.notes)]

    def _aligned(self, matrix: Matrix, companion: str, kept: np.ndarray) -> np.ndarray:
        """Its rows and columns in the order of the places."""
        if matrix is self.own and len(kept) == len(matrix.values) == len(self.places.ids):
            return matrix.values
        if matrix is self.own:
            require(len(self.places.ids) == len(matrix.values), "the matrix lacks a site or depot")
            return matrix.values[np.ix_(kept, kept)]
        with naming(self.book.place_of(companion if self.book.has(companion) else "durations")):
            rows = self._rows(matrix, kept)
        return matrix.values[np.ix_(rows, rows)]

    def _rows(self, matrix: Matrix, kept: np.ndarray) -> list[int]:
        places, table, size = self.places, self.table, len(matrix.values)
        labels = list(map(str, parse_ids(matrix.labels or [])))
        row_of = {spelling(label): row for row, label in enumerate(labels)}
        require(len(row_of) == len(labels), "two rows of the matrix have the same label")
        others = [c for role in ("id", "name") for c in table.columns.get(role, [])]
        choices = [places.ids] + [table.peek(c) + places.ids[len(table.rows) :] for c in others]
        found = [[row_of.get(spelling(own[place]), -1) for place in kept] for own in choices]
        best = min(found[places.are_numbered :] or found, key=lambda rows: rows.count(-1))
        if -1 not in best and not (places.are_numbered and not others):
            return best
        if labels in ([], list(map(str, range(size)))) or (places.are_numbered and not others):
            require(
                size == len(places.ids) == len(table.rows),
                f"the matrix has {size} rows for {len(table.rows)} rows of stops; label its rows "
                "and columns with the ids of the stops and sites",
            )
            return kept.tolist()
        missing = places.label(int(kept[best.index(-1)]))
        raise InputError(f"the matrix has no row for {missing}; label each with a stop's id")


def _lengths(stops: Stops, sample: np.ndarray) -> np.ndarray:
    if stops.matrix is not None:
        return stops.matrix[np.ix_(sample, sample)]
    assert stops.coords is not None
    points = metric_points(stops.metric, stops.coords[sample])
    return offset_length(stops.metric, *(axis[:, None] - axis for axis in points.T))
