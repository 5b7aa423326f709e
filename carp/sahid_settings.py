"""What a user may set in SAHiD."""

from dataclasses import dataclass

from epose.errors import require


@dataclass(frozen=True)
class SahidSettings:
    route_pairs: int = 12  # tried by each merge-split
    patience: int = 10_000  # iterations without improvement before a worse solution is accepted
    threshold: float = 1.1  # which may cost this many times the best

    def __post_init__(self) -> None:
        require(self.route_pairs >= 0, f"route_pairs cannot be negative: {self.route_pairs}")
        require(self.patience >= 0, f"patience cannot be negative: {self.patience}")
        require(self.threshold >= 1, f"threshold must be at least 1, not {self.threshold}")
