"""The literature's seeded validation and test sets, and reference lengths for them."""

from importlib.resources import files

import numpy as np

from epose.envs import Arrays, Env, env_named
from epose.envs.vrp import SET_SIZE
from epose.errors import require

SEEDS = {"test": 1234, "validation": 4321}


def standard_set(
    problem: str | Env, size: int, count: int, split: str, distribution: str | None = None
) -> Arrays:
    """The first `count` instances of a fixed set. Only the default distribution has references."""
    require(1 <= count <= SET_SIZE, f"a standard set has 1 to {SET_SIZE} instances, not {count}")
    env, seed = env_named(problem), SEEDS[split]
    distribution = distribution or env.distributions[0]
    if distribution == env.distributions[0] and (found := env.standard_set(size, count, seed)):
        return found
    randoms = (np.random.default_rng([seed, row]) for row in range(count))
    return Arrays.join([env.generate(random, size, 1, distribution) for random in randoms])


def reference_name(problem: str, size: int, split: str) -> str:
    return f"{problem}{size}_{split}.txt"


def shipped_references(problem: str, size: int, count: int, split: str) -> tuple[np.ndarray, str]:
    """Of a standard set's first `count` instances, with NaN where there is none; and the solver."""
    lengths = np.full(count, np.nan)
    path = files("epose.datamodules") / "references" / reference_name(problem, size, split)
    if not path.is_file():
        return lengths, ""
    solver, *known = path.read_text().splitlines()
    lengths[: len(known)] = np.array(known[:count], float)
    return lengths, solver.removeprefix("# ")


def reference_lengths(problem: str, size: int, count: int, split: str) -> np.ndarray:
    return shipped_references(problem, size, count, split)[0]
