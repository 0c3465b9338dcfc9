"""The one-layer theory and sampled ensembles, against independently computed check values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import predvar
from predvar.analysis import theory
from predvar.data import toy

NAMES = ("v_a", "v_c", "v_i", "v_cor")
# x, then v_a (exact), h v_c, h v_i and h v_cor (Monte Carlo, with a standard error of at most 0.5 %).
CHECKS = {
    "point": np.array(
        [
            [2, 0, 0.6372, 0.3232, 0.9697, -1.379],
            [0, 1, 1.4393, 0.3114, 0.9341, -2.504],
            [-1, 0, 2.25, 0.2160, 0.6480, -1.873],
        ]
    ),
    "star": np.array(
        [
            [0, 0, 0.02805, 8.995, 0.5689, -0.6841],
            [0, 1.5, 0.03463, 12.91, 1.216, -0.6101],
            [4, 0, 0.3088, 56.30, 4.857, -4.514],
            [0, 4, 0.5972, 92.11, 9.793, -11.05],
        ]
    ),
}


def assert_matches(terms, table):
    assert_allclose(terms["v_a"], table[:, 2], rtol=2e-4)
    assert_allclose(np.column_stack([terms[name] for name in NAMES[1:]]), table[:, 3:], rtol=0.015)


@pytest.mark.parametrize("name", CHECKS)
def test_quadrature_gives_the_check_values(name):
    x, y = toy.training_set(name)
    assert_matches(theory.by_quadrature(x, y[:, 0], CHECKS[name][:, :2], 2**0.5, 1.0), CHECKS[name])


def test_closed_form_gives_the_check_values():
    assert_matches(theory.closed_form(np.array([1.0, 0.0]), 1.0, CHECKS["point"][:, :2], 2**0.5, 1.0), CHECKS["point"])


def test_closed_form_agrees_with_quadrature_at_other_scales(rng):
    point, x = rng.normal(size=3), rng.normal(size=(5, 3))
    exact = theory.closed_form(point, -1.7, x, 1.2, 0.4)
    numerical = theory.by_quadrature(point[None], np.array([-1.7]), x, 1.2, 0.4)
    for name in NAMES:
        assert_allclose(exact[name], numerical[name], rtol=0.01)


@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.long
def test_sampled_ensembles_give_the_check_values(name):
    table, width = CHECKS[name], 512
    result = predvar.decompose(
        predvar.MLP(width=width, depth=1), *toy.training_set(name), table[:, :2], members=3000, ridge=0
    )
    for term, expected, scale in zip(NAMES, table[:, 2:].T, (1, width, width, width), strict=True):
        value, error = scale * result[term].values, scale * result[f"{term}_se"].values
        assert np.all(np.abs(value - expected) < 4 * error), term
        # v_cor is a difference of terms sqrt(h) times its size, so only the others are sharp.
        assert term == "v_cor" or np.all(error < 0.1 * expected)
