"""CSV, Markdown and terminal text in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from epose.system.files import write_text

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def is_number(word: str) -> bool:
    try:
        float(word)
    except ValueError:
        return False
    return True


def printable(text: object) -> str:
    """Without control characters, which XML forbids and terminals obey."""
    return _CONTROL.sub(" ", str(text))


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = io.StringIO()
    csv.writer(table).writerows([_inert(cell) for cell in row] for row in (header, *rows))
    write_text(path, table.getvalue(), "utf-8-sig")  # Excel needs the mark to see UTF-8


def _inert(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(cells: Sequence[Any]) -> str:
        escaped = (re.sub(r"([\\`*\[\]<>|&])", r"\\\1", printable(cell)) for cell in cells)
        return f"| {' | '.join(escaped)} |\n"

    return "".join(map(line, (header, ["---"] * len(header), *rows)))
