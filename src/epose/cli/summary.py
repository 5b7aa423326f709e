"""What `epose solve` and `epose check` say on the terminal."""

from itertools import chain
from pathlib import Path

from epose.formats.phrases import counted, listed
from epose.formats.reports.figures import Figures, total_distance, total_duration
from epose.formats.reports.geographic import files_named_like, names_each_route, route_paths
from epose.formats.reports.street_summary import summary_lines
from epose.problem.instance import ArcInstance, Id, Instance, NodeInstance
from epose.problem.solution import Route, Solution
from epose.solving.result import Result
from epose.system.text import printable

_LISTED = 12


def show(lines: list[str]) -> None:
    print("\n".join(map(printable, lines)))


def result_lines(result: Result, written: list[Path]) -> list[str]:
    instance, solution = result.instance, result.solution
    kind = "required edges" if isinstance(instance, ArcInstance) else "nodes"
    lines = [f"{instance.name}: {instance.problem}, {instance.size} {kind}"]
    if instance.rules is None and instance.problem != "tsp":
        lines[0] += f", depot {instance.ids[instance.depot]}"
    lines += plan_lines(instance, solution) + _kept_lines(instance, solution)
    stopped = ", stopped early" * result.interrupted
    lines.append(f"Time    {result.seconds:.2f} s ({result.method}, seed {result.seed}{stopped})")
    return [*lines, *solution.notes, *_file_lines(instance, solution, written)]


def _file_lines(instance: Instance, solution: Solution, outputs: list[Path]) -> list[str]:
    """What was written, and which other files a driver could take for a route of this plan."""
    written = [
        route_paths(path, solution) if names_each_route(path) else [path] for path in outputs
    ]
    lines = [f"Wrote   {listed(files, 3)}" for files in written if files]
    ours = [instance.source, *instance.other_sources, *chain.from_iterable(written)]
    # Not by name, since some file systems take Van.gpx and van.gpx for one file.
    identities = {_identity(file) for file in ours if file and file.exists()}
    for path in filter(names_each_route, outputs):
        if others := [file for file in files_named_like(path) if _identity(file) not in identities]:
            lines.append(
                f"Beware  Not part of this plan, though named like {path.name}: "
                f"{listed(others, len(others))}. Keep such files from the drivers."
            )
    return lines


def _identity(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_dev, status.st_ino


def plan_lines(instance: Instance, solution: Solution) -> list[str]:
    figures, routes = Figures(instance), solution.routes
    if instance.rules is None:
        lines = [_cost_line(figures, solution), f"Routes  {len(routes)}"]
        lines += [_route_line(figures, *pair) for pair in enumerate(routes[:_LISTED], 1)]
    else:
        lines = [f"Plan    {', '.join(figures.totals(solution))}"]
        lines += [_cost_line(figures, solution)] * (not figures.in_metres)
        for name, route in zip(figures.vehicle_names(routes), routes[:_LISTED], strict=False):
            lines.append(f"  {name}: {'; '.join(figures.route_facts(route))}")
    lines += [f"  and {len(routes) - _LISTED} more"] * (len(routes) > _LISTED)
    if isinstance(instance, ArcInstance) and instance.streets:
        return lines + summary_lines(instance, solution)
    return lines + _unserved_lines(figures, solution)


def _cost_line(figures: Figures, solution: Solution) -> str:
    instance = figures.instance
    is_straight = instance.geographic and figures.manner == "in straight lines"
    convention = "metres in straight lines" if is_straight else instance.convention
    return f"Cost    {_number(solution.cost or 0)} ({convention})"


def _route_line(figures: Figures, number: int, route: Route) -> str:
    loads, cost = figures.instance.loads, route.cost or 0
    parts = [figures.length_text(cost) if figures.in_metres else f"cost {_number(cost)}"]
    if loads.limited:
        parts.append(f"load {route.load} of {loads.quantity(loads.capacity)}")
    if route.edges:
        parts.append(f"{counted(len(route.edges), figures.jobs[:-1])} served")
    elif route.stops:
        parts.append(", ".join(map(str, route.stops[:_LISTED])))
        parts[-1] += f", ... ({len(route.stops)} stops)" * (len(route.stops) > _LISTED)
    return f"  {number:>2}: {'; '.join(parts)}"


def _unserved_lines(figures: Figures, solution: Solution) -> list[str]:
    left = sorted(solution.unserved, key=lambda entry: not entry.required)
    if not left:
        return []
    optional = sum(not entry.required for entry in left)
    lines = [f"Not served: {len(left):,}" + f", of which {optional:,} optional" * bool(optional)]
    lines += [f"  {entry.stop}: {entry.reason}" for entry in left[:_LISTED]]
    more = len(left) - _LISTED
    return lines + [f"  and {more:,} more, listed in .xlsx and .json output"] * (more > 0)


def _kept_lines(instance: Instance, solution: Solution) -> list[str]:
    """After --from, how much of the earlier plan stands."""
    rules = instance.rules
    if not (rules and rules.given and isinstance(instance, NodeInstance)):
        return []
    before = {
        str(instance.ids[call]): str(rules.vehicle_labels[route.vehicle])
        for route in rules.given
        for call in route.calls
        if call >= 0
    }
    after = {str(stop): str(r.vehicle) for r in solution.routes for stop in r.stops or ()}
    moved = [stop for stop, vehicle in before.items() if after.get(stop) != vehicle]
    line = f"Kept    {len(before) - len(moved):,} of {len(before):,} stops on their vehicle"
    return [line + f"; not {listed(moved)}" * bool(moved)]


def difference_lines(instance: Instance, plan: Solution, other: Solution, name: str) -> list[str]:
    """How `plan` differs from `other`, which is called `name`."""
    figures = Figures(instance)
    distance = total_distance(plan) - total_distance(other)
    changes = [f"{_sign(distance)}{figures.length_text(abs(distance))}"]
    if total_distance(other):
        changes[0] += f" ({distance / total_distance(other):+.1%})"
    if figures.is_timed:
        duration = total_duration(plan) - total_duration(other)
        changes.append(f"{_sign(duration)}{figures.span_text(abs(duration))} of work")
    if figures.has_own_cost(plan) or figures.has_own_cost(other):
        changes.append(f"cost {figures.amount((plan.cost or 0) - (other.cost or 0)):+,}")
    changes.append(f"{len(plan.routes) - len(other.routes):+} routes")
    lines = [f"Against {name}: {', '.join(changes)}"]
    before, after = _vehicle_of_jobs(figures, other), _vehicle_of_jobs(figures, plan)
    moved = [job for job in after if before.get(job, after[job]) != after[job]]
    lines.append(f"  On another vehicle: {len(moved):,} of {len(after):,} {figures.jobs}")
    lines += [f"    {job}: from {before[job]} to {after[job]}" for job in moved[:_LISTED]]
    lines += [f"    and {len(moved) - _LISTED:,} more"] * (len(moved) > _LISTED)
    for where, own, others in (("here", after, before), (f"in {name}", before, after)):
        if only := [job for job in own if job not in others]:
            lines.append(f"  Served only {where}: {listed(only)}")
    return lines


def _vehicle_of_jobs(figures: Figures, solution: Solution) -> dict[Id, str]:
    places = {str(figures.instance.ids[place]) for place in figures.places}
    pairs = zip(figures.vehicle_names(solution.routes), solution.routes, strict=True)
    return {
        job: name
        for name, route in pairs
        for job in [*map(str, route.stops or ()), *(f"edge {s.edge}" for s in route.edges or ())]
        if job not in places
    }


def _sign(value: float) -> str:
    return "-" if value < 0 else "+"


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.10g}"
