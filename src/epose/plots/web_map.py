"""Routes on an interactive Leaflet map."""

import html
import json
from pathlib import Path
from typing import Any

import folium
import numpy as np

from epose.plots.layout import route_colour
from epose.problem.distance_metrics import metres_between
from epose.problem.instance import ArcInstance, Instance
from epose.problem.route_lines import named_stops, route_line, stretches
from epose.problem.solution import Solution
from epose.system.files import write_text
from epose.system.text import printable

Layer = dict[str, Any]  # as web_map.js takes it

_MAX_ARROWS = 3000
_LEGEND = (
    '<div style="position: fixed; bottom: 50px; left: 10px; z-index: 1000; font: 13px sans-serif; '
    'background: white; padding: 6px 10px; border-radius: 4px">'
    "Solid: served. Dashed: deadheading.</div>"
)


def plot_map(instance: Instance, solution: Solution, path: Path) -> None:
    coords = instance.coords
    assert coords is not None
    page: Any = folium.Map(tiles=None, prefer_canvas=True, control_scale=True)
    folium.TileLayer("OpenStreetMap", control=False, opacity=0.6).add_to(page)
    page.fit_bounds([coords.min(0).tolist(), coords.max(0).tolist()], padding=(20, 20))
    layers = _route_layers(instance, coords, solution)
    if isinstance(instance, ArcInstance):
        layers += _unreachable_layers(instance)
        page.get_root().html.add_child(folium.Element(_LEGEND))
    # Folium would render a template for every line, so the layers go in as data instead.
    data = json.dumps([coords[instance.depot].tolist(), layers], separators=(",", ":"))
    drawing = Path(__file__).with_suffix(".js").read_text("utf-8")
    script = f"<script>\n{drawing}drawRoutes({page.get_name()}, ...{data});\n</script>\n</html>"
    write_text(path, page.get_root().render().replace("</html>", script))


def _route_layers(instance: Instance, coords: np.ndarray, solution: Solution) -> list[Layer]:
    extent = float(metres_between(coords.min(0, keepdims=True), coords.max(0, keepdims=True))[0])
    spacing = max(extent / 25, (solution.cost or 0) / _MAX_ARROWS, 1.0)
    arrow_size, places = min(spacing, extent / 25) / 5, coords.round(7).tolist()
    layers = []
    for number, route in enumerate(solution.routes, 1):
        parts = [
            (kind, line.round(7).tolist()) for kind, line in stretches(instance, coords, route)
        ]
        stops = enumerate(named_stops(instance, route), 1)
        layers.append(
            {
                "title": f"Route {number}: {(route.cost or 0) / 1000:.1f} km",
                "colour": route_colour(number - 1),
                "served": [line for serving, line in parts if serving],
                "deadheading": [line for serving, line in parts if not serving],
                "arrows": _arrows(route_line(instance, coords, route), spacing, arrow_size),
                "stops": [
                    (places[at], _as_text(f"{order}. {name}")) for order, (name, at) in stops
                ],
            }
        )
    return layers


def _unreachable_layers(instance: ArcInstance) -> list[Layer]:
    if instance.streets is None or not (streets := instance.unreachable_streets()):
        return []
    named = [
        (
            instance.streets.shapes[street["index"]].tolist(),
            _as_text(f"{street['name']}: {street['length']:.0f} m, unreachable"),
        )
        for street in streets
    ]
    total = sum(street["length"] for street in streets)
    return [{"title": f"Unreachable: {total:,.0f} m", "colour": "red", "streets": named}]


def _arrows(line: np.ndarray, spacing: float, size: float) -> list:
    """Chevrons `size` metres long, every `spacing` metres along a line of (lat, lon)."""
    steps = metres_between(line[:-1], line[1:])
    reached = steps.cumsum()
    marks = np.arange(spacing / 2, reached[-1], spacing)
    leg = np.searchsorted(reached, marks)
    forward = (line[leg + 1] - line[leg]) / steps[leg, None]  # degrees per metre
    tips = line[leg + 1] - forward * (reached[leg] - marks)[:, None]
    squeeze = np.cos(np.radians(tips[:, 0]))
    sideways = 0.6 * np.stack([forward[:, 1] * squeeze, -forward[:, 0] / squeeze], axis=1)
    wings = [tips - size * (forward + sideways), tips, tips - size * (forward - sideways)]
    return np.stack(wings, axis=1).round(7).tolist()


def _as_text(text: str) -> str:
    """Leaflet shows tooltips as HTML."""
    return html.escape(printable(text))
