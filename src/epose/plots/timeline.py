"""A plan's day as a bar for each route, in the form that web_map.js draws."""

import math
from typing import Any

from epose.formats.reports.figures import Figures
from epose.problem.route_lines import visits
from epose.problem.solution import Route, Solution

_TICK_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
_MOST_TICKS = 12
_FINEST_SHARE = 1 / 500  # of a route's duration; the service of streets is merged over less


def day_axis(figures: Figures, solution: Solution) -> dict[str, Any] | None:
    if not figures.is_timed or not solution.routes:
        return None
    spans = [route_span(route) for route in solution.routes]
    first, last = min(start for start, _ in spans), max(end for _, end in spans)
    if last <= first:
        return None
    least = (last - first) / _MOST_TICKS
    steps = [60.0 * minutes for minutes in _TICK_MINUTES] * figures.rules.clock
    steps += [factor * 10 ** math.floor(math.log10(least)) for factor in (1, 2, 5, 10)]
    step = next(step for step in steps if step >= least)
    ticks = [k * step for k in range(math.floor(first / step), math.ceil(last / step) + 1)]
    return {"ticks": [(tick, figures.moment_text(tick)) for tick in ticks]}


def route_span(route: Route) -> tuple[float, float]:
    departure = route.departure or 0
    return departure, departure + (route.duration or 0)


def blocks(figures: Figures, route: Route) -> list[tuple[str, float, float, int | None]]:
    """What the vehicle does when it is not driving: kind, start, end, and the visit's index."""
    found: list[tuple[str, float, float, int | None]] = []
    stops, reloads = visits(figures.instance, route), _reload_calls(route)
    for index, call in enumerate(route.schedule or ()):
        visit = index if stops else None
        if call.start > call.arrive:
            found.append(("wait", call.arrive, call.start, visit))
        is_reload = stops[index].number is None if stops else index in reloads
        kind, start = "reload" if is_reload else "work", call.start
        goes_on = found and found[-1][0] == kind and not stops
        if goes_on and start - found[-1][2] < _FINEST_SHARE * (route.duration or 0):
            start = found.pop()[1]
        found.append((kind, start, call.leave, visit))
    return found


def _reload_calls(route: Route) -> set[int]:
    return {reload.after + earlier for earlier, reload in enumerate(route.reloads)}
