"""The nearest feasible nodes of each state, and the geometry around them.

No feature changes when an instance is turned, mirrored or scaled. Tensors here have the states
last, (..., K, B, S), since operations on many short rows are several times slower.
"""

import torch
from torch import Tensor

from epose.envs import State
from epose.envs.tensors import take_columns, take_rows
from epose.policy.geometry import Geometry
from epose.policy.pending_sums import pending_sums


def nearest_feasible(
    geometry: Geometry, current: Tensor, mask: Tensor, count: int
) -> tuple[Tensor, Tensor]:
    """The first `count` feasible nodes in `choice_order`, and 1.0 where there is one. (K, B, S)"""
    order = take_rows(geometry.choice_order, current)
    found = mask.gather(2, order).cumsum_(-1)
    wanted = torch.arange(1.0, count + 1, device=mask.device)
    total = found[..., -1:]
    # Where too few are feasible, the last one is repeated.
    ranks = torch.searchsorted(found, torch.minimum(wanted, total)).permute(2, 0, 1)
    return take_columns(order, ranks), (total[..., 0] >= wanted[:, None, None]).float()


def describe(geometry: Geometry, state: State, choices: Tensor) -> tuple[list[Tensor], Tensor]:
    """Features, each (F, K or 1, B, S), and the log distances between choices (K, K, B, S)."""
    count = len(choices)
    sums = (state.pending @ geometry.points).permute(2, 0, 1)[:, None]
    left = sums[2:].clamp(min=1)
    nodes = torch.cat([state.current[None], choices, state.anchor[None]])
    places = take_columns(geometry.points.permute(2, 0, 1)[:2, :, None], nodes)
    # From here to each choice, to the anchor and to the centre of the pending nodes.
    offsets = torch.cat([places[:, 1:], sums[:2] / left], dim=1).sub_(places[:, :1])
    lengths = _square_norm(offsets).add_(1e-8).sqrt_()[None]
    directions = offsets / lengths
    heading, homeward, inward = directions.split([count, 1, 1], dim=1)
    step, home = lengths[:, :count], lengths[:, count, None]

    # The frame's first axis points at the anchor; the pending nodes lie mostly to its left.
    leftward = torch.stack([-homeward[1], homeward[0]])
    leftward *= (100 * (leftward * inward).sum(0)).clamp_(-1, 1)
    axes = torch.stack([homeward, leftward, inward], dim=1)
    bearings = _dot(axes, directions[:, None])
    log_lengths = (lengths + 0.3).log_()
    log_step = log_lengths[:, :count]

    around = pending_sums(geometry, state.pending, choices)
    drift = around[2:4] / (around[1] + 0.05)
    pairs = _square_norm(offsets[:, : count + 1, None] - offsets[:, None, :count])
    detour = pairs[count].sqrt() - home
    features = [
        log_step,
        log_step - log_step.amin(1, keepdim=True),
        bearings[:, :count] * (2 - 2 / (step + 1)),  # squashes far choices onto a disc
        bearings[:2, -1:],
        detour.mul_(0.5).clamp_(-4, 4),
        log_lengths[0, count:, None] - 1,
        4 * left.rsqrt() - 1,
        (home * left.rsqrt()).clamp_(max=4),
        (around[:2] + 0.02).log_().mul_(0.7),
        _dot(axes[:, :2], drift[:, None]),
        _dot(heading, drift)[None],
        (around[4:] + 0.03).log_().add_(1),
    ]
    if geometry.relaxation_rounds:
        features.append(_by_the_relaxation(geometry, state, choices, onward=around[-1]))
    return features, pairs[:count].add_(0.1).log_()


def _by_the_relaxation(geometry: Geometry, state: State, choices: Tensor, onward: Tensor) -> Tensor:
    """How much it uses each step, and the `onward` edges from each choice to pending nodes.

    It gives every node two edges, so a choice with fewer than that left is being stranded.
    """
    used = take_columns(take_rows(geometry.usage, state.current), choices)
    tolls = take_columns(geometry.relaxation.tolls[:, None] / geometry.spacing, choices)
    return torch.stack(
        [
            3 * used - 0.5,
            0.7 * (used + 0.02).log_() + 1,
            2 * tolls.clamp_(-2, 2),
            2 * onward - 2.5,
            2 * (1 - onward).clamp_(min=0),
            2 * (2 - onward - used).clamp_(0, 1),
        ]
    )


def _dot(one: Tensor, other: Tensor) -> Tensor:
    """Of vectors whose x and y lie along the first axis."""
    return (one[0] * other[0]).addcmul_(one[1], other[1])


def _square_norm(vectors: Tensor) -> Tensor:
    return _dot(vectors, vectors)
