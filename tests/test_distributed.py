"""Several ranks, as processes on one machine and as two nodes on loopback."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import TINY_TRAINING

from epose.datamodules.standard import standard_set
from epose.envs import Batch
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.decoding import decode
from epose.tracking import CsvLog

SCRIPT = """
import os, signal, sys, psutil, torch
from lightning import Callback
from epose.lit_models.training import train

class Spy(Callback):
    def on_train_batch_start(self, trainer, module, batch, _):
        self.coords = batch.coords
        if trainer.global_rank == 1 and str(trainer.global_step) == os.environ.get("STOP_AT"):
            signal.raise_signal(signal.SIGTERM)

    def on_train_end(self, trainer, module):
        torch.save((module.state_dict(), self.coords), f"rank{trainer.global_rank}.pt")
        hosts = {c.laddr.ip for c in psutil.Process().net_connections() if c.status == "LISTEN"}
        torch.save((hosts, torch.get_num_threads()), f"process{trainer.global_rank}.pt")

if "CORES" in os.environ:
    import joblib
    joblib.cpu_count = lambda **_: int(os.environ["CORES"])
    os.environ.pop("OMP_NUM_THREADS", None)
train(sys.argv[1:], [Spy()], is_command="CORES" in os.environ)
"""


def start(*overrides, launcher=(), **environment):
    Path("spy.py").write_text(SCRIPT)
    is_local = launcher or "NODE_RANK" in environment  # otherwise epose sees to it
    local = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" and is_local else {}
    return subprocess.Popen(
        [sys.executable, *launcher, "spy.py", *overrides], env=os.environ | local | environment
    )


def equal_weights_of_two_ranks():
    (weights, coords), (other_weights, other_coords) = (torch.load(f"rank{k}.pt") for k in (0, 1))
    torch.testing.assert_close(weights, other_weights, rtol=0, atol=0)
    assert not torch.equal(coords, other_coords)
    return weights


def test_ranks_stay_equal_under_a_time_budget_and_validate_without_padding():
    overrides = ["trainer.max_time=00:00:00:02", "policy.norm=batch", "out_dir=x"]
    assert start(*TINY_TRAINING, *overrides, "problem=cvrp", CORES="2").wait(200) == 0
    equal_weights_of_two_ranks()
    for rank in (0, 1):  # nobody asked for ranks, so no other machine may reach them
        hosts, threads = torch.load(f"process{rank}.pt")
        assert (hosts - {"::1"}, threads) == ({"127.0.0.1"}, 1)
    policy = load_policy(read_checkpoint("x/checkpoints/last.ckpt"))
    lengths = decode(policy, Batch.of(standard_set("cvrp", 8, 5, "validation")), "greedy")[1]
    assert CsvLog.read(Path("x/metrics.csv"))[-1]["val_length"] == pytest.approx(
        float(lengths.mean())
    )


def test_two_nodes_match_two_devices_that_were_stopped_and_resumed_under_torchrun():
    overrides = [*TINY_TRAINING, "trainer.max_steps=6", "data.validation_count=1"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(probe.getsockname()[1])}
    on_nodes = [*overrides, "trainer.num_nodes=2", "out_dir=shared"]
    nodes = [start(*on_nodes, NODE_RANK=rank, **address) for rank in "01"]
    assert [node.wait(200) for node in nodes] == [0, 0]
    whole = equal_weights_of_two_ranks()

    assert start(*overrides, "trainer.devices=2", "out_dir=x", STOP_AT="2").wait(200) == 0
    assert read_checkpoint("x/checkpoints/last.ckpt")["global_step"] == 3
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    torchrun.append(f"--master-port={address['MASTER_PORT']}")
    assert start("ckpt=x/checkpoints/last.ckpt", launcher=torchrun).wait(200) == 0
    torch.testing.assert_close(equal_weights_of_two_ranks(), whole, rtol=0, atol=0)
