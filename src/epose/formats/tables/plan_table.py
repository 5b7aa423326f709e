"""A plan as a table: a tab for each vehicle, or a column that names each stop's vehicle."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from epose.errors import require
from epose.formats.tables.book import best_headers
from epose.formats.tables.cells import parse_ids
from epose.formats.tables.columns import WORK, Columns, Roles, spelling
from epose.formats.tables.sheets import Sheet
from epose.formats.tables.table import Table
from epose.formats.tables.table_options import naming, sheets_of
from epose.problem.instance import Id, NodeInstance
from epose.problem.plain_rules import rules_of
from epose.problem.solution import Route, Solution

FIRST_HEADINGS = ["No.", "Id"]  # of each tab that epose writes
_NOT_ROUTES = ("Summary", "Unserved")
_PLAN = Roles(
    vehicle="vehicle(name|id|no)? (route|tour)(name|id|no|number)? truck van fahrzeug driver",
    sequence="seq(uence)?(no|number)? position pos stoporder visitorder",
    counter="stop(no|number)? order no visit",
)


def read_plan(instance: NodeInstance, source: Any) -> Solution:
    """From a path or a frame. Stops and vehicles that the instance lacks keep their spelling."""
    sheets = [s for s in sheets_of(source) if not s.is_hidden and s.name not in _NOT_ROUTES]
    names = _Names(instance)
    visits: dict[str, list[str]] = {}
    headers = best_headers(sheets, _columns, lambda header: "stop" in header.columns)
    for header in headers:
        if len(header.sheet.rows(header.position + 2)) > header.position + 1:
            with naming(header.sheet.name or "the plan"):
                table = Table.below(*header, limit=10 * len(instance.ids) + 100)
                _add_visits(table, names, visits)
    require(
        headers,
        "no routes were found; a plan needs a column of the stops' ids, and a column or a tab "
        "for each vehicle",
    )
    routes = [names.route(vehicle, stops) for vehicle, stops in visits.items()]
    return Solution(instance.problem, [route for route in routes if route.stops])


def _columns(header: Sequence[str]) -> Columns:
    # In epose's own tables the rows' order rules, and further columns are the user's.
    if list(header[:2]) == FIRST_HEADINGS:
        return {"stop": [1], "ignore": [0, *range(2, len(header))]}
    if list(header[:3]) == ["Vehicle", *FIRST_HEADINGS]:
        return {"vehicle": [0], "stop": [2], "ignore": [1, *range(3, len(header))]}
    work, found = WORK.columns(header), _PLAN.columns(header)
    if stops := [*work.get("id", []), *work.get("name", [])]:
        found["stop"] = stops
    return found


def _add_visits(table: Table, names: "_Names", visits: dict[str, list[str]]) -> None:
    if not table.has("stop"):  # it is blank
        return
    column = max(table.columns["stop"], key=lambda c: len(set(filter(names.knows, table.peek(c)))))
    stops, order = table.text(column), list(range(len(table.rows)))
    if table.has("vehicle"):
        vehicles = table.text("vehicle")
        first_spelling = {spelling(vehicle): vehicle for vehicle in vehicles[::-1]}
        vehicles = [first_spelling[spelling(vehicle)] for vehicle in vehicles]
        if (sequence := _sequence(table, column)) is not None:
            for row in order:
                require(
                    np.isfinite(sequence[row]) or not (stops[row] and vehicles[row]),
                    f"line {table.line_of(row)}: the stop has no number in the sequence",
                )
            order.sort(key=np.nan_to_num(sequence).__getitem__)
    else:
        vehicles = [names.vehicle_of_tab(table.sheet)] * len(stops)
    for vehicle in vehicles:
        visits.setdefault(vehicle, [])
    for row in order:
        if stops[row] and (vehicles[row] or not table.has("vehicle")):
            visits[vehicles[row]].append(stops[row])


def _sequence(table: Table, stops: int) -> np.ndarray | None:
    """A column called Order or Stop is one only if it counts, and holds no order numbers."""
    if table.has("sequence"):
        return table.numbers("sequence", np.nan)
    for column in table.columns.get("counter", []):
        if column != stops and table.holds_numbers(column):
            numbers = table.numbers(column, np.nan)
            if np.nanmin(numbers) <= 1 and np.nanmax(numbers) <= len(numbers):
                return numbers
    return None


def _title(sheet: Sheet) -> str:
    return next((row.cells[0] for row in sheet.rows(1)), "")


class _Names:
    """The instance's stops and vehicles, by the ways in which a person may write them."""

    def __init__(self, instance: NodeInstance) -> None:
        self.instance, self.rules = instance, rules_of(instance)
        names = list(map(spelling, instance.names or []))
        counts = Counter(names)
        named = {n: id_ for n, id_ in zip(names, instance.ids, strict=False) if counts[n] == 1}
        self.stops = named | {spelling(str(id_)): id_ for id_ in instance.ids}
        self.vehicles = {
            spelling(form): vehicle
            for vehicle, label in enumerate(self.rules.vehicle_labels)
            for form in (str(label), f"Vehicle {label}", f"Route {label}")
        }

    def stop(self, cell: str) -> Id:
        if cell in self.instance.positions:
            return self.instance.ids[self.instance.positions[cell]]
        forms = (cell, cell.removeprefix("'"), str(parse_ids([cell])[0]))
        return next((self.stops[s] for s in map(spelling, forms) if s in self.stops), cell)

    def knows(self, cell: str) -> bool:
        return bool(cell) and str(self.stop(cell)) in self.instance.positions

    def vehicle_of_tab(self, sheet: Sheet) -> str:
        """A tab's name cannot hold every label, so the title in its first cell comes second."""
        forms = (sheet.name, _title(sheet))
        return next((form for form in forms if spelling(form) in self.vehicles), sheet.name)

    def route(self, vehicle: str, cells: list[str]) -> Route:
        instance, rules = self.instance, self.rules
        stops, number = list(map(self.stop, cells)), self.vehicles.get(spelling(vehicle))
        kind = rules.vehicles[0 if number is None else rules.vehicle_types[number]]
        start, end = (None if at is None else instance.ids[at] for at in (kind.start, kind.end))
        stops = stops[stops[:1] == [start] :]
        stops = stops[: len(stops) - (stops[-1:] == [end])]
        if instance.problem == "tsp" and start not in stops:
            stops.insert(0, instance.ids[kind.start])
        if number is not None:
            return Route(stops, vehicle=rules.vehicle_labels[number])
        are_alike = len(rules.vehicles) == 1 and not kind.name
        return Route(stops, vehicle=None if are_alike else vehicle or None)
