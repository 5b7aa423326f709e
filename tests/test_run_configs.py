"""Hydra's habits, resuming under other settings, clusters, and what release 0.1.0 stored."""

import shutil
from pathlib import Path
from unittest import mock

import pytest
import torch
import yaml
from lightning import Callback
from support import ROOT, TINY_TRAINING

import epose
from epose.lit_models.config import train_settings
from epose.lit_models.evaluation import evaluate
from epose.lit_models.starting import start_of
from epose.lit_models.tracking_logger import TrackingLogger
from epose.lit_models.trainer_setup import build_trainer
from epose.lit_models.training import train
from epose.policy.checkpoints import read_checkpoint
from epose.tracking import CsvLog

STORED = ROOT / "tests" / "stored" / "run"
LAST = "run/checkpoints/last.ckpt"


def test_a_checkpoint_of_format_1_is_tested_resumed_and_started_from():
    """The figures are those that release 0.1.0 gave for the same commands."""
    shutil.copytree(STORED, "run")
    assert torch.load(LAST)["format"] == 1
    assert evaluate([f"ckpt={LAST}", "data.count=8"])[0]["mean_length"] == pytest.approx(8.082781)

    still = ["model.learning_rate=0", "trainer.max_steps=1", "data.validation_count=1"]
    started = train([f"init={LAST}", "problem=sdvrp", "data.size=5", *still])
    weights = epose.load_policy(started / "checkpoints" / "last.ckpt").network_weights()
    torch.testing.assert_close(weights, epose.load_policy(LAST).network_weights())

    train([f"ckpt={LAST}", "trainer.max_steps=5"])
    *_, step, validation = CsvLog.read(Path("run/metrics.csv"))
    assert step["instances"] == 20
    # The twin Q is fitted afresh, so the run no longer follows the release's to the digit.
    assert validation["val_length"] == pytest.approx(8.53387, rel=0.02)
    resumed = torch.load(LAST)
    assert resumed["config"]["model"]["rate_steps"] is None
    assert resumed["state_dict"]["q.weights"].any()
    assert resumed["optimizer_states"][0]["state"][0]["step"] == 5 * 3


def test_a_runs_config_starts_the_same_run_again():
    for folder in (STORED, train([*TINY_TRAINING, "trainer.max_steps=1", "out_dir=x"])):
        again = train_settings([f"--config-dir={folder}", "--config-name=config", "seed=4"])
        assert (again.seed, again.out_dir, again.policy.width < 64) == (4, None, True)
    assert train_settings(["-cn", "x/config.yaml"]) == train_settings(
        [*TINY_TRAINING, "trainer.max_steps=1"]
    )


def test_a_config_folder_adds_experiments_and_primary_configs(cli):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment/wide.yaml").write_text("# @package _global_\npolicy: {width: 96}")
    Path("own/paper.yaml").write_text("defaults: [train, _self_]\nseed: 5")
    words = ["--config-dir", "own", "+experiment=wide", "trainer.devices=[0,1]", "accelerator=gpu"]
    status, output, _ = cli("train", *words, "--config-name", "paper", "--cfg", "job")
    config = yaml.safe_load(output)
    assert (status, config["seed"], config["policy"]["width"]) == (0, 5, 96)
    assert (config["trainer"]["devices"], config["trainer"]["accelerator"]) == ([0, 1], "gpu")
    assert train_settings(words).policy.width == 96
    assert not Path("runs").exists()


def test_any_trainer_argument_is_passed_on_and_tensorboard_logs(cli):
    pytest.importorskip("tensorboard")
    stopping = "{_target_:lightning.pytorch.callbacks.EarlyStopping,"
    stopping += "monitor:val_length,min_delta:9,patience:1}"
    words = [f"+trainer.callbacks=[{stopping}]", "trainer.max_epochs=9", "logger=tensorboard"]
    words += ["trainer.val_check_interval=1", "out_dir=run"]
    assert cli("train", *TINY_TRAINING, *words)[0] == 0
    assert read_checkpoint(LAST)["global_step"] == 2
    assert b"val_length" in next(Path("run").rglob("events.out.*")).read_bytes()
    assert start_of([f"ckpt={LAST}"]).step == 2
    assert "no setting trainer.max_epoch" in cli("train", "trainer.max_epoch=1")[2]


def test_a_checkpoint_cannot_have_code_run_on_resuming():
    Path("trap.py").write_text("open('ran', 'w')")
    shutil.copytree(STORED, "run")
    for part, key, value in [
        ("trainer", "callbacks", [{"_target_": "os.mkdir", "path": "ran"}]),
        ("model", "rule", "trap.py:Rule"),
        ("policy", "decoder", "trap.Decoder"),
        (None, "problem", "trap.py:Problem"),
    ]:
        checkpoint = torch.load(STORED / "checkpoints" / "last.ckpt")
        checkpoint["config"]["imports"] = ["trap.py"]
        (checkpoint["config"][part] if part else checkpoint["config"])[key] = value
        torch.save(checkpoint, LAST)
        with pytest.raises(epose.InputError):
            train([f"ckpt={LAST}", "trainer.max_steps=5"])
    assert not Path("ran").exists()


@pytest.mark.parametrize("names_it", [True, False])
def test_resuming_with_another_experiment_leaves_the_old_one(names_it):
    saved = train_settings(["experiment=no_q", "model.rollouts=7"]).as_config()
    if not names_it:  # as in format 1
        del saved["experiment_name"]
    found = train_settings(["experiment=no_replay"], saved).model
    assert (found.q_weight, found.replay_updates, found.rollouts) == (1, 0, 7)
    assert train_settings(["experiment=epose"], saved).model.q_weight == 1
    assert train_settings([], saved).model.q_weight == 0


def test_resuming_with_another_rule_is_refused():
    train([*TINY_TRAINING, "experiment=pomo", "trainer.max_steps=1", "out_dir=run"])
    with pytest.raises(epose.InputError, match="cannot change"):
        start_of([f"ckpt={LAST}", "experiment=epose", "trainer.max_steps=2"])


def test_a_resumed_run_keeps_a_better_best_checkpoint_for_the_same_validation_set():
    train([*TINY_TRAINING, "trainer.max_steps=1", "out_dir=run"])
    resume = [f"ckpt={LAST}", "model.learning_rate=0"]
    train([*resume, "trainer.max_steps=2"])
    assert read_checkpoint("run/checkpoints/best.ckpt")["global_step"] == 1
    train([*resume, "trainer.max_steps=3", "data.size=12"])
    assert read_checkpoint("run/checkpoints/best.ckpt")["global_step"] == 3
    assert {path.name for path in Path("run/checkpoints").iterdir()} == {"best.ckpt", "last.ckpt"}


def test_slurm_never_overrules_the_devices(monkeypatch):
    def trainer(tasks, devices):
        variables = {"NTASKS": tasks, "JOB_NAME": "x", "PROCID": 0, "LOCALID": 0, "NODEID": 0}
        for name, value in (variables | {"NTASKS_PER_NODE": tasks}).items():
            monkeypatch.setenv(f"SLURM_{name}", str(value))
        settings = train_settings([f"trainer.devices={devices}", "trainer.accelerator=cpu"])
        return build_trainer(settings, [], TrackingLogger([]))

    assert [trainer(*case).world_size for case in ((1, 1), (1, 2), (2, 2))] == [1, 2, 2]
    for case in ((4, 1), (2, 4)):
        with pytest.raises(epose.InputError, match="SLURM runs"):
            trainer(*case)


def test_wandb_sees_a_crash_and_the_resumed_run_as_the_same():
    class Crash(Callback):
        def on_train_batch_start(self, trainer, *_):
            assert trainer.global_step < 1, "crash"

    words = [*TINY_TRAINING, "trainer.max_steps=2", "trainer.val_check_interval=1", "logger=wandb"]
    with mock.patch("wandb.init") as init:
        with pytest.raises(AssertionError, match="crash"):
            train([*words, "out_dir=run"], [Crash()])
        init.return_value.finish.assert_called_once_with(1)
        Path("run/wandb/offline-run-1-abc").mkdir(parents=True)
        Path("run/wandb/offline-run-1-abc/run-abc.wandb").touch()
        train([f"ckpt={LAST}"])
    assert init.call_args.kwargs["id"] == "abc"
    init.return_value.finish.assert_called_with(0)
