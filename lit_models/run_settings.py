"""Typed and checked settings of a run. The files in conf/ hold and explain the values."""

import math
import re
from dataclasses import asdict, dataclass, field
from typing import Any

from epose.datamodules.data_settings import DataSettings, EvaluationData
from epose.envs import env_named
from epose.errors import require, require_choice, require_ranges
from epose.lit_models.devices import ACCELERATORS
from epose.lit_models.model_settings import ModelSettings
from epose.policy.decoding import DecodeSettings, strategy_named
from epose.policy.policy_settings import PolicySettings
from epose.system.units import seconds_of

PRECISIONS = ("32-true", "bf16-mixed")


@dataclass
class TrainerSettings:
    max_time: str | None = "10min"
    max_steps: int | None = None
    accelerator: str = "auto"
    devices: Any = 1
    num_nodes: int = 1
    threads: int | None = None
    precision: str = "32-true"
    val_check_interval: Any = 40
    extra: dict[str, Any] = field(default_factory=dict)  # any other argument of the Trainer

    def __post_init__(self) -> None:
        self.precision = {"32": "32-true", "bf16": "bf16-mixed"}.get(self.precision, self.precision)
        self.max_steps = None if self.max_steps == -1 else self.max_steps
        require_choice("trainer.accelerator", self.accelerator, ACCELERATORS)
        require_choice("trainer.precision", self.precision, PRECISIONS)
        counts = ("max_steps", "num_nodes", "threads")
        require_ranges(self, "trainer.", **dict.fromkeys(counts, (1, None)))
        numbers = self.devices if isinstance(self.devices, list) else []
        require(
            self.devices in ("auto", -1)
            or (isinstance(self.devices, int) and self.devices >= 1)
            or (numbers and all(isinstance(n, int) and n >= 0 for n in numbers)),
            f"trainer.devices={self.devices} must be at least 1, auto, or a list such as [0,1]",
        )
        interval = self.val_check_interval
        require(
            isinstance(interval, int | float) and interval > 0,
            f"trainer.val_check_interval={interval} must be at least 1, or a share of an epoch",
        )
        require(
            self.max_seconds or self.max_steps or self.extra.get("max_epochs"),
            "set trainer.max_time or trainer.max_steps",
        )

    @property
    def max_seconds(self) -> int | None:
        if self.max_time is None:
            return None
        seconds = 0.0
        if re.fullmatch(r"\d+:\d+:\d+:\d+", self.max_time):
            days, hours, minutes, seconds = map(int, self.max_time.split(":"))
            seconds += ((days * 24 + hours) * 60 + minutes) * 60
        elif self.max_time[-1:].isalpha():
            seconds = seconds_of(self.max_time, "trainer.max_time")
        require(
            seconds,
            f"trainer.max_time={self.max_time}: write a time above 0, as 10min or DD:HH:MM:SS",
        )
        return math.ceil(seconds)


@dataclass
class TrainSettings:
    problem: str = "tsp"
    seed: int = 0
    out_dir: str | None = None
    ckpt: str | None = None
    init: str | None = None
    logger: str = "csv"
    imports: list[str] = field(default_factory=list)
    tuned_for: str = "cpu"
    experiment_name: str | None = None  # filled in, so that resuming with another can undo it
    ranks_were_chosen: bool = False  # filled in: the run may go on with fewer where they do not fit
    data: DataSettings = field(default_factory=DataSettings)
    policy: PolicySettings = field(default_factory=PolicySettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)

    def __post_init__(self) -> None:
        distributions = env_named(self.problem).distributions
        require_choice(
            "data.distribution", self.data.distribution or distributions[0], distributions
        )
        require_choice("logger", self.logger, ("csv", "wandb", "tensorboard"))
        require_ranges(self, "", seed=(0, 1e18))
        require(
            self.model.rule != "epose" or self.data.batch_size % self.model.fresh_updates == 0,
            f"data.batch_size={self.data.batch_size} must be a multiple of "
            f"model.fresh_updates={self.model.fresh_updates}",
        )

    def as_config(self) -> dict[str, Any]:
        """As a config file has it."""
        config = asdict(self)
        config["trainer"] |= config["trainer"].pop("extra")
        return config


@dataclass
class EvaluationSettings(DecodeSettings):
    ckpt: str | None = None
    problem: str | None = None
    imports: list[str] = field(default_factory=list)
    decode: str = "greedy"
    accelerator: str = "auto"
    out_dir: str | None = None
    data: EvaluationData = field(default_factory=EvaluationData)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.ckpt, "name the weights to test: ckpt=FILE or ckpt=pretrained/tsp")
        require_choice("accelerator", self.accelerator, ACCELERATORS)
        strategy_named(self.decode)

    @property
    def decoding(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in asdict(DecodeSettings())}
