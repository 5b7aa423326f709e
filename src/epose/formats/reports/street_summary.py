"""What a summary says about street routes: their U-turns, and the streets that they leave out."""

from collections import defaultdict
from collections.abc import Iterable

from epose.formats.reports.instructions import u_turns
from epose.problem.instance import ArcInstance
from epose.problem.solution import Solution

_LISTED = 12


def summary_lines(instance: ArcInstance, solution: Solution) -> list[str]:
    if instance.streets is None:
        return []
    steps = [step for route in solution.routes for step in route.steps]
    served, driven = (
        instance.cost[[arc // 2 for arc, serving in steps if serving == wanted]].sum()
        for wanted in (True, False)
    )
    lines = [
        f"Served  {served:,.0f} m, with {driven:,.0f} m more in between",
        f"U-turns {sum(u_turns(instance, route) for route in solution.routes)}",
    ]
    by_reason = defaultdict(list)
    for edge, reason in instance.streets.left_out.items():
        by_reason[reason].append(edge)
    for reason, edges in by_reason.items():
        lines += street_list(instance, f"Not served, since {reason}", edges)
    if solution.unserved:
        lines += street_list(instance, "Left over", (int(one.stop) for one in solution.unserved))
    return lines


def street_list(instance: ArcInstance, heading: str, edges: Iterable[int]) -> list[str]:
    """The total length, and then the streets by name, the longest first."""
    assert instance.streets is not None
    metres: dict[str, float] = defaultdict(float)
    for edge in edges:
        metres[instance.streets.names[edge]] += instance.cost[edge]
    longest = sorted(metres, key=metres.__getitem__, reverse=True)
    lines = [f"{heading}: {sum(metres.values()):,.0f} m"]
    lines += [f"  {name}: {metres[name]:,.0f} m" for name in longest[:_LISTED]]
    more = len(longest) - _LISTED
    return lines + [f"  and {more} more, listed in the JSON"] * (more > 0)
