"""A user's files and arrays: reading, training on them, references and reports."""

import csv
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from support import CASES, EXAMPLES, TINY_TRAINING

import epose
from epose.datamodules.best_known import BestKnown
from epose.datamodules.data_settings import DataSettings, FileSettings
from epose.datamodules.run_data import RunData
from epose.datamodules.set_reading import read_set
from epose.datamodules.standard import standard_set
from epose.envs import ENVS, Batch
from epose.envs.vrp import standard_capacity
from epose.envs.whole_loads import whole_loads
from epose.lit_models.evaluation import evaluate
from epose.lit_models.training import train
from epose.policy.rollout import roll_out

CROSS = {"depot": [[0.5, 0.5]], "locs": [[[0.9, 0.5], [0.9, 0.8], [0.1, 0.5], [0.1, 0.2]]]}


def table(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_small_standard_capacities_are_the_literatures():
    assert [standard_capacity(size) for size in (10, 15, 20)] == [20, 25, 30]


@pytest.mark.parametrize(
    ("demand", "capacity", "expected"),
    [
        (0.9, 10, 3.6),  # shares of the capacity, beside the capacity itself
        (0.9, 1, 3.6),
        (0.9, None, 3.6),
        (1.5, 3, 2.4),
        (1.6, 3, 3.6),
    ],
)
def test_divided_and_fractional_demands_are_read_as_meant(demand, capacity, expected):
    loads = {"demand": [[demand] * 4]} | ({"capacity": [[capacity]]} if capacity else {})
    np.savez("set", **{name: np.float32(array) for name, array in (CROSS | loads).items()})
    results, _ = evaluate(["ckpt=pretrained/cvrp", "data.file=set.npz", "decode=multistart"])
    assert results["mean_length"] == pytest.approx(expected)
    assert bool(results["notes"]) == (capacity == 10)


def test_shares_in_single_precision_keep_every_exact_fit():
    arrays = standard_set("cvrp", 20, 16, "test")
    for capacity in (arrays.capacity, np.ones(16)):
        demand, units, _ = whole_loads(np.float32(arrays.demand / 30), capacity)
        assert (demand.tolist(), set(units)) == (arrays.demand.tolist(), {30})
    batch = Batch.of((arrays.coords, arrays.demand / 4, arrays.capacity / 4))
    assert torch.equal(batch.demand, torch.tensor(arrays.demand))


def test_demands_that_can_be_read_two_ways_are_refused():
    demand, capacity = np.full((1, 12), 0.5), np.array([4])
    with pytest.raises(epose.InputError, match="demand_units"):
        whole_loads(demand, capacity)
    for reading, per_vehicle in (("raw", 8), ("divided", 2)):
        units, room, _ = whole_loads(demand, capacity, reading)
        assert room[0] / units[0, 0] == per_vehicle


def test_a_pickled_route_limit_is_named(cli):
    Path("set.pkl").write_bytes(pickle.dumps([([0, 0], [[1, 1], [2, 2]], [1, 1], 5, 3.0)]))
    assert "route limit" in cli("test", "ckpt=pretrained/cvrp", "data.file=set.pkl")[2]


@pytest.mark.parametrize("problem", ["tsp", "cvrp", "sdvrp"])
def test_solve_takes_any_units_and_gives_true_log_probabilities(problem):
    policy, arrays = epose.load_policy(f"pretrained/{problem}"), standard_set(problem, 6, 2, "test")
    loads = {} if problem == "tsp" else {"demands": arrays.demand[:, 1:] / 2, "capacity": 10}
    found, small = (policy.solve(arrays.coords * scale - 7, **loads) for scale in (500, 0.01))
    assert found.costs == pytest.approx(small.costs * 50_000)
    tours = np.take_along_axis(arrays.coords * 500, found.walks[..., None], axis=1)
    assert found.costs == pytest.approx(np.hypot(*(tours - np.roll(tours, 1, 1)).T).sum(0))

    batch = policy.env.in_unit_square(arrays.replace(coords=arrays.coords * 500)).batch()
    first = torch.tensor(found.walks[:, :1]).expand(-1, 3000)
    sampled = roll_out(policy, batch, first, torch.Generator().manual_seed(0)).walks.numpy()
    steps = min(sampled.shape[2], found.walks.shape[1])
    shares = (sampled[..., :steps] == found.walks[:, None, :steps]).all(-1).mean(1)
    assert np.exp(found.log_probs) == pytest.approx(shares, abs=0.03)


def test_benchmark_files_of_mixed_sizes_get_their_own_costs_and_references():
    Path("files").mkdir()
    for path in (EXAMPLES / "holes.tsp", CASES / "t12_att.tsp", CASES / "t16_asymmetric.atsp"):
        shutil.copy(path, "files")
    Path("best.csv").write_text("Best known costs\n\nFile;Best known\nother/holes.tsp;100\nx.tsp;")
    words = ["ckpt=pretrained/tsp", "data.file=files/*", "data.references=best.csv", "out_dir=x"]
    results, _ = evaluate(words)
    assert (results["count"], results["reference_count"], results["size"]) == (2, 1, None)
    assert results["checkpoint"] == "pretrained/tsp"
    assert "t16_asymmetric.atsp: a policy needs stops with coordinates" in results["notes"][0]
    solutions = json.loads(Path("x/solutions.json").read_text())
    for row, solution in zip(table("x/costs.csv"), solutions, strict=True):
        Path("one.json").write_text(json.dumps(solution))
        assert epose.check(epose.read(row["instance"]), "one.json").cost == float(row["cost"])
    assert results["gap_percent"] == pytest.approx(solutions[0]["cost"] - 100)


def test_stops_with_a_later_depot_are_solved_and_rules_are_never_dropped():
    file = CASES / "v02_depot_not_first.vrp"
    (solution,) = json.loads(
        (evaluate(["ckpt=pretrained/cvrp", f"data.file={file}"])[1] / "solutions.json").read_text()
    )
    Path("one.json").write_text(json.dumps(solution))
    assert epose.check(epose.read(file), "one.json").cost == solution["cost"]
    for problem, path in [
        ("tsp", file),
        ("cvrp", CASES / "v05_time_windows.vrp"),
        ("cvrp", CASES / "v06_distance_limit.vrp"),
        ("cvrptw", file),
    ]:
        with pytest.raises(epose.InputError, match=r"would ignore|no limit|no time windows"):
            read_set(path, ENVS[problem], FileSettings())
    assert read_set(EXAMPLES / "deliveries.csv", ENVS["cvrp"], FileSettings(capacity=20)).count == 1


def test_lines_of_labelled_tours_bring_their_references():
    Path("set.txt").write_text("0 0 3 0 3 4 output 1 3 2 1\n\n0 0 1 0 1 1 0 1 output 1 2 3 4 1 \n")
    assert read_set("set.txt", ENVS["tsp"], FileSettings()).references.tolist() == [12, 4]
    Path("set.txt").write_text("0 0 3 0 3 4 output 1 2 1")
    with pytest.raises(epose.InputError, match="line 1: the tour does not visit"):
        read_set("set.txt", ENVS["tsp"], FileSettings())


def test_the_search_makes_references_once(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    words = ["ckpt=pretrained/tsp", "data.size=12", "data.count=2", "data.references=search"]
    first, _ = evaluate([*words, "data.search_seconds=0.05"])
    assert (first["reference_count"], -1e-6 < first["gap_percent"] < 5) == (2, True)
    monkeypatch.setattr("epose.datamodules.reference_costs.searched_cost", None)
    assert evaluate([*words, "data.search_seconds=0.05"])[0]["gap_percent"] == first["gap_percent"]


def test_validation_is_on_data_like_that_of_training():
    clustered = RunData(ENVS["tsp"], DataSettings(distribution="clustered")).validation
    assert np.isnan(clustered.references).all()
    assert (np.ptp(clustered.groups[0].arrays.coords, axis=1).max(1) == 1).all()

    np.savez("set", locs=np.random.default_rng(0).random((20, 5, 2)))
    data = RunData(ENVS["tsp"], DataSettings(train_file="set.npz"))
    names = [found.groups[0].names for found in (data.training, data.validation)]
    assert (len(names[1]), len({*names[0], *names[1]})) == (2, 20)


def test_a_small_set_is_drawn_under_its_symmetries():
    settings = DataSettings(train_file=str(EXAMPLES / "holes.tsp"), batch_size=8)
    batch = RunData(ENVS["tsp"], settings).stream.batch(0, seed=0)
    assert len(batch.coords.unique(dim=0)) == 8
    assert 0 <= batch.coords.min() < batch.coords.max() <= 1


def test_runs_on_files_are_reported_with_a_paired_test(cli):
    for name, size in (("a", 6), ("b", 9)):
        arrays = standard_set("cvrp", size, 6, "test")
        np.savez(name, **vars(arrays.replace(coords=arrays.coords * 100)), cost=np.full(6, 300))
    words = [*TINY_TRAINING, "problem=cvrp", "data.train_file=*.npz", "data.val_file=b.npz"]
    train([*words, "trainer.max_steps=3", "out_dir=run_1"])
    evaluate(["ckpt=pretrained/cvrp", "data.file=b.npz", "decode=augment", "out_dir=50%"])
    outputs = ["--out", "t.md", "--out", "t.tex", "--out", "t.csv"]
    status, output, _ = cli("report", "run_1", "50%", *outputs)
    run, shipped = table("t.csv")
    assert (status, output) == (0, Path("t.md").read_text())
    assert float(run["mean_length"]) == pytest.approx(
        float(table("run_1/metrics.csv")[-1]["val_length"])
    )
    assert (shipped["against"], shipped["losses"]) == ("run_1", "0")
    assert float(shipped["p"]) == pytest.approx(2 * 0.5 ** int(shipped["wins"]))
    assert r"run\_1" in Path("t.tex").read_text()
    assert r"50\%" in Path("t.tex").read_text()


def test_arrays_are_read_however_they_were_saved():
    arrays = standard_set("cvrp", 5, 3, "test")
    coords, demand = arrays.coords, arrays.demand[:, 1:]
    np.save("a.npy", coords)
    np.savez("b.npz", coords)
    torch.save(torch.tensor(coords), "c.pt")
    Path("d.pkl").write_bytes(pickle.dumps({"locs": coords}))
    np.save("e.npy", coords[0])
    groups = read_set("?.*", ENVS["tsp"], FileSettings()).groups
    assert [group.arrays.coords.tolist() for group in groups] == [coords.tolist()] * 4 + [
        coords[:1].tolist()
    ]

    shares = {"depot_xy": coords[:, :1], "node_xy": coords[:, 1:], "node_demand": demand / 20}
    torch.save({name: torch.tensor(array) for name, array in shares.items()}, "pomo.pt")
    np.savez("one", depot=coords[0, 0], locs=coords[0, 1:], demand=demand[0], capacity=20)
    for group in read_set(["pomo.pt", "one.npz"], ENVS["cvrp"], FileSettings()).groups:
        assert group.arrays.coords[0].tolist() == coords[0].tolist()
        assert group.arrays.demand[0, 1:] / group.arrays.capacity[0] == pytest.approx(
            demand[0] / 20
        )


def test_unusable_files_name_a_remedy_that_exists_here():
    np.savez("twice", locs=np.ones((1, 3, 2)), coords=np.ones((1, 3, 2)))
    np.savez("open", **CROSS, demand=[[2] * 4])
    torch.save(Path(), "code.pt")
    for path, remedy in [
        ("twice.npz", "mean the same"),
        ("open.npz", "give data.capacity$"),
        (EXAMPLES / "deliveries.csv", "give data.capacity$"),
        ("code.pt", "only a tensor"),
    ]:
        with pytest.raises(epose.InputError, match=remedy):
            read_set(path, ENVS["cvrp"], FileSettings())


def test_best_known_costs_are_read_as_people_write_them():
    def costs(text):
        Path("best.csv").write_text(text)
        table = BestKnown(Path("best.csv"))
        return [table.cost_of(name) for name in ("x/A1.vrp.gz", "b.npz#0", "b.npz#1")]

    assert costs("File;Best-known\na1;1.234,5\nb.npz#1;7\nb.npz#0;n/a") == [1234.5, None, 7]
    assert costs("file,best_known\nb,3\nx\\a1.vrp.gz,2\ny/a1.vrp.gz,9") == [2, None, None]
    for text in ("file,best_known\na1,7,542", "file;best_known\na1;7.542"):
        with pytest.raises(epose.InputError, match="line 2"):
            costs(text)
