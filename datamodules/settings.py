"""What a run trains and validates on. conf/data explains each setting."""

from dataclasses import dataclass

from epose.datamodules.generators import DISTRIBUTIONS
from epose.datamodules.standard import SET_SIZE
from epose.errors import require_choice, require_ranges
from epose.problem.options import MAX_POLICY_NODES, require_within


@dataclass
class DataSettings:
    size: int
    min_size: int | None
    distribution: str
    batch_size: int
    validation_count: int

    def __post_init__(self) -> None:
        require_within(self.size, MAX_POLICY_NODES, "nodes (data.size)")
        require_ranges(self, "data.", size=(3, None), min_size=(3, self.size))
        require_ranges(self, "data.", batch_size=(1, None), validation_count=(1, SET_SIZE))
        require_choice("data.distribution", self.distribution, DISTRIBUTIONS)
