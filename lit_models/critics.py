"""The critics. They read the policy's embeddings, but never send gradients into them."""

import torch
from torch import Tensor, nn

from epose.envs import Env, State
from epose.envs.tensors import take_rows
from epose.policy.decoder import Encoding, context_width

TWINS = 2
_POINTER_WIDTH = 8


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
    """Two independent estimates of Q(s, a), evaluated side by side.

    Q is a state's value plus an action's advantage. The value is minus a learned cost for each
    pending node and for the way home. The advantage is centred under the policy.
    """

    def __init__(self, env: Env, width: int) -> None:
        super().__init__()
        self.env = env
        # Per twin: a node's cost while pending and while current, then its query and its key.
        self.from_node = nn.Linear(width, TWINS * (2 + 2 * _POINTER_WIDTH))
        # Per twin: the context's cost, and weights on the way home, the step and the preference.
        self.from_context = nn.Linear(context_width(env, width), TWINS * 4)
        with torch.no_grad():
            for parameter in self.parameters():
                parameter.mul_(0.1)

    def forward(self, encoding: Encoding, state: State, log_probs: Tensor) -> Tensor:
        """(2, B, S, N), given the policy's `log_probs` (B, S, N)."""
        batch, embeddings = encoding.batch, encoding.embeddings.detach()
        nodes = self.from_node(embeddings)
        here = _by_twin(take_rows(nodes, state.current))
        nodes = _by_twin(nodes)
        contexts = self.from_context(self.env.contexts(embeddings))
        context = _by_twin(take_rows(contexts, self.env.context_index(batch, state)))
        context_cost, home_weight, step_weight, preference_weight = context.split(1, dim=-1)

        unit = batch.nodes**-0.5
        steps = take_rows(encoding.geometry.lengths, state.current)
        home = steps.gather(2, state.anchor[..., None])
        pending_cost = state.pending @ (0.8 + 0.3 * nodes[..., :1])
        value = -unit * (pending_cost + here[..., 1:2] + context_cost) - (0.5 + home_weight) * home

        advantage = here[..., 2 : 2 + _POINTER_WIDTH] @ (unit * nodes[..., -_POINTER_WIDTH:]).mT
        advantage = advantage.addcmul(step_weight, steps, value=-0.3)
        advantage = advantage.addcmul(preference_weight, log_probs.clamp(min=-8), value=0.1 * unit)
        centre = (log_probs.exp() * advantage).sum(-1, keepdim=True)
        return advantage + (value - centre)

    @torch.no_grad()
    def follow(self, online: "TwinQ", rate: float) -> None:
        """Polyak averaging."""
        for own, other in zip(self.parameters(), online.parameters(), strict=True):
            own.lerp_(other, rate)


def _by_twin(rows: Tensor) -> Tensor:
    """(B, M, 2 F) -> (2, B, M, F)"""
    return rows.unflatten(-1, (TWINS, -1)).permute(2, 0, 1, 3)
