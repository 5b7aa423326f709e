"""Sweep files, and running them locally."""

import csv
from pathlib import Path

import pytest
import yaml
from support import ROOT, TINY_TRAINING
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args

import epose
from epose.lit_models.config import train_settings
from epose.sweeps.grid import jobs_of, read_jobs


@pytest.mark.parametrize("path", sorted((ROOT / "conf" / "sweeps").iterdir()), ids=lambda p: p.stem)
def test_the_agents_arguments_compose_and_equal_ours(path):
    sweep = yaml.safe_load(path.read_text())
    assert (ROOT / sweep["program"]).exists()
    chosen = {
        k: {"value": v.get("value") or v["values"][-1]} for k, v in sweep["parameters"].items()
    }
    arguments = create_sweep_command_args({"args": chosen})["args_no_hyphens"]
    assert arguments == [f"{key}={value}" for key, value in read_jobs(path, [])[-1].items()]
    assert train_settings(arguments).trainer.max_seconds == 120


def test_ranges_are_expanded_or_drawn_as_wandb_does():
    def jobs(**sweep):
        Path("sweep.yaml").write_text(yaml.safe_dump(sweep))
        return read_jobs(Path("sweep.yaml"), [])

    assert jobs(method="grid", parameters={"seed": {"min": 2, "max": 4}}) == [
        {"seed": seed} for seed in "234"
    ]
    rate = {"rate": {"distribution": "log_uniform_values", "min": "1e-5", "max": "1e-1"}}
    drawn = jobs(method="random", run_cap=60, parameters=rate)
    assert drawn[:9] == jobs(method="random", run_cap=9, parameters=rate)
    rates = sorted(float(job["rate"]) for job in drawn)
    assert 1e-5 <= rates[0] < 2e-4 < rates[30] < 5e-3 < rates[-1] <= 0.1
    with pytest.raises(epose.InputError, match="method: random"):
        jobs(method="grid", parameters=rate)


def test_multirun_splits_values_as_hydra_does():
    assert jobs_of({}, ["trainer.devices=[0,1]", "seed=range(2)"]) == [
        {"trainer.devices": "[0,1]", "seed": seed} for seed in "01"
    ]


def test_multirun_tests_each_value_and_pairs_them(cli):
    words = ["ckpt=pretrained/tsp", "data.size=20", "data.count=2", "decode=greedy,multistart"]
    status, output, errors = cli("test", "-m", *words, "out_dir=out")
    assert (status, len(list(Path("out").glob("*/results.json")))) == (0, 2), errors
    assert "Wilcoxon" in output


def test_a_sweep_survives_a_failed_job_and_resumes(cli):
    parameters = {"experiment": {"values": ["no_q", "missing"]}, "seed": {"values": [0, 1]}}
    Path("sweep.yaml").write_text(yaml.safe_dump({"method": "grid", "parameters": parameters}))
    command = [
        "sweep",
        "sweep.yaml",
        *TINY_TRAINING,
        "data.size=30",
        "trainer.max_steps=2",
        "--out-dir",
        "out",
    ]
    status, _, errors = cli(*command)
    assert (status, errors.count("FAILED")) == (1, 2)
    assert "Could not find 'experiment/missing'" in errors
    (row,) = csv.DictReader(Path("out/summary.csv").read_text("utf-8-sig").splitlines())
    assert (row["experiment"], row["seeds"]) == ("no_q", "2")
    assert float(row["val_length_deviation"]) > 0
    assert len(list(Path("out").glob("*.png"))) == 2

    written = [path.stat().st_mtime_ns for path in Path("out").glob("*/checkpoints/last.ckpt")]
    assert cli(*command, "experiment=no_q")[0] == 0
    assert [
        path.stat().st_mtime_ns for path in Path("out").glob("*/checkpoints/last.ckpt")
    ] == written
