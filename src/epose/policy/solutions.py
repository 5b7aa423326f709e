"""From the policy's walks to solutions in an instance's own terms."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from epose.envs import Batch, Env
from epose.model.instance import NodeInstance
from epose.model.solution import Route, Solution


def depot_first(instance: NodeInstance) -> np.ndarray:
    """The instance's positions in the order in which the policy numbers its nodes."""
    return np.append(instance.depot, np.delete(np.arange(instance.size), instance.depot))


def walks_to_solutions(
    env: Env, batch: Batch, walks: Tensor, instances: Sequence[NodeInstance]
) -> list[Solution]:
    """Unchecked solutions, one for each row of `walks` (B, T + 1)."""
    amounts = env.amounts(batch, walks[:, None])
    all_units = [None] * len(walks) if amounts is None else amounts[:, 0].cpu().numpy()
    solutions = []
    for instance, walk, units in zip(instances, walks.cpu().numpy(), all_units, strict=True):
        stops, routes = depot_first(instance)[walk], []
        cuts = np.flatnonzero(walk == 0).tolist() if env.has_depot else []
        for after, before in zip([-1, *cuts], [*cuts, len(walk)], strict=True):
            part = slice(after + 1, before)
            given = None if units is None else [instance.loads.quantity(u) for u in units[part]]
            routes.append(Route([instance.ids[stop] for stop in stops[part]], given))
        solutions.append(Solution(instance.problem, routes))
    return solutions
