"""Building walks one action at a time."""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import torch
from torch import Generator, Tensor

from epose.envs import Batch, State
from epose.errors import EposeError
from epose.policy.cuda_graph import as_graph
from epose.policy.lookahead import greedy_states
from epose.policy.merging import Merger
from epose.policy.network import Policy

_TABULATE_FROM_ROLLOUTS = 6
_TABULATE_UP_TO_NODES = 1000


class Rollouts(NamedTuple):
    walks: Tensor  # (B, R, T + 1) the first node, then the actions
    log_probs: Tensor  # (B, R, T) of the sampled actions; 0 for greedy ones


def roll_out(
    policy: Policy, batch: Batch, first: Tensor, generator: Generator | None = None
) -> Rollouts:
    """Finish a walk from each node in `first` (B, R): greedily, or sampling with `generator`."""
    env, nodes, probs = policy.env, [first], [torch.ones_like(first, dtype=torch.float)]
    longest = 2 * batch.nodes + 2 * int((batch.demand.sum(1) // batch.capacity).max()) + 2
    with torch.inference_mode():
        state = env.reset(batch, first)
        walking = _steps(policy, batch, state, generator)
        # A step serves at most one node, so the device is not asked before this many are done.
        while count := int(state.pending.sum(-1).max()):
            if len(nodes) > longest:
                raise EposeError("the policy picks infeasible nodes, so its training has diverged")
            for _ in range(count):
                state, prob = next(walking)
                nodes.append(state.current)
                probs.append(prob)
    return Rollouts(torch.stack(nodes, dim=-1), torch.stack(probs, dim=-1)[..., 1:].log())


def _steps(
    policy: Policy, batch: Batch, state: State, generator: Generator | None
) -> Iterator[tuple[State, Tensor]]:
    """Each next state and its action's probability (B, R). Keep only a state's `current`."""
    env, encoding, current = policy.env, policy.encode(batch), state.current
    many = current.shape[1] >= _TABULATE_FROM_ROLLOUTS and batch.nodes <= _TABULATE_UP_TO_NODES
    if many and current.is_cpu and not env.has_dynamic_feature:
        encoding.tabulate()
    certain = torch.ones_like(current, dtype=torch.float)
    if current.is_cpu and current.numel() == 1 and not generator and policy.settings.local_choices:
        yield from zip(greedy_states(policy, encoding, state), repeat(certain))
    draws, merge = torch.zeros_like(certain), Merger(state)

    def advance(state: State) -> tuple[State, Tensor]:
        scored, positions = merge(state)
        logits = policy.logits(encoding, scored, env.mask(batch, scored))[:, positions]
        action, prob = _sample(logits, draws) if generator else (logits.argmax(-1), certain)
        return env.step(batch, state, action), prob

    step = as_graph(advance, state) if current.is_cuda else advance
    while True:
        if generator:
            draws.uniform_(generator=generator)
        state, prob = step(state)
        yield state, prob


def _sample(logits: Tensor, draws: Tensor) -> tuple[Tensor, Tensor]:
    """The actions that `draws` in [0, 1) pick, and their probabilities. (B, S, N) -> (B, S)"""
    probs = logits.softmax(-1)
    # A GPU's parallel sum of floats need not be monotonic, but that of whole numbers is.
    cumulative = (probs if probs.is_cpu else (probs * 2**23).round_()).cumsum(-1)
    # The mark lies in (0, total], so it cannot land on a node of probability 0.
    marks = (1 - draws[..., None]) * cumulative[..., -1:]
    action = torch.searchsorted(cumulative, marks).clamp_(max=probs.shape[-1] - 1)
    return action[..., 0], probs.gather(2, action)[..., 0]
