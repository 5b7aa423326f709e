"""Learning rules as Lightning modules, and the runs that train and test them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from epose.lit_models.baselines import AttentionModel, Pomo, Reinforce
    from epose.lit_models.epose import Epose
    from epose.lit_models.routing_module import RoutingModule
    from epose.lit_models.tracking_logger import TrackingLogger

__all__ = ["AttentionModel", "Epose", "Pomo", "Reinforce", "RoutingModule", "TrackingLogger"]
_HOMES = {"Epose": "epose", "RoutingModule": "routing_module", "TrackingLogger": "tracking_logger"}


def __getattr__(name: str) -> Any:
    """Lightning takes seconds to load, and testing a policy does not need it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'baselines')}"), name)
