"""The critic that ships with a policy: what the rest of a walk will cost."""

import torch
from torch import Tensor, nn

from epose.envs import Env, State
from epose.jit import announcing_compilation
from epose.policy.geometry import Geometry

TWINS = 2
_LEAST_ERROR = 0.1  # walks that are all alike show none


def remaining_figures(geometry: Geometry, state: State) -> Tensor:
    """The environment's figures and a constant, which are all 0 once a walk is over. (B, S, F)"""
    env, survey = geometry.env, geometry.survey
    figures = [*env.remaining_figures(survey, state), survey.spacing.expand(state.current.shape)]
    is_over = env.done(survey.batch, state) & (state.current == state.anchor)
    return torch.stack(figures, dim=-1).masked_fill_(is_over[..., None], 0)


def twin_costs(weights: Tensor, figures: Tensor) -> Tensor:
    """(2, F), (..., F) -> (..., 2). Autocast would take a product's digits."""
    return (figures[..., None, :] * weights).sum(-1)


class CostToGo(nn.Module):
    """Two estimates that are linear in the figures. They compare the states of one instance."""

    weights: Tensor  # (2, F); all 0 under a learning rule that does not fit them
    precision: Tensor  # the node spacing over their typical error, or 0

    def __init__(self, env: Env) -> None:
        super().__init__()
        batch = env.example.batch()
        state = env.reset(batch, env.default_first(batch)[:, None])
        with announcing_compilation("the critic's trees"):
            count = remaining_figures(Geometry(batch, env), state).shape[-1]
        self.register_buffer("weights", torch.zeros(TWINS, count))
        self.register_buffer("precision", torch.zeros(()))

    def forward(self, figures: Tensor) -> Tensor:
        """The more cautious of the two. (..., F) -> (...)"""
        return twin_costs(self.weights, figures).amax(-1)

    def follow(self, weights: Tensor, error: Tensor, rate: float) -> None:
        """Polyak averaging, which starts from the first fit. `error` is in node spacings."""
        share = torch.where(self.precision > 0, rate, 1.0)
        self.weights.lerp_(weights, share)
        self.precision.lerp_(1 / error.clamp(min=_LEAST_ERROR), share)
