"""Sweep files, and running them locally."""

import csv
from pathlib import Path

import pytest
import yaml
from support import ROOT, TINY_TRAINING
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args

from epose.lit_models.config import train_settings
from epose.sweeps.grid import read_jobs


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
