"""The script that times every feature."""

import csv
import re
from pathlib import Path

import interfaces
import pytest
from features import FEATURES, Feature
from inputs import WRITERS, input_file
from typer.main import get_command

import epose
from epose.cli import app


def test_every_input_is_used_and_every_command_is_timed():
    commands = [command for feature in FEATURES for command in feature.commands]
    named = set(re.findall(r"\{(.+?)\}", " ".join(commands)))
    assert named - {"count", "limit", "route"} == set(WRITERS)
    assert set(get_command(app).commands) <= {command.split()[0] for command in commands}


@pytest.mark.parametrize(
    ("name", "has_its_rule"),
    [
        ("windows.txt", lambda rules: rules.opens.any()),
        ("fleet.vrp", lambda rules: len({kind.capacity for kind in rules.vehicles}) == 3),
        ("depots.vrp", lambda rules: len(rules.places) == 4),
        ("reloads.vrp", lambda rules: rules.vehicles[0].reloads),
        ("prizes.vrp", lambda rules: rules.prizes[1:].max() <= 30_000),
        ("pickups.vrp", lambda rules: rules.pickups.any() and rules.deliveries.any()),
        ("dumps.dat", lambda rules: rules.unloads_last),
    ],
)
def test_the_inputs_have_the_rules_that_they_are_named_for(name, has_its_rule):
    assert has_its_rule(epose.read(input_file(name, 50)).rules)


def test_it_resumes_retries_failures_and_replaces_only_what_it_reruns(monkeypatch):
    def run(*arguments):
        with pytest.raises(SystemExit, match="failed: Wrong at size small"):
            interfaces.main(arguments)
        rows = csv.DictReader(Path("interface-times.csv").read_text().splitlines())
        return [(row["Feature"], row["Seconds"] == "99", row["Outcome"][:8]) for row in rows]

    features = [Feature(name, "screen", (1,), ("--help",), True) for name in ("One", "Two")]
    features.append(Feature("Wrong", "screen", (1,), ("--hlep",)))
    monkeypatch.setattr(interfaces, "FEATURES", features)
    monkeypatch.setattr(interfaces, "DOCS", Path())
    Path("benchmarks.md").write_text("a\n<!-- summary -->\nold\n<!-- end of summary -->\nz")
    Path("interface-times.csv").write_text(
        f"{','.join(interfaces.COLUMNS)}\n"
        "Two,small,1 screen,whole command,99,20,done,epose --help\n"
        "Wrong,small,1 screen,whole command,99,20,given up,epose --hlep\n"
    )
    others = ("One", False, "done"), ("Wrong", False, "status 2")
    assert run() == [others[0], ("Two", True, "done"), others[1]]
    page = Path("benchmarks.md").read_text()
    assert re.fullmatch(r"a\n<!-- summary -->\n\| Feature.*Two \| 1 screen \| 99.0 .*z", page, re.S)
    assert run("--only", "Two", "--again") == [others[0], ("Two", False, "done"), others[1]]
