"""Shifts, refills, due times and fleets on maps, judged on the raw map."""

import json
import re
from pathlib import Path

import pytest
import shapely
from invented_maps import grid_ways, osm_text, place
from make_city import city_xml
from raw_crews import RawCrews
from support import EXAMPLES, read_text

import epose

SITE = "50.0045,8.007"
OUT = ("--out", "x.geojson", "--out", "x.json")


def city(side=9):
    """Every third street from west to east is a primary road."""
    pattern = r'"residential"(/><tag k="name" v="Street [147]")'
    Path("city.osm").write_text(re.sub(pattern, r'"primary"\1', city_xml(side)))
    return RawCrews("city.osm")


@pytest.fixture(params=["whole", "districts"])
def _in_districts_too(request, monkeypatch):
    if request.param == "districts":
        monkeypatch.setattr("epose.solving.districts.improving._WHOLE_UP_TO", 0)
        monkeypatch.setattr("epose.solving.districts.improving._DISTRICT_CHAINS", 30)
        monkeypatch.setattr("epose.solving.districts.improving._DISTRICT_ITERATIONS", 250)


@pytest.mark.usefixtures("_in_districts_too")
@pytest.mark.parametrize("iterations", [0, 2000])
@pytest.mark.parametrize("flag", ["--refill", "--dump"])
def test_times_loads_refills_and_due_times_hold_on_the_raw_map(flag, iterations, cli):
    raw = city()
    options = "--shift 50min --speed 36 --serve-speed 12 --capacity 2km --due primary=12min"
    status, *_ = cli(
        "solve",
        "city.osm",
        *options.split(),
        flag,
        f"{SITE},4min",
        "--iterations",
        iterations,
        *OUT,
    )
    assert status == 0
    shifts = raw.shifts("x.geojson", "x.json", 36, 12, 240)
    routes = json.loads(Path("x.json").read_text())["routes"]
    assert [s.seconds for s in shifts] == pytest.approx([r["duration"] for r in routes], rel=1e-5)
    assert max(shift.seconds for shift in shifts) <= 3000.01
    loads = [load for shift in shifts for load in shift.trip_loads]
    assert len(loads) > len(shifts)
    assert max(loads) <= 2000.2
    assert all(shift.trip_loads[-1] == 0 for shift in shifts) == (flag == "--dump")
    finished = {step: time for shift in shifts for step, time in shift.finished.items()}
    urgent = [time for step, time in finished.items() if raw.road_class(step) == "primary"]
    assert max(urgent) <= 720.01 < max(finished.values())
    reachable = set(map(frozenset, raw.round_trip_steps(next(iter(finished))))) & raw.public
    assert set(map(frozenset, finished)) == reachable
    assert cli("check", "city.osm", "x.json")[0] == 0


@pytest.mark.usefixtures("_in_districts_too")
def test_balanced_routes_take_the_same_time_and_the_search_shortens_them():
    city()
    instance = epose.read("city.osm", vehicles=3, balance=True)
    first, later = (
        [route.duration for route in epose.solve(instance, iterations=count).routes]
        for count in (0, 6000)
    )
    assert len(later) == 3
    assert max(later) <= 1.03 * min(later)
    assert max(later) < max(first)


def test_work_that_does_not_fit_is_listed_with_a_fleet_that_does_it(cli):
    city()
    options = ("solve", "city.osm", "--shift", "12min", "--iterations", 3000, *OUT)
    status, summary, errors = cli(*options, "--vehicles", 1)
    assert status == 1
    assert re.search(r"Left over: [\d,]+ m\n  (Street|Avenue)", summary)
    assert json.loads(Path("x.json").read_text())["unserved"]
    needed = int(re.search(r"would take (\d+) vehicles", errors)[1])
    assert [cli(*options, "--vehicles", count)[0] for count in (needed, needed - 1)] == [0, 1]


def test_a_fleet_starts_from_its_own_depots_and_keeps_its_own_limits(cli):
    raw = city()
    Path("fleet.csv").write_text(
        "name,count,capacity km,start lat,start lon,max duration\n"
        "Small,1,3,50.001,8.001,1:00\nBig,2,6,50.006,8.009,2:00\n"
    )
    assert cli("solve", "city.osm", "--fleet", "fleet.csv", "--iterations", 1000, *OUT)[0] == 0
    routes = json.loads(Path("x.json").read_text())["routes"]
    assert [route["vehicle"] for route in routes] == ["Small", "Big 1", "Big 2"]
    assert routes[0]["path"][0] == routes[0]["path"][-1] != routes[1]["path"][0]
    loads = [shift.trip_loads[0] for shift in raw.shifts("x.geojson", "x.json")]
    assert all(load <= most + 0.2 for load, most in zip(loads, (3000, 6000, 6000), strict=True))


def test_vehicles_are_shared_among_several_depots():
    city()
    instance = epose.read("city.osm", depot=["50.001,8.001", SITE], vehicles=3, balance=True)
    starts = [route.path[0] for route in epose.solve(instance, iterations=500).routes]
    assert starts[0] == starts[1] != starts[2]


def test_vehicles_without_a_limit_are_numbered_from_1_at_each_depot(cli):
    city(6)
    depots = ("--depot", "50.0,8.0", "--depot", SITE, "--max-length", "3km")
    assert cli("solve", "city.osm", *depots, "--iterations", 0, *OUT, "--out", "x.csv")[0] == 0
    vehicles = {route["vehicle"] for route in json.loads(Path("x.json").read_text())["routes"]}
    assert {"Depot 1 vehicle 1", "Depot 2 vehicle 1"} <= vehicles
    assert (
        cli("check", "city.osm", "x.json")[0] == cli("check", "city.osm", "x.csv", *depots)[0] == 0
    )


def test_a_u_turns_penalty_counts_towards_neither_a_limit_nor_a_time():
    text = osm_text(
        {23: {"highway": "track"}, 25: {"highway": "service"}}, ways={12: [1, 2], 25: [2, 5]}
    )
    length = 2 * read_text(text, depot=1).cost[0]
    instance = read_text(
        text, depot=1, max_length=length + 0.01, shift=length / 10 + 0.01, speed=36
    )
    assert instance.network.penalty
    (route,) = epose.solve(instance, iterations=100).routes
    assert (route.distance, route.duration) == pytest.approx((length, length / 10))


@pytest.mark.parametrize(
    "tags", [{"service": "driveway"}, {"service": "parking_aisle"}, {"tunnel": "yes"}]
)
def test_nobody_turns_round_in_a_tunnel_driveway_or_car_park(tags):
    text = osm_text({23: {"highway": "service"} | tags}, ways={12: [1, 2], 23: [2, 3]})
    text = text.replace('lon="9.003"', 'lon="9.0016"')  # far shorter than the penalty
    assert epose.solve(read_text(text, depot=1), iterations=100).routes[0].path == [1, 2, 1]


def test_a_car_park_is_no_short_cut_but_may_be_the_only_way():
    aisle = {"highway": "service", "service": "parking_aisle"}
    ways = {1: [1, 2, 5, 4], 14: [1, 4], 47: [4, 7], 78: [7, 8]}
    instance = read_text(osm_text({14: aisle, 47: aisle}, ways=ways), depot=1)
    assert epose.solve(instance, iterations=100).routes[0].path == [1, 4, 7, 8, 7, 4, 1]
    assert instance.streets.turns.closed.tolist() == [False, True, False, False]


def test_every_street_is_served_or_counted_with_a_reason(cli):
    ways = {12: [1, 2], 25: [2, 5], 23: [2, 3, 99], 14: [1, 4], 89: [8, 9], 56: [5, 6]}
    text = osm_text({14: {"highway": "service"}, 56: {"tunnel": "yes"}}, ways=ways)
    Path("x.osm").write_text(text.replace('lat="47.0" lon="9.003"', 'lat="47.0" lon="9.0016"'))
    _, summary, notes = cli("solve", "x.osm", "--depot", 1, "--iterations", 100, "--out", "x.json")
    census = re.search("Of 6 street segments: (.*)", notes)[1]
    assert re.findall(r"(\d+) \(", census) == ["2", "1", "1", "1", "1"]
    listed = json.loads(Path("x.json").read_text())["unreachable"]
    reasons = {street["to"]: street["reason"] for street in listed}
    assert ["stub" in reasons[3], "tunnel" in reasons[6], "unreachable" in reasons[9]] == [True] * 3
    assert "U-turns 1" in summary


def test_the_default_depot_lies_inside_the_area():
    (south, west), (north, east) = place(19, 5), place(25, 5)
    area = shapely.box(west - 1e-4, south - 1e-4, east + 1e-4, north + 1e-4)
    instance = read_text(osm_text(side=5), area=area)
    assert instance.ids[instance.depot] in (19, 20, 24, 25)


def test_only_the_named_streets_are_served_on_both_sides():
    text = osm_text({12: {"highway": "primary"}, 45: {"bus": "yes"}, 56: {"bus": "no"}})
    sizes = [read_text(text, both_sides_on=on).size for on in ("primary", "primary,bus", "bus=no")]
    assert sizes == [13, 14, 13]


def test_a_runner_ignores_one_way_streets_and_uses_footways():
    tags = {12: {"oneway": "yes"}, 23: {"highway": "footway"}}
    text = osm_text(tags, ways={12: [1, 2], 23: [2, 3], 36: [3, 6]})
    (route,) = epose.solve(read_text(text, depot=1, profile="foot"), iterations=100).routes
    assert route.path == [1, 2, 3, 6, 3, 2, 1]


def test_a_night_shift_and_its_due_times_run_past_midnight():
    tags = {way: {"priority": "1.0"} for way in list(grid_ways())[:2]}
    rules = read_text(osm_text(tags), shift="23:00-02:00", due=["priority=1=00:30"]).rules
    assert (rules.vehicles[0].earliest, rules.vehicles[0].latest) == (23 * 3600, 26 * 3600)
    assert sorted(rules.closes + rules.service)[:3] == pytest.approx([88200, 88200, float("inf")])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--shift 3", "with a unit"),
        ("--shift 25:00-26:00", "time of day"),
        ("--max-length 10kg", "not a length"),
        ("--refill 47,9", "--capacity"),
        ("--capacity 1km --refill 48,9", "refill site 48.0,9.0 is"),
        ("--capacity 1km --refill 47,9,15", "with a unit"),
        ("--due primry=1h", "neither a road class"),
        ("--due motorway=1h", "no street that is served"),
        ("--due 1h", "primary,secondary=1h"),
        ("--shift 3h --due residential=07:00", "05:00-08:00"),
        ("--balance", "number of vehicles"),
        ("--serve-speed 0", "positive"),
    ],
)
def test_an_unclear_option_is_refused_with_its_cause(options, cause, cli):
    status, _, errors = cli("solve", EXAMPLES / "village.osm", *options.split())
    assert status == 2
    assert cause in errors


@pytest.mark.parametrize(
    "limits", [{"max_length": "20km"}, {"capacity": "17km", "refill": "50.01,8.016"}]
)
def test_the_first_plan_adds_little_to_the_postmans_tour(limits):
    city(24)
    tour, plan = (epose.solve(epose.read("city.osm", **o), iterations=0) for o in ({}, limits))
    assert sum(1 + len(route.reloads) for route in plan.routes) == 7
    assert plan.cost < 1.05 * tour.cost


def test_streets_with_a_deadline_are_the_last_to_be_left_over():
    raw = city()
    instance = epose.read("city.osm", vehicles=1, shift="15min", due="primary=15min")
    with pytest.raises(epose.NoSolutionFound, match="would take 3 vehicles") as failure:
        epose.solve(instance, iterations=4000)
    failure.value.result.save("x.json")
    failure.value.result.save("x.geojson")
    (shift,) = raw.shifts("x.geojson", "x.json")
    reachable = raw.round_trip_steps(next(iter(shift.finished)))
    urgent = {frozenset(step) for step in reachable if raw.road_class(step) == "primary"}
    assert urgent <= set(map(frozenset, shift.finished))


def test_a_fleet_that_cannot_carry_it_all_gets_a_partial_plan():
    instance = read_text(osm_text(), vehicles=1, capacity="500m")
    with pytest.raises(epose.NoSolutionFound, match="would take 3 vehicles, not 1") as failure:
        epose.solve(instance, iterations=1000)
    assert len(failure.value.result.routes[0].edges) == 4


def test_no_crew_is_added_that_saves_nothing():
    star = osm_text(ways={1: [5, 2], 2: [5, 4], 3: [5, 6], 4: [5, 8]})
    instance = read_text(star, depot=5, shift="1min")  # two of the four dead ends take 54 s
    for seed in range(3):
        assert len(epose.solve(instance, iterations=500, seed=seed).routes) == 2


def test_short_routes_with_only_a_capacity_are_improved_on_chains():
    raw = city()
    instance = epose.read("city.osm", capacity="1km")
    first, later = (epose.solve(instance, iterations=count) for count in (0, 5000))
    assert later.cost < 0.95 * first.cost
    later.save("x.json")
    later.save("x.geojson")
    assert max(shift.trip_loads[0] for shift in raw.shifts("x.geojson", "x.json")) <= 1000.2


def test_a_deadline_before_the_shift_is_not_moved_to_the_next_day():
    village = EXAMPLES / "village.osm"
    with pytest.raises(epose.InputError, match="not after the shift's start at 05:00"):
        epose.read(village, shift="05:00-08:00", due="residential=1:30")
    night = epose.read(village, shift="22:00-04:00", due="residential=1:30")
    assert "Due by 01:30: residential." in night.notes[-1]


def test_walkers_refill_at_the_depot_and_an_option_replaces_the_fleets_capacity(cli):
    Path("fleet.csv").write_text("Crew,Capacity (km)\nRed,9")
    options = "--profile foot --fleet fleet.csv --capacity 2km --refill depot,5min --out s.html"
    status, out, _ = cli("solve", EXAMPLES / "village.osm", *options.split(), "--iterations", 200)
    assert status == 0
    assert re.search(r"Red: \d+ segments; .*; \d refills?; fullest load [\d.]+ km of 2.0 km", out)
    actions = set(re.findall(">(serve|walk|drive|refill)<", Path("s.html").read_text("utf-8")))
    assert actions == {"serve", "walk", "refill"}


def test_a_track_has_the_name_of_its_drivers_sheet(cli):
    options = "--depot 1 --depot 20 --shift 8min --serve-speed 10 --out s.html --out t.gpx"
    assert cli("solve", EXAMPLES / "village.osm", *options.split(), "--iterations", 200)[0] == 0
    sheets = re.findall("<h1>(.*?) <small>", Path("s.html").read_text("utf-8"))
    assert re.findall("<trk><name>(.*?)<", Path("t.gpx").read_text("utf-8")) == sheets
    assert sheets != [f"Vehicle {number + 1}" for number in range(len(sheets))]
