"""Numbers and ids as people write them in tables."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from epose.errors import InputError
from epose.formats.numbers import is_number
from epose.model.instance import Id

# With three digits after its only mark, a number does not show what the mark means.
_UNDECIDED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_WHOLE = re.compile(r"(?:0|[1-9][0-9]{0,14})(?:\.0)?")
_SPACED = re.compile(r"[-+]?\d{1,3}(?:[ '\u2019\xa0\u202f]\d{3})+(?:[.,]\d*)?")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}

Locate = Callable[[int], str]  # a cell's position -> "line 4, column x"


def shown_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark, if some cell leaves no doubt about it."""
    for _, cell in _with_marks(cells):
        if not _UNDECIDED.fullmatch(cell):
            mark = cell[max(cell.rfind("."), cell.rfind(","))]
            return mark if cell.count(mark) == 1 else ",."[mark == ","]
    return None


def _with_marks(cells: Sequence[str]) -> Iterator[tuple[int, str]]:
    return ((row, cell) for row, cell in enumerate(cells) if "." in cell or "," in cell)


def parse_numbers(
    cells: Sequence[str], locate: Locate, delimiter: str | None, table_mark: str | None, kind: str
) -> np.ndarray:
    """One column of "degrees", "coordinates" or "quantities". `table_mark` is what others show."""
    # A worksheet's true numbers come with a point, so there only commas can be in doubt.
    written = cells if delimiter else [cell * ("," in cell) for cell in cells]
    mark = shown_mark(written) or _assumed_mark(written, locate, delimiter, table_mark, kind)
    if mark == ".":
        with contextlib.suppress(ValueError):  # the slow way reads more, and names the bad cell
            return np.array(cells, float)
    return np.array(
        [_parse(cell, mark if written[row] else ".", locate, row) for row, cell in enumerate(cells)]
    )


def _assumed_mark(
    cells: Sequence[str], locate: Locate, delimiter: str | None, table_mark: str | None, kind: str
) -> str:
    marked = [row for row, cell in _with_marks(cells) if _UNDECIDED.fullmatch(cell)]
    if not marked:
        return "."
    cell = cells[marked[0]]
    mark = cell[-4]
    if kind == "degrees" or table_mark == mark:
        return mark
    if table_mark and delimiter:
        return table_mark
    # Three decimals in every coordinate are a number format. Elsewhere they may be thousands.
    formatted = kind == "coordinates" and not any(other.strip("-+0").isdigit() for other in cells)
    if (mark == "." and delimiter not in (";", "\t")) or (formatted and delimiter in (";", "\t")):
        return mark
    raise InputError(
        f"{locate(marked[0])}: {cell} may mean {cell.replace(mark, '')} or "
        f"{cell.replace(',', '.')}0; write numbers without thousands separators, "
        "and decimals with other than three digits"
    )


def _parse(cell: str, mark: str, locate: Locate, row: int) -> float:
    text = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").removesuffix("°")
    if _SPACED.fullmatch(text):
        text = re.sub(r"[^-\d.,]", "", text)
    elif _GROUPED[mark].fullmatch(text):
        text = text.replace(",."[mark == ","], "")
    text = text.replace(",", ".")
    if is_number(text):
        return float(text)
    if not cell:
        raise InputError(f"{locate(row)} is empty; fill it in or remove the row")
    raise InputError(f"{locate(row)}: {cell[:40]!r} is not a number; correct it")


def parse_ids(cells: Sequence[str]) -> list[Id]:
    """Integers if all are written as such, so that "007" stays text. Accents get one spelling."""
    if all(map(_WHOLE.fullmatch, cells)):
        return [int(cell.removesuffix(".0")) for cell in cells]
    return [unicodedata.normalize("NFC", cell) for cell in cells]


def says_total(cell: str) -> bool:
    return bool(re.fullmatch(r"(?i)(grand )?totals?:?|sum(me)?:?|gesamt:?", cell))
