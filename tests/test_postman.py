"""One route along every required edge: exact where a method is known, and never below its bound."""

import itertools

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from make_city import city_xml
from scipy.optimize import linprog
from support import arc_route_cost, floyd_warshall, random_edges, read_text, seeds

import epose
from epose.solving.postman.cheapest_flow import UNBOUNDED, cheapest_flow
from epose.solving.postman.postman import Postman
from epose.system.budget import Budget


def grid(side, seed):
    random = np.random.default_rng(seed)
    graph = networkx.convert_node_labels_to_integers(networkx.grid_2d_graph(side, side))
    tree = set(networkx.bfs_tree(graph, 0).to_undirected().edges)
    kept = [pair for pair in graph.edges if pair in tree or random.random() < 0.7]
    return [(a, b, int(random.integers(1, 100))) for a, b in kept]


@pytest.mark.parametrize("seed", range(3))
def test_the_first_answer_on_two_way_streets_is_that_of_a_matching(seed):
    edges = grid(9, seed)
    graph = networkx.Graph([(a, b, {"weight": cost}) for a, b, cost in edges])
    far = dict(networkx.all_pairs_dijkstra_path_length(graph))
    odd = [vertex for vertex, degree in graph.degree if degree % 2]
    pairs = networkx.Graph(
        [(a, b, {"weight": far[a][b]}) for a, b in itertools.combinations(odd, 2)]
    )
    extra = sum(far[a][b] for a, b in networkx.min_weight_matching(pairs))
    result = epose.solve(epose.from_edges([(*edge, 1) for edge in edges]), iterations=0)
    assert result.cost == result.history[-1]["bound"] == graph.size("weight") + extra


@pytest.mark.parametrize("seed", range(3))
def test_the_first_answer_on_one_way_streets_is_that_of_a_flow(seed):
    random = np.random.default_rng(seed)
    pairs = {(v, (v + 1) % 60) for v in range(60)}
    pairs |= {(a, b) for a, b in random.integers(60, size=(120, 2)).tolist() if a != b}
    graph = networkx.DiGraph([(a, b, {"weight": int(random.integers(1, 50))}) for a, b in pairs])
    for vertex in graph:
        graph.nodes[vertex]["demand"] = graph.out_degree(vertex) - graph.in_degree(vertex)
    edges = [(a, b, cost, 1, True) for a, b, cost in graph.edges(data="weight")]
    result = epose.solve(epose.from_edges(edges), iterations=0)
    assert result.cost == graph.size("weight") + networkx.min_cost_flow_cost(graph)


@given(seeds)
@settings(max_examples=40)
def test_mixed_and_scattered_work_gets_the_least_cost_that_any_order_gives(seed):
    chosen = np.random.default_rng(seed).choice(13, 4, replace=False).tolist()
    rows = enumerate(random_edges(seed, vertices=9, extra=4))
    edges = [(a, b, cost, int(k in chosen), oneway) for k, (a, b, cost, _, oneway) in rows]
    ways = [[(k, *edges[k][:2])] + [(k, *edges[k][1::-1])] * (not edges[k][4]) for k in chosen]
    table = floyd_warshall(edges)
    least = min(
        arc_route_cost(edges, table, 0, served)
        for order in itertools.permutations(ways)
        for served in itertools.product(*order)
    )
    instance = epose.from_edges(edges)
    postman = Postman(instance, instance.required)
    postman.improve(Budget(iterations=10**6), 0, lambda: None)
    assert postman.is_done
    assert postman.bound - 1e-6 <= postman.cost == pytest.approx(least)


def test_seeds_agree_on_a_map_with_one_way_streets_and_turn_bans():
    instance = read_text(city_xml(10))
    results = [epose.solve(instance, iterations=50_000, seed=seed) for seed in range(2)]
    assert results[0].cost == pytest.approx(results[1].cost)
    last = results[0].history[-1]
    assert last["bound"] <= last["best"] + 1e-6 <= 1.005 * last["bound"]


def test_windows_improve_a_map_that_is_not_solved_at_once(monkeypatch):
    monkeypatch.setattr("epose.solving.postman.postman._WHOLE_AT_ONCE", 0)
    monkeypatch.setattr("epose.solving.postman.postman._WHOLE_PER_WINDOW", 0)
    monkeypatch.setattr("epose.solving.postman.postman._WINDOWS", (40,))
    instance = read_text(city_xml(14))
    first, later = (epose.solve(instance, iterations=count) for count in (0, 8000))
    assert later.history[-1]["best"] < 0.995 * first.history[-1]["best"]
    assert later.cost <= later.history[-1]["best"]


@given(seeds)
def test_the_flow_is_as_cheap_as_a_linear_program_finds(seed):
    random, size = np.random.default_rng(seed), 12
    ring = np.arange(size)
    tails, heads = np.hstack([[ring, np.roll(ring, 1)], random.integers(size, size=(2, 30))])
    costs = random.integers(5, size=len(tails)) * random.choice([0.1, 1e-7, 1e9])
    room = np.append(np.full(size, UNBOUNDED), random.integers(3, size=30))
    supply = np.diff(random.integers(4, size=size)[[*ring, 0]])
    leaving = (tails == ring[:, None]).astype(int) - (heads == ring[:, None])
    flow, unit = cheapest_flow(tails, heads, costs, room, supply), costs.max()
    least = linprog(costs / unit, A_eq=leaving, b_eq=supply, bounds=[(0, most) for most in room])
    assert (leaving @ flow == supply).all()
    assert ((flow >= 0) & (flow <= room)).all()
    assert costs @ flow / unit == pytest.approx(least.fun)
