"""Solution files, plots and the terminal."""

import csv
import io
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import EXAMPLES, read_text

import epose
from epose.system.files import replacing

NAMES = ["Yard", "=1+1", "<b>&`${x}`{{7*7}}</script>", "$\\frac$ \x1b[31m [bold]"]
HOSTILE = "name,lat,lon\n" + "".join(
    f"{n},{47 + k / 99},{9 + k % 2 / 99}\n" for k, n in enumerate(NAMES)
)
OPTIONS = {"deliveries.csv": ["--capacity", 20], "streets.csv": ["--capacity", 20]}


@pytest.mark.parametrize(
    "example", sorted(path.name for path in EXAMPLES.glob("*.*") if path.suffix != ".py")
)
def test_every_example_is_solved_saved_drawn_and_checked(example, cli):
    given = [EXAMPLES / example, *OPTIONS.get(example, [])]
    outputs = ["--out", "x.json", "--out", "x.csv", "--plot", "x.png"]
    status, summary, _ = cli("solve", *given, "--iterations", 500, *outputs)
    cost = json.loads(Path("x.json").read_text("utf-8"))["cost"]
    assert status == 0
    assert f"{cost:.10g}" in summary
    assert Path("x.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader(Path("x.csv").read_text("utf-8-sig").splitlines()))
    legs = [float(row.get("distance") or row.get("cost") or row["metres"]) for row in rows]
    assert sum(legs) == pytest.approx(cost, rel=1e-3)
    assert f"cost {cost}" in cli("check", *given, "x.json")[1]
    assert f"cost {cost}" in cli("check", *given, "x.csv")[1]


@pytest.mark.parametrize(("example", "name"), [("shops.vrp", "x.sol"), ("holes.tsp", "x.tour")])
def test_benchmark_solutions_round_trip(example, name):
    result = epose.solve(epose.read(EXAMPLES / example), iterations=100)
    result.save(name)
    assert epose.check(result.instance, name) == result.solution


def test_sol_numbers_customers_from_one_and_a_wrong_cost_fails(cli):
    Path("x.sol").write_text("".join(f"Route #{k}: {k}\n" for k in range(1, 16)) + "Cost 1\n")
    status, _, errors = cli("check", EXAMPLES / "shops.vrp", "x.sol")
    assert status == 1
    assert "stated as 1," in errors


def test_format_1_solutions_open():
    Path("x.json").write_text(
        '{"format": 1, "problem": "sdvrp", "cost": 20, "routes": [{"stops": [1], "amounts": [3]},'
        ' {"stops": [1], "amounts": [1], "load": 1, "cost": 10}]}'
    )
    instance = epose.from_coordinates([(0, 0), (3, 4)], [0, 4], capacity=3, problem="sdvrp")
    assert [route.load for route in epose.check(instance, "x.json").routes] == [3, 1]


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"routes": 3}', '{"routes": [{"stops": [[1]]}]}', "hello"]
)
def test_damaged_solutions_are_refused(text, cli):
    Path("x.json").write_text(text)
    assert cli("check", EXAMPLES / "shops.vrp", "x.json")[0] == 2


def test_names_stay_text_everywhere(cli):
    Path("in.csv").write_text(HOSTILE)
    outputs = [word for suffix in ("csv", "gpx", "geojson") for word in ("--out", f"x.{suffix}")]
    status, summary, _ = cli("solve", "in.csv", *outputs, "--plot", "x.html", "--plot", "x.svg")
    assert status == 0
    assert "\x1b" not in summary
    assert "'=1+1" in Path("x.csv").read_text("utf-8")
    assert NAMES[2] in [element.text for element in ElementTree.parse("x.gpx").iter()]
    features = json.loads(Path("x.geojson").read_text())["features"]
    assert features[0]["geometry"]["coordinates"][0] == [9, 47]
    assert {feature["properties"]["name"] for feature in features[1:]} == set(NAMES)
    page = Path("x.html").read_text("utf-8")
    assert "<b>" not in page
    assert "{{7*7}}" in page
    ElementTree.parse("x.svg")


@pytest.mark.parametrize(
    ("option", "path", "cause"),
    [
        ("--out", "in.csv", "it is the input"),
        ("--out", "link.csv", "it is the input"),
        ("--out", "missing/x.json", "no folder"),
        ("--out", "x.xyz", "use one of"),
        ("--out", "x.gpx", "needs input with lat and lon"),
        ("--out", "x.tour", "is for tsp"),
        ("--plot", "x.json", "use one of"),
    ],
)
def test_bad_outputs_are_reported_before_the_search(option, path, cause, cli, monkeypatch):
    shutil.copy(EXAMPLES / "streets.csv", "in.csv")
    Path("link.csv").symlink_to("in.csv")
    monkeypatch.setattr("epose.api.solve", None)
    status, _, errors = cli("solve", "in.csv", option, path)
    assert status == 2
    assert cause in errors


def test_a_failed_write_keeps_the_old_file():
    def fail_half_way():
        with replacing(Path("x.json")) as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    Path("x.json").write_text("old")
    with pytest.raises(epose.InputError, match="No space left"):
        fail_half_way()
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_an_instance_with_nothing_to_serve_can_be_saved_and_drawn():
    result = epose.solve(read_text("from,to,cost,demand\na,b,1,0\n"))
    result.save("x.csv")
    assert (result.cost, result.routes, result.plot().exists()) == (0, [], True)


def test_names_that_the_terminal_cannot_show_are_escaped(cli, monkeypatch):
    Path("stops.csv").write_text("name,x,y\nŁódź,0,0\nBrno,3,4\n", "utf-8")
    terminal = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", terminal)
    assert cli("solve", "stops.csv", "--iterations", 1)[0] == 0
    assert b"\\u0141\xf3d\\u017a, Brno" in terminal.buffer.getvalue()


def test_check_takes_its_options_from_the_json(cli):
    file = EXAMPLES / "shops.vrp"
    assert cli("solve", file, "--capacity", 999, "--iterations", 9, "--out", "x.json")[0] == 0
    status, output, _ = cli("check", file, "x.json")
    assert (status, "--capacity 999" in output) == (0, True)
    status, _, errors = cli("check", file, "x.json", "--capacity", 30)
    assert (status, "above the capacity 30" in errors) == (1, True)
