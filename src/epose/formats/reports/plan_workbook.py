"""A plan as a workbook: a summary, a tab for each vehicle, and what is not served."""

import io
import re
from functools import cache
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook

from epose.formats.reports.figures import Figures, Link, TimeOfDay
from epose.formats.reports.timetables import Timetable, overview, route_tables, unserved_table
from epose.formats.tables.plan_table import FIRST_HEADINGS
from epose.problem.instance import Instance, NodeInstance
from epose.problem.solution import Solution
from epose.system.files import replacing
from epose.system.text import printable

_HEADER_ROW = 3  # from 0
_TAB_LETTERS = 31
_WIDEST = 60  # letters
_MOST_LINKS = 65_530  # that Excel takes in a sheet
_DAY_MINUTES = 24 * 60


def write_workbook(instance: Instance, solution: Solution, path: Path) -> None:
    figures, content = Figures(instance), io.BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        writer = _Writer(book)
        summary = writer.add("Summary", overview(figures, solution))
        first = _HEADER_ROW + len(solution.routes) + 2
        for row, line in enumerate([*instance.notes, *figures.credit], first):
            writer.put(summary, row, 0, line)
        taken = {"summary", "unserved", "history"}  # Excel keeps the last for itself
        for table in route_tables(figures, solution) + _idle_tables(figures, solution):
            writer.add(_tab_name(table.title, taken), table)
        writer.add("Unserved", unserved_table(figures, solution))
    with replacing(path) as scratch:
        scratch.write_bytes(content.getvalue())


def _idle_tables(figures: Figures, solution: Solution) -> list[Timetable]:
    """So that stops can be moved to a vehicle that the plan leaves at home."""
    rules, used = figures.rules, {route.vehicle for route in solution.routes}
    counts = [rules.vehicles[kind].count for kind in rules.vehicle_types]
    return [
        Timetable(label, ["Not used"], {heading: [] for heading in FIRST_HEADINGS})
        for label, count in zip(rules.vehicle_labels, counts, strict=True)
        if isinstance(label, str) and label not in used and count <= 5
        if isinstance(figures.instance, NodeInstance)
    ]


def _tab_name(title: str, taken: set[str]) -> str:
    stem = re.sub(r"[\\/*?:\[\]']", " ", printable(title)).strip() or "Vehicle"
    name, copies = stem[:_TAB_LETTERS], 1
    while name.lower() in taken:
        copies += 1
        name = f"{stem[: _TAB_LETTERS - 8]} ({copies})"
    taken.add(name.lower())
    return name


class _Writer:
    def __init__(self, book: Any) -> None:
        self.book = book
        self.style = cache(lambda **properties: book.add_format(properties))

    def add(self, name: str, table: Timetable) -> Any:
        sheet = self.book.add_worksheet(name)
        self.put(sheet, 0, 0, table.title, bold=True, font_size=14)
        self.put(sheet, 1, 0, " · ".join(table.facts))
        columns = zip(table.columns.items(), table.decimals, strict=True)
        for column, ((heading, values), decimals) in enumerate(columns):
            side: dict[str, Any] = {"align": "left", "indent": int(column > 0)}
            if heading not in FIRST_HEADINGS and any(
                isinstance(v, float | int | TimeOfDay) for v in values
            ):
                side = {"align": "right"}
            self.put(sheet, _HEADER_ROW, column, heading, bold=True, bg_color="#DDE5EE", **side)
            side |= {"num_format": "0." + "0" * decimals} if decimals else {}
            for row, value in enumerate(values, _HEADER_ROW + 1):
                self.put(sheet, row, column, value, **side)
            letters = max(len(str(value)) for value in (heading, *values))
            sheet.set_column(column, column, min(letters + 3, _WIDEST))
        sheet.freeze_panes(_HEADER_ROW + 1, 0)
        sheet.repeat_rows(_HEADER_ROW)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def put(self, sheet: Any, row: int, column: int, value: Any, **style: Any) -> None:
        if isinstance(value, TimeOfDay):
            style["num_format"] = "hh:mm" if value.minutes < _DAY_MINUTES else "[h]:mm"
            sheet.write_number(row, column, value.minutes / _DAY_MINUTES, self.style(**style))
        elif isinstance(value, int | float):
            sheet.write_number(row, column, value, self.style(**style))
        elif isinstance(value, Link) and row < _MOST_LINKS:
            sheet.write_url(row, column, value.address, string=value.text)
        elif value:
            text = printable(value)
            if text.lstrip().startswith(("=", "+", "-", "@")):
                style["quote_prefix"] = True  # so that it stays text when the cell is edited
            if text.startswith("<r>") and text.endswith("</r>"):
                text += " "  # or else XlsxWriter would take it for its own markup
            sheet.write_string(row, column, text, self.style(**style))
