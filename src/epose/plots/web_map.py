"""Routes on an interactive Leaflet map. The page is readable without tiles."""

import html
import json
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from epose.formats.reports.figures import Figures
from epose.plots.layout import middle_longitude, route_colour, streets_around
from epose.plots.tiles import OSM_LINK, tile_layer
from epose.plots.timeline import blocks, day_axis, route_span
from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.route_lines import (
    Visit,
    roads_of,
    route_title,
    stop_label,
    stretches,
    terminals,
    visits,
)
from epose.problem.solution import Route, Solution
from epose.roads.globe import unbroken
from epose.system.files import write_text
from epose.system.text import printable

Layer = dict[str, Any]  # as web_map.js takes it

_SCRIPTS = ("canvas_marks.js", "day_bars.js", "still_map.js", "web_map.js")


def plot_map(instance: Instance, solution: Solution, path: Path, tiles: str | None = None) -> None:
    """`tiles` is osm, none, or the address of a tile server with {z}, {x} and {y} in it."""
    data = json.dumps(_Page(instance, solution).data(tiles), separators=(",", ":"))
    folder = Path(__file__).parent
    page = Template((folder / "web_map.html").read_text("utf-8")).substitute(
        title=html.escape(printable(instance.name)),
        scripts="\n".join((folder / name).read_text("utf-8") for name in _SCRIPTS),
        plan=data.replace("<", "\\u003c"),  # no text may end the script
    )
    write_text(path, page)


class _Page:
    """All text is plain; the scripts never put it into the page as HTML."""

    def __init__(self, instance: Instance, solution: Solution) -> None:
        assert instance.coords is not None
        self.instance, self.solution, self.coords = instance, solution, instance.coords
        self.figures, self.origin = Figures(instance), middle_longitude(self.coords)
        self.places = self._points(self.coords)

    def data(self, tiles: str | None) -> dict[str, Any]:
        instance, routes, roads = self.instance, self.solution.routes, roads_of(self.instance)
        parts = [list(stretches(instance, self.coords, route)) for route in routes]
        lines = [line for route in parts for _, line in route]
        shown = [*lines, self.coords] if isinstance(instance, NodeInstance) or not lines else lines
        points = unbroken(np.concatenate(shown), self.origin)
        if isinstance(instance, ArcInstance):
            key = "Solid: served. Dashed: deadheading."
        else:
            key = "" if roads else "The lines are straight, and do not follow roads."
        return {
            "summary": [" · ".join(self.figures.totals(self.solution)), key],
            "bounds": [points.min(axis=0).tolist(), points.max(axis=0).tolist()],
            "tiles": tile_layer(tiles),
            "credit": OSM_LINK if roads and roads.from_osm else "",
            "streets": [
                (self._points(shape), "" if name.startswith("unnamed ") else printable(name))
                for shape, name in streets_around(instance, shown, 1.0)
            ],
            "routes": [self._route(k, route, parts[k]) for k, route in enumerate(routes)],
            "left": self._left_out(),
            "terminals": [
                (self.places[place], kind, self._terminal_text(place, kind))
                for place, kind in terminals(instance).items()
            ],
            "day": day_axis(self.figures, self.solution),
        }

    def _route(self, index: int, route: Route, parts: list[tuple[bool, np.ndarray]]) -> Layer:
        name = printable(route_title(route, index + 1))
        layer: Layer = {
            "name": name,
            "title": f"{name}: {self.figures.length_text(route.distance or 0)}",
            "facts": printable(" · ".join([name, *self.figures.route_facts(route)])),
            "colour": route_colour(index),
            "served": [self._points(line) for serving, line in parts if serving],
            "deadheading": [self._points(line) for serving, line in parts if not serving],
            "stops": [
                (self.places[visit.position], visit.number, self._visit_text(name, visit))
                for visit in visits(self.instance, route)
            ],
        }
        if self.figures.is_timed:
            layer |= {"span": route_span(route), "blocks": blocks(self.figures, route)}
        return layer

    def _visit_text(self, route_name: str, visit: Visit) -> str:
        text = printable(f"{visit.number}. {visit.label}" if visit.number else visit.label)
        if visit.call is None or not self.figures.is_timed:
            return text
        arrive, start, leave = map(self.figures.moment_text, visit.call[1:])
        waits = f", waits until {start}" * (start != arrive)
        return f"{text}\n{route_name} arrives {arrive}{waits}, leaves {leave}"

    def _terminal_text(self, place: int, kind: str) -> str:
        has_name = isinstance(self.instance, NodeInstance) and self.instance.rules is not None
        return printable(f"{kind}: {stop_label(self.instance, place)}") if has_name else kind

    def _left_out(self) -> list[Layer]:
        instance = self.instance
        unserved = {entry.stop: entry.reason or "not served" for entry in self.solution.unserved}
        if isinstance(instance, NodeInstance):
            positions = {instance.positions[str(stop)]: why for stop, why in unserved.items()}
            stops = [
                (self.places[at], printable(f"{stop_label(instance, at)}: {why}"))
                for at, why in positions.items()
            ]
            return [{"title": f"Unserved: {len(stops):,}", "stops": stops}] * bool(stops)
        assert instance.streets is not None
        layers, names, shapes = [], instance.streets.names, instance.streets.shapes
        for title, reasons in (("Unreachable", instance.streets.left_out), ("Unserved", unserved)):
            if edges := {int(edge): why for edge, why in reasons.items()}:
                streets = [
                    (
                        self._points(shapes[e]),
                        printable(f"{names[e]}: {instance.cost[e]:.0f} m; {why}"),
                    )
                    for e, why in edges.items()
                ]
                total = instance.cost[list(edges)].sum()
                layers.append({"title": f"{title}: {total:,.0f} m", "streets": streets})
        return layers

    def _points(self, places: np.ndarray) -> list:
        return (unbroken(places, self.origin) if self.origin else places).round(6).tolist()
