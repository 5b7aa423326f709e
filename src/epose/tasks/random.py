"""A small random generator (xorshift64*) whose state is an argument."""

import numpy as np

from epose.jit import inline


def random_state(generator: np.random.Generator) -> np.ndarray:
    return generator.integers(1, 2**63, size=1, dtype=np.uint64)


@inline
def uniform(state: np.ndarray) -> float:
    """A draw from [0, 1)."""
    bits = state[0]
    bits ^= bits >> np.uint64(12)
    bits ^= bits << np.uint64(25)
    bits ^= bits >> np.uint64(27)
    state[0] = bits
    return np.int64((bits * np.uint64(0x2545F4914F6CDD1D)) >> np.uint64(11)) * 2.0**-53


@inline
def below(state: np.ndarray, count: int) -> int:
    """A draw from 0..count-1."""
    return int(uniform(state) * count)
