"""The shape of the policy network. conf/policy explains each setting."""

from dataclasses import dataclass

from epose.errors import require, require_choice, require_ranges


@dataclass
class PolicySettings:
    width: int = 64
    layers: int = 1
    heads: int = 4
    feed_forward: int = 256
    norm: str = "layer"
    glimpse: bool = False
    distance_bias: bool = True
    local_choices: int = 8
    local_width: int = 48
    local_layers: int = 2
    local_heads: int = 4
    relaxation_rounds: int = 0
    encoder: str = "attention"
    decoder: str = "pointer"

    def __post_init__(self) -> None:
        sizes = ("width", "heads", "feed_forward", "local_width", "local_layers", "local_heads")
        require_ranges(self, "policy.", **dict.fromkeys(sizes, (1, None)))
        require_ranges(
            self, "policy.", layers=(0, None), local_choices=(0, None), relaxation_rounds=(0, 1000)
        )
        require(
            self.width % self.heads == 0,
            f"policy.width={self.width} must be a multiple of policy.heads={self.heads}",
        )
        require_choice("policy.norm", self.norm, ("layer", "batch"))
