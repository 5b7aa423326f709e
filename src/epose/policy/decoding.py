"""Decoding strategies: each gives the best of its rollouts for every instance."""

from typing import NamedTuple

import torch
from torch import Generator, Tensor

from epose.envs import Batch
from epose.errors import require
from epose.policy.network import Policy
from epose.policy.rollout import roll_out

STRATEGIES = ("greedy", "sampling", "multistart", "augment")
SAMPLES = 1280
SYMMETRIES = 8


class _Chunk(NamedTuple):
    """The most that is decoded at once: what suits a CPU's cache, or a GPU's memory."""

    states: int
    states_by_nodes: int
    instances_by_nodes: int
    node_pairs: int

    def shape(self, nodes: int) -> tuple[int, int]:
        """The most instances, and the most states among them."""
        instances = min(self.instances_by_nodes // nodes, self.node_pairs // nodes**2)
        return max(1, instances), max(1, min(self.states, self.states_by_nodes // nodes))


_CPU_CHUNK = _Chunk(2500, 260_000, 12_800, 4_000_000)
_GPU_CHUNK = _Chunk(200_000, 20_000_000, 400_000, 40_000_000)


@torch.inference_mode()
def decode(
    policy: Policy,
    batch: Batch,
    strategy: str,
    seed: int = 0,
    samples: int = SAMPLES,
    max_starts: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The best walks (B, T + 1), padded with the depot, and their lengths (B,)."""
    require(strategy in STRATEGIES, f"decode={strategy}: choose from {', '.join(STRATEGIES)}")
    env, device = policy.env, batch.coords.device
    copies = SYMMETRIES if strategy == "augment" else 1
    if copies > 1:
        rows = torch.arange(batch.size * copies, device=device)
        batch = batch.select(rows // copies).mirrored(rows % copies)
    starts = env.start_nodes(batch)
    if strategy == "sampling" and not env.has_depot:
        first = starts[torch.arange(samples) % len(starts)].expand(batch.size, -1)
    elif strategy in ("multistart", "augment"):
        first = starts[:: -(-len(starts) // (max_starts or len(starts)))].expand(batch.size, -1)
    else:
        first = env.default_first(batch)[:, None].expand(-1, 1 if strategy == "greedy" else samples)
    generator = Generator(device).manual_seed(seed) if strategy == "sampling" else None

    instances, states = (_CPU_CHUNK if batch.coords.is_cpu else _GPU_CHUNK).shape(batch.nodes)
    step = max(1, min(instances, states // first.shape[1]))
    blocks = -(-first.shape[1] // states)  # more than one only where the step is 1
    walks: list[Tensor] = []
    lengths = []
    for start in range(0, batch.size, step):
        chunk = batch.select(slice(start, start + step))
        for block in first[start : start + step].tensor_split(blocks, dim=1):
            found = roll_out(policy, chunk, block, generator).walks
            best_walks, best_lengths = _shortest(found, env.lengths(chunk, found))
            walks += best_walks.unbind()
            lengths.append(best_lengths)
    padded = torch.nn.utils.rnn.pad_sequence(walks, batch_first=True)
    rivals = (-1, copies * blocks)
    return _shortest(padded.unflatten(0, rivals), torch.cat(lengths).view(rivals))


def _shortest(walks: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """(B, R, T + 1), (B, R) -> (B, T + 1), (B,)"""
    shortest, which = lengths.min(1)
    return walks[torch.arange(len(walks), device=walks.device), which], shortest
