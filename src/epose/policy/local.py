"""A small network that scores the nearest feasible nodes from the geometry around them.

It sees no coordinates, so it learns from few instances and carries over to other sizes.
Shapes: W channels, K choices, M = B S states.
"""

import torch
from torch import Tensor, nn

from epose.envs import Env, State
from epose.envs.tensors import take_columns
from epose.policy.choices import describe, nearest_feasible
from epose.policy.geometry import Geometry
from epose.policy.pending_sums import warm_up
from epose.policy.policy_settings import PolicySettings


def _matrix(outputs: int, inputs: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(outputs, inputs).uniform_(-1, 1) * inputs**-0.5)


def _features(geometry: Geometry, state: State, choices: Tensor) -> tuple[list[Tensor], Tensor]:
    features, apart = describe(geometry, state, choices)
    return features + geometry.env.choice_features(geometry.batch, state, choices), apart


def _feature_count(env: Env, settings: PolicySettings) -> int:
    batch = env.example.batch()
    state = env.reset(batch, env.default_first(batch)[:, None])
    geometry = Geometry(batch, env, settings.relaxation_rounds)
    return sum(map(len, _features(geometry, state, state.current[None])[0]))


class RivalLayer(nn.Module):
    """Each head singles out some choices, and every choice learns how far from those it lies.

    This is how the network sees that a step would leave a node behind.
    """

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.single_out = _matrix(heads, width)
        self.from_heads = _matrix(width, 2 * heads)
        self.from_own = _matrix(width, width)
        self.from_all = _matrix(width, width)

    def forward(self, own: Tensor, apart: Tensor, absent: Tensor) -> Tensor:
        """(W, K, M), log distances (K, K, M), hugely negative for no choice (K, M) -> (W, K, M)"""
        flat, choices = own.flatten(1), len(absent)
        attention = ((self.single_out @ flat).view(-1, *absent.shape) + absent).softmax(1)
        distance = (attention[:, :, None] * apart).sum(1)
        told = torch.cat([distance.sub_(0.5), 4 * attention]).flatten(1)
        # Adding in place saves two copies of the largest tensor, but is not covered by autocast.
        mixed = torch.cat([self.from_all @ own.sum(1).div_(choices)] * choices, dim=1)
        mixed.addmm_(self.from_heads.to(mixed.dtype), told.to(mixed.dtype))
        return mixed.addmm_(self.from_own.to(mixed.dtype), flat).relu_().view_as(own)


class LocalScorer(nn.Module):
    def __init__(self, env: Env, settings: PolicySettings) -> None:
        super().__init__()
        warm_up()
        self.choices, width = settings.local_choices, settings.local_width
        self.embed = _matrix(width, 2 + _feature_count(env, settings))
        self.layers = nn.ModuleList(
            RivalLayer(width, settings.local_heads) for _ in range(settings.local_layers)
        )
        self.score = nn.Parameter(torch.randn(width) * 0.5 * width**-0.5)
        self.bonus = nn.Parameter(torch.zeros(()))  # for being among the choices at all

    def forward(self, geometry: Geometry, state: State, mask: Tensor, logits: Tensor) -> Tensor:
        """`logits` with the local scores added. (B, S, N)"""
        choices, exists = nearest_feasible(geometry, state.current, mask, self.choices)
        with torch.autocast(mask.device.type, enabled=False):  # geometry needs all its digits
            features, apart = _features(geometry, state, choices)
        # The ones stand for a bias, which costs less this way.
        features += [logits.new_ones(1, 1, 1, 1), take_columns(logits[None], choices) * 0.5]
        rows = torch.cat([feature.expand(-1, *choices.shape) for feature in features])
        own = (self.embed @ rows.flatten(1)).relu_().unflatten(1, (self.choices, -1))
        apart, absent = apart.flatten(2), (exists.flatten(1) - 1).mul_(30)
        *residual_layers, last_layer = self.layers
        for layer in residual_layers:
            own = own.add(layer(own, apart, absent), alpha=0.5)
        own = last_layer(own, apart, absent)
        scores = ((self.score[None] @ own.flatten(1)).view_as(exists) + self.bonus) * exists
        return logits.scatter_add(2, choices.permute(1, 2, 0), scores.permute(1, 2, 0))
