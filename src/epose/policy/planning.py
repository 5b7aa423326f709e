"""A trained policy as a solver for any instance with coordinates."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from epose.envs import Arrays
from epose.envs.random_points import fit_unit_square
from epose.errors import require
from epose.policy.beam import beam_walks
from epose.policy.checkpoints import load_policy, read_checkpoint
from epose.policy.decoding import DecodeSettings, cheapest, decode
from epose.policy.network import Policy
from epose.policy.walk_plans import walk_to_plan
from epose.problem.instance import Instance, NodeInstance
from epose.problem.options import MAX_POLICY_NODES, require_within
from epose.system.budget import Budget
from epose.tasks.definition import Plan, task_sources

_FIRST_WIDTH, _WIDENING = 8, 4
_WIDEST, _MOST_STATES_BY_NODES = 512, 200_000
_ROUNDS, _ROUNDS_WITHOUT_TIME_LIMIT = 8, 3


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
    """A greedy plan, then ever wider beams, each under another symmetry, while time allows."""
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

    def plan(walks: Tensor) -> Plan:
        return walk_to_plan(policy.env, one, walks[0].cpu().numpy())

    began = budget.elapsed
    yield plan(decode(policy, batch, "greedy")[0])
    # A late beam ends as one walk, but without greedy decoding's lookahead or CUDA graph.
    reserve = (3 if batch.coords.is_cpu else 10) * (budget.elapsed - began)

    def is_late() -> bool:
        return budget.interrupted or budget.remaining < reserve

    width, widest = _FIRST_WIDTH, min(_WIDEST, _MOST_STATES_BY_NODES // batch.nodes)
    for number in range(_ROUNDS if budget.seconds else _ROUNDS_WITHOUT_TIME_LIMIT):
        if budget.exhausted(number + 1) or is_late() or width < 2:
            return
        began = budget.elapsed
        image = batch.mirrored(batch.capacity.new_tensor([number % policy.env.symmetries]))
        walks = beam_walks(policy, image, width, DecodeSettings.critic_weight, is_late)
        yield plan(cheapest(policy.env, image, walks)[0])
        affordable = (budget.remaining - reserve) / (budget.elapsed - began)
        width = min(widest, int(width * min(_WIDENING, affordable)))
