"""From the policy's walks to plans. Both number the depot 0 and the customers from 1."""

import numpy as np

from epose.envs import Arrays, Env
from epose.tasks.definition import DEPOT, Plan


def walk_to_plan(env: Env, one: Arrays, walk: np.ndarray) -> Plan:
    """`one` is a single instance, with its loads in units."""
    if not env.has_depot:
        customers = np.roll(walk, -int(walk.argmin()))[1:]
        return Plan(2 * np.append(customers, DEPOT), np.zeros(len(walk), np.int64))
    amounts = env.amounts(one, walk)
    units = np.append(one.demand[walk] if amounts is None else amounts, 0)
    walk = np.append(walk, DEPOT)
    # The depot stays only where it closes a route.
    kept = (walk != DEPOT) | (np.append(DEPOT, walk[:-1]) != DEPOT)
    return Plan(2 * walk[kept], units[kept])
