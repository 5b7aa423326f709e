"""`epose paper`: the runs that it plans, and the tables that it writes."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

from epose.lit_models.config import train_settings
from epose.sweeps.paper_plan import METHODS, PROBLEMS, decodings, paper_sizes

SMALL = "--problems tsp --sizes 20 --batch-size 4 --count 4 --sampling-count 2 --samples 8"
SMALL += " data.validation_count=2 policy.layers=1 trainer.accelerator=cpu"


def test_the_papers_methods_share_its_network_and_optimiser(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    runs = {name: train_settings([f"experiment={m.experiment}"]) for name, m in METHODS.items()}
    paper = runs["epose"]
    for name in METHODS.keys() - {"default"}:
        assert (runs[name].policy, runs[name].trainer) == (paper.policy, paper.trainer)
        assert (runs[name].model.optimizer, runs[name].model.learning_rate) == ("adam", 1e-4)
        assert runs[name].data.batch_size == (64 if name == "pomo" else 512)
    assert (paper.policy.width, paper.policy.local_choices) == (128, 0)
    assert runs["fixed_entropy"].model == replace(paper.model, temperature_rate=0)
    assert (runs["errl"].model.replay_updates, runs["errl"].model.temperature_rate) == (0, 0)


def test_only_what_the_paper_reports_is_planned():
    assert [decodings("errl", problem) for problem in PROBLEMS] == [["greedy"], ["greedy"], []]
    assert decodings("default", "sdvrp") == ["greedy", "sampling"]
    assert paper_sizes("errl", "tsp") == [20, 50, 100, 200]
    assert paper_sizes("fixed_entropy", "tsp") == paper_sizes("epose", "cvrp") == [20, 50, 100]


def test_rows_of_several_commands_share_the_tables_and_nothing_is_run_twice(cli):
    assert cli("paper", *SMALL.split(), "--methods", "epose", "--instances", 7)[0] == 0
    status, output, _ = cli("paper", *SMALL.split(), "--methods", "errl", "--instances", 4)
    assert (status, "Table 3" in output, "Table 4" in output) == (0, True, False)

    folder = Path("runs/paper")
    table = csv.DictReader((folder / "summary.csv").read_text("utf-8-sig").splitlines())
    rows = {(row["table"], row["method"], row["decode"]): row for row in table}
    assert len(rows) == 6
    assert rows["6", "errl", "greedy"]["training_instances"] == "4"
    row = rows["3", "epose", "sampling"]
    (path,) = folder.glob("runs/*/sampling-*/results.json")
    results = json.loads(path.read_text())
    assert (row["training_instances"], row["count"], row["samples"]) == ("8", "2", "8")
    assert float(row["length"]) == results["mean_length"]
    assert float(row["seconds_per_1000"]) == pytest.approx(500 * results["seconds"])
    assert (row["printed_length"], row["printed_time"]) == ("3.78", "1 min")
    assert {path.name for path in folder.glob("*.png")} == {"figure-2.png", "figure-3.png"}

    assert cli("paper", *SMALL.split(), "--methods", "epose", "--instances", 7) == (0, output, "")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "one budget"),
        ("--time 60", "with a unit"),
        ("--instances 9 --methods am", "choose from attention_model"),
        ("--instances 9 --methods errl --problems sdvrp", "none of these"),
        ("--instances 9 --sizes 20-50", "20,50"),
        ("--instances 9 seed=3", "set by the options"),
        ("--instances 9 data.sise=3", "no setting data.sise"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(words, cause, cli):
    status, _, errors = cli("paper", *words.split())
    assert (status, cause in errors, Path("runs").exists()) == (2, True, False)
