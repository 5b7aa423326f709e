"""The sheets of a workbook, with what a glance at their values would miss."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree import ElementTree

from epose.errors import InputError, require
from epose.formats.tables.number_formats import column_of, shown_units, style_texts
from epose.formats.tables.sheets import Row, Sheet, as_text
from epose.system.files import MAX_FILE_BYTES

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
UNCALCULATED = "#UNCALCULATED"

_HIDDEN_ROW = re.compile(rb' hidden="(?:1|true)"[^<>]*(?<!/)><(?:\w+:)?c ')
_HIDDEN_ODS_ROW = re.compile(rb'<table:table-row [^>]*table:visibility="(?:collapse|filter)"')
# In an xls file: the record that starts a worksheet, and that of a row, up to its flags.
_XLS_SHEET = b"\x09\x08\x10\x00\x00\x06\x10\x00"
_XLS_ROW = re.compile(rb"(?s)\x08\x02\x10\x00.{12}(.)")
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*)</v>|<v ?/>)?'
)
_LAST_ROW = re.compile(rb'(?s).*<row r="(\d+)"')


def workbook_sheets(content: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        markup, is_stale, styles = _markup(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        hidden_rows = {name: _hidden_rows(own) for name, own in markup.items()}
        if is_xls := content.startswith(WORKBOOK_STARTS[1]):
            counts = map(_hidden_xls_rows, content.split(_XLS_SHEET)[1:])
            hidden_rows = dict(zip((sheet.name for sheet in sheets), counts, strict=False))
        return [
            _sheet(book, content, sheet.name, markup.get(sheet.name, b""), is_stale)._replace(
                is_hidden=sheet.visible != SheetVisibleEnum.Visible,
                hidden_rows=hidden_rows.get(sheet.name, 0),
                units=shown_units(markup.get(sheet.name, b""), styles),
                has_unread_formats=is_xls,  # Calamine gives none
            )
            for sheet in sheets
        ]
    except (CalamineError, zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError) as e:
        raise InputError(f"not a readable spreadsheet ({e})") from None


def _sheet(book: Any, content: bytes, name: str, markup: bytes, is_stale: bool) -> Sheet:
    merged: list[Any] = []
    if _is_mostly_empty(markup):
        rows = _streamed_rows(content, name)
    else:
        has_merges = b"mergeCell " in markup or content.startswith(WORKBOOK_STARTS[1])
        sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
        rows = _filled(sheet.to_python(skip_empty_area=False, preserve_errors=True))
        merged = sheet.merged_cell_ranges if has_merges else []
    for line, column in _uncalculated(markup, is_stale):
        cells = rows.setdefault(line, [])
        cells += [""] * (column + 1 - len(cells))
        cells[column] = UNCALCULATED
    width = max(map(len, rows.values()), default=0)
    return Sheet(
        [Row(line, cells + [""] * (width - len(cells))) for line, cells in sorted(rows.items())],
        name=name,
        merged=tuple((left, top + 1, end + 1) for (top, left), (end, _) in merged if end > top),
    )


def _hidden_rows(markup: bytes) -> int:
    return len(_HIDDEN_ROW.findall(markup)) + len(_HIDDEN_ODS_ROW.findall(markup))


def _hidden_xls_rows(records: bytes) -> int:
    return sum(bool(ord(flags) & 0x20) for flags in _XLS_ROW.findall(records))


def _filled(grid: Iterable[Sequence[Any]]) -> dict[int, list[str]]:
    rows = ((line, list(map(as_text, row))) for line, row in enumerate(grid, 1) if row)
    return {line: cells for line, cells in rows if "".join(cells).strip()}


def _markup(content: bytes) -> tuple[dict[str, bytes], bool, list[str]]:
    """Each sheet's XML, whether its writer left the formulas to Excel, and its `style_texts`."""
    if not content.startswith(WORKBOOK_STARTS[0]):
        return {}, False, []
    with zipfile.ZipFile(io.BytesIO(content)) as book:
        size = sum(member.file_size for member in book.infolist())
        require(size <= MAX_FILE_BYTES, "the workbook expands to more than the limit of 1 GiB")
        if "content.xml" in book.namelist():
            parts = re.split(rb'<table:table table:name="([^"]*)"', book.read("content.xml"))
            return dict(zip(map(bytes.decode, parts[1::2]), parts[2::2], strict=True)), False, []
        if "xl/workbook.xml" not in book.namelist():
            return {}, False, []
        index = book.read("xl/workbook.xml")
        links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
        targets = {
            link.get("Id"): re.sub("^/?(xl/)?", "xl/", link.attrib["Target"]) for link in links
        }
        markup = {
            sheet.attrib["name"]: book.read(targets[link])
            for sheet in ElementTree.fromstring(index).iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link
        }
        has_styles = "xl/styles.xml" in book.namelist()
        styles = style_texts(book.read("xl/styles.xml")) if has_styles else []
        return markup, b'fullCalcOnLoad="1"' in index, styles


def _uncalculated(markup: bytes, is_stale: bool) -> list[tuple[int, int]]:
    """The line and column of each formula with no stored value, or with a placeholder of 0."""
    formulas = _FORMULA.findall(markup) if b"><f" in markup else []
    all_zero = is_stale and all(value in (b"", b"0") for *_, value in formulas)
    return [
        (int(line), column_of(letters))
        for letters, line, attributes, value in formulas
        if all_zero or not (value or b't="str"' in attributes)
    ]


def _is_mostly_empty(markup: bytes) -> bool:
    """Calamine holds the whole rectangle out to the farthest cell, be that a stray space."""
    last_row = _LAST_ROW.match(markup)
    if not last_row:
        return False
    widths = ((rb'<c r="[A-Z]{3}', 16384), (rb'<c r="[A-Z]{2}', 702))
    width = next((width for pattern, width in widths if re.search(pattern, markup)), 26)
    return int(last_row[1]) * width > 2_000_000 + 30 * markup.count(b"<c ")


def _streamed_rows(content: bytes, name: str) -> dict[int, list[str]]:
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it drops
        sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[name]
        sheet.reset_dimensions()
        return _filled(sheet.iter_rows(values_only=True))
