"""Where a checked route goes, for whatever draws or exports it."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from epose.problem.instance import ArcInstance, Instance, NodeInstance
from epose.problem.solution import Route, Step


def stop_positions(instance: NodeInstance, route: Route) -> list[int]:
    return [instance.positions[str(stop)] for stop in route.stops or ()]


def closed_walk(instance: NodeInstance, route: Route) -> list[int]:
    """The route's positions, from its start to its end. A tour returns to its first stop."""
    stops = stop_positions(instance, route)
    if route.start is not None:
        ends = [instance.positions[str(end)] for end in (route.start, route.end) if end is not None]
        return [ends[0], *stops, *ends[1:]]
    return (
        [*stops, stops[0]]
        if instance.problem == "tsp"
        else [instance.depot, *stops, instance.depot]
    )


def arc_line(instance: ArcInstance, coords: np.ndarray, arcs: list[int]) -> np.ndarray:
    """The points along consecutive arcs: a map's own nodes, or else the vertices at `coords`."""
    shapes = instance.streets.shapes if instance.streets else None
    lines = [
        (shapes[arc // 2] if shapes else coords[instance.ends[arc // 2]])[:: -1 if arc % 2 else 1]
        for arc in arcs
    ]
    return np.concatenate([lines[0][:1], *(line[1:] for line in lines)])


def route_line(instance: Instance, coords: np.ndarray, route: Route) -> np.ndarray:
    if isinstance(instance, NodeInstance):
        return coords[closed_walk(instance, route)]
    return arc_line(instance, coords, [step.arc for step in route.steps])


def trips(route: Route) -> Iterator[list[Step]]:
    """The steps up to each reload, and those after the last."""
    assert route.path is not None
    at = served = 0
    for after, site in route.reloads:
        first = at
        while served < after or route.path[at] != site:
            served += route.steps[at].serving
            at += 1
        yield route.steps[first:at]
    yield route.steps[at:]


def stretches(
    instance: Instance, coords: np.ndarray, route: Route
) -> Iterator[tuple[bool, np.ndarray]]:
    """The route as lines, each with whether it is service rather than deadheading."""
    if isinstance(instance, NodeInstance):
        yield True, route_line(instance, coords, route)
        return
    for serving, steps in groupby(route.steps, lambda step: step.serving):
        yield serving, arc_line(instance, coords, [step.arc for step in steps])


def stop_label(instance: Instance, position: int) -> str:
    names = instance.names if isinstance(instance, NodeInstance) else None
    return (names[position] if names else "") or str(instance.ids[position])


def named_stops(instance: Instance, route: Route) -> list[tuple[str, int]]:
    """Each stop's label and position. An arc route has none."""
    stops = stop_positions(instance, route) if isinstance(instance, NodeInstance) else []
    return [(stop_label(instance, position), position) for position in stops]
