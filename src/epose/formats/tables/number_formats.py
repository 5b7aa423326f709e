"""The currency or unit that a workbook shows beside a column's numbers, as in 12.50 € or 80 kg.

It is in the cells' format and not in their values, so it is lost unless it is read here.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from html import unescape
from xml.etree import ElementTree

from epose.formats.tables.headings import is_unit

_SAMPLE_BYTES = 100_000  # of a sheet's XML
_BUILT_IN_CURRENCIES = ("5", "6", "7", "8", "42", "44")
_LITERAL = re.compile(r'"([^"]*)"|\[\$([^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].|\\(.)|([^\x00-\x7f]|\$)')
_NUMBER_CELL = re.compile(rb'<c r="([A-Z]+)\d+" s="(\d+)"(?: t="n")?>')
_ODS_CELL = re.compile(
    rb"(?s)<table:(?:covered-)?table-cell([^>]*?)(?:/>|>(.*?)</table:table-cell)"
)


def style_texts(styles: bytes) -> list[str]:
    """For each of an xlsx file's cell styles, the text that it shows beside a number."""
    root = ElementTree.fromstring(styles)
    texts: dict[str | None, str] = dict.fromkeys(_BUILT_IN_CURRENCIES, "\N{CURRENCY SIGN}")
    for own in root.iterfind("{*}numFmts/{*}numFmt"):
        code = own.get("formatCode", "").partition(";")[0]
        is_number = bool(re.search("[0#]|General", _LITERAL.sub("", code)))
        texts[own.get("numFmtId")] = "".join(map("".join, _LITERAL.findall(code))) * is_number
    return [texts.get(style.get("numFmtId"), "") for style in root.iterfind("{*}cellXfs/{*}xf")]


def shown_units(markup: bytes, styles: list[str]) -> tuple[tuple[int, str], ...]:
    """Each column in which most numbers show a currency or a known unit, with that text."""
    sample = markup[:_SAMPLE_BYTES]
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for column, text in (*_xlsx_texts(sample, styles), *_ods_texts(sample)):
        counts[column][text.strip()] += 1
    usual = ((column, texts.most_common(1)[0][0]) for column, texts in counts.items())
    return tuple((c, text) for c, text in usual if is_unit(text))


def column_of(letters: bytes) -> int:
    """A is 0, and AA is 26."""
    return sum((letter - 64) * 26**k for k, letter in enumerate(letters[::-1])) - 1


def _xlsx_texts(markup: bytes, styles: list[str]) -> Iterator[tuple[int, str]]:
    for letters, style in _NUMBER_CELL.findall(markup) if any(styles) else ():
        yield column_of(letters), styles[int(style)] if int(style) < len(styles) else ""


def _ods_texts(markup: bytes) -> Iterator[tuple[int, str]]:
    """An ods file stores each cell as it is shown, too."""
    for row in markup.split(b"<table:table-row")[1:]:
        column = 0
        for attributes, content in _ODS_CELL.findall(row):
            if re.search(rb'office:value-type="(float|currency)"', attributes):
                text = unescape(re.sub(r"<[^>]*>", "", content.decode(errors="replace")))
                yield column, re.sub(r"^(\D*)\d[\d.,'\s]*", r"\1", text)
            repeats = re.search(rb'columns-repeated="(\d+)"', attributes)
            column += int(repeats[1]) if repeats else 1
