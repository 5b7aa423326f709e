"""Decoding strategies: each gives the best of its rollouts for every instance."""

import torch
from torch import Generator, Tensor

from epose.envs import Batch
from epose.errors import require
from epose.policy.network import Policy
from epose.policy.rollout import roll_out

STRATEGIES = ("greedy", "sampling", "multistart", "augment")
SAMPLES = 1280
SYMMETRIES = 8

# Rollouts go in chunks. The limits are on states times nodes, and on instances times nodes.
_CPU_CHUNK = (130_000, 12_800)
_GPU_CHUNK = (50_000_000, 400_000)
_MAX_PAIRS = {True: 4_000_000, False: 100_000_000}  # instances times nodes squared, by is_cpu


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

    state_limit, node_limit = _CPU_CHUNK if batch.coords.is_cpu else _GPU_CHUNK
    pair_limit = _MAX_PAIRS[batch.coords.is_cpu] // batch.nodes
    step = max(1, min(state_limit // first.shape[1], node_limit, pair_limit) // batch.nodes)
    walks: list[Tensor] = []
    lengths = []
    for start in range(0, batch.size, step):
        chunk = batch.select(slice(start, start + step))
        found = roll_out(policy, chunk, first[start : start + step], generator).walks
        best_walks, best_lengths = _shortest(found, env.lengths(chunk, found))
        walks += best_walks.unbind()
        lengths.append(best_lengths)
    padded = torch.nn.utils.rnn.pad_sequence(walks, batch_first=True)
    return _shortest(padded.unflatten(0, (-1, copies)), torch.cat(lengths).view(-1, copies))


def _shortest(walks: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """(B, R, T + 1), (B, R) -> (B, T + 1), (B,)"""
    shortest, which = lengths.min(1)
    return walks[torch.arange(len(walks), device=walks.device), which], shortest
