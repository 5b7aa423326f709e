"""The decoder, which serves both rollouts and replay."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from epose.envs import Batch, Env, State
from epose.envs.tensors import take_rows
from epose.policy.geometry import Geometry
from epose.policy.glimpse import BLOCKED, Glimpse
from epose.policy.local import LocalScorer
from epose.policy.policy_settings import PolicySettings

LOGIT_CLIP = 10.0


@dataclass
class Encoding:
    """All that the decoder needs to know of some instances, projected once."""

    geometry: Geometry
    embeddings: Tensor  # (B, N, D)
    node_queries: Tensor  # (B, N, D)
    context_queries: Tensor  # (B, M, D)
    logit_keys: Tensor  # (B, D, N)
    logit_bias: Tensor | None  # (B, N, N)
    glimpse: Glimpse | None

    @property
    def batch(self) -> Batch:
        return self.geometry.batch


def context_width(env: Env, embedding_width: int) -> int:
    return env.contexts(torch.zeros(1, 1, embedding_width)).shape[-1]


class Decoder(nn.Module):
    """Points at the next node. A subclass can change `prepare`, `forward` or both."""

    def __init__(self, env: Env, settings: PolicySettings) -> None:
        super().__init__()
        self.env, self.settings = env, settings
        width = settings.width
        example = env.example.batch()
        state = env.reset(example, env.default_first(example)[:, None])
        state_features = env.state_features(example, state)
        has_dynamic_feature = env.dynamic_feature(example, state) is not None
        self.can_tabulate = state_features is None and not has_dynamic_feature
        self.graph_query = nn.Linear(width, width, bias=False)
        self.node_query = nn.Linear(width, width, bias=False)
        self.context_query = nn.Linear(context_width(env, width), width, bias=False)
        if state_features is not None:
            self.state_query = nn.Linear(state_features.shape[-1], width, bias=False)
        # The glimpse's output projection is folded into this one: their product is one matrix.
        self.logit_key = nn.Linear(width, width, bias=False)
        self.logit_key.weight.data *= 0.1
        if settings.glimpse:
            self.glimpse_key_value = nn.Linear(width, 2 * width, bias=False)
        if settings.distance_bias:
            self.logit_slope = nn.Parameter(torch.tensor(4.0))
        if has_dynamic_feature:  # its effect on the logit key, then the glimpse key and value
            self.dynamic_shifts = nn.Parameter(torch.randn(1 + 2 * settings.glimpse, width) * 0.1)
        if settings.local_choices:
            self.local = LocalScorer(env, settings)

    def prepare(self, geometry: Geometry, embeddings: Tensor) -> Encoding:
        graph = self.graph_query(embeddings.mean(1, keepdim=True))
        glimpse = logit_bias = None
        if self.settings.distance_bias:
            logit_bias = -self.logit_slope * geometry.log_nearness
            if self.env.has_depot:  # going home is a matter of load, however far it is
                logit_bias[..., 0] = -self.logit_slope
        if self.settings.glimpse:
            keys, values = self.glimpse_key_value(embeddings).chunk(2, dim=-1)
            bias = -geometry.log_distances if self.settings.distance_bias else None
            glimpse = Glimpse(keys, values, self.settings.heads, bias)
        return Encoding(
            geometry,
            embeddings,
            self.node_query(embeddings) + graph,
            self.context_query(self.env.contexts(embeddings)),
            (self.logit_key(embeddings).mT * self._logit_scale).contiguous(),
            logit_bias,
            glimpse,
        )

    def tabulate(self, encoding: Encoding) -> None:
        """Prepare for many rollouts without gradients."""
        if encoding.glimpse is not None and self.can_tabulate:
            encoding.glimpse.tabulate(encoding.node_queries, encoding.context_queries)

    def forward(self, encoding: Encoding, state: State, mask: Tensor) -> Tensor:
        """Unnormalised log-probabilities, hugely negative where `mask` is 0. (B, S, N)"""
        blocked = (mask - 1).mul_(BLOCKED)
        dynamic = self.env.dynamic_feature(encoding.batch, state)
        summary = self._summarise(encoding, state, mask, blocked, dynamic)
        scores = summary @ encoding.logit_keys
        if dynamic is not None:
            slope = summary @ self.dynamic_shifts[0, :, None]
            scores = scores.addcmul(slope, dynamic, value=self._logit_scale)
        # C tanh(x) is 2C sigmoid(2x) - C, and sigmoid is three times faster.
        logits = scores.float().sigmoid_().mul(2 * LOGIT_CLIP).sub_(LOGIT_CLIP)
        if self.settings.local_choices:
            logits = self.local(encoding.geometry, state, mask, logits)
        if encoding.logit_bias is not None:
            logits += take_rows(encoding.logit_bias, state.current)
        return logits.add_(blocked)

    @property
    def _logit_scale(self) -> float:
        return 2 * self.settings.width**-0.5

    def _summarise(
        self,
        encoding: Encoding,
        state: State,
        mask: Tensor,
        blocked: Tensor,
        dynamic: Tensor | None,
    ) -> Tensor:
        """The vector with which a state points at its next node. (B, S, D)"""
        glimpse, context = encoding.glimpse, self.env.context_index(encoding.batch, state)
        if glimpse is not None and glimpse.tables:
            summary = glimpse.look_up(state.current, context, mask)
            if summary is not None:
                return summary
        query = take_rows(encoding.node_queries, state.current)
        query = query + take_rows(encoding.context_queries, context)
        if (features := self.env.state_features(encoding.batch, state)) is not None:
            query = query + self.state_query(features)
        if glimpse is None:
            return query
        shifts = (
            None if dynamic is None else (dynamic, self.dynamic_shifts[1], self.dynamic_shifts[2])
        )
        return glimpse.attend(query, state.current, blocked, shifts)
