"""The search engine against exact answers, on every kind of instance."""

import itertools
import signal
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, arc_route_cost, best_partition, floyd_warshall, random_edges, seeds

import epose
from epose.search.engine import prepare_runs, search
from epose.search.parameters import Schedule
from epose.system.budget import Budget
from epose.tasks.definition import tasks_of
from epose.tasks.distances import Points, matrix_from_rows
from epose.tasks.plans import plan_to_solution
from epose.tracking import Callback, Tracker


def random_fleet(seed, size, **options):
    random = np.random.default_rng(seed)
    demands = np.append(0, random.integers(0, 10, size))
    return epose.from_coordinates(
        random.random((size + 1, 2)), demands, **{"capacity": 20} | options
    )


def held_karp(matrix):
    @cache
    def onward(here, left):
        steps = (matrix[here, node] + onward(node, left - {node}) for node in left)
        return min(steps, default=matrix[here, 0])

    return onward(0, frozenset(range(1, len(matrix))))


@given(seeds, st.integers(1, 11), st.booleans(), st.sampled_from([1e-9, 1, 1e12]))
def test_tours_are_optimal_at_any_scale(seed, size, symmetric, scale):
    matrix = np.random.default_rng(seed).random((size, size)) * scale * (1 - np.eye(size))
    matrix = matrix + matrix.T * symmetric
    result = epose.solve(epose.from_distances(matrix), iterations=5000)
    assert result.cost == pytest.approx(held_karp(matrix), rel=1e-9, abs=0)
    assert result.history[-1]["best"] == pytest.approx(result.cost, rel=1e-9, abs=0)


@given(seeds, st.sampled_from([None, 3]), st.sampled_from([None, 2.0]))
def test_fleets_are_optimal_under_every_limit(seed, vehicles, max_length):
    random = np.random.default_rng(seed)
    matrix, demands = random.random((7, 7)), np.append(0, random.integers(0, 6, 6))

    @cache
    def route_cost(stops):
        length = held_karp(matrix[np.ix_((0, *stops), (0, *stops))])
        fits = demands[list(stops)].sum() <= 10 and length <= (max_length or np.inf)
        return length if fits else np.inf

    instance = epose.from_distances(
        matrix, demands, capacity=10, vehicles=vehicles, max_length=max_length
    )
    optimum = best_partition(list(range(1, 7)), route_cost, vehicles)
    assert epose.solve(instance, iterations=20_000).cost == pytest.approx(optimum)


@given(seeds)
def test_arc_routes_are_optimal(seed):
    edges = random_edges(seed, vertices=4, extra=1)
    table = floyd_warshall(edges)

    @cache
    def route_cost(indices):
        ways = [[(i, *edges[i][:2])] + [(i, *edges[i][1::-1])] * (not edges[i][4]) for i in indices]
        orders = (s for order in itertools.permutations(ways) for s in itertools.product(*order))
        if sum(edges[index][3] for index in indices) > 6:
            return np.inf
        return min(arc_route_cost(edges, table, 2, served) for served in orders)

    required = [index for index, edge in enumerate(edges) if edge[3]]
    result = epose.solve(epose.from_edges(edges, capacity=6, depot=2), iterations=3000)
    assert result.cost == best_partition(required, route_cost)


@given(seeds, st.sampled_from(["cvrp", "sdvrp", "tight sdvrp", "carp"]))
def test_the_running_cost_stays_true_through_breeding(seed, problem):
    if problem == "carp":
        instance = epose.from_edges(random_edges(seed, 20, 25), capacity=30)
    else:
        instance = random_fleet(
            seed, 25, problem=problem[-5:], capacity=7 if "sd" in problem else 20
        )
    if problem == "tight sdvrp":
        instance = replace(instance, vehicles=-(-int(instance.loads.demand.sum()) // 7))
    schedule = Schedule(founder_effort=20, child_effort=10)
    runs = prepare_runs(instance, tasks_of(instance), seed, 1, schedule=schedule)
    plan = search(runs, Budget(iterations=14_000), Tracker())
    checked = epose.check(instance, plan_to_solution(instance, plan))
    assert checked.cost == pytest.approx(runs[0].best_cost)


def test_a_demand_above_capacity_is_delivered_in_parts():
    instance = epose.from_coordinates([(0, 0), (0, 5)], [0, 2.5], capacity=1, problem="sdvrp")
    assert sorted(route.amounts[0] for route in epose.solve(instance).routes) == [0.5, 1, 1]


def test_a_fleet_that_cannot_be_packed_is_reported(cli):
    with open("in.csv", "w") as file:
        file.write("x,y,demand\n0,0,0\n1,0,6\n2,0,6\n3,0,6\n")
    status, _, errors = cli(
        "solve", "in.csv", "--capacity", 10, "--vehicles", 2, "--iterations", 3000
    )
    assert status == 1
    assert "no solution within the fleet" in errors


def test_a_grid_too_large_for_a_matrix_gets_a_near_optimal_tour():
    instance = epose.from_coordinates(list(itertools.product(range(40), repeat=2)))
    assert isinstance(tasks_of(instance).distances, Points)
    assert epose.solve(instance, iterations=8000).cost < 1600 * 1.005


@pytest.mark.parametrize("points", [[(1, 1)] * 30, [(k % 15, 0) for k in range(30)]])
def test_degenerate_layouts(points):
    assert (
        epose.solve(epose.from_coordinates(points), iterations=500).cost == 2 * np.ptp(points, 0)[0]
    )


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("problem", ["tsp", "cvrp"])
def test_the_seed_and_the_iterations_decide_the_answer(problem, threads):
    instance = random_fleet(0, 150, problem=problem, capacity=20 if problem == "cvrp" else None)
    first, again, other = (
        epose.solve(instance, iterations=4000, seed=seed, threads=threads) for seed in (0, 0, 1)
    )
    assert first.solution == again.solution
    assert [r["cost"] for r in first.history] != [r["cost"] for r in other.history]


@pytest.mark.parametrize("method", ["search", "opt-sahid"])
def test_ctrl_c_keeps_the_best_so_far(method):
    class Interrupt(Callback):
        def on_record(self, record):
            if record["step"]:
                signal.raise_signal(signal.SIGINT)

    result = epose.solve(
        random_fleet(0, 50), method=method, time_limit=120, callbacks=[Interrupt()]
    )
    assert result.interrupted
    assert result.cost == pytest.approx(min(record["best"] for record in result.history))


def test_matrices_are_compact_only_where_that_is_exact():
    for value, kind in ((2.0**24, np.float32), (2.0**24 + 1, np.float64), (0.1, np.float64)):
        matrix = matrix_from_rows([(slice(None), np.full((2, 2), value))], 2)
        assert (matrix.dtype, matrix.item(0)) == (kind, value)


@given(seeds)
def test_split_deliveries_always_fit_a_fleet_that_is_just_large_enough(seed):
    random = np.random.default_rng(seed)
    demands = np.append(0, random.integers(1000, 30_000, 19))
    demands[1] += -demands.sum() % 13_000
    fleet = {"capacity": 13_000, "vehicles": int(demands.sum() // 13_000)}
    instance = epose.from_coordinates(random.random((20, 2)), demands, problem="sdvrp", **fleet)
    assert {route.load for route in epose.solve(instance, iterations=50).routes} == {13_000}


@pytest.mark.parametrize("method", ["search", "sahid"])
def test_stops_that_all_need_the_same_shortcut_are_reported(method):
    matrix = [[0, 1, 9, 9], [1, 0, 1, 1], [1, 9, 0, 9], [1, 9, 9, 0]]
    with pytest.raises(epose.NoSolutionFound):
        epose.solve(epose.from_distances(matrix, max_length=4), method=method, iterations=50)


def test_a_failing_callback_stops_every_thread():
    class Failing(Callback):
        def on_record(self, record):
            raise ZeroDivisionError

    instance = epose.read(EXAMPLES / "shops.vrp")
    with pytest.raises(ZeroDivisionError):  # the other thread would otherwise never finish
        epose.solve(instance, iterations=10**15, threads=2, callbacks=[Failing()])


def test_loading_counts_only_up_to_its_allowance(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])
    budget, counted = Budget(8, started=0, loading_allowance=2), []
    for seconds in (1.5, 30, 1):
        with budget.loading():
            clock[0] += seconds
        counted.append(budget.elapsed)
    assert counted == [1.5, 2, 2]
