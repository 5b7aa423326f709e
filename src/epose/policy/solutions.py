"""From the policy's walks to plans. Both number the depot 0 and the customers from 1."""

import numpy as np
from torch import Tensor

from epose.envs import Batch, Env
from epose.tasks.definition import DEPOT, Plan


def walks_to_plans(env: Env, batch: Batch, walks: Tensor) -> list[Plan]:
    """One plan for each row of `walks` (B, T + 1)."""
    amounts = env.amounts(batch, walks[:, None])
    amounts = batch.demand.gather(1, walks) if amounts is None else amounts[:, 0]
    plans = []
    for walk, units in zip(walks.cpu().numpy(), amounts.cpu().numpy(), strict=True):
        if not env.has_depot:
            walk = np.roll(walk, -int(walk.argmin()))
        walk, units = np.append(walk, DEPOT), np.append(units, 0)
        # The depot stays only where it closes a route.
        kept = (walk != DEPOT) | (np.append(DEPOT, walk[:-1]) != DEPOT)
        kept[-1] |= len(walk) == 2 and not env.has_depot  # a tour of one node
        plans.append(Plan(2 * walk[kept], units[kept]))
    return plans
