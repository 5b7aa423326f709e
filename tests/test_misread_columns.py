"""What a dispatcher's file says in other places than its numbers: formats, states and shifts."""

import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from support import EXAMPLES, ROOT, read_text

import epose

PLACES = (("Depot", 60.17, 24.94), ("A", 60.172, 24.95), ("B", 60.165, 24.945))


def workbook(title, values, number_format):
    book = openpyxl.Workbook()
    book.active.append(["Name", "Lat", "Lon", title])
    for place, value in zip(PLACES, values, strict=True):
        book.active.append([*place, value])
        book.active.cell(book.active.max_row, 4).number_format = number_format
    book.save("orders.xlsx")
    return "orders.xlsx"


def orders(title, *cells, fleet=None, **options):
    rows = [("Name", "Lat", "Lon", title), *((*p, c) for p, c in zip(PLACES, cells, strict=True))]
    if fleet:
        Path("fleet.csv").write_text(fleet, "utf-8")
        options["fleet"] = "fleet.csv"
    return read_text("\n".join(",".join(map(str, row)) for row in rows), **options)


@pytest.mark.parametrize(
    "money",
    ['#,##0\\ "€"', "[$£-809]#,##0", '"$"#,##0_);("$"#,##0)', "0 [$CHF-807]", "_-* #,##0\\ €_-"],
)
def test_a_currency_format_makes_a_column_money(money):
    path = workbook("Amount", (0, 12, 30), money)
    with pytest.raises(epose.InputError, match=r"no column of demands .* Amount \("):
        epose.read(path, capacity=99)
    assert epose.read(path, capacity=99, columns="load=Amount").loads.demand.tolist() == [0, 12, 30]


@pytest.mark.parametrize("plain", ["General", "#,##0", "[$-407]0.0", "[Red]0", '0 "pcs"'])
def test_other_formats_do_not(plain):
    path = workbook("Amount", (0, 12, 30), plain)
    assert epose.read(path, capacity=99).loads.demand.tolist() == [0, 12, 30]


def test_a_currency_in_an_ods_file():
    def cell(value, kind="float", shown="{}"):
        kind = "string" if isinstance(value, str) else kind
        own = f'office:value-type="{kind}"' + f' office:value="{value}"' * (kind != "string")
        return f"<table:table-cell {own}><text:p>{shown.format(value)}</text:p></table:table-cell>"

    rows = ["".join(map(cell, ("Name", "Lat", "Lon", "Amount")))]
    rows += ["".join(map(cell, place)) + cell(12, "currency", "{},00 €") for place in PLACES]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile("orders.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="Orders">{body}</table:table>')
    assert list(epose.read("orders.ods").details) == ["Amount (€)"]


@pytest.mark.parametrize("limit", [{"capacity": 99}, {"fleet": "fleet.csv"}])
def test_an_amount_in_an_xls_file_is_the_load_only_if_it_is_named(limit):
    path = ROOT / "tests" / "table_samples" / "whole_euros.xls"
    Path("fleet.csv").write_text("Vehicle,Capacity\nVan,99", "utf-8")
    with pytest.raises(epose.InputError, match=r"may be money.* as \.xlsx, or .*'load=Amount'"):
        epose.read(path, **limit)
    assert epose.read(path, columns="load=Amount", **limit).loads.demand.tolist() == [0, 12, 30]
    assert epose.read(path, columns="ignore=Amount").problem == "tsp"


def test_a_unit_in_the_format_is_obeyed():
    day = epose.read(workbook("Service", (0, 1, 1.5), '0.0 "h"'), speed=30)
    assert day.rules.service.tolist() == [0, 3600, 5400]
    Path("fleet.csv").write_text("Crew,Max kg,Fixed cost\nRed,1500,$50", "utf-8")
    day = epose.read(workbook("Weight", (0, 1, 1), '0 "t"'), fleet="fleet.csv")
    (vehicle,) = day.rules.vehicles
    assert vehicle.capacity[0] / day.rules.load_scales[0] == 1.5
    assert (vehicle.name, vehicle.fixed_cost) == ("Red", 50)


@pytest.mark.parametrize(
    ("title", "cells", "options", "cause"),
    [
        ("Day", ("", "Mon", "Tuesday"), {}, r"several days \(Mon, Tue\)"),
        ("Status", ("", "Delivered", "Open"), {}, "marks some orders as Delivered"),
        ("Include", ("", "x", ""), {}, "write yes or no"),
        ("Service time", ("", "10:00", "9:30"), {"speed": 30}, "may be hours, minutes"),
        ("Unloading (min)", ("", "2:30", "1:30"), {"speed": 30}, "may be hours, minutes"),
        ("Kolli", (0, 4, 5), {"fleet": "Vehicle,Capacity\nVan,6"}, "name one of Kolli"),
        ("Notes", "abc", {"speed": 30, "shift": "9-5"}, "as 17:00, or as 29:00"),
        ("Notes", "abc", {"speed": 30, "fleet": "Van,Shift\nA,7:00-3:30"}, "as 15:30, or as 27:30"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(title, cells, options, cause):
    with pytest.raises(epose.InputError, match=cause):
        orders(title, *cells, **options)


def test_inactive_orders_are_left_out_and_a_finished_day_is_planned_whole():
    assert list(orders("Active", "", "no", "yes").ids) == ["Depot", "B"]
    assert list(orders("Status", "", "Delivered", "Done").ids) == ["Depot", "A", "B"]


@pytest.mark.parametrize(
    ("shift", "hours"),
    [("6-14", (6, 14)), ("22:00-04:00", (22, 28)), ("8:00-28:00", (8, 28)), ("6:00-0:00", (6, 24))],
)
def test_stops_and_streets_read_a_shift_alike(shift, hours):
    fleet = "Vehicle,Shift\nVan,7-9"
    stops = orders("Notes", *"abc", speed=30, shift=shift, fleet=fleet)
    village = EXAMPLES / "village.osm"
    for instance in (stops, epose.read(village, shift=shift, fleet="fleet.csv")):
        (vehicle,) = instance.rules.vehicles
        assert (vehicle.earliest / 3600, vehicle.latest / 3600) == hours


def test_a_row_of_units_below_the_header():
    text = "Name,Lat,Lon,Service,Amount\n,°,-,(h),€\nDepot,60.17,24.94,0,0\nA,60.172,24.95,2,9"
    day = read_text(text, speed=30)
    assert (day.rules.service.tolist(), list(day.details)) == ([0, 7200], ["Amount (€)"])


def test_an_area_on_a_national_grid_is_refused():
    ring = [[500000, 5200000], [500100, 5200000], [500100, 5200100], [500000, 5200000]]
    Path("area.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    with pytest.raises(epose.InputError, match="not in longitude and latitude"):
        epose.read(EXAMPLES / "village.osm", area="area.geojson")


def test_south_and_west():
    stops = read_text("Name,Lat (°S),Lon (W)\nDepot,33.45,70.66\nA,33.46,-70.65")
    assert stops.coords.tolist() == [[-33.45, -70.66], [-33.46, -70.65]]
    with pytest.raises(epose.InputError, match="a minus for south and west"):
        read_text("Name,Lat,Lon\nDepot,33.45 S,70.66 W\nA,33.46 S,70.65 W")
