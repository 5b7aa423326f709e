"""How a policy learns. conf/model explains each setting."""

from dataclasses import dataclass, field
from typing import Any

from epose.errors import require, require_choice, require_ranges


@dataclass
class ModelSettings:
    rule: str = "epose"
    rollouts: int | None = 16
    distinct_starts: bool = False
    optimizer: str = "soap"
    learning_rate: float = 0.003
    local_rate_factor: float = 8.0
    final_rate_factor: float = 0.03
    rate_steps: int | None = 25
    max_grad_norm: float = 1.0
    fresh_updates: int = 4
    replay_updates: int = 12
    replay_capacity: int = 100000
    replay_symmetries: bool = True
    max_ratio: float = 4.0
    leash: float = 0.3
    transition_share: float = 0.2
    searched_share: float = 0.0
    baseline: str = "shared"
    q_weight: float = 1.0
    q_rollouts: int | None = None
    q_trace: float = 1.0
    advantage_trace: float = 0.98
    polyak: float = 0.05
    critic_rate: float = 0.003
    temperature: float = 0.01
    temperature_rate: float = 0.008
    entropy_start: float = 0.2
    entropy_end: float = 0.06
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_choice("model.baseline", self.baseline, ("shared", "critic"))
        require_choice("model.optimizer", self.optimizer, ("soap", "adam"))
        shares = (
            "final_rate_factor q_weight searched_share q_trace advantage_trace polyak "
            "entropy_start entropy_end"
        )
        rates = "learning_rate critic_rate temperature_rate"
        counts = "rate_steps rollouts fresh_updates replay_capacity q_rollouts max_ratio"
        require_ranges(
            self,
            "model.",
            **dict.fromkeys(f"{shares} {rates}".split(), (0, 1)),
            **dict.fromkeys(counts.split(), (1, None)),
            **dict.fromkeys(("replay_updates", "local_rate_factor", "leash"), (0, None)),
            **dict.fromkeys(("temperature", "max_grad_norm"), (1e-9, None)),
            transition_share=(0.001, 1),
        )
        shares_baseline = self.rule == "pomo" or (self.rule, self.baseline) == ("epose", "shared")
        require(
            self.rollouts != 1 or not shares_baseline,
            "model.rollouts=1 leaves nothing to share a baseline with; raise it, "
            "or set model.baseline=critic",
        )
