"""Data sets, `epose test`, and policies as solvers."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from support import EXAMPLES, ROOT

import epose
from epose.datamodules.standard import reference_lengths, standard_set
from epose.envs import ENVS
from epose.envs.random_points import DISTRIBUTIONS
from epose.policy import decoding, planning
from epose.system.budget import Budget


def results(folder="out"):
    return json.loads(Path(folder, "results.json").read_text())


def save_npz(arrays, **changes):
    coords, demand, capacity = (array.astype(np.float32) for array in arrays)
    fields = {
        "locs": coords[:, 1:],
        "depot": coords[:, 0],
        "demand": demand[:, 1:],
        "capacity": capacity,
    }
    np.savez("set.npz", **fields | changes)


@pytest.mark.parametrize(("size", "total"), [(20, 999780), (50, 2500179), (100, 5000827)])
def test_standard_sets_are_the_literatures(size, total):
    assert standard_set("cvrp", size, 10_000, "test").demand.sum() == total
    assert standard_set("tsp", size, 1, "test").coords[0, 0] == pytest.approx(
        [0.19151945, 0.62210877]
    )


@pytest.mark.parametrize("split", ["test", "validation"])
@pytest.mark.parametrize(
    ("size", "tsp", "vrp"), [(20, 3.84, 6.14), (50, 5.70, 10.38), (100, 7.76, 15.65)]
)
def test_references_agree_with_published_means(size, tsp, vrp, split):
    assert reference_lengths("tsp", size, 1000, split).mean() == pytest.approx(tsp, rel=0.006)
    for problem in ("cvrp", "sdvrp"):
        assert reference_lengths(problem, size, 128, split).mean() == pytest.approx(vrp, rel=0.04)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
def test_generated_instances_are_usable(distribution):
    coords, demand, capacity = ENVS["cvrp"].generate(
        np.random.default_rng(0), 30, 200, distribution
    )
    assert coords.shape == (200, 31, 2)
    assert 0 <= coords.min() < coords.max() <= 1
    assert (demand[:, 0] == 0).all()
    assert (demand.max(axis=1) <= capacity).all()


@pytest.mark.parametrize("problem", ["tsp", "cvrp", "sdvrp", "cvrptw"])
def test_shipped_weights_decode_well_in_every_way(problem, cli):
    gaps = {}
    for decode in ("greedy", "sampling", "multistart", "augment"):
        overrides = ["data.size=20", "data.count=16", "samples=64", f"out_dir={decode}"]
        assert cli("test", f"ckpt=pretrained/{problem}", f"decode={decode}", *overrides)[0] == 0
        solutions = json.loads(Path(decode, "solutions.json").read_text())
        assert results(decode)["mean_length"] == pytest.approx(
            np.mean([s["cost"] for s in solutions])
        )
        assert {"count", "mean_length", "gap_percent", "seconds"} <= results(decode).keys()
        gaps[decode] = results(decode)["gap_percent"]
    assert -0.1 < gaps["augment"] <= gaps["multistart"] <= gaps["greedy"] < 12
    assert gaps["sampling"] < gaps["greedy"]
    assert (ROOT / "src" / "epose" / "pretrained" / f"{problem}.ckpt").stat().st_size < 3e6


def test_files_of_other_toolkits_give_the_standard_sets_results(cli):
    arrays = standard_set("cvrp", 20, 4, "test")
    save_npz(arrays)
    rows = [
        (c[0].tolist(), c[1:], d[1:].tolist(), float(q)) for c, d, q in zip(*arrays, strict=True)
    ]
    Path("set.pkl").write_bytes(pickle.dumps(rows))
    sources = [["data.size=20", "data.count=4"], ["data.file=set.npz"], ["data.file=set.pkl"]]
    for number, source in enumerate(sources):
        assert cli("test", "ckpt=pretrained/cvrp", *source, f"out_dir={number}")[0] == 0
        assert results(str(number))["gap_percent"] == pytest.approx(
            results("0")["gap_percent"], 1e-4
        )


def test_other_instances_are_rescaled_and_get_no_gap(cli):
    coords = np.random.default_rng(0).random((3, 20, 2))
    for name, scale in (("small", 1e-3), ("large", 1e3)):
        np.savez(name, locs=coords * scale)
        cli("test", "ckpt=pretrained/tsp", f"data.file={name}.npz", f"out_dir={name}")
    assert results("large")["gap_percent"] is None
    assert results("large")["mean_length"] == pytest.approx(1e6 * results("small")["mean_length"])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"depot": np.full((2, 2), np.nan)}, "instance 0: coordinate nan is not finite"),
        ({"capacity": np.array([30, 5])}, "instance 1: .* above the capacity 5"),
        ({"time_windows": np.zeros(2)}, "time_windows are unsupported"),
    ],
)
def test_unusable_instances_are_named(changes, cause):
    from epose.lit_models.evaluation import evaluate

    save_npz(standard_set("cvrp", 20, 2, "test"), **changes)
    with pytest.raises(epose.InputError, match=cause):
        evaluate(["ckpt=pretrained/cvrp", "data.file=set.npz"])


def test_pickles_and_checkpoints_run_no_code(cli):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    Path("set.pkl").write_bytes(pickle.dumps([Payload()]))
    torch.save(Payload(), "x.ckpt")
    assert cli("test", "ckpt=pretrained/tsp", "data.file=set.pkl")[0] == 2
    assert cli("test", "ckpt=x.ckpt")[0] == 2
    assert not Path("ran").exists()


def test_unusable_checkpoints_are_named(cli):
    Path("cut.ckpt").write_bytes((ROOT / "src/epose/pretrained/tsp.ckpt").read_bytes()[:5000])
    assert "truncated" in cli("test", "ckpt=cut.ckpt")[2]
    assert "no such file" in cli("test", "ckpt=none.ckpt")[2]
    assert "trained on tsp, not cvrp" in cli("test", "ckpt=pretrained/tsp", "problem=cvrp")[2]
    assert "not cvrp" in cli("solve", EXAMPLES / "shops.vrp", "--ckpt", "pretrained/tsp")[2]


@pytest.mark.parametrize(
    ("example", "options"),
    [("holes.tsp", {}), ("deliveries.csv", {"capacity": 20}), ("fuel.sd", {})],
)
def test_policy_and_hybrid_come_near_the_search(example, options):
    instance = epose.read(EXAMPLES / example, **options)
    best = epose.solve(instance, iterations=20_000).cost
    policy, hybrid = (
        epose.solve(instance, method=m, iterations=5000) for m in ("policy", "hybrid")
    )
    assert hybrid.history[0]["cost"] == pytest.approx(policy.cost)
    assert hybrid.cost <= policy.cost * (1 + 1e-9) < 1.15 * best


@pytest.mark.parametrize(
    ("limit", "expected"), [(3, []), (12, [8, 32, 24]), (40, [8, 32, 128, 120])]
)
def test_a_policy_fits_its_beams_to_the_time_left(limit, expected, monkeypatch):
    widths, walks = [], []

    def one_second_greedy(policy, batch, strategy):
        walks.append(decoding.decode(policy, batch, strategy)[0])
        return walks

    def beam_of_eight_walks_a_second(policy, batch, width, *_):
        widths.append(width)
        return walks[0][:, None]

    monkeypatch.setattr(planning, "decode", one_second_greedy)
    monkeypatch.setattr(planning, "beam_walks", beam_of_eight_walks_a_second)
    monkeypatch.setattr("time.perf_counter", lambda: len(walks) + sum(widths) / 8)
    instance = epose.read(EXAMPLES / "holes.tsp")
    policy = planning.policy_for(instance, None)
    list(planning.policy_plans(policy, instance, Budget(limit, started=0), threads=1))
    assert widths == expected
