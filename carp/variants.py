"""The paper's four ways of choosing SAHiD's (alpha, beta)."""

from collections.abc import Callable

from numpy.random import Generator

from epose.tuning import FixedTuner, KdeTuner, RandomTuner, Tuner

ORIGINAL_POINT = (0.1, 0.1)

VARIANTS: dict[str, Callable[[Generator], Tuner]] = {
    "sahid": lambda _: FixedTuner(ORIGINAL_POINT),
    "random-sahid": lambda random: RandomTuner(2, random),
    "adaptive-sahid": lambda random: KdeTuner(2, random, discount=1.0),
    "opt-sahid": lambda random: KdeTuner(2, random),
}
