"""The places that tables name: stops, depots and sites, with their ids and positions."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from epose.errors import InputError, require
from epose.formats.tables.cells import parse_ids
from epose.formats.tables.columns import spelling
from epose.formats.tables.headings import heading
from epose.formats.tables.matrices import Matrix
from epose.formats.tables.position_slips import check_degrees, check_grid
from epose.formats.tables.table import Table
from epose.problem.distance_metrics import Metric, metres_between
from epose.problem.fleet_rows import Place
from epose.problem.options import Options
from epose.problem.stops import Stops

# Home is a depot, but Home Bakery and Home Depot are customers.
_DEPOT = re.compile(
    r"(?i)(?<!home )(?<!office )\b(d[eé]p[oô]t|warehouse|hq|dc|lager|distribution cent(re|er))"
    r"s?\d*\b|^(d|d?0)$|^((the|our|main|central|north|south|east|west) )?"
    r"(yard|hub|base|home( base)?|plant|factory|start|origin)(\W*(\d+|end))?$"
)
_ONLY_DEPOT = ("depot", "dépôt", "warehouse", "lager")
_SURELY_IDS = ("id", "nodeid", "stopid", "customerid", "custno", "locationid", "node", "index")
_SAME_PLACE_METRES = 1.0


@dataclass
class Places:
    """The rows of the main table come first."""

    ids: list[str]
    lines: list[int]
    names: list[str] | None = None
    coords: np.ndarray | None = None
    geographic: bool = False
    are_numbered: bool = False  # the ids are only positions
    are_of_a_matrix: bool = False
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_table(cls, table: Table) -> "Places":
        lines = [row.line for row in table.rows]
        places = cls(list(map(str, range(len(lines)))), lines)
        places.names = table.text("name") if table.has("name") else None
        places.geographic = table.has("lat") and table.has("lon")
        if places.geographic or (table.has("x") and table.has("y")):
            axes = ("lat", "lon") if places.geographic else ("x", "y", "z")[: 2 + table.has("z")]
            places.coords = np.stack([table.numbers(axis) for axis in axes], axis=1)
        if table.has("id"):
            places._take_ids(table)
        elif places.names and "" not in places.names and len(set(places.names)) == len(lines):
            places.ids = list(places.names)
        elif orders := [
            c for c in table.columns.get("name", [])[1:] if heading(table.title(c)).key == "order"
        ]:
            table.columns["id"] = orders
            places._take_ids(table)
        else:
            places.are_numbered = True
        return places

    @classmethod
    def of_matrix(cls, matrix: Matrix) -> "Places":
        places = cls.of_table(matrix.beside)
        places.are_of_a_matrix = True
        if matrix.labels:
            places.ids, places.are_numbered = list(matrix.labels), False
        return places

    def _take_ids(self, table: Table) -> None:
        """A customer's number may stand on several orders, or be missing for the depot."""
        column = min(table.columns["id"], key=lambda c: -len(set(table.peek(c))))
        if heading(table.title(column)).key in _SURELY_IDS:
            self.ids = table.filled(column)
            return
        seen, self.ids = Counter[str](), []
        for row, cell in enumerate(table.text(column)):
            cell = cell or (self.names and self.names[row]) or f"line {self.lines[row]}"
            seen[cell] += 1
            self.ids.append(cell if seen[cell] == 1 else f"{cell} ({seen[cell]})")
        if repeated := [cell for cell, count in seen.items() if count > 1]:
            self.notes.append(
                f"{table.title(column)} repeats, so later rows get ids such as {repeated[0]} (2)."
            )

    def label(self, place: int) -> str:
        name = self.names[place] if self.names else ""
        return self.ids[place] + f" ({name})" * (name not in ("", self.ids[place]))

    @property
    def labels(self) -> list[list[str]]:
        return [self.ids] * (not self.are_numbered) + ([self.names] if self.names else [])

    def called_depot(self, loads: np.ndarray | None) -> list[int]:
        """The rows that say no more than Depot or Warehouse, and have no load."""
        loaded = np.flatnonzero([] if loads is None else loads > 0)
        rows = np.setdiff1d(np.arange(len(self.ids)), loaded, assume_unique=True).tolist()
        return sorted({r for own in self.labels for r in rows if own[r].lower() in _ONLY_DEPOT})

    @staticmethod
    def as_place(depot: object) -> Place:
        return (depot[0], depot[1]) if isinstance(depot, tuple | list) else str(depot)

    def add(self, id_: str, name: str, position: tuple[float, ...] | None, line: int) -> int:
        if self.coords is not None:
            require(position, f"line {line}: {id_} needs a position, as the orders have")
            padded = np.pad(np.array(position), (0, self.coords.shape[1] - len(position or ())))
            self.coords = np.vstack([self.coords, padded])
        if self.names is not None:
            self.names.append(name)
        self.ids.append(id_)
        self.lines.append(line)
        return len(self.ids) - 1

    def find(self, label: str) -> int | None:
        """By id, or else by name; exactly, or else in any letter case."""
        for form in (str, spelling):
            for labels in (self.ids, self.names or []):
                rows = [row for row, own in enumerate(labels) if form(own) == form(label)]
                require(len(rows) < 2, f"several stops are named {label}; give an id of one")
                if rows:
                    return rows[0]
        return None

    def terminal(self, place: Place, role: str, among: list[int], line: int = 0) -> int:
        """A position is that of one of `among`, or else becomes a place of its own."""
        if isinstance(place, str) and (found := self.find(place)) is not None:
            return found
        is_point = not isinstance(place, str) or re.fullmatch(r"[-+\d. ]+,[-+\d. ]+", place)
        point = Options(depot=place).depot_point() if is_point and self.geographic else None
        if point is None or self.coords is None:
            raise InputError(f"{role} {place} is not the id or name of any stop or site")
        metres = metres_between(self.coords[among], np.array([point]))
        if metres.min(initial=np.inf) <= _SAME_PLACE_METRES:
            return among[int(metres.argmin())]
        is_first = role == "depot" and self.find("Depot") is None
        return self.add("Depot" if is_first else "{:.6f},{:.6f}".format(*point), "", point, line)

    def stops(self, kept: np.ndarray, matrix: np.ndarray | None) -> Stops:
        self._check_positions()
        rows, on_plane = kept.tolist(), Metric.HAVERSINE if self.geographic else Metric.EUCLIDEAN
        return Stops(
            parse_ids([self.ids[row] for row in rows]),
            on_plane if matrix is None else Metric.MATRIX,
            None if self.coords is None else self.coords[kept],
            matrix,
            names=self.names and [self.names[row] for row in rows],
            line_of=[self.lines[row] for row in rows].__getitem__,
        )

    def _check_positions(self) -> None:
        def describe(row: int) -> str:
            return f"line {self.lines[row]}: " * bool(self.lines[row]) + self.label(row)

        if self.coords is not None and self.geographic:
            self.notes += check_degrees(self.coords, describe)
        elif self.coords is not None:
            check_grid(self.coords[:, :2], describe)


def marked_depots(table: Table) -> list[int]:
    if table.has("depot"):
        table.refuse(*["depot"] * (not table.holds_flags("depot")), reason=" unless yes or no")
        return np.flatnonzero(table.flags("depot")).tolist()
    kinds = table.peek("type") if table.has("type") else []
    rows = [row for row, kind in enumerate(kinds) if kind.lower() in _ONLY_DEPOT]
    if rows:
        table.text("type")
    return rows


def unmarked_depot(places: Places, loads: np.ndarray | None, service: str = "") -> int:
    """The row called Depot, or else the first. `loads` has NaN for a row with no load filled in.

    `service` is the first row's service time, which tells of a customer where there are no loads.
    """
    is_unloaded = loads is None or not loads[0] > 0
    if is_unloaded and any(_DEPOT.search(own[0]) for own in places.labels):
        return 0
    if len(named := places.called_depot(loads)) == 1:
        return named[0]
    require(
        loads is not None or not re.search("[1-9]", service),
        f"line {places.lines[0]}: the first stop is the depot, but has a service time, as a "
        "customer does; add a row called Depot, or name it with --depot",
    )
    if loads is None or loads[0] == 0 or (is_unloaded and places.are_of_a_matrix):
        return 0
    fault = "its load is blank, as a customer's may be by mistake"
    raise InputError(
        f"line {places.lines[0]}: the first stop is the depot, but "
        + (fault if np.isnan(loads[0]) else f"has demand {loads[0]:g}")
        + "; put the depot first with load 0, or name it with --depot"
    )
