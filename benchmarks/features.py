"""What the interface benchmark runs.

In a command, {count} is the input's size, {limit} the time limit, and any other name in braces a
file of inputs.py. A feature's commands run in turn in one folder. `python NAME` stands for a
function of python_calls.py.
"""

from typing import NamedTuple


class Feature(NamedTuple):
    name: str
    unit: str
    counts: tuple[int, ...]  # small, large, and ten times that
    commands: tuple[str, ...]
    is_headline: bool = False  # it is in the summary


def _feature(name: str, sizes: tuple[str, tuple[int, ...]], *commands: str) -> Feature:
    """A star before the name makes it a headline."""
    return Feature(name.lstrip("*"), *sizes, commands, name.startswith("*"))


def _solve(arguments: str) -> str:
    return f"solve {arguments} --time-limit {{limit}}"


_STOPS = "stops", (50, 10_000, 100_000)
_RULED_STOPS = "stops", (50, 1000, 10_000)
_MATRIX_STOPS = "stops", (50, 600, 1900)  # ten times the cells
_POLICY_STOPS = "stops", (50, 300, 3000)
_ORDERS = "orders", (50, 1000, 10_000)
_STREETS = "streets", (50, 1000, 10_000)
_CITY = "streets", (200, 10_000, 100_000)
_INSTANCES = "instances", (1, 1000, 10_000)
_SHEETS = "--out plan.xlsx --out sheets.html"
_ON_A_MAP = f"{_SHEETS} --out truck-{{route}}.gpx --plot map.html"
_ONE_STEP = "trainer.max_steps=1 data.validation_count=8"

FEATURES = [
    _feature("Help", ("screen", (1,)), "--help"),
    _feature("*One tour", _STOPS, _solve("{tour.tsp} --out plan.tour")),
    _feature(
        "Vehicles with a capacity",
        _STOPS,
        _solve("{loads.vrp} --out plan.sol"),
        "check {loads.vrp} plan.sol",
    ),
    _feature("Split deliveries", _STOPS, _solve("{split.sd}")),
    _feature(
        "*Time windows",
        _RULED_STOPS,
        _solve("{windows.txt} --out plan.sol"),
        "check {windows.txt} plan.sol",
    ),
    _feature("Mixed fleet", _RULED_STOPS, _solve("{fleet.vrp}")),
    _feature("Several depots", _RULED_STOPS, _solve("{depots.vrp}")),
    _feature("Reloads", _RULED_STOPS, _solve("{reloads.vrp}")),
    _feature("Optional stops", _RULED_STOPS, _solve("{prizes.vrp}")),
    _feature("Pickups with deliveries", _RULED_STOPS, _solve("{pickups.vrp}")),
    _feature(
        "*Table of stops",
        _STOPS,
        _solve("{stops.csv} --capacity 200 --out plan.json"),
        "check {stops.csv} plan.json",
    ),
    _feature(
        "Every output for stops", ("stops", (50, 5000, 50_000)), "python every_output {stops.csv}"
    ),
    _feature("Arrays and frames of stops", _STOPS, "python stops_in_memory {stops.csv}"),
    _feature("Matrix of distances", _MATRIX_STOPS, _solve("{matrix.csv}")),
    _feature(
        "*Workbook of orders, to drivers' sheets",
        _ORDERS,
        _solve(f"{{day.xlsx}} --speed 20 {_SHEETS}"),
        "check {day.xlsx} plan.xlsx --speed 20",
    ),
    _feature("Balanced day", _ORDERS, _solve("{day.xlsx} --speed 20 --balance")),
    _feature("*Replanning a day", _ORDERS, _solve("{day.xlsx} --speed 20 --from {earlier.csv}")),
    _feature(
        "Orders with a matrix of times",
        _MATRIX_STOPS,
        _solve("{day.xlsx} --durations {durations.csv}"),
    ),
    _feature(
        "*Orders by road, with sheets, GPX and map",
        ("orders", (50, 450, 4500)),
        _solve(f"{{day.xlsx}} --map {{roads.osm}} {_ON_A_MAP}"),
    ),
    _feature(
        "200 orders in a corner of a large map",
        ("streets", (5000, 50_000, 500_000)),
        _solve("{corner.xlsx} --map {region.osm.pbf}"),
    ),
    _feature("Table of streets", _STREETS, _solve("{streets.csv} --capacity 200")),
    _feature("Streets with a capacity", _STREETS, _solve("{streets.dat}")),
    _feature("Streets with dumps", _STREETS, _solve("{dumps.dat}")),
    _feature("OPT-SAHiD", _STREETS, _solve("{streets.dat} --method opt-sahid")),
    _feature(
        "Comparing the four SAHiD variants",
        _STREETS,
        "compare {streets.dat} --runs 2 --iterations 10 --jobs 1 --out-dir compared",
    ),
    _feature(
        "*One route along every street",
        _CITY,
        _solve("{city.osm} --out plan.json"),
        "check {city.osm} plan.json",
    ),
    _feature(
        "*Crews in shifts, with sheets, GPX and map",
        _CITY,
        _solve(f"{{city.osm}} --shift 8h {_ON_A_MAP} --out sheet.csv --out plan.geojson"),
    ),
    _feature("Balanced crews", _CITY, _solve("{city.osm} --vehicles 8 --balance --plot plan.png")),
    _feature(
        "Crews with refills and a deadline",
        _CITY,
        _solve("{city.osm} --shift 8h --capacity 80km --refill 50.003,8.005 --due oneway=yes=4h"),
    ),
    _feature("Streets from GeoJSON", _STREETS, _solve("{city.geojson} --capacity 20km")),
    _feature("Streets from GraphML", _STREETS, _solve("{city.graphml} --capacity 20km")),
    _feature("Solving with a policy", _POLICY_STOPS, _solve("{loads.vrp} --method policy")),
    _feature("Policy, then search", _POLICY_STOPS, _solve("{loads.vrp} --method hybrid")),
    _feature(
        "*One step of training", ("nodes", (20, 50, 500)), f"train data.size={{count}} {_ONE_STEP}"
    ),
    _feature(
        "Training with time windows, on a file",
        ("instances", (100, 10_000, 100_000)),
        f"train problem=cvrptw data.train_file={{instances.npz}} {_ONE_STEP}",
    ),
    _feature(
        "*Testing on CVRP20",
        _INSTANCES,
        "test ckpt=pretrained/cvrp data.size=20 data.count={count} out_dir=tested",
        "report tested --out table.tex",
    ),
    _feature(
        "Testing a beam on a folder of files",
        ("files", (1, 10, 100)),
        "test ckpt=pretrained/tsp decode=beam data.file={tours}",
    ),
    _feature("Every decoding of arrays", ("instances", (1, 4, 40)), "python decodings {count}"),
    _feature("Every policy on one instance", ("nodes", (100, 300, 3000)), "python walks {count}"),
    _feature("Sweep", ("jobs", (1, 3)), "sweep {sweep.yaml} --out-dir swept"),
    _feature(
        "A row of the EPOSE paper's tables",
        ("instances", (32,)),
        "paper --methods epose --problems tsp --sizes 20 --instances {count} --batch-size 32 "
        "--count 16 --sampling-count 1",
    ),
]
