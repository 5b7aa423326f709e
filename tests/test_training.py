"""Whole training runs in this process."""

import signal
from pathlib import Path
from unittest import mock

import hydra
import numpy as np
import pytest
import torch
import wandb
from lightning import Callback
from support import ROOT, TINY_TRAINING, needs_gpu

from epose.lit_models.config import train_settings
from epose.lit_models.training import train
from epose.tracking import CsvLog, WandbLog

# Those that start from shipped weights bring a network too large for these tests.
EXPERIMENTS = sorted(
    {path.stem for path in (ROOT / "conf" / "experiment").iterdir()}
    - {"pretrained_sdvrp", "polish", "refine"}
)


def last(folder):
    return torch.load(Path(folder, "checkpoints", "last.ckpt"), weights_only=True)


class SignalAt(Callback):
    def __init__(self, step, number):
        self.step, self.number = step, number

    def on_train_batch_start(self, trainer, *_):
        if trainer.global_step == self.step:
            signal.raise_signal(self.number)


def test_a_short_run_learns_and_its_entropy_follows_the_target():
    overrides = ["data.size=20", "data.batch_size=16", "model.rollouts=8", "trainer.max_steps=100"]
    overrides += ["model.entropy_start=0.6", "model.entropy_end=0.2", "model.temperature_rate=0.05"]
    folder = train([*overrides, "policy.distance_bias=false", "trainer.accelerator=cpu"])
    records = CsvLog.read(folder / "metrics.csv")
    steps = [record for record in records if "entropy" in record]
    assert steps[0]["train_length"] > 9
    assert records[-1]["val_gap_percent"] < 7
    for part in (steps[35:65], steps[-25:]):
        assert abs(np.mean([step["entropy"] - step["entropy_target"] for step in part])) < 0.06
    assert {"config.yaml", "convergence.png", "best.ckpt"} <= {p.name for p in folder.rglob("*")}


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_experiment_trains(experiment):
    overrides = [f"experiment={experiment}", "problem=sdvrp", "data.min_size=6", "policy.heads=2"]
    steps = 21 if experiment == "attention_model" else 3
    checkpoint = last(train([*overrides, *TINY_TRAINING, f"trainer.max_steps={steps}"]))
    assert (checkpoint["global_step"], checkpoint["format"]) == (steps, 2)
    assert checkpoint["config"]["problem"] == "sdvrp"


@pytest.mark.parametrize(
    ("number", "step", "experiment"),
    [(signal.SIGINT, 2, "epose"), (signal.SIGTERM, 3, "paper"), (signal.SIGUSR1, 5, "pomo")],
)
def test_a_stopped_and_resumed_run_ends_with_the_same_weights(number, step, experiment):
    overrides = [
        *TINY_TRAINING,
        "problem=cvrp",
        "trainer.max_steps=9",
        "trainer.val_check_interval=4",
    ]
    overrides += [f"experiment={experiment}"]
    train([*overrides, "out_dir=whole"])
    train([*overrides, "out_dir=a=b, c"], [SignalAt(step, number)])
    assert last("a=b, c")["global_step"] == step + 1
    assert Path("a=b, c/convergence.png").exists()
    train(["ckpt=a=b, c/checkpoints/last.ckpt"])
    torch.testing.assert_close(
        last("a=b, c")["state_dict"], last("whole")["state_dict"], rtol=0, atol=0
    )
    records = CsvLog.read(Path("a=b, c/metrics.csv"))
    assert [record["step"] for record in records if "train_length" in record] == list(range(1, 10))


def test_no_run_overwrites_another(cli):
    command = ["train", *TINY_TRAINING, "trainer.max_steps=1"]
    assert [cli(*command, *extra)[0] for extra in ([], [], ["out_dir=x"], ["out_dir=x"])] == [
        0,
        0,
        0,
        2,
    ]
    assert len(list(Path("runs").iterdir())) == 2
    assert "used up its budget" in cli("train", "ckpt=x/checkpoints/last.ckpt")[2]
    assert (
        "trained on tsp, not cvrp"
        in cli("train", "ckpt=x/checkpoints/last.ckpt", "problem=cvrp")[2]
    )


@pytest.fixture
def unset_wandb(monkeypatch, tmp_path):
    """W&B as a new user has it. It keeps its settings for the life of the process."""
    for name in ("WANDB_MODE", "WANDB_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "none"))
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path))
    wandb.teardown()
    yield
    wandb.teardown()


def test_wandb_runs_offline_without_a_key(unset_wandb):
    folder = train([*TINY_TRAINING, "trainer.max_steps=2", "logger=wandb"])
    (log,) = folder.glob("wandb/offline-run-*/*.wandb")
    assert b"val_length" in log.read_bytes()


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("data.sise=20", "data.sise"),
        ("+model.extra=1", "model.extra"),
        ("problem=vrp", "choose from tsp, cvrp, sdvrp"),
        ("experiment=papre", "papre"),
        ("data.size=many", "data.size"),
        ("model.q_weight=2", "between 0 and 1"),
        ("trainer.max_time=120", "DD:HH:MM:SS"),
        ("trainer.devices=0", "at least 1"),
        ("seed", "KEY=VALUE"),
        ("ckpt=missing.ckpt", "no such file"),
    ],
)
def test_bad_settings_give_one_message(override, cause, cli):
    status, _, errors = cli("train", override)
    assert (status, errors.count("\n")) == (2, 1)
    assert cause in errors
    assert not Path("runs").exists()


def test_resuming_keeps_the_saved_config_under_a_group_and_takes_a_new_rate():
    train([*TINY_TRAINING, "seed=7", "trainer.max_steps=1", "out_dir=x"])
    before = last("x")["state_dict"]
    train(
        [
            "ckpt=x/checkpoints/last.ckpt",
            "experiment=no_q",
            "trainer.max_steps=2",
            "model.learning_rate=0",
        ]
    )
    config, after = last("x")["config"], last("x")["state_dict"]
    assert (config["seed"], config["model"]["q_weight"], config["trainer"]["max_time"]) == (
        7,
        0,
        None,
    )
    assert all(
        torch.equal(before[name], after[name]) for name in after if name.startswith("policy")
    )


def test_a_diverging_run_ends_with_a_message(cli):
    wild = ["model.learning_rate=1", "model.local_rate_factor=1e9", "trainer.max_steps=50"]
    status, _, errors = cli("train", *TINY_TRAINING, *wild)
    assert status == 1
    assert "diverged" in errors


@pytest.mark.parametrize("problem", ["tsp", "sdvrp"])
@pytest.mark.parametrize("accelerator", ["cpu", pytest.param("cuda", marks=needs_gpu)])
def test_bf16_trains_from_shipped_weights_without_harming_them(accelerator, problem):
    class WatchReplay(Callback):
        def on_train_end(self, _, module):
            self.devices = {part.walks.device.type for part in module.replay.stored}

    start = "pretrained/tsp" if problem == "tsp" else "pretrained/cvrp"
    overrides = [f"init={start}", f"problem={problem}", "data.size=20", "data.batch_size=4"]
    overrides += ["model.rollouts=4", "model.learning_rate=1e-5", "trainer.max_steps=2"]
    watch = WatchReplay()
    folder = train(
        [*overrides, f"trainer.accelerator={accelerator}", "trainer.precision=bf16-mixed"], [watch]
    )
    assert CsvLog.read(folder / "metrics.csv")[-1]["val_gap_percent"] < 8
    assert watch.devices == {accelerator}


@needs_gpu
@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_experiment_trains_and_resumes_on_a_gpu(experiment):
    overrides = [f"experiment={experiment}", "problem=cvrp", *TINY_TRAINING, "data.min_size=6"]
    train([*overrides, "trainer.accelerator=cuda", "trainer.max_steps=2", "out_dir=x"])
    train(["ckpt=x/checkpoints/last.ckpt", "trainer.max_steps=4"])
    assert last("x")["global_step"] == 4


@pytest.mark.parametrize(
    ("override", "cause"), [("problem=cvrp", "cannot start cvrp"), ("policy=plain", "own network")]
)
def test_initial_weights_must_suit_the_run(override, cause, cli):
    assert cause in cli("train", "init=pretrained/tsp", override)[2]


def wandb_mode_with_a_key():
    with mock.patch("wandb.init") as init, mock.patch("wandb.login", return_value=True):
        WandbLog(Path(), "run").on_start()
    return init.call_args.kwargs["mode"]


def test_wandb_mode_is_obeyed_when_set_after_the_first_run(unset_wandb, monkeypatch):
    assert wandb_mode_with_a_key() == "online"
    monkeypatch.setenv("WANDB_MODE", "offline")
    assert wandb_mode_with_a_key() == "offline"


def test_wandbs_own_settings_file_is_obeyed(unset_wandb):
    Path("settings").write_text("[default]\nmode = disabled\n")
    assert wandb_mode_with_a_key() == "disabled"


def test_settings_compose_inside_another_hydra_application(tmp_path):
    Path("own.yaml").write_text("colour: red")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.3"):
        assert train_settings(["seed=3"]).seed == 3
        assert hydra.compose("own").colour == "red"
