"""A part of a budget, for one step of a longer search."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from epose.system.budget import Budget


@dataclass(kw_only=True)
class _Share(Budget):
    whole: Budget

    def exhausted(self, iteration: int) -> bool:
        return self.whole.interrupted or super().exhausted(iteration)


@contextmanager
def share_of(whole: Budget, share: float) -> Iterator[Budget]:
    """Of the seconds that are left, and of all iterations. Loading counts as for the whole."""
    part = _Share(
        seconds=whole.seconds and max(share * whole.remaining, 1e-3),
        iterations=whole.iterations and max(int(share * whole.iterations), 1),
        loading_allowance=whole.loading_allowance,
        whole=whole,
    )
    started = part.started
    yield part
    whole.started += part.started - started
    whole.loading_allowance = part.loading_allowance
