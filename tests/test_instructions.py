"""What a driver reads: sheets, cues, and the tutorial that makes them."""

import csv
import re
import shlex
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from invented_maps import geojson_text, osm_text
from support import EXAMPLES, ROOT, read_text

import epose
from epose.formats.reports.instructions import instruction_rows, u_turns


def driven(instance, moves):
    """The checked route that serves these moves between nodes."""
    pairs = [frozenset(instance.ids[end] for end in ends) for ends in instance.ends]
    edges = [epose.Served(pairs.index(frozenset(move)), *move) for move in moves]
    return epose.check(instance, epose.Solution("carp", [epose.Route(edges=edges)])).routes[0]


def test_each_turn_is_one_row_with_its_street_distance_and_time():
    ways = {1: [1, 2, 3], 2: [2, 5], 3: [5, 6]}
    names = {1: {"name": "Main"}, 2: {"name": "Side"}, 3: {"name": "Close"}}
    text = osm_text(names, ways=ways)
    instance = read_text(text, depot=1, shift="06:00-07:00", speed=36, serve_speed=3.6)
    route = driven(instance, [(1, 2), (2, 3), (2, 5), (5, 6)])
    rows = instruction_rows(instance, route)
    assert [(row["instruction"], row["street"], row["action"]) for row in rows] == [
        ("head east", "Main", "serve"),
        ("U-turn", "Main", "drive"),
        ("right", "Side", "serve"),
        ("right", "Close", "serve"),
        ("U-turn", "Close", "drive"),
        ("left", "Side", "drive"),
        ("right", "Main", "drive"),
        ("arrive", "Main", "end"),
    ]
    assert [row["metres"] for row in rows[:3]] == [227.5, 113.8, 111.2]
    assert [row["time"] for row in rows[:3]] == ["06:00:00", "06:03:48", "06:03:59"]
    assert rows[-1]["total_metres"] == pytest.approx(route.distance, abs=0.05)
    assert u_turns(instance, route) == 2


def test_a_roundabout_counts_only_the_exits_that_may_be_taken():
    ring = {"junction": "roundabout", "highway": "service"}
    text = geojson_text(
        ([2, 6, 8, 4, 2], ring),
        ([[9.0015, 46.999], 2], {"name": "South"}),
        ([[9.004, 47.001], 6], {"name": "East", "oneway": "yes", "highway": "service"}),
        ([8, [9.0015, 47.003]], {"name": "North", "highway": "service"}),
        ([4, [8.999, 47.001]], {"name": "West"}),
    )
    instance = read_text(text, depot="46.999,9.0015")
    rows = instruction_rows(instance, epose.solve(instance, iterations=100).routes[0])
    said = [(row["instruction"], row["street"]) for row in rows if "exit" in row["instruction"]]
    assert said == [("roundabout, exit 2", "West"), ("roundabout, exit 1", "South")]


def test_the_tutorial_runs_as_written(cli):
    shutil.copytree(EXAMPLES, "examples")
    page = (ROOT / "docs" / "streets.md").read_text("utf-8")
    commands = re.findall(r"```sh\nepose (.*?)\n```", page.replace("\\\n", ""))
    assert len(commands) == 6
    for command in commands:
        limit = ("--iterations", 500) * command.startswith("solve")
        status, _, told = cli(*shlex.split(command, comments=True), *limit)
        assert command != commands[0] or re.search(r"(?s)```text\n(.*?)```", page)[1] in told
        assert status == ("# status 1" in command)
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})

    rows = list(csv.DictReader(Path("sheet.csv").read_text("utf-8-sig").splitlines()))
    assert all("05:00:00" <= row["time"] <= "05:40:00" for row in rows)
    assert "refill" in [row["action"] for row in rows]
    own = [row for row in rows if row["route"] == "1"]
    cues = ElementTree.parse("truck-1.gpx").findall(".//{*}rtept/{*}name")
    assert [cue.text.removesuffix(" service").split(", st")[0] for cue in cues] == [
        row["instruction"] for row in own
    ]
    assert any(cue.text.endswith("start service") for cue in cues)
