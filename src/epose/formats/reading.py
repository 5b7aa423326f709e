"""Recognising an instance file by its content."""

import re
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from epose.errors import InputError, require
from epose.formats.benchmarks.recognition import parse_benchmark
from epose.formats.tables.sheets import text_sheets, workbook_sheets
from epose.formats.tables.table_instances import read_table
from epose.problem.edges import Edges
from epose.problem.instance import Instance
from epose.problem.options import Options
from epose.problem.stops import Stops
from epose.roads.sources import map_format
from epose.streets.loading import read_map
from epose.streets.selection import split_options
from epose.system.files import check_readable, read_text

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SOLUTION = re.compile(r'(?im)^\s*(?:TOUR_SECTION|Route\s*#\d)|\A\s*\{.*"routes"')


def read(path: str | Path, **options: Any) -> Instance:
    """The instance in a file of any supported format.

    `problem`, `capacity`, `vehicles`, `max_length` and `depot` replace what the file says.
    Maps also take `roads`, `area`, `both_sides` and `demand`.
    """
    started, path = time.perf_counter(), Path(path)
    general, selection = split_options(options)
    check_readable(path)
    with path.open("rb") as file:
        start = file.read(4096)
    try:
        if kind := map_format(start):
            instance: Instance = read_map(path, kind, general, selection)
        else:
            require(not selection.given, "--roads, --area, --both-sides and --demand are for maps")
            instance = _parse(path, start, general).instance(path.stem, general)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path} ')}") from None
    return replace(instance, source=path, given=options, read_seconds=time.perf_counter() - started)


def _parse(path: Path, start: bytes, options: Options) -> Stops | Edges:
    if start.startswith(_WORKBOOK_STARTS):
        return read_table(workbook_sheets(path), options)
    text = read_text(path).rstrip("\x1a")
    require(text.strip(), "the file is empty")
    if found := parse_benchmark(text, options):
        return found
    require(not _SOLUTION.search(text[:20_000]), "this is a solution; give the instance")
    return read_table(text_sheets(text), options)
