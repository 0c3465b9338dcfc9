"""The average precision and the metrics of an interval, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import average_precision_score

from predvar.analysis import fit, ood
from predvar.analysis.metrics import aupr


@pytest.mark.parametrize("decimals", [0, 9], ids=["ties", "no ties"])
def test_the_average_precision_of_a_sample_and_of_each_resample(rng, decimals):
    familiar, unfamiliar = rng.normal(size=40).round(decimals), rng.normal(1, size=15).round(decimals)

    def expected(a, b):
        return average_precision_score(np.arange(55) >= 40, np.concatenate([a, b]))

    assert aupr(familiar, unfamiliar) == pytest.approx(expected(familiar, unfamiliar))
    resampled = [expected(familiar[a], unfamiliar[b]) for a, b in ood.resamples((40, 15), 8, 0)]
    assert ood.auprs(familiar, unfamiliar, *ood.counts((40, 15), 8, 0)) == pytest.approx(resampled)


def test_the_likelihood_and_coverage_of_each_output_that_varies(rng):
    y, train, mean = rng.normal(size=(3, 200, 2))
    deviation = rng.uniform(0.5, 2, size=(200, 2)) * [1, 0]
    nll, coverage = fit.intervals(mean, 1.96 * deviation, y, train)
    assert (nll.metric, coverage.metric) == ("nll[0]", "coverage[0]")
    normals = norm(mean[:, 0], deviation[:, 0]), norm(train[:, 0].mean(), train[:, 0].std())
    assert nll[1:3] == pytest.approx([-normal.logpdf(y[:, 0]).mean() for normal in normals])
    assert coverage[1:3] == pytest.approx([np.mean(abs(normal.cdf(y[:, 0]) - 0.5) < 0.475) for normal in normals])
