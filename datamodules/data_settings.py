"""What a run trains, validates and is tested on. conf/ explains each setting."""

from dataclasses import dataclass
from typing import Any

from epose.envs.vrp import SET_SIZE
from epose.envs.whole_loads import DEMAND_UNITS
from epose.errors import require, require_choice, require_ranges
from epose.problem.options import MAX_POLICY_NODES, require_within


@dataclass
class FileSettings:
    """How files are read, and where their references come from."""

    references: str | None = None
    search_seconds: float | None = None
    capacity: float | None = None
    demand_units: str = "auto"

    def __post_init__(self) -> None:
        require_choice("data.demand_units", self.demand_units, DEMAND_UNITS)
        require_ranges(self, "data.", search_seconds=(0.001, None), capacity=(1e-12, None))


@dataclass
class DataSettings(FileSettings):
    size: int = 50
    min_size: int | None = None
    distribution: str | None = None
    batch_size: int = 24
    validation_count: int = 128
    epoch_steps: int = 40
    train_file: Any = None  # a file, folder or pattern, or a list of them
    val_file: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within(self.size, MAX_POLICY_NODES, "nodes (data.size)")
        require_ranges(self, "data.", size=(3, None), min_size=(3, self.size))
        require_ranges(self, "data.", batch_size=(1, None), validation_count=(1, SET_SIZE))
        require_ranges(self, "data.", epoch_steps=(1, None))


@dataclass
class EvaluationData(FileSettings):
    size: int | None = None
    count: int | None = None
    distribution: str | None = None
    file: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_ranges(self, "data.", size=(1, None), count=(1, None))
        require(not (self.file and self.size), "give data.file or data.size, not both")
