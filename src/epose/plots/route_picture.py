"""Routes as a picture."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from epose.formats.phrases import counted
from epose.formats.reports.figures import Figures
from epose.plots.canvas import figure_saved_to
from epose.plots.layout import is_lat_lon, positions, route_colour, streets_around, to_page
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.route_lines import (
    arc_line,
    route_line,
    route_title,
    stop_label,
    stop_positions,
    stretches,
    terminals,
)
from epose.problem.solution import Solution
from epose.system.text import printable

_LABELS_UP_TO = 40
_LEGEND_UP_TO = 10


def plot_routes(instance: Instance, solution: Solution, path: Path) -> None:
    coords = positions(instance)
    xy = to_page(instance)
    weight = float(np.clip(30 / np.sqrt(instance.size or 1), 0.4, 2.0))
    with figure_saved_to(path, (8.5, 7.5)) as figure:
        axes = figure.subplots()
        if isinstance(instance, NodeInstance):
            _draw_stops(axes, instance, solution, coords, xy, weight)
        else:
            _draw_edges(axes, instance, solution, coords, xy, weight)
        if instance.problem != "tsp":
            _draw_terminals(axes, instance, xy(coords))
        if len(solution.routes) <= _LEGEND_UP_TO and instance.problem != "tsp":
            for index, route in enumerate(solution.routes):
                # matplotlib hides a label that starts with an underscore.
                title = printable(route_title(route, index + 1)).lstrip("_")[:24]
                axes.plot([], [], color=route_colour(index), label=title)
        if len(coords) <= _LABELS_UP_TO and not getattr(instance, "streets", None):
            _label_nodes(axes, instance, xy(coords))
        _finish(axes, instance, solution, coords)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="outside right upper", frameon=False, fontsize=9)


def _draw_stops(
    axes: Axes,
    instance: NodeInstance,
    solution: Solution,
    coords: np.ndarray,
    xy: Callable,
    weight: float,
) -> None:
    points, lines = xy(coords), [route_line(instance, coords, route) for route in solution.routes]
    if instance.road_legs:
        streets = [xy(shape) for shape, _ in streets_around(instance, [coords, *lines], 0.3)]
        axes.add_collection(LineCollection(streets, colors="0.85", linewidths=0.6), autolim=False)
    lines = list(map(xy, lines))
    colours = [route_colour(index) for index in range(len(lines))]
    # Many straight legs from the depot would hide the rest.
    if instance.problem != "tsp" and len(lines) > _LEGEND_UP_TO and not instance.road_legs:
        legs = [line[ends] for line in lines for ends in ([0, 1], [-2, -1])]
        _add_lines(axes, legs, np.repeat(colours, 2), weight / 2, alpha=0.25)
        lines = [line[1:-1] for line in lines]
    # Where routes share a road, each shows from under the narrower ones after it.
    widest = min(0.4 + 0.4 * len(lines), 2.5) if instance.road_legs else 0.8
    _add_lines(axes, lines, colours, weight * np.linspace(widest, 0.8, len(lines)))
    axes.plot(*points.T, ".", color="0.15", ms=3 * weight, mew=0, zorder=3)
    visits = Counter(p for route in solution.routes for p in set(stop_positions(instance, route)))
    if left := [instance.positions[str(entry.stop)] for entry in solution.unserved]:
        axes.plot(*points[left].T, "x", color="red", ms=3 + 2 * weight, label="unserved", zorder=4)
    if shared := [at for at, count in visits.items() if count > 1 and instance.problem == "sdvrp"]:
        style: Any = {"mfc": "none", "mec": "black", "ms": 5 * weight}
        axes.plot(*points[shared].T, "o", label="split delivery", zorder=4, **style)


def _draw_edges(
    axes: Axes,
    instance: ArcInstance,
    solution: Solution,
    coords: np.ndarray,
    xy: Callable,
    weight: float,
) -> None:
    def edge_lines(edges: Any) -> list[np.ndarray]:
        return [xy(arc_line(instance, coords, [2 * edge])) for edge in edges]

    _add_lines(axes, edge_lines(range(len(instance.ends))), "0.85", weight / 2)
    parts = [
        (serving, xy(line), route_colour(index))
        for index, route in enumerate(solution.routes)
        for serving, line in stretches(instance, coords, route)
    ]
    for serving, width, style in ((True, 1.5 * weight, "-"), (False, 0.5 * weight, (0, (3, 3)))):
        chosen = [part for part in parts if part[0] == serving]
        colours = [colour for _, _, colour in chosen] if serving else "0.1"
        _add_lines(axes, [line for _, line, _ in chosen], colours, width, linestyles=[style])
        label = "served" if serving else "deadheading"
        axes.plot([], [], color="0.3", linewidth=max(width, 1), linestyle=style, label=label)
    if instance.streets and len(instance.streets.unreachable):
        _add_lines(
            axes, edge_lines(instance.streets.unreachable), "red", weight, label="unreachable"
        )
    left = edge_lines(entry.stop for entry in solution.unserved)
    _add_lines(axes, left, "darkred", weight, label="unserved", linestyles="dotted")


def _draw_terminals(axes: Axes, instance: Instance, points: np.ndarray) -> None:
    kinds = terminals(instance)
    for kind, marker in (("Depot", "s"), ("Site", "^")):
        if chosen := [place for place in kinds if kinds[place] == kind]:
            style: Any = {"color": "red", "mec": "black", "ms": 8, "zorder": 5}
            axes.plot(*points[chosen].T, marker, label=kind.lower(), **style)


def _add_lines(axes: Axes, lines: list, colours: Any, width: Any, **style: Any) -> None:
    if lines:
        axes.add_collection(LineCollection(lines, colors=colours, linewidths=width, **style))


def _label_nodes(axes: Axes, instance: Instance, points: np.ndarray) -> None:
    for position, point in enumerate(points):
        offset: Any = {"xytext": (4, 4), "textcoords": "offset points"}
        axes.annotate(
            printable(stop_label(instance, position))[:24], tuple(point), fontsize=8, **offset
        )


def _finish(axes: Axes, instance: Instance, solution: Solution, coords: np.ndarray) -> None:
    count, figures = len(solution.routes), Figures(instance)
    title = f"{printable(instance.name)}: cost {solution.cost:,.8g}, {counted(count, 'route')}"
    if instance.geographic:
        title = f"{printable(instance.name)}\n{', '.join(figures.totals(solution))}"
    axes.set_title(title, size=11)
    for credit in figures.credit:
        axes.text(0.995, 0.005, credit, transform=axes.transAxes, ha="right", va="bottom", size=7)
    axes.autoscale_view()
    axes.ticklabel_format(useOffset=False)
    aspect = 1.0
    if is_lat_lon(instance):
        aspect = 1 / max(0.05, np.cos(np.radians(coords[:, 0].mean())))
        axes.set(xlabel="longitude", ylabel="latitude")
    axes.set_aspect(aspect, adjustable="datalim")
    if instance.coords is None:
        axes.set(xticks=[], yticks=[], xlabel="positions are estimated from the distances")
