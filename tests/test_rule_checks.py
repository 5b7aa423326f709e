"""The checker on times, fleets and optional work, and the refusal of contradictions."""

import itertools
import math
from dataclasses import replace
from datetime import time, timedelta

import numpy as np
import pytest
from brute_force import FEATURES, random_problem
from hypothesis import given, settings
from hypothesis import strategies as st
from support import seeds

import epose
from epose import Reload, Route, Served, Site, Solution, Vehicle
from epose.problem.checker import audit, check
from epose.problem.solution import Call
from epose.problem.street_map import RoadLegs

POINTS = [(0, 0), (3, 0), (3, 4), (0, 4)]
EDGES = [("a", "b", 2, 3), ("b", "c", 3, 3), ("c", "d", 4, 0), ("d", "a", 1, 0)]
mixes = st.sets(st.sampled_from(FEATURES), max_size=9)


def square(**rules):
    return epose.from_coordinates(POINTS, [0, 2, 2, 2], **{"capacity": 9} | rules)


def plan(*routes):
    return Solution("", [r if isinstance(r, Route) else Route(list(r)) for r in routes])


@settings(max_examples=3 * settings().max_examples)
@given(seeds, mixes, st.booleans())
def test_checker_agrees_with_a_plain_simulation(seed, features, has_edges):
    problem, random = random_problem(seed, features, has_edges), np.random.default_rng(seed)
    if isinstance(problem.instance, epose.InputError):
        return
    for _ in range(8):
        number = int(random.integers(len(problem.fleet)))
        jobs = random.permutation(list(problem.ways))[: random.integers(1, 4)].tolist()
        choices = list(problem.sequences(jobs))
        calls = choices[random.integers(len(choices))]
        expected = problem.drive(problem.fleet[number], calls)
        found, faults = audit(problem.instance, plan(problem.route(number + 1, calls)), True)
        assert (expected is None) == bool(faults), faults
        if expected:
            prizes = [problem.keywords["prizes"][job] for job in problem.ways if job not in jobs]
            assert (found.routes[0].cost, found.routes[0].duration) == expected
            assert found.cost == expected[0] + sum(prize for prize in prizes if prize < math.inf)


@given(seeds, st.booleans())
def test_only_impossible_problems_are_refused(seed, has_edges):
    features = set(FEATURES) - {"balance", "prizes"}
    problem = random_problem(seed, features, has_edges, jobs=2)
    if isinstance(problem.instance, epose.InputError):
        assert "no vehicle" in str(problem.instance)
        assert problem.optimum() is None


def test_a_route_leaves_as_late_as_shortens_it():
    instance = square(windows=[None, (0, 10), (30, 40), None], service_times=1)
    route = epose.check(instance, plan([1, 2, 3])).routes[0]
    assert (route.departure, route.duration, route.distance, route.vehicle) == (7, 32, 14, 1)
    assert route.schedule == [Call(1, 10, 10, 11), Call(2, 15, 30, 31), Call(3, 34, 34, 35)]


def test_loads_of_several_kinds_are_followed_through_reloads():
    instance = epose.from_coordinates(
        POINTS,
        {"kg": [0, 0.1, 0.2, 0.3], "pallets": [0, 1, 1, 2]},
        pickups={"pallets": [0, 0, 2, 0]},
        capacity={"pallets": 2, "kg": 0.3},
        sites=[Site(0, duration=5, cost=100)],
    )
    route = epose.check(instance, plan([1, 2, 0, 3])).routes[0]
    assert (route.loads, route.cost, route.duration) == ({"kg": 0.3, "pallets": 2}, 120, 25)
    assert route.on_board[:, 1].tolist() == [2, 1, 2, 2, 0]
    with pytest.raises(epose.InvalidSolution, match=r"carries 3 after stop 2, .* 2 for pallets"):
        epose.check(instance, plan([2, 1, 0, 3]))


def test_every_broken_rule_is_listed_with_the_costed_plan():
    van = Vehicle(name="van", capacity=3, shift=(0, 11), max_duration=10, max_length=11)
    crane = Vehicle(name="crane", capacity=9, skills="lift")
    instance = epose.from_coordinates(
        POINTS,
        [0, 2, 2, 2],
        vehicles=[van, crane],
        windows=[None, None, (0, 6), None],
        skills=[None, "lift", None, None],
    )
    with pytest.raises(epose.InvalidSolution) as caught:
        epose.check(instance, plan(Route([1, 2, 7], vehicle="van")))
    assert caught.value.solution.cost == 12
    assert caught.value.faults == [
        "the instance has no node 7",
        "van serves stop 1, for which its vehicle lacks the skill or the permission",
        "van carries 4, above the capacity 3",
        "van is 12 long, above the limit 11",
        "van reaches stop 2 at 7, after its window closes at 6",
        "van ends at 12, after its shift does at 11",
        "van takes 12, above the limit 10",
        "stop 3 is never visited",
    ]


@pytest.mark.parametrize(
    ("routes", "rules", "fault"),
    [
        ([[1, 2, 3]], {"vehicles": [Vehicle(), Vehicle(fixed_cost=1)]}, "must name its vehicle"),
        ([Route([1, 2, 3], vehicle=3)], {"vehicles": [Vehicle(count=2)]}, "no vehicle 3"),
        ([Route([1], vehicle=1), Route([2, 3], vehicle=1)], {"speed": 1}, "drives both route 1"),
        ([[1], [2], [3]], {"vehicles": [Vehicle(count=2)]}, "3 routes, but only 2"),
        ([[1, 0, 2, 3]], {"speed": 1}, "lists the depot 0"),
        ([[1, 0, 2, 3]], {"sites": [0], "vehicles": [Vehicle(reloads=[])]}, "may not use"),
        ([[1, 2, 3]], {"sites": [0], "unload_last": True}, "must unload"),
        ([[1, 2, 3]], {"vehicles": [Vehicle(allowed=[1, 2])], "prizes": 5}, "serves stop 3"),
        ([[1, 2, 3]], {"start": [[2, 1]], "locked": [1]}, "vehicle 1 is locked"),
        ([Route([1, 2, 3], duration=7)], {"speed": 1}, "duration of route 1 is stated as 7"),
    ],
)
def test_broken_fleet_rules(routes, rules, fault):
    with pytest.raises(epose.InvalidSolution, match=fault):
        epose.check(square(**rules), plan(*routes))


def test_each_job_that_is_left_out_has_a_reason():
    instance = epose.from_coordinates(
        [(0, 0), *[(3, 4)] * 6],
        [0, 1, 50, 1, 1, 1, 1],
        vehicles=[Vehicle(capacity=9)],
        prizes=[None, None, 5, 5, 5, 2, None],
        skills=["", "", "", "crane", "", "", ""],
        windows=[None] * 4 + [(0, 4), None, None],
    )
    found = check(instance, plan([1]), partial=True)
    causes = ["can carry it", "has the skills", "reach it in time", "prize of 2", "fleet is full"]
    assert (found.cost, [left.stop for left in found.unserved]) == (10 + 17, [2, 3, 4, 5, 6])
    assert all(cause in left.reason for cause, left in zip(causes, found.unserved, strict=True))
    assert [left.required for left in found.unserved] == [False] * 4 + [True]


def test_a_textbook_plan_may_be_partial():
    found = check(square(vehicles=1), plan([1]), partial=True)
    assert (found.cost, [left.stop for left in found.unserved]) == (6, [2, 3])


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"windows": [None, (9, 8), None, None]}, "node 1: its window closes at 8, before"),
        ({"windows": [None, None, (0, 4), None]}, "node 2: .* earliest arrival is at 5"),
        ({"windows": [None, None, (0, 6), None], "release_times": 2}, "earliest arrival is at 7"),
        ({"windows": [(0, 9), None, None, None]}, "node 2: .* ends at 10, and the shift at 9"),
        ({"shift": (5, 4)}, "shift closes at 4, before it opens at 5"),
        ({"max_duration": 7}, r"(?s)2 things are impossible.*node 2.*takes 10.*node 3.*takes 8"),
        ({"pickups": [0, 0, 10, 0]}, "node 2: no vehicle can carry it: its load is 10, .* 9"),
        ({"skills": ["", "x", "", ""]}, "node 1: no vehicle has the skills"),
        ({"windows": [(0, 1)] * 3}, "there must be 4 windows"),
        ({"service_times": [0, -1, 0, 0]}, "node 1: service time -1 is negative"),
        ({"sites": [1]}, "node 1: vehicles start, end or reload here"),
        ({"sites": [9]}, "site 9 is not the id of any stop"),
        ({"capacity": [1, 2]}, "one capacity for each kind of load"),
        ({"vehicles": [Vehicle(capacity=3)]}, "capacity is given for all vehicles and for some"),
        ({"vehicles": [Vehicle(name="a"), Vehicle(name="a")]}, "two vehicles are named a"),
        ({"problem": "sdvrp", "service_times": 1}, "split deliveries cannot be combined"),
        ({"start": [[1], [1]]}, "stop 1 is in it 2 times"),
        ({"start": [[1, 2, 3]], "locked": [1], "capacity": 4}, "locked route breaks the rules"),
        ({"start": [[1]], "locked": ["van"]}, "no vehicle van to lock"),
        ({"shift": ("08:00", "17:00")}, "give speed in km/h, or durations"),
        ({"shift": ("08:00", "17:00"), "speed": 5, "service_times": 10}, "seconds or minutes"),
        ({"window": []}, "unknown option 'window'; choose from .*windows"),
    ],
)
def test_contradictions_and_bad_rules_are_refused(rules, cause):
    with pytest.raises(epose.InputError, match=cause):
        square(**rules)


def test_times_of_day_are_seconds_and_speeds_kilometres_an_hour():
    instance = epose.from_distances(
        [[0, 9000], [6000, 0]],
        windows=[None, (time(8, 30), "09:00")],
        service_times=timedelta(minutes=10),
        vehicles=[Vehicle(shift=("06:00", "14:00"), max_duration="2h")],
        speed=36,
    )
    route = epose.check(instance, plan([1])).routes[0]
    assert (route.departure, route.duration) == (8.25 * 3600, 35 * 60)


@pytest.mark.parametrize("rules", [{"capacity": 9}, {"capacity": 9, "max_duration": 3}])
def test_a_leg_without_a_road_is_never_driven(rules):
    one_way_ring = [[0, 1, np.inf], [np.inf, 0, 1], [1, np.inf, 0]]
    instance = epose.from_distances(one_way_ring, [0, 1, 1], **rules)
    assert epose.check(instance, plan([1, 2])).cost == 3
    with pytest.raises(epose.InvalidSolution, match="from 0 to 2, but no road does"):
        epose.check(instance, plan([2, 1]))
    with pytest.raises(epose.InputError, match=r"node 1: no .*road"):
        epose.from_distances([[0, 1], [np.inf, 0]], [0, 1], **rules)


@given(seeds)
def test_the_best_sides_are_chosen(seed):
    random, stops = np.random.default_rng(seed), [1, 2, 3, 4]
    metres, seconds = random.integers(1, 9, (2, 10, 10)).astype(float)
    closes = [None, *random.integers(3, 10, 4).cumsum()]
    instance = epose.from_coordinates(np.zeros((5, 2)), windows=[(0, end) for end in closes])
    instance = replace(instance, road_legs=RoadLegs(metres, seconds, np.arange(5) > 0, None, False))
    tried = [
        audit(instance, plan(Route(stops, sides=list(sides))))
        for sides in itertools.product((0, 1), repeat=4)
    ]
    found, faults = audit(instance, plan(stops))
    costs = [solution.cost for solution, own in tried if not own]
    assert (None if faults else found.cost) == min(costs, default=None)


def test_streets_with_a_dump():
    instance = epose.from_edges(EDGES, capacity=3, sites=[Site("d", 10, 5)], unload_last=True)
    edges = [Served(0, "a", "b"), Served(1, "c", "b")]
    route = Route(edges=edges, reloads=[Reload(1, "d"), Reload(2, "d")])
    found = epose.check(instance, plan(route)).routes[0]
    assert ("".join(found.path), found.distance, found.cost) == ("abadcbada", 16, 26)
    assert [(call.stop, call.leave) for call in found.schedule] == [
        (0, 2),
        ("d", 15),
        (1, 22),
        ("d", 35),
    ]
    with pytest.raises(epose.InvalidSolution, match="carries 6 after edge b-c"):
        epose.check(instance, plan(replace(route, reloads=[Reload(2, "d")])))
    with pytest.raises(epose.InvalidSolution, match="misses site d"):
        epose.check(instance, plan(replace(route, path=list("abcba"))))


def test_rules_can_be_added_to_an_instance():
    instance = epose.with_rules(epose.from_edges(EDGES, capacity=3), open_end=True, speed=2)
    routes = [Route(edges=[Served(0, "a", "b")]), Route(edges=[Served(1, "b", "c")])]
    found = epose.check(instance, plan(*routes))
    assert (found.cost, [route.duration for route in found.routes]) == (7, [1, 2.5])
    routes[1] = Route(edges=[Served(1, "c", "b")])
    start = epose.starting_from(instance, routes, locked=[2]).rules.given
    assert start == ((0, (0,), False, (False,)), (1, (1,), True, (True,)))


def test_a_stop_that_only_a_detour_reaches_in_time_is_accepted():
    matrix, windows = [[0, 1, 9], [1, 0, 1], [1, 1, 0]], [None, None, (0, 3)]
    instance = epose.from_distances(matrix, windows=windows, service_times=[7, 1, 0])
    assert epose.check(instance, plan([1, 2])).routes[0].duration == 4
    assert "service time of node 0 is not counted" in instance.notes[0]
    with pytest.raises(epose.InputError, match="earliest arrival is at 4"):
        epose.from_distances(matrix, windows=windows, service_times=2)


def test_shorthands_mean_the_same_as_whole_columns():
    short = square(
        windows=(0, 50), prizes={3: 4}, skills={1: "x"}, vehicles=[Vehicle(skills="x"), Vehicle()]
    )
    assert short.rules.closes.tolist() == [50] * 4
    assert short.rules.prizes.tolist() == [math.inf] * 3 + [4]
    assert short.rules.allowed[:, 1:3].tolist() == [[True, True], [False, True]]
    assert epose.check(short, {1: [0, 1, 2, 0]}).cost == 12 + 4
    depots = epose.from_coordinates(POINTS, depot=[0, 2])
    assert [vehicle.start for vehicle in depots.rules.vehicles] == [0, 2]
