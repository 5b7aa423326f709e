"""Mean length, gap and decoding time, exact across any number of ranks."""

import torch
from torch import Tensor
from torchmetrics import Metric


class RoutingMetrics(Metric):
    """The gap is the mean of each instance's own, over those that have a reference."""

    full_state_update = False
    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("sums", torch.zeros(5, dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, lengths: Tensor, references: Tensor, seconds: float = 0.0) -> None:
        """(B,), and (B,) with NaN where there is no reference."""
        gaps = (lengths.double() / references - 1)[~references.isnan()]
        figures = len(lengths), lengths.double().sum(), len(gaps), gaps.sum(), seconds
        self.sums += self.sums.new_tensor([float(figure) for figure in figures])

    def compute(self) -> dict[str, Tensor]:
        count, length, reference_count, gap, seconds = self.sums
        return {
            "count": count,
            "mean_length": length / count,
            "gap_percent": 100 * gap / reference_count,
            "reference_count": reference_count,
            "seconds": seconds,
        }
