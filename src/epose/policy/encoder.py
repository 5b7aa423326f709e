"""The attention encoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from epose.policy.geometry import SURROUNDING_RANKS, Geometry
from epose.policy.policy_settings import PolicySettings

_CHUNK_NODES = 1600  # keeps a CPU's activations in its cache


class NodeBatchNorm(nn.BatchNorm1d):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.flatten(0, 1)).view_as(input)


class EncoderLayer(nn.Module):
    """Batch norm follows each residual, as in the Attention Model; layer norm precedes it."""

    def __init__(self, settings: PolicySettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.norm_first = settings.norm == "layer"
        norm = nn.LayerNorm if self.norm_first else NodeBatchNorm
        self.attention_norm, self.feed_forward_norm = norm(width), norm(width)
        self.query_key_value = nn.Linear(width, 3 * width, bias=False)
        self.merge = nn.Linear(width, width)
        self.widen = nn.Linear(width, settings.feed_forward)
        self.narrow = nn.Linear(settings.feed_forward, width)

    def forward(self, nodes: Tensor, bias: Tensor | None) -> Tensor:
        if self.norm_first:
            nodes = nodes + self._attend(self.attention_norm(nodes), bias)
            return nodes + self._feed_forward(self.feed_forward_norm(nodes))
        nodes = self.attention_norm(nodes + self._attend(nodes, bias))
        return self.feed_forward_norm(nodes + self._feed_forward(nodes))

    def _attend(self, nodes: Tensor, bias: Tensor | None) -> Tensor:
        projected = self.query_key_value(nodes).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4)  # each (B, H, N, D / H)
        mixed = functional.scaled_dot_product_attention(query, key, value, bias)
        return self.merge(mixed.transpose(1, 2).flatten(2))

    def _feed_forward(self, nodes: Tensor) -> Tensor:
        return self.narrow(self.widen(nodes.flatten(0, 1)).relu_()).view_as(nodes)


class Encoder(nn.Module):
    def __init__(self, settings: PolicySettings, feature_count: int) -> None:
        super().__init__()
        self.distance_bias = settings.distance_bias
        self.sees_crowding = settings.distance_bias or settings.local_choices > 0
        feature_count += len(SURROUNDING_RANKS) * self.sees_crowding
        self.embed = nn.Linear(feature_count, settings.width)
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.layers))
        self.final_norm = (
            nn.LayerNorm(settings.width) if settings.norm == "layer" else nn.Identity()
        )

    def forward(self, features: Tensor, geometry: Geometry) -> Tensor:
        """(B, N, F) -> (B, N, D)"""
        if self.sees_crowding:
            features = torch.cat([features, geometry.surroundings], dim=-1)
        count, nodes = features.shape[:2]
        # In training, batch norm must see the whole batch at once.
        step = count if self.training or not features.is_cpu else max(1, _CHUNK_NODES // nodes)
        chunks = [slice(start, start + step) for start in range(0, count, step)]
        return torch.cat([self._encode(features, geometry, rows) for rows in chunks])

    def _encode(self, features: Tensor, geometry: Geometry, rows: slice) -> Tensor:
        nodes = self.embed(features[rows])
        for depth, layer in enumerate(self.layers):
            # Early layers look nearby, later ones further.
            slope = -3.0 + 2.0 * depth / max(1, len(self.layers) - 1)
            bias = slope * geometry.log_distances[rows, None] if self.distance_bias else None
            nodes = layer(nodes, bias)
        return self.final_norm(nodes)
