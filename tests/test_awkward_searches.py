"""Inputs that are legal but unlike the benchmarks, and the paths that only large ones take."""

from dataclasses import replace

import numpy as np
import pytest

import epose
from epose.problem.checker import checking_seconds
from epose.search.annealer import Annealer
from epose.search.engine import prepare_ruled_runs, search
from epose.solving.dispatch import Solver
from epose.solving.unchecked import unchecked_solution
from epose.system.budget import Budget
from epose.tasks.definition import tasks_of
from epose.tasks.distances import Points
from epose.tasks.neighbours import nearest_tasks
from epose.tasks.ruled_translation import Translation
from epose.tracking import Tracker


def scattered(size, seed=0):
    random = np.random.default_rng(seed)
    return random.random((size, 2)) * 1000, np.append(0, random.integers(1, 10, size - 1))


def all_distances(points):
    return np.linalg.norm(points[:, None] - points, axis=2).round()


@pytest.mark.parametrize("no_road", [999_999_999, np.inf])
@pytest.mark.parametrize("capacity", [None, 60])
def test_missing_roads_cost_no_more_than_merely_long_ones(no_road, capacity):
    points, demands = scattered(150)
    closed = np.random.default_rng(1).random((150, 150)) < 0.3
    closed = (closed | closed.T) & ~np.eye(150, dtype=bool)

    def cost(length):
        matrix = np.where(closed, length, all_distances(points))
        instance = epose.from_distances(matrix, capacity and demands, capacity=capacity)
        return epose.solve(instance, iterations=40_000 if capacity else 3000).cost

    assert cost(no_road) <= 1.02 * cost(5000)


def test_no_plan_takes_a_missing_road():
    """Both stops are reached only from the depot, and lead only back to it."""
    matrix = [[0, 1, 2], [1, 0, np.inf], [2, np.inf, 0]]
    two, one = (epose.from_distances(matrix, [0, 1, 1], capacity=5, vehicles=n) for n in (2, 1))
    assert epose.solve(two, iterations=500).cost == 6
    with pytest.raises(epose.NoSolutionFound) as caught:
        epose.solve(one, iterations=3000)
    assert [route.stops for route in caught.value.result.routes] == [[1]]
    with pytest.raises(epose.NoSolutionFound):
        epose.solve(epose.from_distances(matrix), iterations=500)


def test_the_depot_can_be_a_shortcut():
    matrix = [[0, 1, 1, 1], [1, 0, 100, 100], [1, 100, 0, 100], [1, 100, 100, 0]]
    assert epose.solve(epose.from_distances(matrix, vehicles=3), iterations=500).cost == 6


def test_orders_at_one_address_make_a_tour_no_longer():
    addresses = scattered(60)[0]
    orders = np.vstack([addresses, np.random.default_rng(0).permutation(addresses.repeat(40, 0))])
    alone, together = (
        epose.solve(epose.from_coordinates(points), iterations=3000)
        for points in (addresses, orders)
    )
    assert together.cost == pytest.approx(alone.cost)


@pytest.mark.parametrize("size", [300, 2000])
def test_stops_at_one_point_fill_their_vehicles(size):
    points = np.vstack([(0, 0), np.tile((3, 4), (size, 1))])
    instance = epose.from_coordinates(points, [0] + [1] * size, capacity=100)
    assert epose.solve(instance, iterations=2000).cost == 10 * size / 100


@pytest.mark.parametrize("size", [400, 2000])
def test_the_orders_at_one_address_leave_room_for_other_neighbours(size):
    points = scattered(4)[0].repeat(size // 4, axis=0)
    tasks = tasks_of(epose.from_coordinates(points, np.arange(size) % 2, capacity=50))
    among = np.arange(1, size)
    near = nearest_tasks(tasks, among, 40)
    places = tasks.distances.coords if isinstance(tasks.distances, Points) else tasks.distances[0]
    assert not (near == among[:, None]).any()
    assert all(len(np.unique(places[row], axis=0)) >= 3 for row in near[::37])


def test_a_fleet_at_the_packing_minimum_is_enough():
    points, _ = scattered(701)
    demands = np.append(0, np.tile([51, 27, 22, 60, 40, 70, 30], 100))
    instance = epose.from_coordinates(points, demands, capacity=100, vehicles=303)
    assert len(epose.solve(instance, iterations=20_000).routes) <= 303


def test_an_iteration_limit_out_of_reach_leaves_the_search_to_the_clock(monkeypatch):
    def cost(**limits):
        ticks = iter(np.arange(0, 100, 0.004))
        monkeypatch.setattr("time.perf_counter", lambda: next(ticks))
        return epose.solve(instance, time_limit=1, count_loading=False, **limits).cost

    instance = epose.from_coordinates(*scattered(200), capacity=40)
    start = epose.solve(instance, iterations=0).cost
    assert cost(iterations=10**9) <= 1.005 * cost() < start


def test_slow_reading_is_charged_once_and_still_leaves_a_search():
    instance = replace(epose.from_coordinates(*scattered(30), capacity=40), read_seconds=500.0)
    first, second = (epose.solve(instance, time_limit=100, iterations=900) for _ in range(2))
    assert first.history[-1]["step"] == second.history[-1]["step"] == 900
    assert second.seconds < 500 < first.seconds


def test_a_late_budget_keeps_a_share_for_the_search(monkeypatch):
    monkeypatch.setattr("time.perf_counter", lambda: 30.0)
    budget = Budget(10, started=0)
    budget.leave(0.1)
    assert budget.remaining == 1


@pytest.mark.parametrize("size", [700, 1600])
def test_large_fleets_improve_under_hard_limits(size):
    instance = epose.from_coordinates(*scattered(size), capacity=50, max_length=2600)
    start, result = (epose.solve(instance, iterations=count, threads=2) for count in (0, 30_000))
    assert result.cost < start.cost
    assert result.history[-1]["best"] == pytest.approx(result.cost)


def test_threads_breed_without_losing_their_best():
    instance = epose.from_coordinates(*scattered(21), capacity=20)
    result = epose.solve(instance, iterations=150_000, threads=2)
    assert result.cost == pytest.approx(min(record["best"] for record in result.history))


def test_rules_do_not_strand_the_stops_on_a_ring_road():
    steps = np.abs(np.arange(9) - np.arange(9)[:, None])
    matrix = np.where(np.isin(steps, (1, 8)), 5, np.inf)
    np.fill_diagonal(matrix, 0)
    instance = epose.from_distances(matrix, windows=[(0, 999)] * 9, speed=1)
    assert epose.solve(instance, iterations=5000).cost == 45


@pytest.mark.parametrize("seed", range(3))
def test_plans_that_decline_every_job_can_breed(seed):
    points = scattered(6)[0]
    prizes = 1.8 * np.linalg.norm(points - points[0], axis=1)
    instance = epose.from_coordinates(points, [0] + [1] * 5, capacity=1, prizes=prizes)
    assert epose.solve(instance, iterations=60_000, seed=seed).routes == []


def test_a_high_prize_cannot_buy_an_overload():
    prizes = [0, 1e5, 1e5, np.inf, np.inf, np.inf]
    instance = epose.from_coordinates(
        scattered(6)[0] / 1000, [0] + [1] * 5, capacity=3, vehicles=1, prizes=prizes
    )
    assert sorted(epose.solve(instance, iterations=250).routes[0].stops) == [3, 4, 5]


@pytest.mark.parametrize("iterations", [9, 6000])
def test_a_fallback_on_the_rules_keeps_to_the_iteration_limit(iterations, monkeypatch):
    counts, run = [], Annealer.run
    monkeypatch.setattr(Annealer, "run", lambda *given: counts.append(given[1]) or run(*given))
    instance = epose.from_coordinates(scattered(4)[0], [0, 6, 6, 6], capacity=10, vehicles=2)
    for _ in range(2):  # the first also loads the kernels, with searches of its own
        counts.clear()
        with pytest.raises(epose.NoSolutionFound) as refusal:
            epose.solve(instance, iterations=iterations)
    steps = [record["step"] for record in refusal.value.result.history]
    assert (sum(counts), steps[-1], steps) == (iterations, iterations, sorted(steps))


def test_a_few_iterations_end_under_hard_limits():
    instance = epose.from_coordinates(
        scattered(30)[0], [0] + [1] * 29, capacity=9, vehicles=3, windows=[(0, 1e6)] * 30, speed=1
    )
    translation = Translation(instance, instance.rules)
    tasks = translation.tasks()
    (run,) = prepare_ruled_runs(tasks, translation.start(tasks), False, 0, 1)
    search([run], Budget(iterations=100), Tracker())
    assert (run.annealer.is_soft, run.annealer.ledger["overloaded"]) == (False, 0)


@pytest.mark.parametrize("balance", [False, True])
def test_the_history_shows_the_true_cost_where_prizes_are_lost(balance):
    prizes = [0, 70, 80, 90, np.inf, np.inf, np.inf]
    instance = epose.from_coordinates(
        scattered(7)[0],
        [0] + [1] * 6,
        capacity=2,
        vehicles=2,
        prizes=prizes,
        balance=balance,
        speed=1,
    )
    result = epose.solve(instance, iterations=1000)
    assert len(result.unserved) >= 2
    assert result.history[-1]["best"] == pytest.approx(result.cost, rel=1e-12)


@pytest.mark.parametrize("rules", [{}, {"windows": [(0, 99)] * 201, "speed": 1}])
def test_time_is_kept_to_check_the_routes_that_a_length_limit_forces(rules):
    places = np.exp(2j * np.pi * np.arange(200) / 200)
    points = np.vstack([[0, 0], np.column_stack([places.real, places.imag])])
    instance = epose.from_coordinates(
        points, [0] + [1] * 200, capacity=200, max_length=2.01, **rules
    )
    solver = Solver(instance, "search", Budget(seconds=999, iterations=0), Tracker())
    assert len(unchecked_solution(solver).routes) == 200
    kept = 999 - solver.budget.seconds
    assert 0 < kept == pytest.approx(checking_seconds(instance, 200) - checking_seconds(instance))
