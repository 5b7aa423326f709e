"""Starting from an earlier plan, after orders were added or cancelled."""

from dataclasses import replace
from typing import Any

from epose.errors import require
from epose.formats.phrases import listed
from epose.formats.reports.solution_files import read_solution
from epose.formats.tables.columns import spelling
from epose.formats.tables.plan_table import read_plan
from epose.formats.tables.table_options import is_path, naming
from epose.problem.given_plan import starting_from
from epose.problem.instance import Id, Instance, NodeInstance
from epose.problem.plain_rules import rules_of
from epose.problem.solution import Route, Solution
from epose.system.files import as_path


def plan_of(instance: Instance, source: Any) -> Solution:
    """From a file, a frame, a `Result` or a `Solution`."""
    if is_path(source):
        return read_solution(instance, as_path(source))
    if hasattr(source, "columns") and isinstance(instance, NodeInstance):
        return read_plan(instance, source)
    plan = getattr(source, "solution", source)
    require(isinstance(plan, Solution), "a plan is a file, a frame, a Result or a Solution")
    return plan


def with_earlier_plan(instance: Instance, source: Any, lock: Any) -> Instance:
    routes, labels = plan_of(instance, source).routes, rules_of(instance).vehicle_labels
    label_of = {spelling(str(label)): label for label in labels}
    names = [lock] if isinstance(lock, str | int) else list(lock or ())
    locked = [label_of.get(spelling(str(name)), name) for name in names]
    notes = []
    if gone := [
        r.vehicle for r in routes if r.vehicle and spelling(str(r.vehicle)) not in label_of
    ]:
        routes = [route for route in routes if route.vehicle not in gone]
        notes.append(f"No longer in the fleet: {listed(gone)}.")
    if isinstance(instance, NodeInstance):
        routes, told = _without_cancelled(instance, routes)
        notes.insert(0, told)
    if locked:
        notes.append(f"Locked: {listed(locked)}.")
    with naming(source if is_path(source) else "the earlier plan"):
        started = starting_from(instance, routes, locked, keep=True)  # type: ignore[type-var]
    return replace(started, notes=(*instance.notes, *notes))


def _without_cancelled(instance: NodeInstance, routes: list[Route]) -> tuple[list[Route], str]:
    planned = [stop for route in routes for stop in route.stops or ()]
    cancelled = [stop for stop in planned if str(stop) not in instance.positions]
    require(
        len(cancelled) < len(planned) or not planned,
        "the earlier plan has none of these stops; is it for another day, or has it other ids?",
    )
    seen = {*map(str, planned), *(str(instance.ids[place]) for place in rules_of(instance).places)}
    added = [id_ for id_ in instance.ids if str(id_) not in seen]
    kept = [
        Route([s for s in route.stops or () if str(s) in instance.positions], vehicle=route.vehicle)
        for route in routes
    ]
    told = (
        f"Starting from the earlier plan. To add: {_counted(added)}. Gone: {_counted(cancelled)}."
    )
    return [route for route in kept if route.stops], told


def _counted(stops: list[Id]) -> str:
    return f"{len(stops):,} ({listed(stops)})" if stops else "none"
