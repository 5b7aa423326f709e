"""A small network that scores the nearest feasible nodes from the geometry around them.

Its inputs do not change when an instance is turned, mirrored or scaled, so it learns from few
instances and carries over to other sizes.
"""

import torch
from torch import Tensor, nn

from epose.envs import Env, State
from epose.envs.base import take_rows
from epose.policy.geometry import DENSITY_SCALES, Geometry

_GEOMETRIC_FEATURES = 14 + len(DENSITY_SCALES)


class LocalScorer(nn.Module):
    def __init__(self, env: Env, choices: int, width: int) -> None:
        super().__init__()
        self.env, self.choices = env, choices
        self.describe = nn.Linear(_GEOMETRIC_FEATURES + env.choice_feature_count, width, bias=False)
        self.rivals = nn.Linear(width, width)
        self.compare = nn.Linear(width, width, bias=False)
        self.score = nn.Parameter(torch.randn(width) * 0.5 * width**-0.5)
        self.bonus = nn.Parameter(torch.zeros(()))  # for being among the choices at all

    def forward(self, geometry: Geometry, state: State, mask: Tensor, logits: Tensor) -> Tensor:
        """`logits` with the local scores added. (B, S, N)"""
        choices, exists = nearest_feasible(geometry, state.current, mask, self.choices)
        features = [
            logits.new_ones(()),  # as a bias, which costs less this way
            logits.gather(2, choices) * 0.5,
            *_features(geometry, state, choices),
            *self.env.choice_features(geometry.batch, state, choices),
        ]
        # Stacking along the first axis is a plain copy; along the last it is ten times slower.
        rows = torch.stack([feature.expand(choices.shape) for feature in features]).flatten(1).T
        own = (rows @ self.describe.weight.T).relu_().unflatten(0, (-1, self.choices))
        compared = self.compare(own).add_(self.rivals(own.sum(1, keepdim=True) / self.choices))
        scores = (compared.relu_().flatten(0, 1) @ self.score).view(choices.shape) + self.bonus
        return logits.scatter_add(2, choices, (scores * exists).to(logits.dtype))


def nearest_feasible(
    geometry: Geometry, current: Tensor, mask: Tensor, count: int
) -> tuple[Tensor, Tensor]:
    """The first `count` feasible nodes in `choice_order`, and 1.0 where there is one. (B, S, K)"""
    order = take_rows(geometry.choice_order, current)
    found = mask.gather(2, order).cumsum_(-1)
    wanted = torch.arange(1.0, count + 1, device=mask.device)
    total = found[..., -1:]
    # Where too few are feasible, the last one is repeated.
    choices = order.gather(2, torch.searchsorted(found, torch.minimum(wanted, total)))
    return choices, (total - wanted + 1).clamp_(0, 1)


def _features(geometry: Geometry, state: State, choices: Tensor) -> list[Tensor]:
    """Each is (B, S, K), or (B, S, 1) if the choices share it."""
    points = geometry.points
    x, y = points[..., 0], points[..., 1]
    sum_x, sum_y, left = (state.pending @ points).split(1, dim=-1)
    left = left.clamp(min=1)
    here_x, here_y = x.gather(1, state.current)[..., None], y.gather(1, state.current)[..., None]

    def offset_of(nodes: Tensor) -> tuple[Tensor, Tensor]:
        flat = nodes.flatten(1)
        return x.gather(1, flat).view_as(nodes) - here_x, y.gather(1, flat).view_as(nodes) - here_y

    # The frame's first axis points at the anchor; the pending nodes lie mostly to its left.
    dx, dy = offset_of(choices)
    anchor_x, anchor_y = offset_of(state.anchor[..., None])
    centre_x, centre_y = sum_x / left - here_x, sum_y / left - here_y
    step, home, centre = _norm(dx, dy), _norm(anchor_x, anchor_y), _norm(centre_x, centre_y)
    centre_across = (anchor_x * centre_y - anchor_y * centre_x) / (home * centre)
    side = (100 * centre_across).clamp_(-1, 1)
    reach = 2 / (step + 1)  # squashes far choices onto a disc
    along = (anchor_x * dx).addcmul_(anchor_y, dy).mul_(reach).div_(home)
    across = (anchor_x * dy).addcmul_(anchor_y, dx, value=-1).mul_(reach).mul_(side / home)
    inward = (centre_x * dx).addcmul_(centre_y, dy).mul_(reach).div_(centre)
    log_step = (step + 0.3).log_()
    return [
        log_step,
        log_step - log_step.amin(-1, keepdim=True),
        along,
        across,
        inward,
        (_norm(dx - anchor_x, dy - anchor_y) - home).mul_(0.5).clamp_(-4, 4),
        centre_across * side,
        (anchor_x * centre_x + anchor_y * centre_y) / (home * centre),
        (home + 1).log_() - 1,
        (centre + 1).log_() - 1,
        4 * left.rsqrt() - 1,
        (home / left.sqrt()).clamp_(max=4),
        *(_crowding(geometry, state.pending, choices) + 0.02).log_().mul_(0.7).unbind(0),
    ]


def _norm(x: Tensor, y: Tensor) -> Tensor:
    return (x * x).addcmul_(y, y).add_(1e-8).sqrt_()


def _crowding(geometry: Geometry, pending: Tensor, choices: Tensor) -> Tensor:
    """How many pending nodes lie around each choice, at each scale. (scales, B, S, K)"""
    count, states, nodes = pending.shape
    if states * choices.shape[-1] < nodes:  # few choices: read only their rows
        rows = take_rows(geometry.closeness, choices.flatten(1)).view(count, states, -1, nodes)
        sums = (pending[:, :, None] @ rows.mT).view(*choices.shape, -1)
        return sums.permute(3, 0, 1, 2)
    sums = pending @ geometry.closeness.flatten(1, 2).mT  # (B, S, N scales)
    by_scale = sums.view(count, states, nodes, -1).permute(3, 0, 1, 2)
    return by_scale.gather(3, choices.expand(len(by_scale), -1, -1, -1))
