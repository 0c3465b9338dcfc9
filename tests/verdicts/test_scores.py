"""Scores in two bytes each."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from predvar.analysis.metrics import auroc
from predvar.store.packing import PRECISION, decode, encode


@pytest.mark.parametrize("spread", [1e-4, 0.1, 1, 5])
@pytest.mark.parametrize("size", [1e-30, 1, 1e12])
def test_stored_scores_keep_their_size_their_order_and_their_auroc(rng, size, spread):
    sets = [size * np.exp(spread * rng.normal(shift, size=1000)) for shift in (0, 1)]
    assert encode(sets[0])[0].itemsize == 2
    stored = [decode(*encode(values)) for values in sets]
    assert_allclose(stored, sets, rtol=PRECISION)
    assert (np.diff(stored[0][np.argsort(sets[0])]) >= 0).all()
    assert auroc(*stored) == pytest.approx(auroc(*sets), abs=2e-5)


def test_zeros_ties_and_rounding_errors_stay_what_they_are(rng):
    for values in ([0.0, 0.0], [1.0, 1.0], [0.0, 1.0, 0.5]):
        assert decode(*encode(np.array(values))).tolist() == values
    assert decode(*encode(np.array([1e-33, -1e-17, 4.0]))).tolist() == [0, 0, 4]
    values = rng.chisquare(1, 1000)
    assert_array_equal(encode(values)[0], encode(values * (1 + 1e-14))[0])
