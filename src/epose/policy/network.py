"""The policy: an encoder that runs once per instance, and a decoder that runs once per step."""

from typing import TYPE_CHECKING, Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from epose.envs import Batch, Env, State
from epose.policy.cost_to_go import CostToGo
from epose.policy.decoder import Decoder, Encoding
from epose.policy.encoder import Encoder
from epose.policy.geometry import Geometry
from epose.policy.policy_settings import PolicySettings
from epose.system.plugins import find

if TYPE_CHECKING:
    from epose.policy.array_solving import Found

# glibc hands large blocks back to the system until it has seen one this large freed. Without the
# page faults that follow, a beam with the shipped weights is 1.3 times as fast.
torch.empty(31 * 2**20, dtype=torch.uint8)


class Policy(nn.Module):
    def __init__(self, env: Env, settings: PolicySettings | None = None) -> None:
        super().__init__()
        self.env, self.settings = env, settings or PolicySettings()
        encoder = find("policy.encoder", self.settings.encoder, {"attention": Encoder}, Encoder)
        decoder = find("policy.decoder", self.settings.decoder, {"pointer": Decoder}, Decoder)
        feature_count = env.node_features(env.example.batch()).shape[-1]
        self.encoder: Encoder = encoder(self.settings, feature_count)
        self.decoder: Decoder = decoder(env, self.settings)
        self.cost_to_go = CostToGo(env)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def network_weights(self) -> dict[str, Tensor]:
        """What a new run can start from. It fits a critic of its own."""
        return {
            name: w for name, w in self.state_dict().items() if not name.startswith("cost_to_go.")
        }

    def encode(self, batch: Batch) -> Encoding:
        geometry = Geometry(batch, self.env, self.settings.relaxation_rounds)
        return self.decoder.prepare(geometry, self.encoder(self.env.node_features(batch), geometry))

    def logits(self, encoding: Encoding, state: State, mask: Tensor) -> Tensor:
        """Unnormalised log-probabilities, hugely negative where `mask` is 0. (B, S, N)"""
        return self.decoder(encoding, state, mask)

    def solve(self, coords: ArrayLike, decode: str = "greedy", **fields: Any) -> "Found":
        """Walks for instances in any units: `coords` is (B, N, 2), or (N, 2) for a batch of one.

        `fields` are the environment's, such as demands and capacity; demand_units; and the
        settings of `DecodeSettings`.
        """
        from epose.policy.array_solving import solve_arrays

        return solve_arrays(self, coords, decode, fields)
