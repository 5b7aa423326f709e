"""Time windows, and problems, rules and decoders from outside the package."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support import CASES, EXAMPLES, TINY_TRAINING

import epose
from epose.datamodules.data_settings import FileSettings
from epose.datamodules.reference_costs import searched_cost
from epose.datamodules.set_reading import read_set
from epose.datamodules.standard import reference_lengths, standard_set
from epose.envs import ENVS, env_named
from epose.lit_models.evaluation import evaluate, measure
from epose.lit_models.training import train
from epose.policy.network import Policy
from epose.policy.rollout import roll_out
from epose.tracking import CsvLog

PARTS = """
from epose.lit_models import Reinforce
from epose.policy.decoder import Decoder
from epose.policy.decoding import best_rollouts

class BestOfBatch(Reinforce):
    def baseline(self, batch, lengths):
        return lengths.amin(1, keepdim=True) * self.learning.options["slack"]

class Cold(Decoder):
    def forward(self, encoding, state, mask):
        return 2 * super().forward(encoding, state, mask)

def from_node_three(policy, batch, settings):
    return best_rollouts(policy, batch, 3 + 0 * policy.env.default_first(batch)[:, None])
"""


def test_generated_windows_follow_the_multi_task_literature():
    arrays = standard_set("cvrptw", 50, 64, "test")
    opens, closes, service = (
        field[:, 1:] for field in (arrays.opens, arrays.closes, arrays.service)
    )
    radii = np.linalg.norm(arrays.coords[:, 1:] - arrays.coords[:, :1], axis=-1)
    assert 0.15 <= service.min() < service.max() <= 0.18
    assert 0.18 <= (closes - opens).min() < (closes - opens).max() <= 0.2
    assert (radii <= opens).all()
    assert 4.59 < (closes + service + radii).max() <= 4.6
    assert np.array_equal(standard_set("cvrptw", 50, 3, "test").opens, arrays.opens[:3])


def test_windows_hold_in_any_units_and_lateness_is_caught():
    policy, windows = Policy(ENVS["cvrptw"]), [(480, 1000), (500, 510), (505, 515)]
    fields = {"demands": [0, 1, 1], "capacity": 9, "time_windows": windows}
    coords = [(0, 0), (20, 0), (20, 10)]
    for service, cost in ((4, 30 + 500**0.5), (6, 40 + 2 * 500**0.5)):
        found = policy.solve(
            coords, "sampling", samples=64, service_times=[0, service, 0], **fields
        )
        assert found.costs == pytest.approx([cost])
    with pytest.raises(epose.InputError, match="no vehicle can serve node 1"):
        policy.solve(coords, service_times=[0, 490, 0], **fields)

    one = standard_set("cvrptw", 3, 1, "test").select(0)
    with pytest.raises(epose.InvalidSolution):
        policy.env.check(one.replace(capacity=np.array(99)), np.argsort(-one.opens))


def test_the_search_gives_references_for_time_windows():
    one = standard_set("cvrptw", 20, 1, "validation").select(0)
    (by_pyvrp,) = reference_lengths("cvrptw", 20, 1, "validation")
    assert searched_cost(ENVS["cvrptw"].instance(one), 0.5) == pytest.approx(by_pyvrp, rel=0.02)


def test_a_benchmark_file_with_windows_is_solved_by_its_own_rules():
    path = CASES / "v05_time_windows.vrp"
    instances = read_set(path, ENVS["cvrptw"], FileSettings())
    (solution,) = measure(Policy(ENVS["cvrptw"]).eval(), instances, "greedy").solutions
    assert epose.check(epose.read(path), solution).cost == pytest.approx(solution.cost)


@pytest.mark.parametrize("name", ["orienteering.py:Orienteering", "paid_vehicles.py:PaidVehicles"])
def test_q_learns_the_same_objective_as_the_policy(name):
    env = env_named(f"{EXAMPLES}/{name}")
    batch = env.generate(np.random.default_rng(0), 12, 3, "uniform").batch()
    first = env.default_first(batch)[:, None].expand(-1, 5)
    walks = roll_out(Policy(env), batch, first, torch.Generator().manual_seed(0)).walks
    torch.testing.assert_close(-env.rewards(batch, walks).sum(-1), env.costs(batch, walks))


def test_orienteering_learns_to_leave_nodes_out():
    shutil.copy(EXAMPLES / "orienteering.py", ".")
    problem = "problem=orienteering.py:Orienteering"
    words = ["data.size=20", "data.batch_size=8", "model.rollouts=8", "data.validation_count=32"]
    train([problem, *words, "trainer.max_steps=15", "trainer.val_check_interval=14", "out_dir=x"])
    torch.manual_seed(0)
    untrained = Policy(env_named("Orienteering"))
    before = untrained.solve(**vars(standard_set("Orienteering", 20, 32, "validation"))).costs
    assert CsvLog.read(Path("x/metrics.csv"))[-1]["val_length"] < 1.05 * before.mean() < 0
    words = [problem, "ckpt=x/checkpoints/best.ckpt", "data.count=8", "decode=augment"]
    results, folder = evaluate(words)
    prizes = standard_set("Orienteering", 20, 8, "test").prize
    solutions = json.loads((folder / "solutions.json").read_text())
    for prize, solution in zip(prizes, solutions, strict=True):
        (route,) = solution["routes"]
        assert len(route["stops"]) < 20
        assert solution["cost"] == pytest.approx(-prize[route["stops"]].sum())
    assert results["gap_percent"] is None


def test_an_objective_of_ones_own_serves_validation_and_test():
    problem = f"problem={EXAMPLES}/paid_vehicles.py:PaidVehicles"
    words = ["data.size=20", "data.batch_size=4", "model.rollouts=2", "data.validation_count=3"]
    train([problem, "init=pretrained/cvrp", *words, "trainer.max_steps=1", "out_dir=x"])
    arrays = standard_set("cvrp", 20, 3, "validation")
    np.savez("set", **vars(arrays))
    results, folder = evaluate([problem, "ckpt=x/checkpoints/last.ckpt", "data.file=set.npz"])
    validated = CsvLog.read(Path("x/metrics.csv"))[-1]
    assert results["mean_length"] == pytest.approx(validated["val_length"])
    assert "val_gap_percent" not in validated  # the CVRP's references are for another objective
    solution = json.loads((folder / "solutions.json").read_text())[0]
    tour = [stop for route in solution["routes"] for stop in (0, *route["stops"])]
    length = np.linalg.norm(np.diff(arrays.coords[0, [*tour, 0]], axis=0), axis=1).sum()
    assert solution["cost"] == pytest.approx(length + len(solution["routes"]))


def test_a_rule_a_decoder_and_a_strategy_are_named_in_the_config(cli):
    Path("parts.py").write_text(PARTS)
    words = ["model.rule=parts.py:BestOfBatch", "policy.decoder=parts.py:Cold", "out_dir=x"]
    train([*TINY_TRAINING, *words, "model.options.slack=1.1", "trainer.max_steps=1"])
    train(["ckpt=x/checkpoints/last.ckpt", "imports=[parts.py]", "trainer.max_steps=2"])
    policy = epose.load_policy("x/checkpoints/last.ckpt")
    assert type(policy.decoder).__name__ == "Cold"
    found = policy.solve(np.random.default_rng(0).random((6, 2)), "parts.py:from_node_three")
    assert found.walks[0, 0] == 3
    assert "defines no Nothing" in cli("train", "problem=parts.py:Nothing")[2]
    assert "subclass of Env" in cli("train", "problem=parts.py:Cold")[2]
