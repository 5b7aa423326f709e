"""Training and decoding speed at n = 100 beside RL4CO, on one CPU thread or on a GPU.

    python benchmarks/versus_rl4co.py [--device cuda] [--only greedy]

"plain" is the network that RL4CO uses, and "default" is what `src/train.py` builds on a CPU. Their
weights are untrained. "shipped" is `pretrained/PROBLEM`, which is deeper.
"""

import argparse
import gc
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from typing import Any

SOLVERS = ("rl4co", "plain", "default", "shipped")
SIZE, ROLLOUTS, SAMPLES = 100, 100, 1280
# Instances per call on a CPU and on a GPU.
WORK = {"train": (8, 64), "greedy": (1000, 10_000), "sampling": (4, 64), "single": (1, 1)}
ROWS = [
    *((work, problem) for work in ("train", "sampling") for problem in ("tsp", "cvrp")),
    *(("greedy", problem) for problem in ("tsp", "cvrp", "sdvrp")),
    ("single", "tsp"),
]
RL4CO_GREEDY_BATCH = 128  # larger batches fall out of a CPU's cache


def best_seconds(call: Callable[[], Any], repeats: int, device: str) -> float:
    import torch

    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        if device == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return min(times)


def step_timer(device: str) -> Any:
    """A Lightning callback whose `seconds` is the quickest whole training step."""
    from lightning import Callback

    class StepTimer(Callback):
        seconds, last = float("inf"), -float("inf")

        def on_train_batch_end(self, *_: Any) -> None:
            best_seconds(lambda: None, 1, device)
            now = time.perf_counter()
            self.seconds, self.last = min(self.seconds, now - self.last), now

    return StepTimer()


def time_epose(network: str, work: str, problem: str, count: int, device: str) -> float:
    from epose.datamodules.standard import standard_set
    from epose.envs import ENVS, Batch
    from epose.lit_models.config import train_settings
    from epose.policy.checkpoints import load_policy
    from epose.policy.decoding import decode
    from epose.policy.network import Policy

    shipped = f"pretrained/{problem}" if network == "shipped" else None
    overrides = [f"init={shipped}" if shipped else f"policy={network}", "tuned_for=cpu"]
    overrides += [f"problem={problem}", f"data.size={SIZE}"]
    if work == "train":
        from epose.lit_models.training import train

        timer = step_timer(device)
        overrides += [
            f"data.batch_size={count}",
            f"model.rollouts={ROLLOUTS}",
            "trainer.max_steps=5",
        ]
        overrides += ["model.fresh_updates=1", "model.replay_updates=0", "data.validation_count=1"]
        with tempfile.TemporaryDirectory() as folder:
            train([*overrides, f"trainer.accelerator={device}", f"out_dir={folder}"], [timer])
        return timer.seconds
    untrained = Policy(ENVS[problem], train_settings(overrides).policy)
    policy = (load_policy(shipped) if shipped else untrained).eval().to(device)
    batch = Batch.of(standard_set(problem, SIZE, count, "test")).to(device)
    strategy = "sampling" if work == "sampling" else "greedy"
    return best_seconds(lambda: decode(policy, batch, strategy), repeats(work, device), device)


def time_rl4co(work: str, problem: str, count: int, device: str) -> float:
    import torch
    from rl4co.envs import get_env
    from rl4co.models import POMO, AttentionModelPolicy
    from rl4co.utils import RL4COTrainer

    env = get_env(problem, generator_params={"num_loc": SIZE}, check_solution=False)
    policy = AttentionModelPolicy(env_name=problem, num_encoder_layers=3).to(device)
    if work == "train":
        timer = step_timer(device)
        model = POMO(env, policy, batch_size=count, train_data_size=4 * count, val_data_size=1)
        RL4COTrainer(
            max_epochs=1,
            accelerator=device,
            devices=1,
            precision="32-true",
            matmul_precision="highest",
            callbacks=[timer],
            limit_val_batches=0,
            logger=False,
            enable_checkpointing=False,
        ).fit(model)
        return timer.seconds
    instances = env.reset(batch_size=[count]).to(device)
    options = {"decode_type": "greedy"}
    step = RL4CO_GREEDY_BATCH if device == "cpu" else count
    if work == "sampling":
        options = {"decode_type": "sampling", "num_samples": SAMPLES, "multisample": True}
        step = 1 if device == "cpu" else 8

    @torch.inference_mode()
    def run() -> None:
        for start in range(0, count, step):
            policy(instances[start : start + step].clone(), env, phase="test", **options)

    policy.eval()
    return best_seconds(run, repeats(work, device), device)


def repeats(work: str, device: str) -> int:
    return {"single": 10, "sampling": 2, "greedy": 1}[work] + (device == "cuda")


def measure(solver: str, work: str, problem: str, device: str) -> tuple[float, float]:
    """Seconds and peak megabytes. Only a GPU's peak can be reset without a new process."""
    if device == "cuda":
        return run_cell(solver, work, problem, device)
    command = [sys.executable, __file__, "--device", device, "--cell", solver, work, problem]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    output = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return json.loads(output.stdout.splitlines()[-1])


def run_cell(solver: str, work: str, problem: str, device: str) -> tuple[float, float]:
    import torch

    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    which = work, problem, WORK[work][device == "cuda"], device
    seconds = time_rl4co(*which) if solver == "rl4co" else time_epose(solver, *which)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    if device == "cuda":
        megabytes = torch.cuda.max_memory_allocated() / 2**20
        gc.collect()
        torch.cuda.reset_peak_memory_stats()
    return seconds, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu", choices=("cpu", "cuda"))
    parser.add_argument("--only", nargs="+", default=list(WORK), choices=list(WORK))
    parser.add_argument("--cell", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.cell:
        print(json.dumps(run_cell(*arguments.cell, device=arguments.device)))
        return
    print(f"| Work | {' | '.join(SOLVERS)} | Peak MB |\n|{' --- |' * (len(SOLVERS) + 2)}")
    for work, problem in (row for row in ROWS if row[0] in arguments.only):
        cells = [measure(s, work, problem, arguments.device) for s in SOLVERS]
        peer = cells[0][0]
        ours = " | ".join(f"{seconds:.3g} s, {peer / seconds:.1f}x" for seconds, _ in cells[1:])
        memory = " / ".join(f"{megabytes:.0f}" for _, megabytes in cells)
        print(f"| {work} {problem} | {peer:.3g} s | {ours} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
