"""Typed and checked settings of a run. The files in conf/ hold and explain the values."""

import re
from dataclasses import dataclass

from epose.datamodules.settings import DataSettings
from epose.envs import ENVS
from epose.errors import InputError, require, require_choice, require_ranges
from epose.policy.decoding import STRATEGIES
from epose.policy.settings import PolicySettings

ACCELERATORS = ("auto", "cpu", "cuda")


@dataclass
class ModelSettings:
    rule: str
    rollouts: int
    distinct_starts: bool
    optimizer: str
    learning_rate: float
    local_rate_factor: float
    final_rate_factor: float
    max_grad_norm: float
    fresh_updates: int
    replay_updates: int
    replay_capacity: int
    replay_symmetries: bool
    max_ratio: float
    transition_share: float
    searched_share: float
    baseline: str
    q_weight: float
    q_rollouts: int
    q_trace: float
    polyak: float
    critic_rate: float
    temperature: float
    temperature_rate: float
    entropy_start: float
    entropy_end: float

    def __post_init__(self) -> None:
        require_choice("model.rule", self.rule, ("epose", "pomo", "attention_model"))
        require_choice("model.baseline", self.baseline, ("shared", "critic"))
        require_choice("model.optimizer", self.optimizer, ("soap", "adam"))
        shares = (
            "final_rate_factor q_weight searched_share q_trace polyak entropy_start entropy_end"
        )
        rates = "learning_rate critic_rate temperature_rate"
        counts = "rollouts fresh_updates replay_capacity q_rollouts max_ratio"
        require_ranges(
            self,
            "model.",
            **dict.fromkeys(f"{shares} {rates}".split(), (0, 1)),
            **dict.fromkeys(counts.split(), (1, None)),
            **dict.fromkeys(("replay_updates", "local_rate_factor"), (0, None)),
            **dict.fromkeys(("temperature", "max_grad_norm"), (1e-9, None)),
            transition_share=(0.001, 1),
        )
        shares_baseline = self.rule == "pomo" or (self.rule, self.baseline) == ("epose", "shared")
        require(
            self.rollouts > 1 or not shares_baseline,
            "model.rollouts=1 leaves nothing to share a baseline with; raise it, "
            "or set model.baseline=critic",
        )


@dataclass
class TrainerSettings:
    max_time: str | None
    max_steps: int | None
    accelerator: str
    devices: int
    num_nodes: int
    threads: int | None
    precision: str
    val_check_interval: int

    def __post_init__(self) -> None:
        require_choice("trainer.accelerator", self.accelerator, ACCELERATORS)
        require_choice("trainer.precision", self.precision, ("32-true", "bf16-mixed"))
        counts = "max_steps devices num_nodes threads val_check_interval"
        require_ranges(self, "trainer.", **dict.fromkeys(counts.split(), (1, None)))
        require(self.max_seconds or self.max_steps, "set trainer.max_time or trainer.max_steps")

    @property
    def max_seconds(self) -> int | None:
        if self.max_time is None:
            return None
        if not re.fullmatch(r"(?=.*[1-9])\d+:\d+:\d+:\d+", self.max_time):
            raise InputError(
                f"trainer.max_time={self.max_time}: write a time above 0 as DD:HH:MM:SS"
            )
        days, hours, minutes, seconds = map(int, self.max_time.split(":"))
        return ((days * 24 + hours) * 60 + minutes) * 60 + seconds


@dataclass
class TrainSettings:
    problem: str
    seed: int
    out_dir: str | None
    ckpt: str | None
    init: str | None
    logger: str
    data: DataSettings
    policy: PolicySettings
    model: ModelSettings
    trainer: TrainerSettings

    def __post_init__(self) -> None:
        require_choice("problem", self.problem, tuple(ENVS))
        require_choice("logger", self.logger, ("csv", "wandb"))
        require_ranges(self, "", seed=(0, 1e18))
        require(
            self.model.rule != "epose" or self.data.batch_size % self.model.fresh_updates == 0,
            f"data.batch_size={self.data.batch_size} must be a multiple of "
            f"model.fresh_updates={self.model.fresh_updates}",
        )


@dataclass
class EvaluationData:
    size: int | None
    count: int | None
    file: str | None

    def __post_init__(self) -> None:
        require_ranges(self, "data.", size=(1, None), count=(1, None))
        require(not (self.file and self.size), "give data.file or data.size, not both")


@dataclass
class EvaluationSettings:
    ckpt: str | None
    problem: str | None
    decode: str
    samples: int
    seed: int
    accelerator: str
    out_dir: str | None
    data: EvaluationData

    def __post_init__(self) -> None:
        require(self.ckpt, "name the weights to test: ckpt=FILE or ckpt=pretrained/tsp")
        require_choice("decode", self.decode, STRATEGIES)
        require_choice("accelerator", self.accelerator, ACCELERATORS)
        require_ranges(self, "", samples=(1, 100_000), seed=(0, 1e18))
