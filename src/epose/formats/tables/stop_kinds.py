"""A column that says, row by row, whether a load is delivered or picked up."""

import re

import numpy as np

from epose.errors import InputError
from epose.formats.tables.headings import heading
from epose.formats.tables.table import Table

_PICKUPS = {"pickup", "collection", "collect", "return", "abholung"}
_KINDS = {*_PICKUPS, "p", "d", "depot", "delivery", "deliver", "drop", "dropoff", "lieferung"}
_SAMPLE = 30  # rows


def holds_kinds(table: Table, column: int) -> bool:
    cells = [row.cells[column] for row in table.rows[:_SAMPLE] if row.cells[column]]
    return 2 * sum(heading(cell).key in _KINDS for cell in cells) > len(cells)


def pickup_rows(table: Table) -> np.ndarray:
    for column in table.columns.get("type", []):
        cells = table.peek(column)
        kinds = {cell: heading(cell).key for cell in dict.fromkeys(cells)}
        are_letters = set(kinds.values()) - {"", "depot"} == {"p", "d"}
        marks = {"p"} if are_letters else _PICKUPS
        for cell, kind in kinds.items():
            if kind not in marks and re.search("pickup|collect", kind):
                raise InputError(
                    f"{table.locate(column, cells.index(cell))}: write delivery or pickup, not "
                    f"{cell[:40]!r}; for both at one stop, add a Pickup column"
                )
        if marks & set(kinds.values()):
            return np.array([kinds[cell] in marks for cell in table.text(column)])
    return np.zeros(len(table.rows), bool)
