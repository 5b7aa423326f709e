"""Grouping orders that lie at exactly the same point."""

import numpy as np


def by_address(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A stable order of `points` (n, 3) that keeps equal ones together, and where each begins."""
    order = np.lexsort(points.T)
    return order, np.flatnonzero(np.diff(points[order], axis=0, prepend=np.nan).any(axis=1))
