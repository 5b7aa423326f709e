"""Which method suits an instance."""

from pathlib import Path

from epose.errors import require
from epose.problem.instance import Instance
from epose.problem.options import MAX_REQUIRED_EDGES, require_within
from epose.solving.methods import METHODS, SAHID_METHODS


def choose_method(instance: Instance, method: str, ckpt: str | Path | None = None) -> str:
    """The method that `method` stands for, if it suits the instance."""
    require(method in METHODS, f"unknown method {method!r}; choose from {', '.join(METHODS)}")
    if method == "auto":
        method = "search" if ckpt is None else "hybrid"
    require(ckpt is None or method in ("policy", "hybrid"), "--ckpt is for policy and hybrid only")
    if method in SAHID_METHODS:
        require(
            instance.problem in ("carp", "cvrp") and instance.vehicles is None,
            f"{method} solves carp and cvrp with no fleet limit; use --method search",
        )
        require_within(instance.size, MAX_REQUIRED_EDGES, f"stops for {method}")
    require(
        method != "policy" or not (instance.vehicles or instance.max_length),
        "a policy knows no fleet or length limit; use --method hybrid or search",
    )
    return method
