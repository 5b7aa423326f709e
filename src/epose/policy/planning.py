"""A trained policy as a solver for any instance with coordinates."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from epose.envs import Batch
from epose.envs.base import fit_unit_square
from epose.errors import require
from epose.model.instance import Instance, NodeInstance
from epose.model.options import MAX_POLICY_NODES, require_within
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.decoding import SYMMETRIES, decode
from epose.policy.network import Policy
from epose.policy.solutions import walks_to_plans
from epose.stopping import Budget
from epose.tasks.model import Plan, task_sources

# Starts are thinned out to keep one round near this many starts times nodes squared.
_WORK_PER_ROUND = 30_000_000


def policy_for(instance: Instance, ckpt: str | Path | None) -> Policy:
    require(
        isinstance(instance, NodeInstance) and instance.matrix is None,
        "a policy needs stops with coordinates; use --method search",
    )
    require_within(instance.size, MAX_POLICY_NODES, "stops for a policy")
    checkpoint = read_checkpoint(ckpt or f"pretrained/{instance.problem}", instance.problem)
    return load_policy(checkpoint).to("cuda" if torch.cuda.is_available() else "cpu")


def policy_plans(
    policy: Policy, instance: NodeInstance, budget: Budget, threads: int
) -> Iterator[Plan]:
    """A greedy plan, then the best of many starts under each symmetry, while time allows."""
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield from _rounds(policy, instance, budget)
    finally:
        torch.set_num_threads(threads_before)


def _rounds(policy: Policy, instance: NodeInstance, budget: Budget) -> Iterator[Plan]:
    nodes, loads = task_sources(instance), instance.loads
    capacity = loads.capacity if loads.limited else 1
    arrays = fit_unit_square(instance.plane()[nodes]), loads.demand[nodes], np.array(capacity)
    batch = Batch.of(array[None] for array in arrays).to(next(policy.parameters()).device)
    starts = _WORK_PER_ROUND // instance.size**2
    for round_ in range(1 + SYMMETRIES * (starts > 1)):
        began = budget.elapsed
        image = batch.mirrored(batch.capacity.new_tensor([round_ % SYMMETRIES]))
        walks, _ = decode(policy, image, "multistart" if round_ else "greedy", max_starts=starts)
        yield walks_to_plans(policy.env, batch, walks)[0]
        expected = (budget.elapsed - began) * (1 if round_ else 4 + min(starts, instance.size) / 15)
        if budget.exhausted(round_ + 1) or budget.elapsed + expected > (budget.seconds or np.inf):
            return
