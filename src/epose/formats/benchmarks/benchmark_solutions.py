"""CVRPLIB's .sol and TSPLIB's .tour. Both number nodes by position: from 0, and from 1."""

import re
from collections.abc import Iterable

from epose.errors import InvalidSolution, require
from epose.formats.benchmarks.keyword_files import Document
from epose.formats.benchmarks.numbers import Numbers, header_number
from epose.problem.instance import Id, Instance
from epose.problem.loads import plain_number
from epose.problem.solution import Route, Solution
from epose.system.text import printable


def sol_text(instance: Instance, solution: Solution) -> str:
    """Where vehicles differ, route k is vehicle k's, and an idle vehicle has an empty one."""
    routes = solution.routes
    if labels := _mixed_fleet(instance):
        driven = {route.vehicle: route for route in routes}
        routes = [driven.get(label, Route([])) for label in labels]
    lines = [
        " ".join([f"Route #{number}:", *_numbered(instance, route, 0)]) + "\n"
        for number, route in enumerate(routes, 1)
    ]
    return "".join(lines) + f"Cost {solution.cost}\n"


def _mixed_fleet(instance: Instance) -> list[Id]:
    rules = instance.rules
    return rules.vehicle_labels if rules and len(rules.vehicles) > 1 else []


def tour_text(instance: Instance, solution: Solution) -> str:
    header = {
        "NAME": printable(instance.name),
        "COMMENT": f"length {solution.cost}",
        "TYPE": "TOUR",
        "DIMENSION": instance.size,
    }
    nodes = _numbered(instance, solution.routes[0], 1)
    lines = [*(f"{key} : {value}" for key, value in header.items()), "TOUR_SECTION", *nodes]
    return "\n".join([*lines, "-1", "EOF\n"])


def solution_from_sol(instance: Instance, text: str) -> Solution:
    routes, cost, labels = [], None, _mixed_fleet(instance)
    for line, content in enumerate(text.split("\n"), 1):
        if route := re.fullmatch(r"(?i)\s*route\s*#?\s*(\d{1,9})\s*:(.*)", content):
            number, stops = int(route[1]), _ids(instance, Numbers(route[2], line).values, 0)
            vehicle = labels[number - 1] if 0 < number <= len(labels) else number
            routes.append(Route(stops, vehicle=vehicle if labels else None))
        elif stated := re.fullmatch(r"(?i)\s*cost\s*:?\s*(\S+)\s*", content):
            cost = header_number("Cost", stated[1], line)
            cost = cost if "." in stated[1] else plain_number(cost)  # 8.0 may be rounded, 8 not
    return Solution("", routes, cost)


def solution_from_tour(instance: Instance, text: str) -> Solution:
    require(instance.problem == "tsp", f"a .tour cannot solve a {instance.problem} instance")
    numbers = Document(text, {"TOUR"}).section("TOUR").values
    return Solution("", [Route(_ids(instance, numbers[numbers != -1], 1))])


def _numbered(instance: Instance, route: Route, first: int) -> list[str]:
    return [str(instance.positions[str(stop)] + first) for stop in route.stops or ()]


def _ids(instance: Instance, numbers: Iterable[float], first: int) -> list[Id]:
    ids = []
    for number in numbers:
        if not (first <= number < first + len(instance.ids) and number.is_integer()):
            raise InvalidSolution(f"the instance has no node number {number:g}")
        ids.append(instance.ids[int(number) - first])
    return ids
