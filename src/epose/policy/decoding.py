"""Decoding strategies: each proposes walks for every instance, and the cheapest is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Generator, Tensor

from epose.envs import Batch, Env
from epose.errors import require, require_ranges
from epose.policy.beam import beam_walks
from epose.policy.network import Policy
from epose.policy.rollout import roll_out, spread_starts
from epose.system.plugins import find


@dataclass
class DecodeSettings:
    seed: int = 0
    samples: int = 1280
    max_starts: int | None = None
    beam_width: int = 32
    critic_weight: float = 8.0

    def __post_init__(self) -> None:
        require_ranges(self, "", samples=(1, 100_000), seed=(0, 1e18), max_starts=(1, None))
        require_ranges(self, "", beam_width=(1, 10_000), critic_weight=(0, 1000))


# Gives any number of whole walks for each instance. (B, R, T + 1)
Strategy = Callable[[Policy, Batch, DecodeSettings], Tensor]


class _Chunk(NamedTuple):
    """The most that is decoded at once: what suits a CPU's cache, or a GPU's memory."""

    states: int
    states_by_nodes: int
    instances_by_nodes: int
    node_pairs: int


_SAMPLING_STARTS = 4  # of a tour; samples from one start often meet, and are then scored once
_CPU_CHUNK = _Chunk(2500, 260_000, 12_800, 4_000_000)
_GPU_CHUNK = _Chunk(200_000, 20_000_000, 400_000, 40_000_000)


@torch.inference_mode()
def decode(
    policy: Policy, batch: Batch, strategy: str | Strategy, seed: int = 0, **settings: Any
) -> tuple[Tensor, Tensor]:
    """The best walks (B, T + 1), padded with their anchor, and their costs (B,).

    `settings` are those of `DecodeSettings`.
    """
    propose = strategy_named(strategy) if isinstance(strategy, str) else strategy
    walks = propose(policy, batch, DecodeSettings(seed, **settings))
    require(
        isinstance(walks, Tensor) and walks.ndim == 3 and len(walks) == batch.size,
        f"a decoding strategy must return a tensor of the shape ({batch.size}, walks, steps)",
    )
    return cheapest(policy.env, batch, walks)


def strategy_named(name: str) -> Strategy:
    return find("decode", name, STRATEGIES)


def greedy(policy: Policy, batch: Batch, settings: DecodeSettings) -> Tensor:
    return best_rollouts(policy, batch, policy.env.default_first(batch)[:, None])


def sampling(policy: Policy, batch: Batch, settings: DecodeSettings) -> Tensor:
    device = batch.coords.device
    starts = spread_starts(policy.env, batch, settings.max_starts or _SAMPLING_STARTS)
    first = starts[:, torch.arange(settings.samples, device=device) % starts.shape[1]]
    return best_rollouts(policy, batch, first, Generator(device).manual_seed(settings.seed))


def multistart(policy: Policy, batch: Batch, settings: DecodeSettings) -> Tensor:
    starts = policy.env.start_nodes(batch)
    if not (count := starts.shape[1]):  # a depot alone
        return greedy(policy, batch, settings)
    return best_rollouts(policy, batch, starts[:, :: -(-count // (settings.max_starts or count))])


def beam(policy: Policy, batch: Batch, settings: DecodeSettings) -> Tensor:
    instances, states = chunk_shape(batch)
    step = max(1, min(instances, states // settings.beam_width))
    chunks = (batch.select(slice(start, start + step)) for start in range(0, batch.size, step))
    search = partial(beam_walks, width=settings.beam_width, critic_weight=settings.critic_weight)
    best = [cheapest(policy.env, chunk, search(policy, chunk))[0] for chunk in chunks]
    return _joined(policy.env, best)[:, None]


def under_symmetries(strategy: Strategy) -> Strategy:
    def propose(policy: Policy, batch: Batch, settings: DecodeSettings) -> Tensor:
        copies = policy.env.symmetries
        rows = torch.arange(batch.size * copies, device=batch.coords.device)
        images = policy.env.mirrored(batch.select(rows // copies), rows % copies)
        return strategy(policy, images, settings).unflatten(0, (-1, copies)).flatten(1, 2)

    return propose


STRATEGIES: dict[str, Strategy] = {
    "greedy": greedy,
    "sampling": sampling,
    "multistart": multistart,
    "augment": under_symmetries(multistart),
    "beam": beam,
    "beam_augment": under_symmetries(beam),
}


def best_rollouts(
    policy: Policy, batch: Batch, first: Tensor, generator: Generator | None = None
) -> Tensor:
    """Rollouts from `first` (B, R), a chunk at a time. Only each chunk's best are kept."""
    instances, states = chunk_shape(batch)
    step = max(1, min(instances, states // first.shape[1]))
    blocks = -(-first.shape[1] // states)  # more than one only where the step is 1
    walks = []
    for start in range(0, batch.size, step):
        chunk = batch.select(slice(start, start + step))
        for block in first[start : start + step].tensor_split(blocks, dim=1):
            found = roll_out(policy, chunk, block, generator).walks
            walks.append(cheapest(policy.env, chunk, found)[0])
    return _joined(policy.env, walks).unflatten(0, (-1, blocks))


def chunk_shape(batch: Batch) -> tuple[int, int]:
    """The most instances to decode at once, and the most states among them."""
    most, nodes = _CPU_CHUNK if batch.coords.is_cpu else _GPU_CHUNK, batch.nodes
    instances = min(most.instances_by_nodes // nodes, most.node_pairs // nodes**2)
    return max(1, instances), max(1, min(most.states, most.states_by_nodes // nodes))


def _joined(env: Env, parts: Sequence[Tensor]) -> Tensor:
    """Walks (B, T + 1) of several lengths. The shorter ones wait at their anchor."""
    longest, padded = max(part.shape[1] for part in parts), []
    for part in parts:
        anchors = part[:, :1] * (not env.has_depot)
        padded.append(torch.cat([part, anchors.expand(-1, longest - part.shape[1])], dim=1))
    return torch.cat(padded)


def cheapest(env: Env, batch: Batch, walks: Tensor) -> tuple[Tensor, Tensor]:
    """(B, R, T + 1) -> (B, T + 1), (B,)"""
    costs, which = env.costs(batch, walks).min(1)
    return walks[torch.arange(len(walks), device=walks.device), which], costs
