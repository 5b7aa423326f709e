"""Columns and rows that look like one thing and are another."""

from pathlib import Path

import pytest
from support import read_text

import epose

PLACES = ("Depot,60.170,24.940", "A,60.172,24.950", "B,60.165,24.945")
GRID = "x,y\n385000,6672000\n385400,6672100\n385100,6672900\n385900,6672300\n"


def stops(header, *rows):
    lines = map(",".join, zip(PLACES, rows, strict=True))
    return "\n".join([f"name,lat,lon,{header}", *lines])


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("Amount,Boxes", "12.50,6", "Amount, Boxes could each be the load"),
        ("Qty,Shipping weight", "1,60", "could each be the load"),
        ("Parcels,Wt", "1,60", "could each be the load"),
        ("Qty,Weight per pallet", "1,60", "could each be the load"),
        ("Amount,Currency", "12.50,EUR", "no column of demands"),
        ("Crates,Max weight (t)", "6,7.5", "no column of demands"),
        ("Amount,Notes", "12.50,x", "Amount may be money"),
        ("Unit weight (kg),Notes", "12,x", "seems to be for one piece"),
    ],
)
def test_money_a_count_or_a_limit_is_not_taken_for_the_load(header, cells, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text(stops(header, "0,", cells, cells), capacity=100)


def test_the_load_among_its_rivals():
    text = stops("Amount,Net weight", "0,0", "€12.50,60", "€3.00,7")
    assert read_text(text, capacity=99).loads.demand.tolist() == [0, 60, 7]
    text = stops("Amount,Boxes", "0,0", "12,6", "3,7")
    assert read_text(text, capacity=99, columns="load=Boxes").loads.demand.tolist() == [0, 6, 7]
    assert read_text(text, capacity=99, columns="load=Amount").loads.demand.tolist() == [0, 12, 3]
    with pytest.raises(epose.InputError, match=r"several units \(kg, t\)"):
        read_text(stops("Weight,Unit", "0,", "60,kg", "0.06,t"), capacity=99)


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Last delivery time", "9:00"),
        ("Booked for", "9:00-10:00"),
        ("Receiving hours", "9-12"),
        ("Promised", "Tue 5 Jan 2027 09:00"),
        ("Gate", "8:00-9:00 or 14:00-15:00"),
        ("Poort", "8h30"),
        ("Poort", "8.30"),
        ("Part of day", "morning"),
        ("tw_a", "480"),
        ("late", "480"),
    ],
)
def test_windows_under_other_names_are_not_passed_over(header, cell):
    with pytest.raises(epose.InputError, match=f"--column '(ROLE|ignore)={header}'"):
        read_text(stops(header, "", cell, cell))


@pytest.mark.parametrize(
    ("header", "cell"),
    [("Last visit", "9:00"), ("Info", "ring before 9:00"), ("Price", "8.30"), ("Ref", "12:345")],
)
def test_other_cells_with_the_look_of_a_time_are_no_windows(header, cell):
    assert read_text(stops(header, "", cell, cell)).details[header] == ["", cell, cell]


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("Retour", "5,0", "0,7"),
        ("picked_up", "5,0", "0,7"),
        ("Action", "5,Delivery", "7,Pick-up."),
        ("Drop/Collect", "5,Drop", "7,Collect"),
        ("Type", "5,D", "7,P"),
    ],
)
def test_pickups_under_other_names(header, first, second):
    rules = read_text(stops(f"demand,{header}", "0,", first, second), capacity=9).rules
    assert rules.deliveries.ravel().tolist() == [0, 5, 0]
    assert rules.pickups.ravel().tolist() == [0, 0, 7]


def test_a_stop_of_both_kinds_needs_two_columns():
    with pytest.raises(epose.InputError, match=r"line 4.*add a Pickup column"):
        read_text(stops("kg,Action", "0,Depot", "5,Drop", "7,Drop + collect"), capacity=9)


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("From,", "8:00,9:00", "column 5 holds times, but has no heading"),
        ("From,To", "#N/A,#N/A", "line 3, column From: a formula failed"),
        ("Note,Due", ",46391.375", "how a spreadsheet stores a date"),
    ],
)
def test_windows_that_a_spreadsheet_has_mangled(header, cells, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text(stops(header, ",", cells, cells), speed=20)


def test_hours_of_the_afternoon_and_of_midnight():
    with pytest.raises(epose.InputError, match="1 may be at night or in the afternoon"):
        read_text(stops("Window", "", "9-12", "1-4"), speed=30)
    rules = read_text(stops("Window", "", "9:00-12:00", "18:00-0:00"), speed=30).rules
    assert rules.closes[1:].tolist() == [12 * 3600, 24 * 3600]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,x,y,load\nHome Bakery,0,0,\nA,1,1,2\n", "its load is blank"),
        ("name,x,y,load\nOffice Depot,0,0,\nA,1,1,2\n", "its load is blank"),
        ("name,x,y,Service (min)\nSmith,0,0,30\nJones,1,1,20\n", "has a service time"),
    ],
)
def test_a_customer_in_the_first_row_is_not_the_depot(text, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text(text, **({"capacity": 9} if "load" in text else {"shift": "8h", "speed": 9}))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (stops("", "", "", "") + "\nC,6.017,24.94,", {}, "line 5: C.*a decimal point"),
        (stops("", "", "", "") + "\nC,60.17,60.17,", {}, "line 5: C.*one number"),
        (stops("", "", "", ""), {"depot": "24.94,60.17"}, "lat and lon are swapped"),
        ("lat,lon\n60.17,24.94\n24.95,60.18\n", {}, "line 3.*swapped"),
        (GRID + "0,0\n", {}, "line 6.*position is missing"),
        (GRID + "6672500,385200\n", {}, "line 6.*x and y are swapped"),
        ("X,Y\n24.941,60.17\n24.95,60.172\n24.93,60.16\n", {}, "X and Y look like degrees"),
    ],
)
def test_slips_in_positions(text, options, cause):
    with pytest.raises(epose.InputError, match=cause):
        read_text(text, **options)


def test_a_service_time_is_never_added_to_metres():
    text = "x (m),y (m),load,Service\n0,0,0,0\n0,10,1,5\n"
    assert epose.solve(read_text(text, capacity=9, max_length=20), iterations=9).cost == 20


def test_rows_from_one_place_to_another():
    with pytest.raises(epose.InputError, match="start, end need travel times"):
        read_text("x,y,start,end,cost\n0,0,8,12,1\n1,1,8,14,2\n")
    both_ways = "u,v,length,oneway\n1,2,9,no\n2,1,9,no\n2,3,5,no\n3,2,5,no\n"
    with pytest.raises(epose.InputError, match="listed in both directions"):
        read_text(both_ways)
    assert read_text(both_ways, problem="carp").size == 4
    legs = "".join(f"{a},{b},{a + b}\n" for a in range(3) for b in range(3) if a != b)
    assert read_text(f"InputID,TargetID,Distance\n{legs}").matrix[1].tolist() == [1, 0, 3]


def day(orders, fleet):
    Path("fleet.csv").write_text(fleet)
    return read_text(orders, fleet="fleet.csv", speed=20)


def served_by(instance):
    routes = epose.solve(instance, iterations=200).routes
    return {stop: route.vehicle for route in routes for stop in route.stops}


def test_a_column_in_both_tables_ties_orders_to_vehicles():
    orders = stops("Chilled,Tail lift", ",", "yes,", ",x")
    fleet = "Vehicle,chilled,Tail lift,Driver\nVan,no,yes,Ann\nFridge,yes,no,Bo\n"
    assert served_by(day(orders, fleet)) == {"A": "Fridge", "B": "Van"}
    assert served_by(day(stops("Driver", "", "Ann", "bo"), fleet)) == {"A": "Van", "B": "Fridge"}


def test_a_fleet_as_a_garage_keeps_it():
    fleet = (
        "Reg,GVW (t),Payload (kg),Starts,Ends,Km limit,Status\n"
        "AB-1,3.5,900,6:00,14:00,80,In workshop\nAB-2,3.5,1100,7:00,15:00,90,OK\n"
    )
    instance = day(stops("kg", "0", "5", "7"), fleet)
    (van,) = instance.rules.vehicles
    assert (van.name, van.earliest, van.latest, van.max_length) == ("AB-2", 25200, 54000, 90_000)
    assert "Loads: kg against Payload (kg)." in instance.notes


@pytest.mark.parametrize(
    ("column", "fleet", "cause"),
    [
        ("kg", "Vehicle,Gross weight (kg)\nVan,3500", "give --capacity or a table"),
        ("kg", "Vehicle,Max kg,Status\nVan,9,spare", "write available or unavailable"),
        ("kg", "Vehicle,Max kg,Driving hours\nVan,9,4", "Driving hours are unsupported"),
        ("kg", "Vehicle,Capacity\nVan,1.5 t", "put its unit in the heading"),
        ("Time needed", "Vehicle,Shift\nVan,6-14", "--column 'service=Time needed'"),
    ],
)
def test_a_day_that_could_be_misread(column, fleet, cause):
    with pytest.raises(epose.InputError, match=cause):
        day(stops(column, "0", "5", "7"), fleet)


def test_order_numbers_are_the_ids_if_customers_repeat():
    text = "Order,Customer,x,y\n,Depot,0,0\n1001,Bar,1,1\n1002,Bar,1,1\n"
    assert read_text(text).ids == ["Depot", "1001", "1002"]
