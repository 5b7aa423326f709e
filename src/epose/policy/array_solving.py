"""Decoding a user's own arrays, in their own units."""

from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike

from epose.envs import Arrays
from epose.errors import InputError, require
from epose.policy.decoding import DecodeSettings, chunk_shape, decode
from epose.policy.network import Policy
from epose.policy.rollout import log_probability
from epose.problem.options import MAX_POLICY_NODES, require_within


class Found(NamedTuple):
    walks: np.ndarray  # (B, T) a tour's nodes, or from the depot 0 and back, padded with it
    costs: np.ndarray  # (B,) in the units of the input
    log_probs: np.ndarray  # (B,) of the whole walk under the policy, given its first node


def solve_arrays(policy: Policy, coords: ArrayLike, strategy: str, given: dict[str, Any]) -> Found:
    env, demand_units = policy.env, given.pop("demand_units", "auto")
    names = {field.name for field in fields(DecodeSettings)} & given.keys()
    settings = {name: given.pop(name) for name in names}
    if "demands" in given:
        given["demand"] = given.pop("demands")
    given = {name: _numbers(name, value) for name, value in given.items() if value is not None}
    points = _numbers("coords", coords).astype(float)
    require(
        points.ndim in (2, 3) and points.shape[-1] == 2 and points.size,
        f"coords must have the shape (instances, nodes, 2) or (nodes, 2), not {points.shape}",
    )
    require_within(points.shape[-2], MAX_POLICY_NODES, "nodes")
    arrays = env.accept(
        Arrays(coords=points.reshape(-1, *points.shape[-2:]), **given), demand_units
    )
    return found_on(policy, arrays, strategy, **settings)


def found_on(policy: Policy, arrays: Arrays, strategy: str, **settings: Any) -> Found:
    env = policy.env
    batch = env.in_unit_square(arrays).batch().to(policy.device)
    was_training = policy.training
    try:
        walks = decode(policy.eval(), batch, strategy, **settings)[0]
        if env.has_depot:  # a multistart walk begins at its first customer
            padded = torch.nn.functional.pad(walks, (1, 1))
            walks = torch.where(walks[:, :1] == 0, padded.roll(-1, 1), padded)
        rows = torch.arange(batch.size, device=policy.device).split(chunk_shape(batch)[0])
        log_probs = torch.cat([log_probability(policy, batch.select(r), walks[r]) for r in rows])
    finally:
        policy.train(was_training)
    costs = env.costs(arrays.batch(torch.float64), walks.cpu()[:, None])[:, 0]
    return Found(*(tensor.cpu().numpy() for tensor in (walks, costs, log_probs)))


def _numbers(name: str, values: Any) -> np.ndarray:
    try:
        array = np.asarray(values.detach().cpu() if isinstance(values, torch.Tensor) else values)
        return array if array.dtype.kind in "fiub" else array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from None
