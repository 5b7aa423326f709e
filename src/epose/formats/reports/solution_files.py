"""Solution files: written by their extension, and read by their content."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from epose.errors import InputError, require
from epose.formats.benchmarks import benchmark_solutions
from epose.formats.reports import geographic, sheet_solutions
from epose.formats.reports.driver_sheets import sheets_html
from epose.formats.reports.json_solution import solution_from_json, solution_to_dict
from epose.formats.reports.recorded_options import options_record
from epose.formats.reports.route_sheets import write_route_sheet
from epose.formats.tables.plan_table import read_plan
from epose.formats.tables.table_options import sheets_of
from epose.formats.tables.workbooks import WORKBOOK_STARTS
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.renumbering import renumbered
from epose.problem.solution import Solution
from epose.system.files import check_writable, read_bytes, read_text, write_text
from epose.system.garbage import no_garbage_collection

_TEXT_WRITERS: dict[str, Callable[[Any, Solution], str]] = {
    ".html": sheets_html,
    ".sol": benchmark_solutions.sol_text,
    ".tour": benchmark_solutions.tour_text,
    **geographic.WRITERS,
}
SOLUTION_SUFFIXES = (".xlsx", ".json", ".csv", *_TEXT_WRITERS)
PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".html")
_SOL = re.compile(r"(?im)^[ \t]*Route\s*#?\s*\d+\s*:|\A\s*Cost:?[ \t]+[\d.]+\s*\Z")


def check_output(path: Path, suffixes: tuple[str, ...], instance: Instance | None = None) -> None:
    """Fail now if `path` could not take a solution, so that no search is wasted."""
    suffix = path.suffix.lower()
    hint = "; pictures and maps are for --plot" * (suffix in PLOT_SUFFIXES)
    require(suffix in suffixes, f"cannot write {path}: use one of {', '.join(suffixes)}{hint}")
    check_writable(path)
    geographic.names_each_route(path)
    if instance is None:
        return
    for source in (instance.source, *instance.other_sources):
        require(
            not (source and source.exists() and path.exists() and path.samefile(source)),
            f"cannot write {path}: it is the input; choose another name",
        )
    needs_lat_lon = (".html",) if suffixes == PLOT_SUFFIXES else (".geojson", ".gpx")
    require(
        suffix not in needs_lat_lon or instance.geographic,
        f"cannot write {path}: {suffix} needs input with lat and lon",
    )
    problem = {".sol": "cvrp", ".tour": "tsp"}.get(suffix, instance.problem)
    require(
        problem == instance.problem,
        f"cannot write {path}: {suffix} is for {problem}, not {instance.problem}; use .json",
    )


@no_garbage_collection()  # it took 22% of the time for a large workbook
def write_solution(instance: Instance, solution: Solution, path: Path, run: dict[str, Any]) -> None:
    """`run` says how the solution was found; only JSON has room for it."""
    check_output(path, SOLUTION_SUFFIXES, instance)
    suffix = path.suffix.lower()
    if geographic.names_each_route(path):
        for number, own in enumerate(geographic.route_paths(path, solution), 1):
            check_output(own, SOLUTION_SUFFIXES, instance)
            write_text(own, geographic.WRITERS[suffix](instance, solution, number))
    elif suffix == ".csv":
        write_route_sheet(instance, solution, path)
    elif suffix == ".xlsx":
        from epose.formats.reports.plan_workbook import write_workbook

        write_workbook(instance, solution, path)
    elif suffix == ".json":
        document = solution_to_dict(solution) | run | options_record(instance, path)
        if isinstance(instance, ArcInstance) and instance.streets:
            document["unreachable"] = instance.unreachable_streets()
        write_text(path, json.dumps(document, ensure_ascii=False) + "\n")
    else:
        write_text(path, _TEXT_WRITERS[suffix](instance, solution))


def read_solution(instance: Instance, path: Path) -> Solution:
    is_workbook = read_bytes(path, 4).startswith(WORKBOOK_STARTS)
    text = "" if is_workbook else read_text(path)
    try:
        if text.lstrip().startswith(("{", "[")):
            plan = solution_from_json(text)
            if isinstance(instance, ArcInstance) and instance.streets:
                return renumbered(instance, plan)
            return plan
        if "TOUR_SECTION" in text.upper():
            return benchmark_solutions.solution_from_tour(instance, text)
        if _SOL.search(text):
            return benchmark_solutions.solution_from_sol(instance, text)
        if found := sheet_solutions.solution_from_sheet(instance, sheets_of(path)):
            return found
        if not isinstance(instance, NodeInstance):
            raise InputError("give street routes as epose's own .json or .csv")
        return read_plan(instance, path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
