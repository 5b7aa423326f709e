"""Building walks one action at a time."""

from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

import torch
from torch import Generator, Tensor

from epose.envs import Batch, Env, State
from epose.errors import EposeError
from epose.policy.cuda_graph import as_graph
from epose.policy.lookahead import greedy_states
from epose.policy.merging import Merger
from epose.policy.network import Policy

_TABULATE_FROM_ROLLOUTS = 6
_TABULATE_UP_TO_NODES = 1000
_REPLAYED_CELLS = 500_000


class Rollouts(NamedTuple):
    walks: Tensor  # (B, R, T + 1) the first node, then the actions
    log_probs: Tensor  # (B, R, T) of the sampled actions; 0 for greedy ones


def roll_out(
    policy: Policy,
    batch: Batch,
    first: Tensor,
    generator: Generator | None = None,
    states: list[State] | None = None,
) -> Rollouts:
    """Finish a walk from each node in `first` (B, R): greedily, or sampling with `generator`.

    The state before each action is added to `states`, if that is given.
    """
    env, nodes, probs = policy.env, [first], [torch.ones_like(first, dtype=torch.float)]
    with torch.inference_mode():
        state = env.reset(batch, first)
        walking = _steps(policy, batch, state, generator)
        while count := env.fewest_steps_left(batch, state):
            require_ending(env, batch, len(nodes))
            for _ in range(count):
                if states is not None:  # a CUDA graph writes each state over the last
                    states.append(state.map(torch.clone) if first.is_cuda else state)
                state, prob = next(walking)
                nodes.append(state.current)
                probs.append(prob)
    return Rollouts(torch.stack(nodes, dim=-1), torch.stack(probs, dim=-1)[..., 1:].log())


def spread_starts(env: Env, batch: Batch, count: int) -> Tensor:
    """The usual first node, and for a tour up to `count` - 1 others that lie far apart. (B, R)"""
    first = env.default_first(batch)[:, None]
    if env.has_depot:
        return first
    allowed = env.start_nodes(batch)
    for _ in range(min(count, allowed.shape[1]) - 1):
        apart = batch.lengths_from(first).amin(1).scatter_(1, first, -1).gather(1, allowed)
        first = torch.cat([first, allowed.gather(1, apart.argmax(1, keepdim=True))], dim=1)
    return first


def require_ending(env: Env, batch: Batch, steps: int) -> None:
    # Asking for the limit makes a GPU wait, and no limit is below twice the nodes.
    if steps > 2 * batch.nodes and steps > env.most_steps(batch):
        raise EposeError(
            f"a walk has not ended after {steps} steps: the policy's training has diverged, "
            "or the environment's mask allows endless walks"
        )


@torch.inference_mode()
def log_probability(policy: Policy, batch: Batch, walks: Tensor) -> Tensor:
    """Of each walk's actions, given its first node. (B, T + 1) -> (B,)"""
    env, encoding = policy.env, policy.encode(batch)
    state, total = env.reset(batch, walks[:, :1]), batch.coords.new_zeros(batch.size)
    for actions in walks[:, 1:].split(max(1, _REPLAYED_CELLS // batch.coords.numel()), dim=1):
        states = []
        for action in actions.unbind(1):
            states.append(state)
            state = env.step(batch, state, action[:, None])
        if states:
            joined = State.join(states)
            log_probs = policy.logits(encoding, joined, env.mask(batch, joined)).log_softmax(-1)
            total += log_probs.gather(2, actions[..., None]).sum((1, 2))
    return total


def _steps(
    policy: Policy, batch: Batch, state: State, generator: Generator | None
) -> Iterator[tuple[State, Tensor]]:
    """Each next state and its action's probability (B, R). Keep only a state's `current`."""
    env, encoding, current = policy.env, policy.encode(batch), state.current
    many = current.shape[1] >= _TABULATE_FROM_ROLLOUTS and batch.nodes <= _TABULATE_UP_TO_NODES
    if many and current.is_cpu:
        policy.decoder.tabulate(encoding)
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
