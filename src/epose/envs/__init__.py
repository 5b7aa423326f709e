"""Batched environments. Each owns its problem, so the network never asks what it solves."""

from epose.envs.cvrptw import CvrptwEnv
from epose.envs.environment import Env
from epose.envs.fields import Arrays, Batch, State
from epose.envs.survey import Survey
from epose.envs.tsp import TspEnv
from epose.envs.vrp import CvrpEnv, SdvrpEnv
from epose.system.plugins import find

ENVS: dict[str, Env] = {env.name: env for env in (TspEnv(), CvrpEnv(), SdvrpEnv(), CvrptwEnv())}


def env_named(problem: str | Env | type[Env]) -> Env:
    """A built-in environment, or one of the user's own."""
    found = find("problem", problem, ENVS, Env) if isinstance(problem, str) else problem
    return found if isinstance(found, Env) else found()


__all__ = [
    "ENVS",
    "Arrays",
    "Batch",
    "CvrpEnv",
    "CvrptwEnv",
    "Env",
    "SdvrpEnv",
    "State",
    "Survey",
    "TspEnv",
    "env_named",
]
