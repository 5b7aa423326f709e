"""A trained policy as a solver for any instance with coordinates."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from epose.envs import Arrays
from epose.envs.random_points import fit_unit_square
from epose.errors import require
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.decoding import decode
from epose.policy.network import Policy
from epose.policy.walk_plans import walk_to_plan
from epose.problem.instance import Instance, NodeInstance
from epose.problem.options import MAX_POLICY_NODES, require_within
from epose.system.budget import Budget
from epose.tasks.definition import Plan, task_sources

# Starts are thinned out to keep one round near this many starts times nodes squared.
_WORK_PER_ROUND = 30_000_000
# The most that a round costs: a fixed part, and one that grows with its starts. A GPU needs less.
_ROUND_IN_GREEDY_WALKS, _STARTS_PER_GREEDY_WALK = 3, 25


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
    coords = fit_unit_square(instance.plane()[nodes])
    one = Arrays(coords=coords, demand=loads.demand[nodes], capacity=np.array(capacity))
    batch = one.select(None).batch().to(policy.device)

    def plan(strategy: str, symmetry: int = 0, starts: int = 1) -> tuple[Plan, float]:
        began = budget.elapsed
        image = batch.mirrored(batch.capacity.new_tensor([symmetry]))
        walks, _ = decode(policy, image, strategy, max_starts=starts)
        return walk_to_plan(policy.env, one, walks[0].cpu().numpy()), budget.elapsed - began

    found, greedy_seconds = plan("greedy")
    yield found
    spare_walks = budget.remaining / greedy_seconds - _ROUND_IN_GREEDY_WALKS
    starts = int(min(spare_walks * _STARTS_PER_GREEDY_WALK, _WORK_PER_ROUND / instance.size**2))
    round_seconds = 0.0
    for symmetry in range(policy.env.symmetries if starts > 1 else 0):
        if budget.exhausted(symmetry + 1) or round_seconds > budget.remaining:
            return
        found, round_seconds = plan("multistart", symmetry, starts)
        yield found
