"""Finds a stored plan's streets again after a map's edges have got other indices."""

from dataclasses import replace

from epose.problem.instance import ArcInstance
from epose.problem.solution import Served, Solution


def renumbered(instance: ArcInstance, solution: Solution) -> Solution:
    """An index changes with the extract and the rules of access, but the ends' node ids do not."""
    ends = [(str(instance.ids[a]), str(instance.ids[b])) for a, b in instance.ends.tolist()]
    stated = [served for route in solution.routes for served in route.edges or ()]
    if all(
        0 <= served.edge < len(ends)
        and {*ends[served.edge]} == {str(served.start), str(served.end)}
        for served in stated
    ):
        return solution
    between: dict[tuple[str, str], list[int]] = {}
    for edge, pair in enumerate(ends):
        for way in {pair} if instance.oneway[edge] else {pair, pair[::-1]}:
            between.setdefault(way, []).append(edge)
    waiting = instance.required.copy()

    def found(served: Served) -> Served:
        edges = between.get((str(served.start), str(served.end)))
        if not edges:
            return served
        # Of parallel streets, those that are still to be served come first.
        edge = min(edges, key=lambda edge: (not waiting[edge], abs(edge - served.edge)))
        waiting[edge] = False
        return served._replace(edge=edge)

    routes = [replace(r, edges=r.edges and list(map(found, r.edges))) for r in solution.routes]
    return replace(solution, routes=routes)
