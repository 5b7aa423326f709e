"""Validation figures that are exact across any number of ranks."""

import torch
from torch import Tensor
from torchmetrics import Metric

from epose.lit_models.gaps import SUM_COUNT, length_figures, length_sums


class RoutingMetrics(Metric):
    full_state_update = False
    sums: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.add_state("sums", torch.zeros(SUM_COUNT, dtype=torch.float64), dist_reduce_fx="sum")

    def update(self, lengths: Tensor, references: Tensor) -> None:
        self.sums += length_sums(lengths, references)

    def compute(self) -> dict[str, Tensor]:
        return length_figures(self.sums)
