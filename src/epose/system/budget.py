"""When to stop: a budget of time or iterations, and Ctrl-C."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from epose.errors import require


@dataclass
class Budget:
    """Runs out at the first of its limits, or when interrupted."""

    seconds: float | None = None
    iterations: int | None = None
    started: float = field(default_factory=time.perf_counter)
    interrupted: bool = False
    loading_allowance: float = 0.0  # seconds
    iterations_spent: int = 0  # by a search that gave up; the next one counts on from there

    def __post_init__(self) -> None:
        require(
            self.seconds is None or 0 < self.seconds < math.inf,
            f"the time limit must be a positive number of seconds, not {self.seconds}",
        )
        require(
            self.iterations is None or self.iterations >= 0,
            f"the number of iterations cannot be negative, but is {self.iterations}",
        )

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self.started

    @property
    def remaining(self) -> float:
        """Seconds."""
        return (self.seconds or math.inf) - self.elapsed

    @property
    def is_open(self) -> bool:
        """No limit has been set."""
        return self.seconds is None and self.iterations is None

    def exhausted(self, iteration: int) -> bool:
        return self.interrupted or self.used(iteration) >= 1

    def used(self, iteration: int) -> float:
        """The share that is used up, from 0 to 1."""
        shares = [0.0]
        if self.seconds is not None:
            shares.append(self.elapsed / self.seconds)
        if self.iterations is not None:
            shares.append(iteration / self.iterations if self.iterations else 1.0)
        return min(1.0, max(shares))

    def moment(self, iteration: int) -> dict[str, float]:
        """The part of a tracking record that says how far the run has come."""
        return {"step": iteration, "seconds": self.elapsed, "progress": self.used(iteration)}

    def keep_back(self, seconds: float) -> None:
        """Leave time for work that follows the search."""
        if self.seconds is not None:
            self.seconds = max(self.seconds - seconds, self.seconds / 2)

    def leave(self, share: float) -> None:
        """Move the limit, if need be, so that this share of it is still to come."""
        if self.seconds is not None:
            self.seconds = max(self.seconds, self.elapsed + share * self.seconds)

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Time spent inside counts only while the allowance for it lasts."""
        before = self.elapsed
        yield
        counted = min(self.elapsed - before, self.loading_allowance)
        self.loading_allowance -= counted
        self.started = time.perf_counter() - before - counted

    @contextmanager
    def ending_on(self, *numbers: signal.Signals) -> Iterator[None]:
        """Inside, these signals end the budget instead of the process."""

        moments: list[float] = []

        def interrupt(number: int, _: object) -> None:
            # Launchers pass a signal on at once; a person who repeats it later wants out.
            moments.append(time.perf_counter())
            if number == signal.SIGINT and moments[-1] - moments[0] > 2:
                raise KeyboardInterrupt
            self.interrupted = True

        may_handle = threading.current_thread() is threading.main_thread()
        previous = {number: signal.signal(number, interrupt) for number in numbers if may_handle}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
