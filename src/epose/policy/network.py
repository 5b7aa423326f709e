"""The policy: one encoder, and one decoder that serves both rollouts and replay."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from epose.envs import Batch, Env, State
from epose.envs.base import take_rows
from epose.policy.encoder import Encoder
from epose.policy.geometry import Geometry
from epose.policy.glimpse import BLOCKED, Glimpse
from epose.policy.local import LocalScorer
from epose.policy.settings import PolicySettings

LOGIT_CLIP = 10.0

# glibc hands large blocks back to the system until it has seen one this large freed. Faulting
# their pages in again at every decoding step would cost a tenth of the time.
torch.empty(31 * 2**20, dtype=torch.uint8)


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

    def tabulate(self) -> None:
        """Prepare for many rollouts without gradients."""
        if self.glimpse is not None:
            self.glimpse.tabulate(self.node_queries, self.context_queries)


class Policy(nn.Module):
    def __init__(self, env: Env, settings: PolicySettings) -> None:
        super().__init__()
        self.env, self.settings = env, settings
        width = settings.width
        self.encoder = Encoder(settings, env.node_feature_count)
        self.graph_query = nn.Linear(width, width, bias=False)
        self.node_query = nn.Linear(width, width, bias=False)
        self.context_query = nn.Linear(env.context_width(width), width, bias=False)
        # The glimpse's output projection is folded into this one: their product is one matrix.
        self.logit_key = nn.Linear(width, width, bias=False)
        self.logit_key.weight.data *= 0.1
        if settings.glimpse:
            self.glimpse_key_value = nn.Linear(width, 2 * width, bias=False)
        if settings.distance_bias:
            self.logit_slope = nn.Parameter(torch.tensor(4.0))
        if env.has_dynamic_feature:  # its effect on the logit key, then the glimpse key and value
            self.dynamic_shifts = nn.Parameter(torch.randn(1 + 2 * settings.glimpse, width) * 0.1)
        if settings.local_choices:
            self.local = LocalScorer(env, settings)

    def encode(self, batch: Batch) -> Encoding:
        geometry = Geometry(batch, self.env)
        embeddings = self.encoder(self.env.node_features(batch), geometry)
        graph = self.graph_query(embeddings.mean(1, keepdim=True))
        glimpse = logit_bias = None
        if self.settings.distance_bias:
            logit_bias = -self.logit_slope * geometry.log_distances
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

    def logits(self, encoding: Encoding, state: State, mask: Tensor) -> Tensor:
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
        if glimpse is None:
            return query
        shifts = (
            None if dynamic is None else (dynamic, self.dynamic_shifts[1], self.dynamic_shifts[2])
        )
        return glimpse.attend(query, state.current, blocked, shifts)
