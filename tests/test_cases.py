"""Each awkward input gives its optimum, or a refusal that names the cause."""

import csv
import json
from pathlib import Path

import pytest
from support import CASES

CAUSES = {
    "t17": ["DIMENSION says 8", "6 nodes"],
    "t18": ["node 4", "line 9", "not finite"],
    "t19": ["FIXED_EDGES_SECTION is unsupported"],
    "t20": ["ROAD_2D", "EUC_2D"],
    "v04": ["node 3", "demand 11", "capacity 10", "split delivery"],
    "v08": ["2 vehicles", "capacity 10", "total demand 25"],
    "s03": ["4 coordinate rows expected", "3 found"],
    "c06": ["line 2", "lat 139.70", "swapped"],
    "c07": ["line 4, column x is empty"],
    "c09": ["tw_start, tw_end need travel times"],
    "a03": ["ARISTAS_REQ says 5", "3 were found"],
    "e05": ["X-Y", "cannot be reached from depot A"],
    "e07": ["line 3", "cost -1"],
}
ROWS = list(csv.DictReader((CASES / "expected.csv").read_text("utf-8").splitlines()))


@pytest.mark.parametrize("case", ROWS, ids=lambda case: case["file"])
def test_case(case, cli):
    path, options = CASES / case["file"], []
    if path.suffix == ".csv":
        options = ["--problem", case["problem"]]
        options += ["--capacity", case["capacity"]] if case["capacity"] else []
    status, _, errors = cli("solve", path, *options, "--iterations", 3000, "--out", "x.json")
    if case["expect"] == "refuse":
        assert status == 2
        for cause in (path.name, *CAUSES[path.name[:3]]):
            assert cause in errors
        assert not Path("x.json").exists()
        return
    assert status == 0
    assert json.loads(Path("x.json").read_text("utf-8"))["cost"] == pytest.approx(
        float(case["cost"])
    )
    assert cli("check", path, "x.json", *options)[0] == 0
    assert ("nothing to serve" in errors) == path.name.startswith("e02")
