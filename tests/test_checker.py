"""The checker names each broken rule."""

import pytest

import epose
from epose import Route, Served, Solution

POINTS = [(0, 0), (3, 0), (3, 4), (0, 4)]
EDGES = [("a", "b", 2, 1, True), ("b", "c", 3, 1), ("c", "a", 4, 0)]


def stops(*routes, cost=None):
    return Solution("", [Route(list(route)) for route in routes], cost)


@pytest.mark.parametrize(
    ("solution", "options", "rule"),
    [
        (stops([1, 2]), {}, "stop 3 is never visited"),
        (stops([1, 2], [3, 1]), {}, "stop 1 is visited 2 times"),
        (stops([1, 2, 3]), {}, "carries 6, above the capacity 4"),
        (stops([1, 0, 2], [3]), {}, "lists the depot"),
        (stops([1, 9], [3]), {}, "no node 9"),
        (stops([1, 2], [3], cost=19), {}, "stated as 19, but is 20"),
        (Solution("", [Route([1, 2], load=1), Route([3])]), {}, "load of route 1 is stated as 1"),
        (stops([1], [2], [3]), {"vehicles": 2}, "3 routes, but only 2 vehicles"),
        (stops([1, 2], [3]), {"max_length": 11}, "12 long, above the limit 11"),
        (
            Solution("", [Route([1, 2], [2, 2]), Route([3], [1.5])]),
            {"problem": "sdvrp"},
            "stop 3 receives 1.5, but its demand is 2",
        ),
    ],
)
def test_broken_node_routes(solution, options, rule):
    instance = epose.from_coordinates(POINTS, [0, 2, 2, 2], capacity=4, **options)
    with pytest.raises(epose.InvalidSolution, match=rule):
        epose.check(instance, solution)


@pytest.mark.parametrize(
    ("edges", "path", "rule"),
    [
        ([(0, "a", "b")], None, "b-c .* is served 0 times"),
        ([(0, "b", "a"), (1, "b", "c")], None, "one-way"),
        ([(0, "a", "c"), (1, "b", "c")], None, "does not join"),
        ([(0, "a", "b"), (1, "b", "c"), (2, "c", "a")], None, "not required"),
        ([(0, "a", "b"), (1, "b", "c")], "abcba", "from b to a, but no edge does"),
        ([(0, "a", "b"), (1, "b", "c")], "aca", "misses edge index 0"),
        ([(0, "a", "b"), (1, "b", "c")], "abcaca", "17 long, but 9 would do"),
    ],
)
def test_broken_arc_routes(edges, path, rule):
    route = Route(edges=[Served(*edge) for edge in edges], path=path and list(path))
    with pytest.raises(epose.InvalidSolution, match=rule):
        epose.check(epose.from_edges(EDGES), Solution("", [route]))


def test_deadheading_takes_the_cheapest_legal_way():
    route = Route(edges=[Served(1, "c", "b"), Served(0, "a", "b")])
    checked = epose.check(epose.from_edges(EDGES), Solution("", [route]))
    assert (checked.cost, "".join(checked.routes[0].path)) == (4 + 3 + 7 + 2 + 7, "acbcabca")
