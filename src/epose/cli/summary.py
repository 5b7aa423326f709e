"""What `epose solve` says on the terminal."""

import sys
from collections import defaultdict
from pathlib import Path

from epose.problem.instance import ArcInstance, Instance
from epose.problem.solution import Route
from epose.solving.result import Result
from epose.system.text import printable

_LISTED = 12


def print_notes(instance: Instance) -> None:
    for note in instance.notes:
        print(printable(note), file=sys.stderr)


def print_summary(result: Result, written: list[Path]) -> None:
    instance, routes = result.instance, result.routes
    kind = "required edges" if isinstance(instance, ArcInstance) else "nodes"
    lines = [
        f"{instance.name}: {instance.problem}, {instance.size} {kind}",
        f"Cost    {_number(result.cost)} ({instance.convention})",
        f"Routes  {len(routes)}",
        *(_route_line(instance, number, route) for number, route in enumerate(routes[:_LISTED], 1)),
    ]
    if len(routes) > _LISTED:
        lines.append(f"  and {len(routes) - _LISTED} more")
    if isinstance(instance, ArcInstance):
        lines += _unreachable_lines(instance)
    stopped = ", stopped early" * result.interrupted
    lines.append(f"Time    {result.seconds:.2f} s ({result.method}, seed {result.seed}{stopped})")
    lines += [f"Wrote   {path}" for path in written]
    print("\n".join(map(printable, lines)))


def _route_line(instance: Instance, number: int, route: Route) -> str:
    loads = instance.loads
    parts = [f"cost {_number(route.cost or 0)}"]
    if loads.limited:
        parts.append(f"load {route.load} of {loads.quantity(loads.capacity)}")
    if route.edges:
        parts.append(f"{len(route.edges)} served")
    elif route.stops:
        parts.append(", ".join(map(str, route.stops[:_LISTED])))
        parts[-1] += f", ... ({len(route.stops)} stops)" * (len(route.stops) > _LISTED)
    return f"  {number:>2}: {'; '.join(parts)}"


def _unreachable_lines(instance: ArcInstance) -> list[str]:
    metres: dict[str, float] = defaultdict(float)
    for street in instance.unreachable_streets():
        metres[street["name"]] += street["length"]
    if not metres:
        return []
    longest = sorted(metres, key=metres.__getitem__, reverse=True)
    lines = [
        f"Not served, since unreachable from the depot and back: {sum(metres.values()):,.0f} m"
    ]
    lines += [f"  {name}: {metres[name]:,.0f} m" for name in longest[:_LISTED]]
    return lines + [f"  and {len(longest) - _LISTED} more, listed in the JSON"] * (
        len(longest) > _LISTED
    )


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.10g}"
