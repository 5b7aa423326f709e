"""What RL4CO's POMO learns in a given time on one CPU thread, on the standard test set at n = 50.

    python benchmarks/train_rl4co.py tsp [--minutes 20] [--choice 8 3e-4]

Without --choice, the batch size and learning rate are the best of a few one-minute trials.
"""

import argparse
import logging
import time
import warnings
from typing import Any

import torch
from lightning import Callback, Trainer
from rl4co.envs import get_env
from rl4co.models import POMO
from rl4co.utils import RL4COTrainer
from tensordict import TensorDict

from epose.datamodules.standard import standard_set
from epose.envs import Batch

SIZE, COUNTS = 50, {"validation": 100, "test": 1000}
TRIALS = [(4, 1e-4), (8, 3e-4), (16, 3e-4), (16, 1e-3)]  # batch size, learning rate


class CpuTimeLimit(Callback):
    """Other work on the machine does not shorten the run."""

    def __init__(self, seconds: float) -> None:
        self.deadline = time.process_time() + seconds

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        trainer.should_stop = time.process_time() >= self.deadline


def environment(problem: str) -> Any:
    if problem == "cvrptw":  # the multi-task environment has the generator that we use
        parameters = {"num_loc": SIZE, "variant_preset": "vrptw"}
        return get_env("mtvrp", generator_params=parameters, check_solution=False)
    return get_env(problem, generator_params={"num_loc": SIZE}, check_solution=False)


def fields_of(problem: str, batch: Batch) -> dict[str, torch.Tensor]:
    if problem == "tsp":
        return {"locs": batch.coords}
    demand = batch.demand / batch.capacity[:, None]
    if problem == "cvrp":
        return {"depot": batch.coords[:, 0], "locs": batch.coords[:, 1:], "demand": demand[:, 1:]}
    ones = torch.ones(batch.size, 1)
    return {
        "locs": batch.coords,
        "demand_linehaul": demand,
        "demand_backhaul": 0 * demand,
        "time_windows": torch.stack([batch.opens, batch.closes], dim=-1),
        "service_time": batch.service,
        "distance_limit": ones * torch.inf,
        "vehicle_capacity": ones,
        "capacity_original": batch.capacity[:, None].float(),
        "open_route": ones == 0,
        "speed": ones,
    }


def trained(problem: str, batch_size: int, rate: float, minutes: float) -> tuple[POMO, int]:
    """The model, and the number of instances that it saw."""
    torch.manual_seed(0)
    model = POMO(
        environment(problem),
        batch_size=batch_size,
        train_data_size=10_000,
        val_data_size=1,
        test_data_size=1,
        optimizer_kwargs={"lr": rate},
        policy_kwargs={"num_encoder_layers": 3},
    )
    trainer = RL4COTrainer(
        max_epochs=1000,
        callbacks=[CpuTimeLimit(60 * minutes)],
        accelerator="cpu",
        devices=1,
        precision="32-true",
        matmul_precision="highest",
        limit_val_batches=0,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(model)
    return model, trainer.global_step * batch_size


@torch.inference_mode()
def mean_length(model: POMO, problem: str, split: str, multistart: bool) -> float:
    total, count = 0.0, COUNTS[split]
    for batch in Batch.of(standard_set(problem, SIZE, count, split)).split(-(-count // 50)):
        instances = model.env.reset(TensorDict(fields_of(problem, batch), batch_size=[batch.size]))
        options = {"decode_type": "greedy"}
        if multistart:
            options = {"decode_type": "multistart_greedy", "num_starts": SIZE}
        rewards = model.policy.eval()(instances, model.env, phase="test", **options)["reward"]
        total -= float(rewards.view(-1, batch.size).amax(0).sum())
    return total / count


def tuned(problem: str) -> tuple[int, float]:
    lengths = {}
    for trial in TRIALS:
        lengths[trial] = mean_length(trained(problem, *trial, 1)[0], problem, "validation", True)
        print(f"batch, rate = {trial}: multistart {lengths[trial]:.3f} after a minute", flush=True)
    return min(lengths, key=lengths.get)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=("tsp", "cvrp", "cvrptw"))
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--choice", type=float, nargs=2, metavar=("BATCH", "RATE"))
    parser.add_argument("--count", type=int, default=COUNTS["test"], help="test instances")
    arguments = parser.parse_args()
    COUNTS["test"] = arguments.count
    problem = arguments.problem
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)

    best = (int(arguments.choice[0]), arguments.choice[1]) if arguments.choice else tuned(problem)
    started = time.process_time()
    model, instances = trained(problem, *best, arguments.minutes)
    print(f"{best}: {instances} instances in {time.process_time() - started:.0f} CPU seconds")
    for name in ("greedy", "multistart"):
        print(f"{name} {mean_length(model, problem, 'test', name == 'multistart'):.4f}")


if __name__ == "__main__":
    main()
