"""Building walks one action at a time."""

from typing import NamedTuple

import torch
from torch import Generator, Tensor

from epose.envs import Batch
from epose.errors import EposeError
from epose.policy.network import Policy

_TABULATE_FROM_ROLLOUTS = 6
_TABULATE_UP_TO_NODES = 1000


class Rollouts(NamedTuple):
    walks: Tensor  # (B, R, T + 1) the first node, then the actions
    log_probs: Tensor  # (B, R, T) of the sampled actions; 0 for greedy ones


@torch.no_grad()
def roll_out(
    policy: Policy, batch: Batch, first: Tensor, generator: Generator | None = None
) -> Rollouts:
    """Finish a walk from each node in `first` (B, R): greedily, or sampling with `generator`."""
    env, encoding = policy.env, policy.encode(batch)
    many = first.shape[1] >= _TABULATE_FROM_ROLLOUTS and batch.nodes <= _TABULATE_UP_TO_NODES
    if many and first.is_cpu and not env.has_dynamic_feature:
        encoding.tabulate()
    state = env.reset(batch, first)
    nodes, probs = [first], [torch.ones_like(first, dtype=torch.float)]
    longest = 2 * batch.nodes + 2 * int((batch.demand.sum(1) // batch.capacity).max()) + 2
    # A step serves at most one node, so the device is asked only a few times whether it is done.
    while steps := int(state.pending.sum(-1).max()):
        if len(nodes) > longest:
            raise EposeError("the policy picks infeasible nodes, so its training has diverged")
        for _ in range(steps):
            logits = policy.logits(encoding, state, env.mask(batch, state))
            if generator is None:
                action = logits.argmax(-1)
            else:
                action, prob = _sample(logits.softmax(-1), generator)
                probs.append(prob)
            nodes.append(action)
            state = env.step(batch, state, action)
    walks = torch.stack(nodes, dim=-1)
    return Rollouts(walks, torch.stack(probs, dim=-1).log_().expand(walks.shape)[..., 1:])


def _sample(probs: Tensor, generator: Generator) -> tuple[Tensor, Tensor]:
    """An action for each state, and its probability. (B, S, N) -> (B, S), (B, S)"""
    if probs.is_cpu:
        cumulative = probs.cumsum(-1)
        # The draw lies in (0, total], so it cannot land on a node of probability 0.
        draw = 1 - torch.rand(*probs.shape[:2], 1, generator=generator)
        action = torch.searchsorted(cumulative, draw.mul_(cumulative[..., -1:]))
    else:  # a parallel cumulative sum need not be monotonic
        noise = torch.empty_like(probs).exponential_(generator=generator).clamp_(min=1e-20)
        action = (probs / noise).argmax(-1, keepdim=True)
    return action[..., 0], probs.gather(2, action)[..., 0]
