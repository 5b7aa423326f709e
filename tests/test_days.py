"""Orders with times, fleets and sites, as dispatchers keep them."""

import datetime
import io
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES, read_text

import epose

HOUR = 3600
DEPOT, SHOP = "Depot,60.10,24.90", "A,60.11,24.91"
LOADS = f"id,lat,lon,Weight (kg),Pallets\n{DEPOT},0,0\n{SHOP},500,2\n"


def day(header, cells, depot=None, **options):
    """A depot and one stop, with these further columns."""
    blanks = "," * header.count(",") if depot is None else depot
    text = f"id,lat,lon,{header}\n{DEPOT},{blanks}\n{SHOP},{cells}\n"
    return read_text(text, **({"speed": 30} | options))


def file(name, text):
    Path(name).write_text(text, "utf-8")
    return name


def window(instance):
    return instance.rules.opens[1] / HOUR, instance.rules.closes[1] / HOUR


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Delivery from,Delivery until", "8:30,14:00"),
        ("tw_start,tw_end", "08:30:00,14:00:00"),
        ("Earliest,Latest", "8.30,14"),
        ("From,To", "8.3,14"),
        ("start,end", "8:30 AM,2 pm"),
        ("Open,Close", "0830,1400"),
        ("Von,Bis", "8.30 Uhr,14 Uhr"),
        ("ready (min),due (min)", "510,840"),
        ("ready (s),due (s)", "30600,50400"),
        ("ready (h),due (h)", "8.5,14"),
        ("Not before,Deadline", "2030-01-02 08:30,2030-01-02T14:00:00"),
        ("Arrive after,Arrive by", "1/2/2030 8:30,1/2/2030 2:00 PM"),
        ("windowStart,windowEnd", "0.354166666666667,0.583333333333333"),
        ("time_window_start,time_window_end", "30600,50400"),
        ("Window (from),Window (to)", "8:30,14"),
        ("Wunschzeit von,Wunschzeit bis", "8.30,14"),
        ("Time window", "8.30-14"),
        ("Slot", "8:30 \u2013 14:00"),
        ("Opening hours", "8.30am to 2pm"),
        ("Delivery window", "8h30-14h"),
        ("Window", "2030-01-02 08:30 - 2030-01-02 14:00"),
    ],
)
def test_spellings_of_a_window_agree(header, cells):
    instance = day(header, cells)
    assert (window(instance), instance.rules.clock) == ((8.5, 14), True)


@pytest.mark.parametrize(
    ("cell", "hours"),
    [("8-12", (8, 12)), ("1-4pm", (13, 16)), ("by 10", (0, 10)), ("after 14:00", (14, math.inf))],
)
def test_windows_in_one_cell(cell, hours):
    assert window(day("Window", cell)) == hours


@given(st.integers(0, 1438), st.sampled_from(["%H:%M", "%H.%M h", "%I:%M %p", "%Y-%m-%d %H:%M:%S"]))
def test_any_time_of_day_is_read_back(minute, style):
    time = datetime.datetime(2030, 1, 2) + datetime.timedelta(minutes=minute)
    assert day("Due", time.strftime(style)).rules.closes[1] == 60 * minute


@pytest.mark.parametrize(
    ("header", "cell", "seconds"),
    [
        ("Unloading", "15", 900),
        ("Service time (s)", "90", 90),
        ("Stop time (h)", "0.5", 1800),
        ("service_min", "7.5", 450),
        ("Service", "0:15", 900),
        ("Service,Duration", "Express,5", 300),
        ("Service", "1 h 10 min", 4200),
    ],
)
def test_service_times_obey_their_units(header, cell, seconds):
    assert day(header, cell).rules.service[1] == seconds


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("From,Until", "8.5,12", "8.5 may mean 8:50 or 8:30"),
        ("From,Until", "480,720", "720 is not a time of day"),
        ("From,Until", "14:00,9:00", "line 3.*closes at 09:00, before it opens at 14:00"),
        ("Window", "9:00", "line 3, column Window: '9:00' is not one window"),
        ("Window", '"8-12, 14-16"', "is not one window"),
        ("Window", "2030-08-12", "Excel makes a date of 8-12"),
        ("Window,Due", "8-12,9:00", "could each be"),
        ("Earliest", "soon", "'soon' is not a time"),
        ("Earliest,Latest", "1/2/2030 8:00,1/3/2030 8:00", "day or the month first"),
        ("Service", "600", "column Service has no unit"),
        ("Needs", "crane", "no vehicle has any"),
        ("Priority", "asap", "write high, normal or low"),
    ],
)
def test_doubtful_cells_are_refused(header, cells, cause):
    with pytest.raises(epose.InputError, match=cause):
        day(header, cells)


def test_times_on_later_days_and_after_midnight():
    assert window(day("From,Until", "2030-01-02 22:00,2030-01-03 02:00")) == (22, 26)
    night = day("Window", "1:00-2:00", fleet=file("fleet.csv", "Vehicle,Shift\nA,22:00-6:00\n"))
    assert (window(night), night.rules.vehicles[0].latest) == ((25, 26), 30 * HOUR)


def test_a_shift_needs_no_table():
    assert "Vehicles may leave from 0:00" in "".join(day("Due", "9:00").notes)
    vehicle = day("Due", "9:00", shift="7:00-16:30").rules.vehicles[0]
    assert (vehicle.earliest, vehicle.latest) == (7 * HOUR, 16.5 * HOUR)
    assert day("Note", "", shift="90min").rules.vehicles[0].max_duration == 1.5 * HOUR


def test_a_textbook_table_keeps_its_own_units():
    text = "id,x,y,demand,ready time,due date,service time\n0,0,0,0,0,100,0\n1,3,4,2,50,60,10\n"
    instance = read_text(text, capacity=5, speed=1)
    assert epose.check(instance, epose.Solution("", [epose.Route([1])])).routes[0].duration == 20
    assert not instance.rules.clock


@pytest.mark.parametrize(
    ("fleet", "names", "capacities"),
    [
        ("Vehicle,Max kg,Pallets\nVan,1200,4", ("Weight (kg)", "Pallets"), (1200, 4)),
        ("Name;Pallet places;Payload (t)\nVan;4;1,2", ("Pallets", "Weight (kg)"), (4, 1200)),
        ("Vehicle, Max kg, Pallets\nBig van, 1200 kg, 4", ("Weight (kg)", "Pallets"), (1200, 4)),
        ("Fleet\n\nTruck,Capacity (pallets)\nVan,4", ("Pallets",), (4,)),
        ("Vehicle,Max kg,Max stops\nVan,1200,9", ("Weight (kg)", "stops"), (1200, 9)),
    ],
)
def test_each_limit_of_the_fleet_is_matched_with_a_load(fleet, names, capacities):
    rules = read_text(LOADS, fleet=file("fleet.csv", fleet)).rules
    assert (rules.load_names, rules.vehicles[0].capacity) == (names, capacities)


@pytest.mark.parametrize(
    ("fleet", "cause"),
    [
        ("Vehicle,Capacity\nVan,4", "could each be the load"),
        ("Vehicle,Volume (m3)\nVan,4", r"no column of the orders matches the fleet's Volume"),
        ("Vehicle,Max kg,Lunch break\nVan,900,30", "Lunch break are unsupported"),
        ("Vehicle,Max kg,Shift end\nVan,900,14:00", "need travel times"),
        ("Vehicle,Max kg,Max distance\nVan,900,80", "Max distance has no unit"),
        ("Vehicle,Max kg,Depot\nVan,900,North", "line 2 of the fleet: start North is not"),
        ("Vehicle,Max kg,Depot\nVan,900,A", "is an order with a load"),
        ("Vehicle,Max kg\nVan,900\nVan,800", "two vehicles are named Van"),
        ("Type,Number,Max kg\nVan,3,900", "may count or name"),
        ("Vehicle,Count,Max kg\nVan,1.5,900", "whole number"),
        ("Vehicle,Max kg\nVan,900\nAsk the garage,", "line 3, column Max kg has no number"),
        ("Vehicle,Max kg\nVan,-1", "fleet.csv: line 2, column Max kg: -1 must be zero or more"),
    ],
)
def test_doubtful_fleets_are_refused(fleet, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text(LOADS, fleet=file("fleet.csv", fleet))


def test_a_fleet_with_everything():
    fleet = (
        "Type,Count,Available,Max kg,Start,Finish,Depot,End site,Max hours,Max km,"
        "Fixed cost,Cost per km,€/h,Equipment,Reload\n"
        "Van,2,yes,900,6:00,14:00,North,open,7,80,50,0.5,36,Lift; Fridge,no\n"
        "Old van,1,no,900,6:00,14:00,North,,,,,,,,\n"
        "Truck,1,,4000,7:00,,South,North,,,,,,,Dock\n"
    )
    sites = (
        "Site,Type,Lat,Lon,Opens,Closes,Reload (min)\nNorth,depot,60.2,24.9,6:30,18:00,\n"
        "South,depot,60.0,24.9,,,\nDock,reload,60.1,25.0,9:00,15:00,20\nSpare,depot,60,25,,,\n"
    )
    orders = (
        f"id,lat,lon,kg,Returns (t),Needs,Vehicle\n{SHOP},500,0.2,fridge,\nB,60,24.8,,1,,Truck\n"
    )
    instance = read_text(orders, fleet=file("f.csv", fleet), sites=file("s.csv", sites), speed=30)
    rules, (van, truck) = instance.rules, instance.rules.vehicles
    assert (instance.ids, rules.vehicle_labels) == (
        ["A", "B", "North", "South", "Dock"],
        ["Van 1", "Van 2", "Truck"],
    )
    assert (van.start, van.end, van.earliest, van.latest) == (2, None, 6.5 * HOUR, 14 * HOUR)
    assert (van.max_duration, van.max_length, van.reloads) == (7 * HOUR, 80_000, ())
    assert (van.fixed_cost, van.distance_cost, van.time_cost) == (50, 0.0005, 0.01)
    assert (truck.start, truck.end, truck.latest, truck.reloads) == (3, 2, 18 * HOUR, (0,))
    assert truck.distance_cost > 0
    assert rules.sites == ((4, 1200, 0, 9 * HOUR, 15 * HOUR),)
    assert (rules.deliveries[:2, 0].tolist(), rules.pickups[:2, 0].tolist()) == (
        [500, 0],
        [200, 1000],
    )
    assert rules.allowed[:, :2].tolist() == [[True, False], [False, True]]
    assert {
        "No vehicle uses Spare.",
        "Rows of the fleet left out as not available: 1 (line 3).",
    } <= set(instance.notes)


@pytest.mark.parametrize("header", ["Pickup", "Pick-up qty", "Collect", "Returns", "Empties"])
def test_pickups_under_any_name(header):
    rules = day(f"Demand,{header}", "3,4", capacity=5, speed=None).rules
    assert (rules.deliveries[1, 0], rules.pickups[1, 0]) == (3, 4)


def test_loads_are_collected_where_there_is_a_dump():
    sites = file("sites.csv", "Name,Type,Lat,Lon\nTip,dump,60.2,25\n")
    fleet = file("fleet.csv", "Vehicle,Max kg,Fixed cost\nTruck,900,50\n")
    rules = read_text(LOADS, fleet=fleet, sites=sites).rules
    assert (rules.pickups[1, 0], rules.deliveries.any(), rules.unloads_last) == (500, False, True)
    assert rules.vehicles[0].distance_cost == 0.001


def test_a_type_column_may_mark_pickups_and_several_depots():
    text = "id,x,y,load,type\nN,0,0,,depot\nS,9,9,,Depot\nA,1,1,3,delivery\nB,2,2,4,pickup\n"
    rules = read_text(text, capacity=5).rules
    assert (rules.deliveries[2:, 0].tolist(), rules.pickups[2:, 0].tolist()) == ([3, 0], [0, 4])
    assert rules.places == [0, 1]


@pytest.mark.parametrize(
    "cells", [("1", "2", "3"), ("high", "", "low"), ("90", "50", "0"), ("P1", "P2", "")]
)
def test_priorities_run_from_first_to_last(cells):
    rows = "".join(f"{k},{k},0,{cell}\n" for k, cell in enumerate(cells, 1))
    urgency = read_text(f"id,x,y,Priority\n0,0,0,\n{rows}", vehicles=1).rules.urgency
    assert urgency[1] > urgency[2] > urgency[3]


@pytest.mark.parametrize(
    "matrix",
    [
        "min,A,Depot\nA,0,3\nDepot,2,0",
        ",Depot,A\nDepot,0,120\nA,180,0",
        "0,2\n3,0",
        ",Depot,A\nDepot,0,0:02\nA,0:03,0",
        "from,to,distance,duration (s)\nDepot,A,9,120\nA,Depot,9,180",
    ],
)
def test_durations_are_aligned_and_brought_to_seconds(matrix):
    instance = day("Due", "9:00", speed=None, durations=file("matrix.csv", matrix))
    assert instance.durations.tolist() == [[0, 120], [180, 0]]


def test_matrices_stand_in_for_positions():
    distances = file("d.csv", "km,Depot,A\nDepot,0,1.5\nA,2,0")
    durations = file("t.csv", ",Depot,A\nDepot,0,2\nA,3,0")
    orders = read_text("id,Window\nDepot,\nA,8-12\n", distances=distances, durations=durations)
    beside = read_text("km,Depot,A,Window\nDepot,0,1.5,\nA,2,0,8-12", durations=durations)
    for instance in (orders, beside):
        assert instance.matrix.tolist() == [[0, 1500], [2000, 0]]
        assert (instance.durations.tolist(), window(instance)) == ([[0, 120], [180, 0]], (8, 12))
    with pytest.raises(epose.InputError, match="no row for B"):
        read_text("id,Window\nDepot,\nB,8-12\n", durations=durations)
    with pytest.raises(epose.InputError, match="distances have no unit"):
        read_text("x,y,Due\n0,0,\n3,4,9:00\n", speed=30)
    assert read_text("x (km),y (km),Due\n0,0,\n3,4,9:00\n", speed=36).coords[1].tolist() == [
        3e3,
        4e3,
    ]


def test_frames_are_read_as_sheets_are():
    path, town = EXAMPLES / "day" / "orders.xlsx", EXAMPLES / "village.osm"
    frames = pd.read_excel(path, sheet_name=None, engine="calamine")
    orders = frames["Orders"].set_index("Order no")
    framed = epose.from_table(orders, fleet=frames["Vehicles"], sites=frames["Sites"], map=town)
    filed = epose.read(path, map=town)
    assert (framed.ids, framed.details) == (filed.ids, filed.details)
    for name, value in vars(filed.rules).items():
        np.testing.assert_equal(getattr(framed.rules, name), value)


def test_frames_may_hold_timestamps_and_matrices():
    orders = pd.read_csv(io.StringIO(f"id,lat,lon\n{DEPOT}\n{SHOP}"))
    orders["due"] = [pd.NaT, pd.Timestamp("2030-01-02 09:30")]
    orders["service"] = [pd.NaT, pd.Timedelta(minutes=5)]
    labelled = pd.DataFrame([[0, 3], [2, 0]], ["A", "Depot"], ["A", "Depot"])
    for durations in (labelled, np.array([[0, 2], [3, 0]]), pd.DataFrame([[0, 2], [3, 0]])):
        instance = epose.from_table(orders, durations=durations)
        assert (instance.durations[0, 1], instance.rules.service[1]) == (120, 300)
        assert window(instance) == (0, 9.5)


def test_streets_take_a_fleet_too():
    fleet = file("crews.csv", "Vehicle,Shift,Capacity (km)\nGritter,5:00-8:00,20\n")
    vehicle = epose.read(EXAMPLES / "village.osm", fleet=fleet).rules.vehicles[0]
    assert (vehicle.name, vehicle.earliest, vehicle.latest) == ("Gritter", 5 * HOUR, 8 * HOUR)
