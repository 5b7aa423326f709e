"""Which method suits an instance."""

from pathlib import Path

import numpy as np

from epose.errors import InputError, require
from epose.problem.instance import Instance
from epose.problem.options import MAX_MATRIX_EDGES, require_within
from epose.solving.methods import METHODS, SAHID_METHODS


def choose_method(instance: Instance, method: str, ckpt: str | Path | None = None) -> str:
    """The method that `method` stands for, if it suits the instance."""
    require(method in METHODS, f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if method == "auto":
        method = "search" if ckpt is None else "hybrid"
    require(ckpt is None or method in ("policy", "hybrid"), "--ckpt is for policy and hybrid only")
    if method != "search" and (features := _features(instance)):
        raise InputError(f"{method} cannot plan with {', '.join(features)}; use --method search")
    if method in SAHID_METHODS:
        require(
            instance.problem in ("carp", "cvrp") and instance.vehicles is None,
            f"{method} solves carp and cvrp with no fleet limit; use --method search",
        )
        require_within(instance.size, MAX_MATRIX_EDGES, f"stops for {method}")
    require(
        method != "policy" or not (instance.vehicles or instance.max_length),
        "a policy knows no fleet or length limit; use --method hybrid or search",
    )
    return method


def _features(instance: Instance) -> list[str]:
    """The names of what the instance has beyond a textbook problem."""
    if (rules := instance.rules) is None:
        return []
    fleet = rules.vehicles
    present = {
        "time windows": np.isfinite(rules.closes).any() or rules.opens.any(),
        "release times": rules.release.any(),
        "shifts": any(min(kind.latest, kind.max_duration) < np.inf for kind in fleet),
        "several vehicle types or depots": len(fleet) > 1,
        "routes that end elsewhere": any(kind.start != kind.end for kind in fleet),
        "vehicle costs": any(k.fixed_cost or k.time_cost or k.distance_cost != 1 for k in fleet),
        "several loads": len(rules.load_names) > 1,
        "pickups": rules.pickups.any(),
        "reloads": bool(rules.sites),
        "optional work": np.isfinite(rules.prizes).any(),
        "skills": not rules.allowed.all(),
        "balance": rules.balance,
        "a plan to start from": bool(rules.given),
    }
    return [name for name, is_present in present.items() if is_present] or [
        "times or a named fleet"
    ]
