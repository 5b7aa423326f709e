"""The online parameter tuners."""

import numpy as np
import pytest
from scipy.stats import kstest, norm

from epose.tuning import KdeTuner


@pytest.mark.parametrize("discount", [0.9, 1.0])
def test_samples_follow_the_formula(discount):
    centres = np.linspace(0.05, 0.9, 12)
    tuner = KdeTuner(1, np.random.default_rng(0), discount)
    for centre in centres:
        tuner.tell(np.array([centre]), True)
        tuner.tell(np.array([0.01]), False)
    weights = discount ** np.arange(len(centres))[::-1]

    def mass_below(x):
        return (
            norm.cdf(np.atleast_1d(x)[:, None], centres, 0.2) - norm.cdf(0, centres, 0.2)
        ) @ weights

    samples = [tuner.ask()[0] for _ in range(5000)]
    assert kstest(samples, lambda x: mass_below(x) / mass_below(1.0)).pvalue > 0.01


def test_draws_are_uniform_until_the_tenth_success():
    tuner = KdeTuner(2, np.random.default_rng(0))
    means = []
    for _ in range(10):
        tuner.tell(np.array([0.1, 0.9]), True)
        means.append(np.mean([tuner.ask() for _ in range(500)], axis=0))
    assert means[8] == pytest.approx([0.5, 0.5], abs=0.05)
    assert means[9] == pytest.approx([0.2, 0.8], abs=0.05)


def test_recency_weights_follow_a_moving_optimum_sooner():
    def final_error(discount):
        tuner = KdeTuner(2, np.random.default_rng(0), discount)
        for optimum in [(0.25, 0.25)] * 1000 + [(0.7, 0.6)] * 400:
            point = tuner.ask()
            tuner.tell(point, np.linalg.norm(point - optimum) < 0.2)
        return np.linalg.norm(np.mean([tuner.ask() for _ in range(500)], axis=0) - optimum)

    assert final_error(0.9) < 0.1 < 0.25 < final_error(1.0)
