"""Routes on an interactive Leaflet map."""

import re
from pathlib import Path
from typing import Any

import folium
import numpy as np

from epose.files import write_text
from epose.formats.text_tables import printable
from epose.model.geometry import route_line, stop_label, stop_positions, stretches
from epose.model.instance import ArcInstance, Instance, NodeInstance
from epose.model.metrics import metres_between
from epose.model.solution import Route, Solution
from epose.plots.layout import route_colour

_MAX_ARROWS = 3000
_TEXT = "font: 13px sans-serif; background: white; padding: 6px 10px; border-radius: 4px"


def plot_map(instance: Instance, solution: Solution, path: Path) -> None:
    coords = instance.coords
    assert coords is not None
    page = folium.Map(tiles=None, prefer_canvas=True, control_scale=True)
    folium.TileLayer("OpenStreetMap", control=False, opacity=0.6).add_to(page)
    extent = float(metres_between(coords.min(0, keepdims=True), coords.max(0, keepdims=True))[0])
    spacing = max(extent / 25, (solution.cost or 0) / _MAX_ARROWS, 1.0)
    for index, route in enumerate(solution.routes):
        colour = route_colour(index)
        swatch = f'<span style="color:{colour}">&#9632;</span>'
        layer = folium.FeatureGroup(
            f"{swatch} Route {index + 1}: {(route.cost or 0) / 1000:.1f} km"
        )
        _draw_route(layer, instance, coords, route, colour)
        arrows = _arrows(
            route_line(instance, coords, route), spacing, min(spacing, extent / 25) / 5
        )
        if arrows:
            folium.PolyLine(arrows, color=colour, weight=2.5).add_to(layer)
        layer.add_to(page)
    if isinstance(instance, ArcInstance):
        _draw_unreachable(page, instance)
        legend = "Solid: served. Dashed: deadheading."
        place = "position: fixed; bottom: 50px; left: 10px; z-index: 1000"
        root: Any = page.get_root()
        root.html.add_child(folium.Element(f'<div style="{place}; {_TEXT}">{legend}</div>'))
    depot = coords[instance.depot].tolist()
    folium.CircleMarker(
        depot, 9, color="black", fill_color="red", fill_opacity=1, tooltip="Depot"
    ).add_to(page)
    folium.LayerControl(collapsed=len(solution.routes) > 15).add_to(page)
    page.fit_bounds([coords.min(0).tolist(), coords.max(0).tolist()], padding=(20, 20))
    write_text(path, page.get_root().render())


def _draw_route(
    layer: folium.FeatureGroup, instance: Instance, coords: np.ndarray, route: Route, colour: str
) -> None:
    parts = list(stretches(instance, coords, route))
    for serving, style in ((True, {"weight": 4}), (False, {"weight": 2, "dash_array": "4 6"})):
        if lines := [line.round(7).tolist() for kind, line in parts if kind == serving]:
            folium.PolyLine(lines, color=colour, opacity=0.85, **style).add_to(layer)
    if isinstance(instance, NodeInstance):
        stops = [
            {
                "type": "Feature",
                "geometry": {"type": "Point", "coordinates": coords[position, ::-1].tolist()},
                "properties": {"stop": _as_text(f"{order}. {stop_label(instance, position)}")},
            }
            for order, position in enumerate(stop_positions(instance, route), 1)
        ]
        folium.GeoJson(
            {"type": "FeatureCollection", "features": stops},
            marker=folium.CircleMarker(radius=5, color=colour, fill_color="white", fill_opacity=1),
            on_each_feature=folium.JsCode("(stop, mark) => mark.bindTooltip(stop.properties.stop)"),
        ).add_to(layer)


def _draw_unreachable(page: folium.Map, instance: ArcInstance) -> None:
    if instance.streets is None or not (streets := instance.unreachable_streets()):
        return
    total = sum(street["length"] for street in streets)
    layer = folium.FeatureGroup(
        f'<span style="color:red">&#9632;</span> Unreachable: {total:,.0f} m'
    )
    for street in streets:
        tooltip = _as_text(f"{street['name']}: {street['length']:.0f} m, unreachable")
        shape = instance.streets.shapes[street["index"]].tolist()
        folium.PolyLine(shape, color="red", weight=4, tooltip=tooltip).add_to(layer)
    layer.add_to(page)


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
    """Folium puts text through Jinja, a JavaScript template and HTML. Entities survive them."""
    return re.sub(r"[^\w .,:-]", lambda match: f"&#{ord(match[0])};", printable(text))
