"""Batched environments. They own masks and features, so the network never asks what it solves."""

from epose.envs.base import Batch, Env, State
from epose.envs.tsp import TspEnv
from epose.envs.vrp import CvrpEnv, SdvrpEnv

ENVS: dict[str, Env] = {"tsp": TspEnv(), "cvrp": CvrpEnv(), "sdvrp": SdvrpEnv()}

__all__ = ["ENVS", "Batch", "Env", "State"]
