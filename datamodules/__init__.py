"""Instance streams for training, and the validation and test sets."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from epose.datamodules.data_module import RoutingDataModule

__all__ = ["RoutingDataModule"]


def __getattr__(name: str) -> Any:
    """Lightning takes seconds to load, and testing a policy does not need it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from epose.datamodules.data_module import RoutingDataModule

    return RoutingDataModule
