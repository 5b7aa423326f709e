"""Roles in a table of stops that a heading suggests, but only the cells can settle."""

import re

from epose.errors import require
from epose.formats.phrases import listed
from epose.formats.tables import clock_cells
from epose.formats.tables.headings import heading, load_kind
from epose.formats.tables.stop_kinds import holds_kinds
from epose.formats.tables.table import Table
from epose.formats.tables.time_columns import adopt_bare_bounds

_MAY_BE_WORDS = ("size", "delivery", "units", "service")
_SAMPLE = 30  # rows that show what a column cannot be
_WEEKDAY = re.compile(r"(?i)(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?")
_POINT = re.compile(r"\(?([-+]?[\d.]+) ?[,; ] ?([-+]?[\d.]+)\)?")


def settle_roles(table: Table) -> None:
    _split_positions(table)
    adopt_bare_bounds(table, **{"from": "opens", "to": "closes"})
    _check_days(table)
    for role in ("load", "pickup", "service"):
        for column in table.columns.get(role, [])[:]:
            if not table.is_chosen(column) and _is_no_amount(table, role, column):
                table.drop_role(role, column)
    for column in table.without_role() if table.has("load") else ():
        _settle_beside_load(table, column)
    for column in table.columns.get("duration", [])[:1] if not table.has("service") else ():
        if heading(table.title(column)).key in ("duration", "min", "mins", "minutes"):
            table.columns["service"] = [column]


def _settle_beside_load(table: Table, column: int) -> None:
    """A column may say row by row whether the load is picked up, or what its unit is."""
    title = table.title(column)
    if holds_kinds(table, column):
        table.columns.setdefault("type", []).append(column)
    elif heading(title).key.endswith(("unit", "uom", "unitofmeasure", "einheit")):
        units = {load_kind(cell): cell for cell in dict.fromkeys(table.peek(column)) if cell}
        require(
            len(units) < 2 or not any(unit.size for unit in units),
            f"column {title} gives the loads in several units ({listed(list(units.values()))}); "
            f"convert them to one, or give --column 'ignore={title}'",
        )


def _is_no_amount(table: Table, role: str, column: int) -> bool:
    """Size may be L, Service may be Express, Delivery may be 8-12, and Amount may be money."""
    if role != "service" and heading(table.title(column)).is_money:  # by a row of units
        return True
    if table.title(column).lower() == "amount":
        has_currency = any(heading(title).key in ("currency", "ccy") for title in table.header)
        return has_currency or heading(" ".join(table.peek(column)[:_SAMPLE])).is_money
    if role != "pickup" and heading(table.title(column)).key not in _MAY_BE_WORDS:
        return False
    cells = set(table.peek(column)) - {""}
    if role == "load" and clock_cells.hold_times(cells):
        return True
    marks_pickups = role == "pickup" and table.holds_flags(column) and table.flags(column).any()
    return not marks_pickups and not re.search(r"[\d#]", "".join(cells))


def _split_positions(table: Table) -> None:
    """One column of "60.17, 24.94" becomes two."""
    if not table.has("position") or table.first_of("lat", "x"):
        return
    title, cells = table.title("position"), table.text("position")
    for number, (row, cell) in enumerate(zip(table.rows, cells, strict=True)):
        point = _POINT.fullmatch(cell)
        require(point, f"{table.locate('position', number)}: write LAT, LON, such as 60.17, 24.94")
        row.cells.extend(point.groups() if point else ())
    for axis in ("lat", "lon"):
        table.columns[axis] = [len(table.header)]
        table.header.append(f"{title} ({axis})")


def _check_days(table: Table) -> None:
    """A date with no time of day is no window, but a plan is for one day."""
    for role in ("day", "opens", "closes", "window", "release"):
        for column in table.columns.get(role, [])[:]:
            dates = {cell.removesuffix(" 00:00") for cell in table.peek(column)} - {""}
            if role == "window" and "date" not in table.title(column).lower():
                continue  # Excel makes a date of 8-12
            if role == "day" and all(map(_WEEKDAY.fullmatch, dates)):
                dates = {day[:3].title() for day in dates}
            elif not all(map(clock_cells.is_date, dates)):
                continue
            require(
                len(dates) < 2,
                f"column {table.title(column)} has several days ({listed(sorted(dates), 3)}); keep "
                f"one day's rows, or give --column 'ignore={table.title(column)}' to plan them all",
            )
            table.drop_role(role, column)
            table.columns.setdefault("ignore", []).append(column)
