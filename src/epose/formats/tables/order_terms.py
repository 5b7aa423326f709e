"""What an order asks beyond a load and a time: a vehicle, a priority, or nothing after all."""

import re
from collections.abc import Sequence

import numpy as np

from epose.errors import InputError, require
from epose.formats.phrases import listed
from epose.formats.tables.cells import parse_words
from epose.formats.tables.columns import spelling
from epose.formats.tables.table import Table
from epose.problem.fleet_rows import FleetRow
from epose.system.text import is_number

_CANCELLED = re.compile(r"(?i)cancell?ed|void|storniert")
_NOT_TO_DO = re.compile(r"(?i)delivered|completed?|done|closed|(on )?hold|postponed|geliefert")
_URGENCY = {
    word: level
    for level, words in enumerate(
        [
            "low,lowest,c,niedrig",
            ",normal,medium,standard,regular,b,no,false,mittel",
            "high,a,yes,true,x,important,hoch",
            "urgent,critical,highest,top,must,vip,express",
        ]
    )
    for word in words.split(",")
}
_LAST_RANK = 10


def leave_out_cancelled(table: Table) -> None:
    if table.has("cancelled"):
        table.leave_out(table.flags("cancelled"), "cancelled")
    if table.has("active") and table.holds_flags("active"):
        # A blank beside a no means yes, but beside nothing but ticks it means no.
        is_active = table.flags("active", blank=True)
        if is_active.all() and "" in table.peek("active")[1:]:
            raise InputError(
                f"column {table.title('active')} has blanks and no row with a no; write yes or no "
                f"in every row, or give --column 'ignore={table.title('active')}'"
            )
        table.leave_out(~is_active, "not active")
    if not table.has("status"):
        return
    if any(map(_CANCELLED.fullmatch, table.peek("status"))):
        table.leave_out([bool(_CANCELLED.fullmatch(c)) for c in table.text("status")], "cancelled")
    states = set(table.peek("status")) - {""}
    closed = sorted(filter(_NOT_TO_DO.fullmatch, states))
    require(
        len(closed) in (0, len(states)),  # if all are, a past day is being planned again
        f"column {table.title('status')} marks some orders as {listed(closed)}; remove those rows, "
        f"or give --column 'ignore={table.title('status')}' to plan them too",
    )


def read_urgency(table: Table) -> tuple[np.ndarray, str]:
    """Levels from 0, the least urgent, and how the column was understood."""
    cells = [cell.lower() for cell in table.text("priority")]
    if all(is_number(cell.removeprefix("p") or "0") for cell in cells):
        numbers = np.array([float(cell.removeprefix("p") or "nan") for cell in cells])
        # Small numbers are ranks, while flags and scores grow with importance.
        stated = numbers[np.isfinite(numbers)]
        is_rank = stated.max(initial=0) <= _LAST_RANK and set(stated) - {0, 1}
        if is_rank:
            numbers = -np.where(numbers == 0, np.nan, numbers)
        scores = np.nan_to_num(numbers, nan=-np.inf)
    else:
        for row, cell in enumerate(cells):
            require(
                cell in _URGENCY,
                f"{table.locate('priority', row)}: write high, normal or low in every row, or "
                f"ranks from 1, not {cell[:40]!r}",
            )
        scores = np.array([_URGENCY[cell] for cell in cells])
    _, rows, levels = np.unique(scores, return_index=True, return_inverse=True)
    order = listed([table.peek("priority")[row] or "blank" for row in rows[::-1]])
    return levels, f"If not all fits, {table.title('priority')} decides; first to last: {order}."


def read_optional(table: Table) -> np.ndarray:
    optional = np.zeros(len(table.rows), bool)
    if table.has("optional"):
        optional |= table.flags("optional")
    if table.has("required"):
        optional |= ~table.flags("required", blank=True)
    return optional


def match_with_fleet(orders: Table, fleet: Table) -> None:
    """Roles that only the two tables together show: a Chilled in both, or a Driver in both."""
    of_fleet = {spelling(fleet.title(c)): c for c in fleet.without_role() if fleet.holds_flags(c)}
    for column in orders.without_role():
        title = spelling(orders.title(column))
        if title in of_fleet and orders.holds_flags(column) and any(orders.peek(column)):
            orders.columns.setdefault("ticked_skill", []).append(column)
            fleet.columns.setdefault("ticked_skill", []).append(of_fleet[title])
        elif title == "driver" and fleet.has("driver") and not orders.has("vehicles"):
            orders.columns["vehicles"] = [column]


def read_skills(table: Table, role: str) -> list[frozenset[str]]:
    """Those listed in the column with this role, and those with a yes in a column of their own."""
    skills = list(map(parse_words, table.text_or_blank(role)))
    for column in table.columns.get("ticked_skill", []):
        for row in np.flatnonzero(table.flags(column)).tolist():
            skills[row] |= {spelling(table.title(column))}
    return skills


def read_needs(table: Table, fleet: Sequence[FleetRow]) -> tuple[list[frozenset[str]], list[str]]:
    """Each order's skills, and notes."""
    needs = read_skills(table, "needs")
    columns = [*table.columns.get("needs", []), *table.columns.get("ticked_skill", [])]
    if not columns:
        return needs, []
    title = table.titles(columns)
    offered = {skill for row in fleet for skill in row.skills}
    require(
        offered or not table.has("needs"),
        f"column {title} asks for skills, but no vehicle has any; add a Skills column to the "
        f"fleet, or give --column 'ignore={title}'",
    )
    unmet = sorted({skill for skills in needs for skill in skills} - offered)
    warning = [f"Warning: no vehicle has {listed(unmet)}."] * bool(unmet)
    return needs, [f"{title} is matched with the vehicles' skills.", *warning]


def read_allowed(table: Table, fleet: Sequence[FleetRow]) -> np.ndarray:
    """(rows of the fleet, orders): whether an order names that vehicle, or names none."""
    allowed = np.ones((len(fleet), len(table.rows)), bool)
    for row, words in enumerate(map(parse_words, table.text("vehicles"))):
        if words - {"any", "all"}:
            matches = np.array([[_is_called(own, word) for own in fleet] for word in words])
            for word in np.array(list(words))[~matches.any(axis=1)]:
                raise InputError(
                    f"{table.locate('vehicles', row)}: the fleet has no {word}; correct it, or "
                    f"give --column 'ignore={table.title('vehicles')}'"
                )
            allowed[:, row] = matches.any(axis=0)
    return allowed


def _is_called(vehicle: FleetRow, word: str) -> bool:
    """An order for a van may go on Van 1 or Van 2."""
    name = spelling(vehicle.name)
    return word in (name, spelling(vehicle.driver), re.sub(r" ?\d+$", "", name))
