"""The stored form of scores."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from predvar.errors import PredvarError
from predvar.store import arrays
from predvar.store.packing import PRECISION, pack, unpack


def stored(values):
    return unpack(pack(np.array([values], float)))[0]


@pytest.mark.parametrize("spread", [1e-3, 0.1, 1, 5, 100])
@pytest.mark.parametrize("size", [1e-30, 1, 1e12])
def test_stored_scores_keep_their_size_and_their_order(rng, size, spread):
    values = size * np.exp(spread * rng.normal(size=500)) * rng.choice([-1, 1], 500)
    assert_allclose(stored(values), values, rtol=PRECISION)
    assert_array_equal(rankdata(stored(values)), rankdata(values))


@pytest.mark.parametrize("outlier", [1e20, 1e300, -1e300, 1e-300, np.finfo(float).max])
def test_one_extreme_score_leaves_the_others_as_they_are(rng, outlier):
    values = rng.chisquare(1, 1000)
    with_outlier = stored([*values, outlier])
    assert_allclose(with_outlier, [*values, outlier], rtol=2 * PRECISION)
    assert_array_equal(rankdata(with_outlier), rankdata([*values, outlier]))


def test_zeros_ties_and_rounding_errors_stay_what_they_are(rng):
    for values in ([0.0, 0.0], [1.0, 1.0], [0.0, 1.0, -0.5]):
        assert stored(values).tolist() == values
    values = rng.chisquare(1, 1000)
    assert_array_equal(stored(values), stored(values * (1 + 1e-15)))


def test_a_score_takes_about_two_bytes(rng, tmp_path):
    arrays.save(tmp_path / "scores.npz", pack(rng.chisquare(4, (10, 4000))), compressed=True)
    assert (tmp_path / "scores.npz").stat().st_size < 2.2 * 40_000


def test_a_score_that_is_not_finite_is_refused():
    with pytest.raises(PredvarError, match="not finite"):
        stored([1, np.inf])
