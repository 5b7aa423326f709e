"""Benchmark files with times and fleets, their roundings, and checking solution files."""

import contextlib
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import read_text

import epose
from epose import Reload, Route, Served, Solution
from epose.formats.reports.solution_files import write_solution
from epose.problem.checker import check

NODES = """EDGE_WEIGHT_TYPE: EUC_2D
NODE_COORD_SECTION
1 0 0
2 1 1
3 4 5
4 0 7
"""
DEMANDS = NODES + "DEMAND_SECTION\n1 0\n2 3\n3 4\n4 0\n"
WINDOWS = "TIME_WINDOW_SECTION\n1 0 99\n2 0 5\n3 20 30\n4 0 99\n"
CVRP = "TYPE: CVRP\nCAPACITY: 9\n" + DEMANDS
VRPTW = "TYPE: VRPTW\nVEHICLES: 2\nCAPACITY: 9\nSERVICE_TIME: 2\n" + DEMANDS + WINDOWS
MIXED = (
    f"TYPE: HFVRP\nVEHICLES: 3\n{DEMANDS}CAPACITY_SECTION\n1 3\n2 3\n3 9\n"
    "VEHICLES_FIXED_COST_SECTION\n1 0\n2 0\n3 500\n"
    "VEHICLES_UNIT_DISTANCE_COST_SECTION\n1 100\n2 100\n3 200\n"
)
SOLOMON = """tiny

VEHICLE
NUMBER     CAPACITY
  2         9

CUSTOMER
CUST NO.  XCOORD.   YCOORD.    DEMAND   READY TIME  DUE DATE   SERVICE   TIME

  0  0 0  0  0 99 0
  1  1 1  3  0  5 2
  2  4 5  4 20 30 2
  3  0 7  0  0 99 2
"""
CORDEAU = "2 1 2 2\n20 5\n0 9\n1 0 3 1 5 1 2 1 2\n2 8 4 1 9 1 2 1 2\n3 0 0 0 0 0 0\n4 8 0 0 0 0 0\n"
DUMPS = """NAME : tiny
REQ_EDGES : 2
NOREQ_EDGES : 1
CAPACITY : 5
DUMPING_COST : 30
MAX_TRIP : 100
LIST_REQ_EDGES :
(-1,2) serv_cost 10 trave_cost 1 demand 4
(2,3) serv_cost 20 trave_cost 2 demand 4
LIST_NOREQ_EDGES :
(3,-1) cost 2
DEPOT : -1
DUMPING_SITES : 2,3"""


def checked(instance, text):
    Path("x.sol").write_text(text)
    return epose.check(instance, "x.sol")


@pytest.mark.parametrize("text", [VRPTW, SOLOMON])
@pytest.mark.parametrize(
    ("rounding", "cost"),
    [(None, 2**0.5 + 5 + 20**0.5 + 7), ("nearest", 17), ("tenths", 17.8), ("thousandths", 17.886)],
)
def test_windows_under_each_rounding(text, rounding, cost):
    instance = read_text(text, rounding=rounding)
    route = checked(instance, "Route #1: 1 2 3\n").routes[0]
    assert route.cost == (cost if rounding else pytest.approx(cost))
    assert (route.schedule[0].start, route.schedule[1].leave) == (5, 22)
    with pytest.raises(epose.InvalidSolution, match="after its window closes at 5"):
        checked(instance, "Route #1: 2 1 3\n")


def test_prizes_releases_and_reloads():
    text = VRPTW.replace("CAPACITY: 9", "CAPACITY: 4") + "PRIZE_SECTION\n1 0\n2 0\n3 0\n4 2.5\n"
    text += "RELEASE_TIME_SECTION\n1 0\n2 0\n3 18\n4 0\nVEHICLES_RELOAD_DEPOT_SECTION\n1 1\n2 1\n"
    found = checked(read_text(text, rounding="nearest"), "Route #1: 1 0 2\nCost: 16.5\n")
    assert [call.leave for call in found.routes[0].schedule] == [7, 18, 26]
    assert [left.stop for left in found.unserved] == [4]


def test_depots_and_allowed_clients():
    text = f"VEHICLES: 2\nCAPACITY: 9\n{DEMANDS}DEPOT_SECTION\n1\n4\n"
    text += "VEHICLES_DEPOT_SECTION\n1 1\n2 4\nVEHICLES_ALLOWED_CLIENTS_SECTION\n1 2 3\n2 3\n"
    instance = read_text(text, rounding="nearest")
    assert checked(instance, "Route #1: 1\nRoute #2: 2\n").cost == 2 + 8
    with pytest.raises(epose.InvalidSolution, match="serves stop 2"):
        checked(instance, "Route #1:\nRoute #2: 1 2\n")


def test_pickups_in_lkh_files():
    text = f"TYPE: VRPSPD\nCAPACITY: 5\nDISTANCE: 999999\nSCALE: 1000\n{NODES}"
    text += "PICKUP_AND_DELIVERY_SECTION\n1 0 0 99 0 0 0\n2 0 0 99 0 5 0\n3 0 0 99 0 0 5\n"
    instance = read_text(text + "4 0 0 99 0 0 0\n")
    assert checked(instance, "Route #1: 2 1 3\n").routes[0].load == 5
    with pytest.raises(epose.InvalidSolution, match="carries 10 after stop 2"):
        checked(instance, "Route #1: 1 2 3\n")


def test_cordeau_lists_its_depots_last():
    instance = read_text(CORDEAU)
    assert checked(instance, "Route #1: 0\nRoute #2: 1\n").cost == 14
    with pytest.raises(epose.InvalidSolution, match="above the limit 20"):
        checked(instance, "Route #1: 0 1\n")


def test_dumps_count_towards_cost_and_shift():
    edges = [Served(0, -1, 2), Served(1, 2, 3)]
    plan = Solution("", [Route(edges=edges, reloads=[Reload(1, 2), Reload(2, 3)])])
    instance = read_text(DUMPS)
    found = epose.check(instance, plan)
    assert (found.cost, found.routes[0].duration) == (92, 92)
    write_solution(instance, found, Path("x.json"), {})
    assert epose.check(instance, "x.json") == found
    with pytest.raises(epose.InvalidSolution, match="takes 92, above the limit 91"):
        epose.check(read_text(DUMPS.replace(": 100", ": 91")), plan)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("2 9 1\n0 0 0 0 0 99 0 0 0\n1 1 1 3 0 9 1 0 2\n", {}, "paired shipments"),
        (CVRP + "PICKUP_AND_DELIVERY_SECTION\n1 0 0 9 0 0 0\n", {}, "paired shipments"),
        (CVRP + "BACKHAUL_SECTION\n1 0\n", {}, "backhauls"),
        (CORDEAU.replace("2 1", "1 1", 1), {}, "periodic"),
        (CORDEAU.replace("2 2", "3 2", 1), {}, "promises 3 customers"),
        (SOLOMON.replace("20 30", "30 20"), {}, r"node 2 \(line 12\): its window closes at 20"),
        (SOLOMON.replace("20 30", "20"), {}, "line 12 has 6 numbers"),
        (MIXED.replace("3 9\n", ""), {}, "VEHICLES says 3, but 2 were found in CAPACITY_SECTION"),
        (MIXED, {"vehicles": 2}, "2 types of vehicle"),
        (VRPTW + "DEPOT_SECTION\n1\n4\n", {}, "VEHICLES_DEPOT_SECTION must give"),
        (VRPTW, {"problem": "tsp"}, "a tour has no times"),
        (VRPTW, {"capacity": 3}, "no vehicle can carry it"),
        (VRPTW, {"speed": 30}, "its own travel times"),
        (VRPTW, {"rounding": "up"}, "choose from nearest, none, tenths, thousandths"),
        (CVRP.replace("EUC_2D", "GEO"), {"rounding": "none"}, "for Euclidean distances"),
        (DUMPS, {"rounding": "none"}, "is for stops"),
    ],
)
def test_refusals(text, options, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text(text, **options)


@pytest.mark.parametrize(
    ("text", "stated", "cost", "note"),
    [
        (CVRP, "17", 17, "Rounding each leg moves the cost by 5.0%"),
        (CVRP, "17.89", 17.886350, "Euclidean, unrounded"),
        (VRPTW, "17.8", 17.8, "--rounding tenths"),
        (VRPTW, "178", 17.8, "in units of 0.1"),
        (VRPTW, "17886", 17.886, "--rounding thousandths"),
        (
            VRPTW.replace("4 0 7", "4 0 7e4").replace(" 99", " 1e6"),
            "140001.414",
            140001.414,
            "thousandths",
        ),
        (MIXED, "40.77", 4077.2699, "in units of 100"),
    ],
)
def test_a_stated_cost_shows_its_convention(text, stated, cost, note):
    found = checked(read_text(text), f"Route #1:\nRoute #2:\nRoute #3: 1 2 3\nCost {stated}\n")
    assert found.cost == pytest.approx(cost)
    assert note in found.notes[0]


@pytest.mark.parametrize(
    ("stated", "rounding", "fault"),
    [
        ("18", None, "stated as 18, but is 17$"),
        ("17.88", None, "stated as 17.88"),
        ("17.89", "nearest", "right with --rounding none"),
    ],
)
def test_a_wrong_cost_fits_no_convention(stated, rounding, fault):
    with pytest.raises(epose.InvalidSolution, match=fault):
        checked(read_text(CVRP, rounding=rounding), f"Route #1: 1 2 3\nCost {stated}\n")


@pytest.mark.parametrize("name", ["y.json", "y.sol", "y.csv"])
def test_a_mixed_fleet_keeps_its_vehicles_in_files(name):
    instance = read_text(MIXED)
    found = checked(instance, "Route #2: 1\nRoute #3: 3 2\n")
    write_solution(instance, found, Path(name), {})
    assert epose.check(instance, name) == found
    assert [route.vehicle for route in found.routes] == [2, 3]


def test_json_has_the_schedule_and_the_options():
    instance = read_text(VRPTW + "PRIZE_SECTION\n1 0\n2 0\n3 0\n4 1\n", rounding="nearest")
    write_solution(instance, checked(instance, "Route #1: 1 2\n"), Path("x.json"), {})
    document = json.loads(Path("x.json").read_text())
    route = document["routes"][0]
    assert (route["vehicle"], route["distance"], route["duration"]) == (1, 12, 24)
    assert route["schedule"][1] == {"stop": 3, "arrive": 12, "start": 20, "leave": 22}
    assert document["unserved"] == [{"stop": 4, "reason": "not worth its prize of 1"}]
    found = epose.check("input.txt", "x.json")
    assert (found.cost, found.notes) == (13, ("Options taken from x.json: --rounding nearest",))
    with pytest.raises(epose.InvalidSolution, match="it was solved with --rounding nearest"):
        epose.check("input.txt", "x.json", rounding="none")


def test_json_does_not_overrule_a_file_that_has_changed():
    instance = read_text(CVRP)
    write_solution(instance, checked(instance, "Route #1: 1 2 3\n"), Path("x.json"), {})
    read_text(CVRP.replace("CAPACITY: 9", "CAPACITY: 5"))
    with pytest.raises(epose.InvalidSolution, match="above the capacity 5"):
        epose.check("input.txt", "x.json")


@pytest.mark.parametrize("separator", [",", ";"])
def test_an_edited_route_sheet_is_checked(separator):
    instance = read_text(CVRP)
    write_solution(instance, checked(instance, "Route #1: 1 2 3\n"), Path("x.csv"), {})
    lines = Path("x.csv").read_text("utf-8-sig").replace(",", separator).splitlines(keepends=True)
    assert checked(instance, "".join(lines)).cost == 17
    with pytest.raises(epose.InvalidSolution, match="stop 2 is never visited"):
        checked(instance, "".join(lines[:2] + lines[3:]))
    with pytest.raises(epose.InputError, match="sort or renumber"):
        checked(instance, "".join([*lines[:2], lines[3], lines[2], *lines[4:]]))


def test_a_route_sheet_shows_each_route_from_its_own_start():
    instance = epose.from_coordinates(
        [(0, 0), (0, 3), (4, 3), (9, 9)],
        [0, 2, 0, 0],
        pickups=[0, 5, 0, 0],
        windows=[None, (10, 20), None, None],
        vehicles=[epose.Vehicle(capacity=5, start=2, open_end=True), epose.Vehicle(end=3)],
    )
    found = epose.check(instance, Solution("", [Route([1], vehicle=1)]))
    write_solution(instance, found, Path("x.csv"), {})
    assert Path("x.csv").read_text("utf-8-sig").splitlines() == [
        "route,order,vehicle,id,x,y,arrive,start,leave,amount,pickup,on_board,distance,total_distance",
        "1,0,1,2,4,3,,,6,0,0,2,0,0",
        "1,1,1,1,0,3,10,10,10,2,5,5,4,4",
    ]
    assert epose.check(instance, "x.csv") == found


ODD_WORDS = ["", "0", "-1", "0.5", "7", "1e9", "1e99", "nan", "inf", "x", "\n", "null", "[]", '"1"']


def damaged(text, damage):
    words = re.split(r"([\s,]+)", text)
    for where, word in damage:
        words[2 * (where % (len(words) // 2))] = word
    return "".join(words)


@settings(max_examples=2 * settings().max_examples)
@given(
    st.sampled_from([VRPTW, MIXED, SOLOMON, CORDEAU, DUMPS]),
    st.lists(st.tuples(st.integers(0, 999), st.sampled_from(ODD_WORDS)), min_size=1, max_size=2),
    st.sampled_from(["input.txt", "x.json", "x.csv"]),
)
def test_damaged_files_give_only_our_own_errors(text, damage, victim):
    instance = read_text(text)
    route = Route([instance.ids[1]], vehicle=2)
    if text == DUMPS:
        route = Route(edges=[Served(0, -1, 2)], reloads=[Reload(1, 2)])
    found = check(instance, Solution("", [route]), partial=True)
    plan = Path("x.csv" if victim == "x.csv" else "x.json")
    write_solution(instance, found, plan, {})
    Path(victim).write_text(damaged(Path(victim).read_text("utf-8-sig"), damage), "utf-8")
    with contextlib.suppress(epose.InputError, epose.InvalidSolution):
        assert epose.check("input.txt", plan).cost >= 0
