"""The critics. Neither sends a gradient into the policy."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from epose.lit_models import losses
from epose.lit_models.model_settings import ModelSettings
from epose.lit_models.replay import Experience
from epose.policy.cost_to_go import TWINS, remaining_figures, twin_costs
from epose.policy.decoder import Encoding
from epose.policy.geometry import Geometry
from epose.policy.network import Policy

_MEMORY = 0.9  # the share of the earlier batches that the fit keeps at each step
_RIDGE = 1e-4


class TourCritic(nn.Module):
    """The baseline of equation 3: an instance's expected return, from its mean embedding."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, 1))

    def forward(self, encoding: Encoding) -> Tensor:
        """(B, 1). Tour lengths grow with the root of the number of nodes."""
        estimate = 1 + self.layers(encoding.embeddings.detach().mean(1))
        return -estimate * encoding.batch.nodes**0.5


class TwinQ(nn.Module):
    """Q(s, a) is a step's reward less the next state's cost to go, which is linear in its figures.

    Equation 2 is then a least-squares problem, and is solved instead of descended. Each twin learns
    from every other instance. Their Polyak average is the policy's `cost_to_go`.
    """

    weights: Tensor  # (2, F)
    moments: Tensor  # (2, F, F + 1) each figure's products with the others and with the targets

    def __init__(self, policy: Policy) -> None:
        super().__init__()
        count = policy.cost_to_go.weights.shape[1]
        self.register_buffer("weights", torch.zeros(TWINS, count))
        self.register_buffer("moments", torch.zeros(TWINS, count, count + 1, dtype=torch.float64))

    @torch.no_grad()
    def judge(
        self,
        policy: Policy,
        fresh: Experience,
        settings: ModelSettings,
        over_ranks: Callable[[Tensor], Tensor] = torch.clone,
    ) -> tuple[Tensor, Tensor]:
        """Learn from `fresh`. Returns each step's advantage (B, R, T), and the loss that is left.

        `over_ranks` sums a tensor over all ranks, so that they keep the same weights.
        """
        geometry, slow = Geometry(fresh.batch, policy.env), policy.cost_to_go
        figures = remaining_figures(geometry, fresh.states).unflatten(1, fresh.log_probs.shape[1:])
        rewards = policy.env.rewards(fresh.batch, fresh.walks)
        slow_costs = slow(figures)
        targets = slow_costs - losses.traced_errors(rewards, -slow_costs, settings.q_trace)

        # Only differences between walks matter to the policy, so only those are fitted.
        centred, targets = (_against_peers(x)[:, : settings.q_rollouts] for x in (figures, targets))
        self._fit(over_ranks(_twin_moments(centred, targets)))
        q_loss = losses.q_loss(twin_costs(self.weights, centred), targets)

        values = -twin_costs(self.weights, figures).amax(-1)
        misses = _against_peers(losses.traced_errors(rewards, values, 1.0))
        error = (misses / geometry.spacing).square().mean().sqrt()
        slow.follow(self.weights, error, settings.polyak)
        errors = losses.traced_errors(rewards, values, settings.advantage_trace)
        return _against_peers(errors), q_loss

    def _fit(self, moments: Tensor) -> None:
        self.moments.mul_(_MEMORY).add_(moments)
        squares = self.moments[..., :-1]
        ridge = (_RIDGE * squares.diagonal(dim1=1, dim2=2) + 1e-9).diag_embed()
        # Unlike `solve`, this does not make the host wait for a GPU.
        self.weights.copy_(torch.linalg.solve_ex(squares + ridge, self.moments[..., -1]).result)


def _twin_moments(figures: Tensor, costs: Tensor) -> Tensor:
    """(B, R, T, F), (B, R, T) -> (2, F, F + 1). The twins share a lone instance."""
    rows = torch.cat([figures, costs[..., None]], dim=-1).flatten(1, 2).double()
    products = rows[..., :-1].mT @ rows
    return torch.stack([products[twin % len(rows) :: TWINS].sum(0) for twin in range(TWINS)])


def _against_peers(values: Tensor) -> Tensor:
    """Less that step's mean over an instance's walks, or over lone walks. (B, R, T, ...)"""
    axis = 1 if values.shape[1] > 1 else 0
    if values.shape[axis] == 1:
        return values
    offsets = values - values.narrow(axis, 0, 1)  # exactly 0 for equals, or rounding gets fitted
    return offsets - offsets.mean(axis, keepdim=True)
