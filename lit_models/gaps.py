"""Mean length and gap, from sums that can be added up across batches and ranks."""

from torch import Tensor

SUM_COUNT = 4


def length_sums(lengths: Tensor, references: Tensor) -> Tensor:
    """(B,), and (B,) with NaN where there is no reference -> (SUM_COUNT,)"""
    lengths = lengths.double()
    gaps = (lengths / references - 1)[~references.isnan()]
    return lengths.new_tensor([len(lengths), float(lengths.sum()), len(gaps), float(gaps.sum())])


def length_figures(sums: Tensor) -> dict[str, Tensor]:
    """The gap is the mean of each instance's own, over those that have a reference."""
    count, length, reference_count, gap = sums
    return {
        "count": count,
        "mean_length": length / count,
        "gap_percent": 100 * gap / reference_count,
        "reference_count": reference_count,
    }
