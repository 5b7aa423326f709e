"""Mean cost and gap, from sums that can be added up across batches and ranks."""

import math

import numpy as np


def percent_gaps(costs: np.ndarray, references: np.ndarray) -> np.ndarray:
    """NaN where there is no reference. A cost may be negative, as minus a prize is."""
    return 100 * (costs - references) / np.where(references == 0, np.nan, np.abs(references))


def cost_sums(costs: np.ndarray, references: np.ndarray) -> np.ndarray:
    gaps = percent_gaps(costs, references)
    return np.array([len(costs), costs.sum(), np.isfinite(gaps).sum(), np.nansum(gaps)])


def cost_figures(sums: np.ndarray) -> dict[str, float | None]:
    """The gap is the mean of each instance's own, over those that have a reference."""
    count, cost, reference_count, gap = sums.tolist()
    return {
        "count": int(count),
        "mean_length": cost / count if count else math.nan,
        "gap_percent": gap / reference_count if reference_count else None,
        "reference_count": int(reference_count),
    }
