"""Scoring each distinct state once. Samples from a trained policy meet in the same states often."""

import math
from functools import cache

import torch
from torch import Tensor

from epose.envs import State

_MERGE_FROM_ROLLOUTS = 200
_WORTHWHILE_SHARE = 0.85  # of distinct states
_PAUSE_STEPS = 12


class Merger:
    """Follows many walks on one instance, and pauses while too few states are equal."""

    def __init__(self, start: State) -> None:
        instances, rollouts = start.current.shape
        can_help = start.current.is_cpu and instances == 1 and rollouts >= _MERGE_FROM_ROLLOUTS
        self.pause = 0 if can_help else math.inf  # steps until the next try

    def __call__(self, state: State) -> tuple[State, Tensor | slice]:
        if self.pause:
            self.pause -= 1
            return state, slice(None)
        distinct, positions = _distinct_states(state)
        if distinct.current.numel() > _WORTHWHILE_SHARE * len(positions):
            self.pause = _PAUSE_STEPS
        return distinct, positions


def _distinct_states(state: State) -> tuple[State, Tensor]:
    """One instance's different states (1, U), and each state's position among them (S,)."""
    count = state.current.shape[1]
    rows = torch.cat([field.reshape(count, -1).long() for field in state if field is not None], 1)
    # Comparing whole rows is far slower, and 64-bit hashes all but never collide.
    keys, positions = rows.mul_(_hash_factors(rows.shape[1])).sum(1).unique(return_inverse=True)
    examples = torch.empty_like(keys).scatter_(0, positions, torch.arange(count))
    return state.select(examples[None]), positions


@cache
def _hash_factors(count: int) -> Tensor:
    return torch.randint(-(2**63), 2**63 - 1, (count,), generator=torch.Generator().manual_seed(0))
