"""What a run chooses for the machine, and that a choice of the user's always wins."""

import os
from pathlib import Path
from unittest import mock

import pytest
import yaml

from epose.lit_models.config import train_settings
from epose.lit_models.run_settings import TrainSettings
from epose.lit_models.starting import start_of

CPU = TrainSettings()


@pytest.fixture
def gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    monkeypatch.setattr("epose.lit_models.device_defaults._has_bfloat16", lambda: True)


@pytest.fixture
def machine(monkeypatch):
    def give(cores, gigabytes=64):
        monkeypatch.setattr("joblib.cpu_count", lambda **_: cores)
        free = "epose.lit_models.device_defaults._free_memory"
        monkeypatch.setattr(free, lambda: gigabytes * 2**30)

    monkeypatch.setattr("os.environ", {k: os.environ[k] for k in ("PATH", "HOME")})
    monkeypatch.setattr("torch.cuda.device_count", lambda: 0)
    give(4)
    return give


def ranks(*words, saved=None, is_command=True):
    return train_settings(words, saved, is_command).trainer.devices


def test_a_gpu_gets_larger_batches_a_deeper_network_and_half_precision(gpu, cli):
    config = yaml.safe_load(cli("train", "--cfg", "job")[1])
    assert (config["data"]["batch_size"], config["tuned_for"]) == (24 * CPU.data.batch_size, "gpu")
    assert (config["trainer"]["precision"], config["trainer"]["devices"]) == ("bf16-mixed", 1)
    assert config["policy"]["layers"] > CPU.policy.layers
    assert config["model"]["replay_capacity"] > CPU.model.replay_capacity
    batches = [train_settings([f"data.size={n}"]).data.batch_size for n in (50, 200, 1000)]
    assert batches[0] > batches[1] > batches[2] == CPU.data.batch_size
    assert train_settings(["tuned_for=cpu"]) == CPU
    assert train_settings(["accelerator=cpu"]).policy == CPU.policy


def test_on_a_gpu_settings_groups_and_experiments_win(gpu):
    own = [f"data.batch_size={CPU.data.batch_size}", "trainer.precision=32", "policy=default"]
    found = train_settings([*own, "model.learning_rate=1e-5"])
    assert (found.data, found.trainer, found.policy) == (CPU.data, CPU.trainer, CPU.policy)
    assert found.model.learning_rate == 1e-5
    for name in ("paper", "paper_errl"):
        here, there = (train_settings([f"experiment={name}", *w]) for w in ([], ["tuned_for=cpu"]))
        assert here.as_config() == there.as_config() | {"tuned_for": "gpu"}
    Path("own.yaml").write_text("defaults: [train, _self_]\npolicy: {layers: 1}")
    found = train_settings(["-cn", "own.yaml"])
    assert (found.policy.layers, found.tuned_for) == (1, "gpu")
    assert start_of(["init=pretrained/tsp"]).policy


def test_a_resumed_or_repeated_run_keeps_its_own_on_another_device(gpu):
    for earlier in (CPU, train_settings()):
        assert train_settings([], earlier.as_config()) == earlier
        Path("earlier.yaml").write_text(yaml.safe_dump(earlier.as_config()))
        assert train_settings(["-cn", "earlier.yaml"]) == earlier


def test_the_command_takes_a_rank_per_core_while_memory_lasts(machine):
    assert (ranks(), ranks(is_command=False), ranks("devices=3")) == (4, 1, 3)
    assert ranks("data.size=2000") == 1
    for cores, gigabytes, expected in [(64, 64, 8), (64, 2, 2), (1, 64, 1)]:
        machine(cores, gigabytes)
        assert ranks() == expected


def test_no_ranks_start_where_the_work_or_the_cores_are_spoken_for(machine):
    for word in ("trainer.max_steps=9", "trainer.threads=1", "data.train_file=a.npz"):
        assert ranks(word) == 1
    for name in ("OMP_NUM_THREADS", "EPOSE_JOBS", "SLURM_JOB_ID"):
        os.environ[name] = "2"
        assert ranks() == 1
        del os.environ[name]


def test_a_resumed_run_keeps_its_ranks_but_never_reruns_a_script_unasked(machine):
    chosen, asked = (train_settings(w, None, True).as_config() for w in ([], ["devices=4"]))
    machine(16)
    assert ranks(saved=chosen) == ranks("trainer.max_steps=9", saved=chosen) == 4
    assert [ranks(saved=saved, is_command=False) for saved in (chosen, asked)] == [1, 4]
    assert ranks("devices=2", saved=chosen, is_command=False) == 2


@pytest.mark.parametrize(
    ("argv", "expected"),
    [(["epose", "train", "seed=1"], True), (["train.py", "seed=1"], True), (["own.py"], False)],
)
def test_only_a_program_that_does_nothing_else_may_start_ranks(argv, expected, cli, monkeypatch):
    monkeypatch.setattr("sys.argv", argv)
    monkeypatch.setattr("sys.gettrace", lambda: None)  # as under a coverage tool
    with mock.patch("epose.lit_models.training.train", return_value=None) as train:
        cli("train", "seed=1")
    assert train.call_args.kwargs == {"is_command": expected}
