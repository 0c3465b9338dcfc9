"""Each baseline against an independent formula."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from predvar.analysis import scoring
from predvar.analysis.scoring import BASELINES
from predvar.data.subsets import standardiser
from predvar.ensembles.reference import ReferenceKernel
from predvar.kernels import infinite
from predvar.models.networks import MLP


@pytest.mark.parametrize(("name", "metric"), [("nearest", "euclidean"), ("nearest_cosine", "cosine")])
def test_the_distance_to_the_nearest_input_is_scipy_s(rng, monkeypatch, name, metric):
    monkeypatch.setattr(scoring, "MOST_PRODUCTS", 100)
    train, points = rng.normal(size=(30, 4, 5, 3)), rng.normal(1, 2, size=(17, 4, 5, 3))
    expected = cdist(points.reshape(17, -1), train.reshape(30, -1), metric).min(axis=1)
    assert_allclose(BASELINES[name].function(train, points), expected)
    assert not BASELINES[name].function(train, train).any()


def test_roughness_is_the_mean_squared_step_between_neighbours(rng):
    images = rng.normal(size=(3, 4, 5, 2))
    cells = [(row, column) for row in range(4) for column in range(5)]
    pairs = [(a, b) for a in cells for b in cells if a < b and abs(a[0] - b[0]) + abs(a[1] - b[1]) == 1]
    expected = [np.mean([(image[a] - image[b]) ** 2 for a, b in pairs]) for image in images]
    assert_allclose(BASELINES["roughness"].function(images, images), expected)


def test_the_largest_output_is_that_of_the_mean_and_a_single_one_counts_by_its_size():
    outputs = np.array([[[1.0, 0.0], [0.2, -3.0]], [[0.0, 0.8], [0.4, -1.0]], [[0.5, 0.4], [0.0, -2.0]]])
    score = BASELINES["max_output"].function(outputs)
    assert_allclose(score.value, [-0.5, -0.2])
    assert_allclose(score.left_out[0], [-0.6, -0.2])
    assert_allclose(BASELINES["max_output"].function(outputs[..., 1:]).value, [-0.4, -2])


def test_the_limit_is_the_variance_of_gaussian_functions_that_are_fitted_with_the_ntk(rng):
    net, x = MLP(width=8), rng.normal(size=(12, 3))
    nngp, ntk = infinite.kernels(net, x, x)
    # With f = L z for white noise z, the residual f(x) - Q f(X) is a linear map of z.
    factor, weights = np.linalg.cholesky(nngp), np.linalg.solve(ntk[:7, :7], ntk[:7, 7:]).T
    expected = np.sum((factor[7:] - weights @ factor[:7]) ** 2, axis=1)
    kernel = ReferenceKernel(net, x[:7], np.ones((7, 1)))
    assert_allclose(BASELINES["limit"].function(kernel, x[7:]), expected, rtol=1e-6)


def test_the_sphere_standardises_by_the_training_set_and_then_each_example(rng):
    train, points = rng.normal(3, [1, 10, 100, 5], size=(50, 4)), rng.normal(size=(9, 4))
    by_column = (points - train.mean(axis=0)) / train.std(axis=0)
    expected = (by_column - by_column.mean(axis=1, keepdims=True)) / by_column.std(axis=1, keepdims=True)
    assert_allclose(standardiser(train, "sphere")(points), expected)
    assert_allclose(np.linalg.norm(expected, axis=1), 2)
