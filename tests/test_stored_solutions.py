"""Solutions and a comparison folder that commit fa35842 wrote still open, whole."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import epose
from epose.formats.reports.json_solution import solution_to_dict

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["deliveries.csv", "fuel.sd", "gritting.dat", "village.osm"])
def test_json_solutions_open_with_their_own_options(name):
    path = (STORED / name).with_suffix(".json")
    stored = json.loads(path.read_text("utf-8"))
    found = solution_to_dict(epose.check(STORED / name, path))
    assert found["cost"] == pytest.approx(stored["cost"])
    for old, new in zip(stored["routes"], found["routes"], strict=True):
        assert {key: new[key] for key in old} == old | {"cost": pytest.approx(old["cost"])}


def test_a_comparison_folder_keeps_its_runs():
    def contents():
        return {path: path.read_bytes() for path in Path("comparison/runs").rglob("*.json")}

    def summary(folder):
        return list(csv.DictReader((folder / "summary.csv").read_text("utf-8-sig").splitlines()))

    folder = shutil.copytree(STORED / "comparison", Path("comparison"))
    before = contents()
    instances = [epose.read(STORED / name) for name in ("shops.vrp", "gritting.dat")]
    epose.compare(instances, folder, methods=["search"], runs=2, iterations=50, jobs=1)
    assert len(before) == 4
    assert contents() == before
    assert summary(folder) == summary(STORED / "comparison")
    for instance in instances:
        path = folder / "runs" / instance.name / "search-0.json"
        assert epose.check(instance, path).cost == json.loads(path.read_text("utf-8"))["cost"]


def test_streets_are_found_by_their_ends_when_the_map_has_grown():
    lane = '<way id="0"><nd ref="1"/><nd ref="6"/><tag k="highway" v="service"/></way>\n<way '
    Path("grown.osm").write_text(
        (STORED / "village.osm").read_text("utf-8").replace("<way ", lane, 1)
    )
    stored = json.loads((STORED / "village.json").read_text("utf-8"))
    found = epose.check("grown.osm", STORED / "village.json")
    assert found.cost == pytest.approx(stored["cost"])
    assert found.routes[0].edges[0].edge == stored["routes"][0]["edges"][0]["index"] + 1
