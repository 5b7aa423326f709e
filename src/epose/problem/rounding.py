"""The ways in which published benchmarks round each leg."""

import numpy as np

from epose.errors import require
from epose.problem.distance_metrics import CONVENTIONS, Metric, offset_length

METRICS = {
    "nearest": Metric.ROUNDED,
    "none": Metric.EUCLIDEAN,
    "tenths": Metric.TENTHS,
    "thousandths": Metric.THOUSANDTHS,
}
ROUNDING_METRICS = (Metric.ROUNDED, Metric.CEILING, Metric.TENTHS, Metric.THOUSANDTHS)


def rounded(
    metric: Metric, matrix: np.ndarray | None, rounding: str | None
) -> tuple[Metric, np.ndarray | None]:
    """The metric and the matrix under a rounding."""
    if rounding is None:
        return metric, matrix
    if matrix is not None:
        return metric, offset_length(METRICS[rounding], matrix, 0.0, 0.0)
    require(
        metric in (Metric.EUCLIDEAN, *ROUNDING_METRICS),
        f"--rounding is for Euclidean distances and matrices, but these are {CONVENTIONS[metric]}",
    )
    return METRICS[rounding], None
