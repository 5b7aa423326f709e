"""The shape of the policy network. conf/policy explains each setting."""

from dataclasses import dataclass

from epose.errors import require


@dataclass
class PolicySettings:
    width: int
    layers: int
    heads: int
    feed_forward: int
    norm: str
    glimpse: bool
    distance_bias: bool
    local_choices: int
    local_width: int
    local_layers: int
    local_heads: int

    def __post_init__(self) -> None:
        for name in (
            "width",
            "heads",
            "feed_forward",
            "local_width",
            "local_layers",
            "local_heads",
        ):
            require(getattr(self, name) >= 1, f"policy.{name} must be at least 1")
        for name in ("layers", "local_choices"):
            require(getattr(self, name) >= 0, f"policy.{name} cannot be negative")
        require(
            self.width % self.heads == 0,
            f"policy.width={self.width} must be a multiple of policy.heads={self.heads}",
        )
        require(self.norm in ("layer", "batch"), f"policy.norm={self.norm}: use layer or batch")
