"""A street route as a driver's instructions: where to turn, and whether to serve or only drive."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from epose.formats.reports.junctions import Junctions
from epose.problem.instance import ArcInstance
from epose.problem.route_lines import trips
from epose.problem.solution import Route
from epose.system.units import clock_text


class Cue(NamedTuple):
    """A point at which a navigator announces something."""

    lat: float
    lon: float
    name: str
    description: str


@dataclass
class _Line:
    instruction: str
    street: str
    action: str
    vertex: int  # where it starts
    time: float
    arcs: list[int] = field(default_factory=list)


def instruction_rows(instance: ArcInstance, route: Route) -> list[dict[str, Any]]:
    """A row for each instruction. Its time, place and `total_metres` are those at its start."""
    assert instance.coords is not None
    rows, so_far = [], 0.0
    for line in _lines(instance, route):
        served = line.arcs if line.action == "serve" else []
        metres = sum(instance.cost.item(arc // 2) for arc in line.arcs)
        demand = sum(instance.loads.demand.item(arc // 2) for arc in served)
        lat, lon = instance.coords[line.vertex].tolist()
        rows.append(
            {
                "time": clock_text(line.time),
                "instruction": line.instruction,
                "street": line.street,
                "action": line.action,
                "metres": round(metres, 1),
                "total_metres": round(so_far, 1),
                "demand": round(instance.loads.quantity(demand), 2),
                "lat": round(lat, 7),
                "lon": round(lon, 7),
                "edges": " ".join(f"{arc // 2}{'r' * (arc % 2)}" for arc in served),
            }
        )
        so_far += metres
    return rows


def cues(instance: ArcInstance, route: Route) -> list[Cue]:
    """One for each instruction. Its name also marks where service starts and stops."""
    found, was_serving = [], False
    for row in instruction_rows(instance, route):
        is_serving = row["action"] == "serve"
        name = row["instruction"]
        if is_serving != was_serving:
            name += ", start service" if is_serving else ", stop service"
        description = f"{row['time'][:5]} {row['instruction']}"
        if row["action"] in ("serve", "drive"):
            description += (
                f": {action_word(instance, row)} {row['street']} for {row['metres']:.0f} m"
            )
        found.append(Cue(row["lat"], row["lon"], name, description))
        was_serving = is_serving
    return found


def action_word(instance: ArcInstance, row: dict[str, Any]) -> str:
    """For people. For the sake of scripts, the CSV sheet says `drive` under every profile."""
    assert instance.streets is not None
    return instance.streets.verb if row["action"] == "drive" else row["action"]


def u_turns(instance: ArcInstance, route: Route) -> int:
    """How often the route goes back along the street that it came by, other than from a site."""
    assert instance.streets is not None
    street = instance.streets.turns.street
    return sum(
        street.item(before.arc // 2) == street.item(after.arc // 2)
        for trip in trips(route)
        for before, after in pairwise(trip)
    )


def _lines(instance: ArcInstance, route: Route) -> list[_Line]:
    streets, network = instance.streets, instance.network
    assert streets is not None
    reader = Junctions(instance)
    now, calls = float(route.departure or 0), iter(route.schedule or ())
    action = "dump" if instance.rules and instance.rules.unloads_last else "refill"
    vertex, street = network.tails.item(route.steps[0].arc), streets.names[route.steps[0].arc // 2]
    lines: list[_Line] = []
    for number, trip in enumerate(trips(route)):
        if number:
            lines.append(_Line(action, street, action, vertex, now))
            now = next(calls).leave
        for (arc, serving), said in zip(trip, reader.instructions(trip), strict=True):
            if said is not None:
                lines.append(_Line(*said, "serve" if serving else "drive", vertex, now))
            lines[-1].arcs.append(arc)
            vertex, street = network.heads.item(arc), streets.names[arc // 2]
            if serving and route.schedule:
                now = next(calls).leave
            else:
                now += instance.cost.item(arc // 2) / streets.speeds[serving]
    return [*lines, _Line("arrive", street, "end", vertex, now)]
