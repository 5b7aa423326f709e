"""A day's plan: its workbook and sheets, and checking or changing it later."""

import datetime
import json
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path

import openpyxl
import pytest
from support import EXAMPLES, ROOT, read_text

import epose

ORDERS, VILLAGE = EXAMPLES / "day" / "orders.xlsx", EXAMPLES / "village.osm"
GIVEN = [ORDERS, "--map", VILLAGE]
QUICK = ["--iterations", 3000]
HOSTILE = ["=HYPERLINK(1)", "<script>alert(1)</script>", "<r><t>@SUM(1)</r>", "-2+3 & 'x'"]


@pytest.fixture(scope="module")
def day():
    return epose.solve(epose.read(ORDERS, map=VILLAGE), iterations=3000)


def rows_of(sheet):
    header, *rows = sheet.iter_rows(min_row=4, values_only=True)
    return [dict(zip(header, row, strict=True)) for row in rows]


def vehicles_of(routes):
    return {stop: r.vehicle for r in routes for stop in r.stops if stop != "Warehouse"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, text):
        self.texts.append(text)


def test_the_tutorial_runs_as_it_is_written(cli):
    Path("examples").symlink_to(EXAMPLES)
    page = (ROOT / "docs" / "dispatch.md").read_text("utf-8")
    commands = [shlex.split(line)[1:] for line in re.findall(r"(?m)^epose .*", page)]
    runs = [cli(*words, *QUICK * (words[0] == "solve")) for words in commands]
    assert [status for status, _, _ in runs] == [0, 0, 0, 0, 1]
    assert "by road" in runs[0][1]
    quoted = re.search(r"(?s)```text\n(.*?)```", page)[1]
    assert set(quoted.splitlines()) <= set(runs[0][2].splitlines())
    assert "straight lines" in runs[1][1]
    assert "To add: 3 (A125, A126, A127). Gone: 1 (A112)." in runs[2][2]
    assert "Served only here: " in runs[3][1]
    assert re.search(r"3 rules are broken:\n- Van reaches stop A119.*\n- Truck carries", runs[4][2])
    exec(re.search(r"(?s)```python\n(.*?)```", page)[1].replace("time_limit=1", "iterations=999"))
    assert Path("from-python.xlsx").exists()


def test_the_workbook_agrees_with_the_plan_and_the_orders(day):
    day.save("plan.xlsx")
    book = openpyxl.load_workbook("plan.xlsx")
    header, *orders = openpyxl.load_workbook(ORDERS)["Orders"].values
    orders = {row[0]: dict(zip(header, row, strict=True)) for row in orders}
    assert set(book.sheetnames) == {"Summary", "Fridge van", "Van", "Truck", "Unserved"}
    for route, total in zip(day.routes, rows_of(book["Summary"]), strict=False):
        start, *calls, end = rows_of(book[route.vehicle])
        assert [call["Id"] for call in calls] == route.stops
        assert (start["Leave"], end["Arrive"]) == (total["Leaves"], total["Ends"])
        driven = sum(row["Drive (km)"] for row in (*calls, end))
        assert driven == pytest.approx(route.distance / 1000, abs=0.005 * len(calls))
        on_board = start["Weight (kg)"]
        for call, times in zip(calls, route.schedule, strict=True):
            assert call["Arrive"] == datetime.time(*divmod(round(times.arrive / 60), 60))
            if call["No."] == "Reload":
                assert on_board == 0
                on_board = call["Weight (kg)"]
                continue
            order = orders.pop(call["Id"])
            assert call["Arrive"] <= order["Until"]
            assert (call["Address"], call["Crates"]) == (order["Address"], order["Crates"])
            on_board -= call["Weight (kg)"]
        assert on_board == 0
    assert (orders, rows_of(book["Unserved"])) == ({}, [])
    assert epose.check(day.instance, "plan.xlsx").cost == pytest.approx(day.cost)


def test_each_driver_has_a_page_with_a_link_to_each_stop(day):
    day.save("sheets.html")
    page = Page("sheets.html")
    assert page.tags.count("section") == len(day.routes)
    for lat, lon in day.instance.coords:
        assert any(link.endswith(f"destination={lat:.6f},{lon:.6f}") for link in page.links)
    assert {"Back door", "06:30\u201307:30", "chilled"} <= set(page.texts)


def test_users_text_stays_text_and_comes_back():
    rows = "".join(f"{text},60.1,24.9{k},1,{text}\n" for k, text in enumerate(HOSTILE, 1))
    names = ["=1+1", "a/b:[c]" * 6, "a/b:[c]" * 7, "Summary"]
    Path("fleet.csv").write_text("Vehicle,Capacity\n" + "".join(f"{name},1\n" for name in names))
    instance = read_text(f"id,lat,lon,load,=Note\nD,60,25,0,\n{rows}", fleet="fleet.csv")
    result = epose.solve(instance, iterations=99)
    result.save("plan.xlsx")
    result.save("sheets.html")
    cells = [c for sheet in openpyxl.load_workbook("plan.xlsx") for row in sheet for c in row]
    assert {*HOSTILE, *names, "=Note"} <= {str(cell.value).strip() for cell in cells}
    assert {cell.data_type for cell in cells} == {"s", "n"}
    page = Page("sheets.html")
    assert ("script" in page.tags, set(HOSTILE) <= set(page.texts)) == (False, True)
    assert vehicles_of(epose.check(instance, "plan.xlsx").routes) == vehicles_of(result.routes)


def test_an_edited_workbook_is_costed_and_compared(day, cli):
    day.save("plan.xlsx")
    book = openpyxl.load_workbook("plan.xlsx")
    tab = book[vehicles_of(day.routes)["A102"]]
    tab.delete_rows(next(cell.row for cell in tab["B"] if cell.value == "A102"))
    book["Truck"].insert_rows(book["Truck"].max_row)
    book["Truck"].cell(book["Truck"].max_row - 1, 2, "a102")
    book.save("edited.xlsx")
    status, output, errors = cli("check", *GIVEN, "edited.xlsx", "--against", "plan.xlsx")
    assert status == 1
    assert "On another vehicle: 1 of 24 stops\n    A102: from Fridge van to Truck" in output
    assert "Truck serves stop A102, for which its vehicle lacks" in errors
    assert "Truck reaches stop A102 at" in errors


@pytest.mark.parametrize(
    "routes",
    [
        "Route,Customer\n1,B\n1,A\n2,C\n",
        "Vehicle, Order, Customer name\nVan, 702, B\nvan, 701, A\nTruck, 703, C\n",
        "Route,Stop,Customer\n1,2,A\n1,1,B\n2,1,C\n",
        "Monday\n\nCustomer;Tour;Seq\nA;x;2\nC;y;1\nB;x;1\n",
        "vehicle,stop\n1,Depot\n1,B\n1,A\n1,Depot\n2,Depot\n2,C\n",
    ],
)
def test_own_routes_in_several_layouts(routes):
    instance = read_text("name,x,y,load\nDepot,0,0,0\nA,0,3,1\nB,4,3,1\nC,0,-1,2\n", capacity=2)
    Path("routes.csv").write_text(routes)
    checked = epose.check(instance, "routes.csv")
    assert (checked.cost, [route.stops for route in checked.routes]) == (14, [["B", "A"], ["C"]])


def test_a_partial_plan_is_written_and_keeps_the_urgent(cli):
    Path("in.csv").write_text(
        "id,lat,lon,kg,Priority\nDepot,60,25,0,\nNear,60.001,25,60,low\nFar,60.1,25,60,high\n"
        "Piano,60.002,25,900,\n"
    )
    Path("fleet.csv").write_text("Vehicle,Max kg\nVan,100\n")
    outputs = ["--out", "x.xlsx", "--out", "x.json", "--out", "x.html"]
    status, summary, _ = cli("solve", "in.csv", "--fleet", "fleet.csv", *QUICK, *outputs)
    assert (status, "Not served: 2" in summary) == (1, True)
    assert json.loads(Path("x.json").read_text())["routes"][0]["stops"] == ["Far"]
    left = {
        row["Id"]: row["Reason"] for row in rows_of(openpyxl.load_workbook("x.xlsx")["Unserved"])
    }
    assert (set(left), "no vehicle can carry it" in left["Piano"]) == ({"Near", "Piano"}, True)
    assert left["Piano"] in Page("x.html").texts
    assert (
        "it is the input" in cli("solve", "in.csv", "--fleet", "fleet.csv", "--out", "fleet.csv")[2]
    )


def test_late_orders_move_little_and_a_locked_route_stays(day):
    day.save("plan.xlsx")
    later = EXAMPLES / "day" / "orders-later.xlsx"
    instance = epose.read(later, map=VILLAGE, from_plan="plan.xlsx", lock="truck")
    routes = epose.solve(instance, iterations=3000).routes
    before, after = vehicles_of(day.routes), vehicles_of(routes)
    assert set(after) == set(before) - {"A112"} | {"A125", "A126", "A127"}
    assert sum(after.get(stop) == vehicle for stop, vehicle in before.items()) >= 21
    old, new = ([r.stops for r in plan if r.vehicle == "Truck"] for plan in (day.routes, routes))
    assert new == [[stop for stop in old[0] if stop != "A112"]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--lock", "Van"], "--lock needs --from"),
        (["--from", "plan.xlsx", "--lock", "Bus"], "no vehicle Bus to lock"),
        (["--from", "plan.xlsx", "--out", "plan.xlsx"], "it is the input"),
        (["--from", "other.csv"], "has none of these stops"),
        (["--out", "x.html", "--plot", "x.html"], "would both write"),
    ],
)
def test_mistakes_in_replanning_are_named(options, cause, day, cli):
    day.save("plan.xlsx")
    Path("other.csv").write_text("Vehicle,Order no\nVan,Z1\n")
    status, _, errors = cli("solve", *GIVEN, *options)
    assert (status, cause in errors) == (2, True)


@pytest.mark.parametrize(
    "example", ["holes.tsp", "shops.vrp", "fuel.sd", "gritting.dat", "village.osm"]
)
def test_textbook_plans_have_workbooks_and_sheets_too(example):
    result = epose.solve(epose.read(EXAMPLES / example), iterations=99)
    result.save("plan.xlsx")
    result.save("sheets.html")
    tabs = openpyxl.load_workbook("plan.xlsx").sheetnames
    assert len(tabs) - 2 == Page("sheets.html").tags.count("section") == len(result.routes)
    if example in ("holes.tsp", "shops.vrp"):
        assert epose.check(result.instance, "plan.xlsx").cost == result.cost
