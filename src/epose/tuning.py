"""Online parameter control behind one ask/tell interface. Nothing here knows about routing.

Points lie in the open unit cube; the caller maps them to its own ranges::

    tuner = KdeTuner(dimensions=2, random=numpy.random.default_rng(0))
    while searching:
        point = tuner.ask()
        tuner.tell(point, success=step(*point))
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from epose.errors import require


class Tuner(Protocol):
    def ask(self) -> np.ndarray:
        """The parameters to use next."""

    def tell(self, point: np.ndarray, success: bool) -> None:
        """Report whether `point` led to an improvement."""


@dataclass
class FixedTuner:
    """Always the same point."""

    point: Sequence[float]

    def ask(self) -> np.ndarray:
        return np.array(self.point)

    def tell(self, point: np.ndarray, success: bool) -> None:
        """Outcomes change nothing."""


@dataclass
class RandomTuner:
    """Always a uniform draw."""

    dimensions: int
    random: np.random.Generator

    def ask(self) -> np.ndarray:
        return self.random.random(self.dimensions)

    def tell(self, point: np.ndarray, success: bool) -> None:
        """Outcomes change nothing."""


@dataclass
class KdeTuner(RandomTuner):
    """ERW-KDE (Huang, Li and Yao, equation 3), or plain KDE with `discount=1`.

    Draws are uniform until there are `warm_up` successes x_1..x_n. From then on their density
    is proportional to the sum of discount^(n-i) N(x; x_i, bandwidth^2 I), inside the cube.
    """

    discount: float = 0.9
    bandwidth: float = 0.2
    warm_up: int = 10
    successes: list[np.ndarray] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        require(0 < self.discount <= 1, f"discount must be in (0, 1], not {self.discount}")
        require(0 < self.bandwidth <= 1, f"bandwidth must be in (0, 1], not {self.bandwidth}")
        require(self.warm_up >= 1, f"warm_up must be at least 1, not {self.warm_up}")

    def ask(self) -> np.ndarray:
        if len(self.successes) < self.warm_up:
            return super().ask()
        while True:
            point = self.random.normal(self.successes[-1 - self._draw_age()], self.bandwidth)
            if point.min() > 0 and point.max() < 1:
                return point

    def tell(self, point: np.ndarray, success: bool) -> None:
        if success:
            self.successes.append(point)

    def _draw_age(self) -> int:
        if self.discount == 1:
            return int(self.random.integers(len(self.successes)))
        # A geometric draw taken modulo n has exactly the weights discount^age on 0..n-1.
        return int(self.random.geometric(1 - self.discount) - 1) % len(self.successes)
