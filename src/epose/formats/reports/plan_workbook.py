"""A plan as a workbook: a summary, a tab for each vehicle, and what is not served."""

import re
from datetime import time, timedelta
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from epose.formats.reports.figures import Clock, Figures, Link
from epose.formats.reports.timetables import (
    Timetable,
    overview,
    route_tables,
    unserved_table,
)
from epose.formats.tables.plan_table import FIRST_HEADINGS
from epose.problem.instance import Instance, NodeInstance
from epose.problem.solution import Solution
from epose.system.files import replacing
from epose.system.text import printable

_HEADER_ROW = 4
_TAB_LETTERS = 31
_WIDEST = 60
_TITLE, _BOLD = Font("Calibri", 14, bold=True), Font("Calibri", 11, bold=True)
_LINK = Font("Calibri", 11, color="0563C1", underline="single")
_LEFT, _RIGHT = Alignment(horizontal="left"), Alignment(horizontal="right", indent=1)
_SHADE = PatternFill("solid", fgColor="DDE5EE")


def write_workbook(instance: Instance, solution: Solution, path: Path) -> None:
    figures, book = Figures(instance), Workbook()
    summary = _fill(book.active, overview(figures, solution))
    summary.title = "Summary"
    for row, line in enumerate([*instance.notes, *figures.credit], summary.max_row + 2):
        _put(summary.cell(row, 1), line)
    taken = {"summary", "unserved", "history"}  # Excel keeps the last for itself
    for table in route_tables(figures, solution) + _idle_tables(figures, solution):
        _fill(book.create_sheet(_tab_name(table.title, taken)), table)
    _fill(book.create_sheet("Unserved"), unserved_table(figures, solution))
    with replacing(path) as scratch:
        book.save(scratch)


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


def _fill(sheet: Any, table: Timetable) -> Any:
    _put(sheet.cell(1, 1), table.title).font = _TITLE
    _put(sheet.cell(2, 1), " · ".join(table.facts))
    decimals = table.decimals
    for number, (heading, values) in enumerate(table.columns.items(), 1):
        is_figure = heading not in FIRST_HEADINGS and any(
            isinstance(value, float | int | Clock) for value in values
        )
        cell = _put(sheet.cell(_HEADER_ROW, number), heading)
        cell.font, cell.fill = _BOLD, _SHADE
        cell.alignment = _RIGHT if is_figure else _LEFT
        for row, value in enumerate(values, _HEADER_ROW + 1):
            if value not in (None, ""):
                cell = _put(sheet.cell(row, number), value)
                if not isinstance(value, str | Link):
                    cell.alignment = _RIGHT if is_figure else _LEFT
                if decimals[number - 1] and isinstance(value, int | float):
                    cell.number_format = "0." + "0" * decimals[number - 1]
        letters = max(len(str(value)) for value in (heading, *values))
        sheet.column_dimensions[get_column_letter(number)].width = min(letters + 3, _WIDEST)
    sheet.freeze_panes = f"A{_HEADER_ROW + 1}"
    sheet.print_title_rows = f"{_HEADER_ROW}:{_HEADER_ROW}"
    sheet.page_setup.orientation, sheet.page_setup.fitToHeight = "landscape", 0
    sheet.sheet_properties.pageSetUpPr.fitToPage = True
    return sheet


def _put(cell: Any, value: Any) -> Any:
    if isinstance(value, Clock):
        is_today = value.minutes < 24 * 60
        cell.value = time(*divmod(value.minutes, 60)) if is_today else timedelta(minutes=value[0])
        cell.number_format = "hh:mm" if is_today else "[h]:mm"
    elif isinstance(value, Link):
        cell.value, cell.hyperlink, cell.font = value.text, value.address, _LINK
    elif isinstance(value, str):
        cell.value = printable(value)
        cell.data_type = "s"  # or else text that starts with = would become a formula
        if value.lstrip().startswith(("=", "+", "-", "@")):
            cell.quotePrefix = True
    else:
        cell.value = value
    return cell
