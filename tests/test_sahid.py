"""SAHiD, its building blocks, and the paper's experiment."""

import csv
import itertools
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CASES, EXAMPLES, arc_route_cost, floyd_warshall, random_edges, seeds

import epose
from epose.carp.comparison_report import summarise
from epose.carp.decomposition import cut_routes, decompose
from epose.carp.local_search import reverse_stretches
from epose.carp.sahid import initial_routes, sahid
from epose.carp.sahid_settings import SahidSettings
from epose.carp.split import split
from epose.solving.methods import SAHID_METHODS
from epose.system.budget import Budget
from epose.tasks.costs import total_cost
from epose.tasks.definition import tasks_of
from epose.tasks.random import random_state
from epose.tracking import History, Tracker
from epose.tuning import RandomTuner


def random_tasks(seed, *shape):
    return tasks_of(epose.from_edges([(0, 1, 1, 1), *random_edges(seed, *shape)], capacity=7))


@given(seeds)
def test_split_equals_brute_force(seed):
    tasks = random_tasks(seed, 5, 3)._replace(route_cost=float(seed % 5))
    tour = 2 * np.random.default_rng(seed).permutation(np.arange(1, len(tasks.demand)))
    costs = []
    for cuts in itertools.product((False, True), repeat=len(tour) - 1):
        routes = np.split(tour, np.flatnonzero(cuts) + 1)
        if all(tasks.demand[route // 2].sum() <= tasks.capacity for route in routes):
            costs.append(total_cost(tasks, np.concatenate([np.append(r, 0) for r in routes])))
    routes = split(tasks, tour)
    assert routes[routes > 0].tolist() == tour.tolist()
    assert total_cost(tasks, routes) == min(costs)


@given(seeds, st.floats(0, 1), st.floats(0.01, 1))
def test_reconstruction_keeps_every_task_and_its_legal_directions(seed, alpha, beta):
    tasks, random = random_tasks(seed, 10, 20), random_state(np.random.default_rng(seed))
    routes = split(tasks, 2 * np.arange(1, len(tasks.demand)))
    tour = decompose(tasks, *cut_routes(routes, alpha, random), beta, random)
    assert sorted(tour // 2) == list(range(1, len(tasks.demand)))
    assert tasks.two_way[tour[tour % 2 == 1] // 2].all()


@given(seeds)
def test_reversal_ends_in_a_local_optimum(seed):
    tasks = random_tasks(seed)
    route = np.append(2 * np.arange(1, len(tasks.demand)), 0)
    reverse_stretches(tasks, route)
    for first, end in itertools.combinations(range(len(route)), 2):
        other = route.copy()
        other[first:end] = (route ^ tasks.two_way[route // 2])[first:end][::-1]
        assert total_cost(tasks, other) >= total_cost(tasks, route)


@given(seeds, st.sampled_from(SAHID_METHODS))
def test_solutions_on_random_multigraphs_are_feasible_and_truly_costed(seed, method):
    edges = random_edges(seed, 8, 12)
    result = epose.solve(epose.from_edges(edges, capacity=9, depot=3), method=method, iterations=15)
    served = [edge for route in result.routes for edge in route.edges]
    assert sorted(edge.edge for edge in served) == [k for k, edge in enumerate(edges) if edge[3]]
    assert all(sum(edges[e.edge][3] for e in route.edges) <= 9 for route in result.routes)
    table = floyd_warshall(edges)
    cost = sum(arc_route_cost(edges, table, 3, route.edges) for route in result.routes)
    assert result.cost == cost == result.history[-1]["best"]


@pytest.mark.parametrize("method", SAHID_METHODS)
def test_optima_of_tiny_cases(method):
    assert epose.solve(epose.read(CASES / "a01_parallel_and_loop.dat"), method=method).cost == 55
    assert epose.solve(epose.read(CASES / "e04_oneway.csv", capacity=5), method=method).cost == 24


def test_the_seed_decides_the_answer():
    instance = epose.from_edges(random_edges(1, 40, 60), capacity=30)
    first, again, other = (
        epose.solve(instance, method="opt-sahid", iterations=60, seed=seed) for seed in (0, 0, 1)
    )
    assert first.solution == again.solution != other.solution


def test_worse_solutions_are_accepted_only_after_patience_and_within_the_threshold():
    tasks, settings = (
        random_tasks(1, 30, 30),
        SahidSettings(route_pairs=2, patience=5, threshold=1.05),
    )
    generator, history = np.random.default_rng(0), History()
    start, tuner = initial_routes(tasks, settings, 0), RandomTuner(2, generator)
    sahid(tasks, start, tuner, settings, generator, Budget(iterations=200), Tracker([history]))
    costs = [record["cost"] for record in history.records]
    rises = [k for k in range(1, len(costs)) if costs[k] > costs[k - 1]]
    assert rises
    assert all(len(set(costs[k - 6 : k])) == 1 for k in rises)
    assert all(record["cost"] <= 1.05 * record["best"] for record in history.records)


def test_a_comparison_shares_its_start_resumes_and_refuses_to_mix(cli):
    command = [
        "compare",
        EXAMPLES / "gritting.dat",
        "--out-dir",
        "out",
        "--jobs",
        1,
        "--iterations",
    ]
    assert cli(*command, 30, "--runs", 2)[0] == 0
    saved = sorted(Path("out/runs/gritting").iterdir())
    assert len({json.loads(path.read_text())["history"][0]["cost"] for path in saved}) == 1
    saved[0].unlink()
    written = saved[1].stat().st_mtime_ns
    status, table, _ = cli(*command, 30, "--runs", 3, "--wandb")
    assert (status, saved[1].stat().st_mtime_ns) == (0, written)
    assert "win-draw-loss of opt-sahid" in table
    rows = list(csv.DictReader(Path("out/summary.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["method"], row["runs"]) for row in rows] == [(m, "3") for m in SAHID_METHODS]
    curve = list(csv.DictReader(Path("out/curves/gritting.csv").read_text().splitlines()))
    assert float(curve[-1]["sahid"]) == pytest.approx(float(rows[0]["mean"]))
    assert {p.name for p in Path("out/curves").glob("*.png")} == {
        "gritting.png",
        "gritting-tuner.png",
    }
    assert list(Path("out/wandb").glob("offline-run-*"))
    assert cli("check", EXAMPLES / "gritting.dat", saved[0])[0] == 0
    assert "another --out-dir" in cli(*command, 31)[2]


def test_worker_processes_give_the_same_runs():
    instances = [epose.read(EXAMPLES / "gritting.dat")]
    options = {"methods": ["search", "sahid"], "runs": 2, "iterations": 20}
    alone, spread = (
        epose.compare(instances, f"out{jobs}", jobs=jobs, **options) for jobs in (1, 2)
    )
    assert [row.mean for row in alone] == [row.mean for row in spread]


def test_rank_sum_outcomes():
    costs = {
        "ours": range(10, 20),
        "worse": range(20, 30),
        "alike": range(11, 21),
        "better": range(10),
    }
    runs = {m: [{"cost": cost, "seconds": 1} for cost in found] for m, found in costs.items()}
    assert [row.outcome for row in summarise({"x": runs}, "ours")] == ["", "win", "draw", "loss"]


def test_sahid_refuses_more_stops_than_its_quadratic_start_can_take():
    instance = epose.from_coordinates(np.zeros((25_001, 2)), np.arange(25_001) % 2, capacity=9)
    with pytest.raises(epose.InputError, match="limit of 25,000"):
        epose.solve(instance, method="sahid")


def test_slow_reading_takes_no_time_from_compared_runs():
    instance = replace(epose.read(EXAMPLES / "gritting.dat"), read_seconds=1000)
    epose.compare([instance], "out", methods=["sahid"], runs=1, iterations=5, time_limit=99, jobs=1)
    assert json.loads(Path("out/runs/gritting/sahid-0.json").read_text())["iterations"] == 5


def test_settings_reach_sahid_through_solve():
    instance = epose.from_edges(random_edges(0, 30, 40), capacity=20)
    default, same, other = (
        epose.solve(instance, method="sahid", iterations=20, sahid=settings).history[-1]["best"]
        for settings in (None, epose.SahidSettings(), epose.SahidSettings(route_pairs=0))
    )
    assert default == same != other
    with pytest.raises(epose.InputError, match="is for the SAHiD methods"):
        epose.solve(instance, sahid=epose.SahidSettings())
