"""Numbers and ids as people write them in tables."""

import contextlib
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np

from epose.errors import InputError
from epose.formats.tables.columns import spelling
from epose.problem.instance import Id
from epose.system.text import is_number

# With three digits after its only mark, a number does not show what the mark means.
_THREE_DIGITS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_UNDECIDED = re.compile(rf"(?m)^{_THREE_DIGITS}$")
_DECIDED = re.compile(rf"(?m)^(?!{_THREE_DIGITS}$).*[.,].*")
_WHOLE = re.compile(r"(?:0|[1-9][0-9]{0,14})(?:\.0)?")
_SPACED = re.compile(r"[-+]?\d{1,3}(?:[ '\u2019\xa0\u202f]\d{3})+(?:[.,]\d*)?")
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"),
}

Locate = Callable[[int], str]  # a cell's position -> "line 4, column x"


def shown_mark(cells: Sequence[str]) -> str | None:
    """The decimal mark, if some cell leaves no doubt about it."""
    cell = _first_with_mark(_DECIDED, cells)
    if cell is None:
        return None
    mark = cell[max(cell.rfind("."), cell.rfind(","))]
    return mark if cell.count(mark) == 1 else ",."[mark == ","]


def _first_with_mark(pattern: re.Pattern[str], cells: Sequence[str]) -> str | None:
    """One search of all the cells together is far quicker than one for each."""
    text = "\n".join(cells)
    if text.count("\n") >= len(cells):  # a cell of several lines must not pass for several
        text = "\n".join(cell.replace("\n", " ") for cell in cells)
    found = pattern.search(text) if "." in text or "," in text else None
    return found[0] if found else None


def as_typed(cells: Sequence[str], delimiter: str | None) -> Sequence[str]:
    """A worksheet's true numbers come with a point, so there only commas can be in doubt."""
    return cells if delimiter else [cell * ("," in cell) for cell in cells]


def parse_numbers(
    cells: Sequence[str],
    locate: Locate,
    delimiter: str | None,
    table_mark: str | None,
    kind: str,
    mark: str | None = None,
) -> np.ndarray:
    """One column of "degrees", "coordinates" or "quantities". `table_mark` is what others show.

    `mark` is the decimal mark, if that is settled already.
    """
    written = as_typed(cells, delimiter)
    mark = mark or shown_mark(written)
    mark = mark or _assumed_mark(written, locate, delimiter, table_mark, kind)
    if mark == ".":
        with contextlib.suppress(ValueError):  # the slow way reads more, and names the bad cell
            return np.fromiter(map(float, cells), float, len(cells))
    return np.array(
        [_parse(cell, mark if written[row] else ".", locate, row) for row, cell in enumerate(cells)]
    )


def _assumed_mark(
    cells: Sequence[str], locate: Locate, delimiter: str | None, table_mark: str | None, kind: str
) -> str:
    cell = _first_with_mark(_UNDECIDED, cells)
    if cell is None:
        return "."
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
        f"{locate(cells.index(cell))}: {cell} may mean {cell.replace(mark, '')} or "
        f"{float(cell.replace(',', '.')):g}; write numbers without thousands separators, "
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
    remedy = "correct it"
    if re.fullmatch(r"[NSEW]? ?\d+ ?°.+|[\d.,]+ ?[NSEW]", cell):
        remedy = "write decimal degrees, with a minus for south and west"
    elif re.fullmatch(r"[\d.,]+ ?[a-z]{1,3}", cell):
        remedy = "put its unit in the heading"
    raise InputError(f"{locate(row)}: {cell[:40]!r} is not a number; {remedy}")


def parse_ids(cells: Sequence[str]) -> list[Id]:
    """Integers if all are written as such, so that "007" stays text. Accents get one spelling."""
    if all(map(_WHOLE.fullmatch, cells)):
        return [int(cell.removesuffix(".0")) for cell in cells]
    return [unicodedata.normalize("NFC", cell) for cell in cells]


def says_total(cell: str) -> bool:
    return bool(re.fullmatch(r"(?i)(grand )?totals?:?|sum(me)?:?|gesamt:?", cell))


def parse_words(cell: str) -> frozenset[str]:
    """A list in one cell, in lower case."""
    words = map(spelling, re.split(r"[,;|+\n]", cell))
    return frozenset(words) - {"", "-", "none"}
