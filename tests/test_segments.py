"""The rules' evaluator against a plain simulation, on routes that may break every rule."""

import numpy as np
import pytest
from brute_force import FEATURES, random_problem
from hypothesis import assume, given
from hypothesis import strategies as st
from support import seeds

from epose.problem.checker import check
from epose.search.engine import prepare_ruled_runs, search
from epose.search.parameters import RULED_SCHEDULE
from epose.system.budget import Budget
from epose.tasks.plans import route_slices
from epose.tasks.ruled_translation import Translation
from epose.tracking import Tracker

mixes = st.sets(st.sampled_from(FEATURES))


def ruled_runs(seed, features, has_edges, threads=1, **schedule):
    instance = random_problem(seed, features, has_edges, jobs=12).instance
    assume(not isinstance(instance, Exception) and instance.rules is not None)
    translation = Translation(instance, instance.rules)
    tasks = translation.tasks()
    schedule = RULED_SCHEDULE._replace(**schedule)
    return translation, prepare_ruled_runs(
        tasks, translation.start(tasks), False, seed, threads, schedule
    )


def trips_of(rules, arcs):
    trips = [[]]
    for task in (arcs // 2).tolist():
        if task >= rules.first_site:
            trips.append([])
        else:
            trips[-1].append(task)
    return trips


def overload_of(rules, kind, arcs):
    overload = rules.vehicles[kind]["unemptied"] * bool(trips_of(rules, arcs)[-1])
    for trip in trips_of(rules, arcs):
        peak = on_board = rules.loads[trip, :, 0].sum(axis=0)
        for task in trip:
            on_board = on_board - rules.loads[task, :, 0] + rules.loads[task, :, 1]
            peak = np.maximum(peak, on_board)
        overload += (peak - rules.capacity[kind]).clip(0) @ rules.load_weights
    return overload


def warp_and_duration(rules, vehicle, arcs, leg_times, departure):
    """A vehicle that is late turns the clock back, and the time lost that way adds up."""
    releases = [max(rules.tasks["release"][trip], default=0) for trip in trips_of(rules, arcs)]
    now, warp = max(departure, releases.pop(0)), 0.0
    for task, leg_time in zip(arcs // 2, leg_times, strict=False):
        work = rules.tasks[task]
        now = max(now + leg_time, work["opens"])
        warp += max(now - work["closes"], 0)
        now = min(now, work["closes"]) + work["service"]
        if task >= rules.first_site:
            now = max(now, releases.pop(0))
    now += leg_times[-1]
    return round(warp + max(now - vehicle["latest"], 0), 6), now + warp - departure


def simulated(tasks, kind, arcs):
    rules, vehicle = tasks.rules, tasks.rules.vehicles[kind]
    legs = [vehicle["start"], *tasks.exit[arcs]], [*tasks.entry[arcs], vehicle["end"]]
    length = tasks.distances[legs].sum() + tasks.duration[arcs // 2].sum()
    leg_times = (rules.travel if len(rules.travel) else tasks.distances)[legs] * rules.pace
    departures = np.arange(vehicle["earliest"], min(vehicle["latest"], 80) + 1e-6)
    warp, duration = min(warp_and_duration(rules, vehicle, arcs, leg_times, d) for d in departures)
    cost = vehicle["fixed_cost"] + vehicle["distance_cost"] * length
    return {
        "cost": cost + vehicle["time_cost"] * duration + rules.assignment[kind, arcs // 2].sum(),
        "overload": overload_of(rules, kind, arcs),
        "overlength": max(length - vehicle["max_length"], 0),
        "lateness": warp + max(duration - vehicle["max_duration"], 0),
        "elapsed": duration,
    }


@given(seeds, mixes, st.booleans())
def test_the_segments_agree_with_a_simulation(seed, features, has_edges):
    _, (run,) = ruled_runs(seed, features, has_edges, soft_up_to=99, first_penalty=0.05)
    annealer = run.annealer
    for _ in range(5):
        annealer.run(23, 10.0)
        plan, routes = annealer.working(), annealer.state.routes
        for part, route in zip(route_slices(plan), routes[routes["size"] > 0], strict=True):
            expected = simulated(annealer.tasks, route["kind"], plan.arcs[part])
            assert {name: route[name] for name in expected} == pytest.approx(expected, abs=1e-5)
        in_use = np.bincount(plan.amounts[plan.arcs == 0], minlength=9)
        assert (
            in_use[: len(annealer.tasks.rules.vehicles)] == annealer.state.segments.in_use
        ).all()


@given(seeds, mixes, st.booleans(), st.integers(1, 2))
def test_the_running_cost_stays_true_through_breeding(seed, features, has_edges, threads):
    effort = {"founder_effort": 20, "child_effort": 10}
    translation, runs = ruled_runs(seed, features - {"balance"}, has_edges, threads, **effort)
    plan = search(runs, Budget(iterations=4000), Tracker())
    checked = check(translation.instance, translation.solution(plan), True)
    missing = sum(job.required for job in checked.unserved)
    owed = missing * runs[0].annealer.tasks.rules.required_prize
    assert checked.cost + owed == pytest.approx(min(run.best_cost for run in runs), abs=1e-3)
