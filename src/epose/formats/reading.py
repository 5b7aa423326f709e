"""Instances from a file, which is recognised by its content, or from a frame, graph or place."""

import re
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from epose.errors import require
from epose.formats.benchmarks.recognition import parse_benchmark
from epose.formats.earlier_plan import with_earlier_plan
from epose.formats.tables.book import Book
from epose.formats.tables.matrices import NPY_START, array_matrix
from epose.formats.tables.sheets import frame_sheet, text_sheets
from epose.formats.tables.table_instances import read_fleet, table_instance
from epose.formats.tables.table_options import TableOptions, is_path, naming
from epose.formats.tables.workbooks import WORKBOOK_STARTS, workbook_sheets
from epose.problem.instance import Instance
from epose.problem.options import Options
from epose.roads.sources import file_network, graph_network, map_format, place_network
from epose.streets.loading import Source, load_streets
from epose.streets.selection import split_options
from epose.system.files import as_path, check_readable, decoded, read_bytes
from epose.system.garbage import no_garbage_collection
from epose.system.text import is_number

_SOLUTION = re.compile(r'(?im)^\s*(?:TOUR_SECTION|Route\s*#\d)|\A\s*\{.*"routes"')
_START_BYTES = 4096


def read(path: str | Path, **options: Any) -> Instance:
    """The instance in a file of any supported format.

    `problem`, `capacity`, `vehicles`, `max_length` and `depot` replace what the file says. Every
    other option of `epose solve` that describes the input is a keyword too; `--column` is
    `columns`, and `--from` is `from_plan`.
    """
    require(is_path(path), "read takes a file's name; for a pandas frame, call from_table")
    path, reading = as_path(path), _Reading(options)
    check_readable(path)
    name = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    with naming(path), no_garbage_collection():
        if kind := _kind_of_map(path):
            instance = reading.streets(path.stem, partial(file_network, path, kind))
        else:
            instance = reading.content(name, read_bytes(path))
    return replace(reading.finished(instance), source=path)


def from_table(table: Any, **options: Any) -> Instance:
    """Orders, streets or a matrix from a pandas frame, which is read as a sheet would be.

    The options are those of `read`. `fleet`, `sites`, `distances`, `durations` and `from_plan` may
    be frames too.
    """
    reading = _Reading(options)
    book = Book([frame_sheet(table)], reading.tables)
    return reading.finished(table_instance("table", book, reading.general()))


def from_graph(graph: Any, **options: Any) -> Instance:
    """Streets from a networkx graph whose nodes have x (lon) and y (lat), as osmnx makes them."""
    reading = _Reading(options)
    return reading.finished(reading.streets("graph", partial(graph_network, graph)))


def from_place(place: str, **options: Any) -> Instance:
    """Download a named place's streets from OpenStreetMap."""
    reading = _Reading(options)
    instance = reading.finished(reading.streets(place, partial(place_network, place)))
    return replace(instance, read_seconds=0)  # a download is no part of the time limit


def _kind_of_map(path: Path) -> str | None:
    with path.open("rb") as file:
        kind = map_format(file.read(_START_BYTES))
    is_other_file = kind == "osm.gz" and map_format(read_bytes(path, _START_BYTES)) != "osm"
    return None if is_other_file else kind


class _Reading:
    def __init__(self, given: dict[str, Any]) -> None:
        self.started, self.given = time.perf_counter(), given
        self.options = dict(given)
        self.tables = TableOptions.taken_from(self.options)
        if is_path(given.get("area")):
            self.options["area"] = as_path(given["area"])
        is_locking = self.tables.lock not in (None, [], ())
        require(self.tables.from_plan is not None or not is_locking, "--lock needs --from")

    def streets(self, name: str, source: Source) -> Instance:
        self.tables.refuse_all_but("fleet", "columns", "from_plan", "lock", of="a map")
        fleet, notes = read_fleet(self.tables)
        instance = load_streets(name, source, self.options | {"fleet": fleet})
        return replace(instance, notes=(*notes, *instance.notes))

    def general(self) -> Options:
        """For anything but a map."""
        capacity = self.options.get("capacity")
        require(
            not _has_unit(capacity),
            f"--capacity {capacity}: give a bare number, in the unit of the loads",
        )
        general, selection = split_options(self.options)
        is_for_maps = replace(selection, more_depots=(), shift=None).given
        require(not is_for_maps, "the options that choose and serve streets are for maps")
        self.tables = replace(
            self.tables, shift=selection.shift, more_depots=selection.more_depots or None
        )
        return general

    def content(self, name: str, content: bytes) -> Instance:
        options = self.general()
        if content.startswith(NPY_START):
            return table_instance(name, Book([], self.tables), options, array_matrix(content))
        if content.startswith(WORKBOOK_STARTS):
            return table_instance(name, Book(workbook_sheets(content), self.tables), options)
        text = decoded(content)
        require(text.strip(), "the file is empty")
        if found := parse_benchmark(text, options):
            self.tables.refuse_all_but("from_plan", "lock", of="a benchmark file")
            options.refuse("speed", "profile", "traffic", of="a benchmark file")
            return found.instance(name, options)
        require(not _SOLUTION.search(text[:20_000]), "this is a solution; give the instance")
        return table_instance(name, Book(text_sheets(text), self.tables), options)

    def finished(self, instance: Instance) -> Instance:
        has_metres = instance.geographic and getattr(instance, "matrix", None) is None
        require(
            has_metres or not _has_unit(self.options.get("max_length")),
            "--max-length is in the input's own unit here; give a bare number",
        )
        if self.tables.from_plan is not None:
            instance = with_earlier_plan(instance, self.tables.from_plan, self.tables.lock)
        area = [self.options["area"]] if is_path(self.options.get("area")) else []
        return replace(
            instance,
            given=self.given,
            other_sources=(*self.tables.paths, *area),
            read_seconds=time.perf_counter() - self.started,
        )


def _has_unit(amount: object) -> bool:
    return isinstance(amount, str) and not is_number(amount)
