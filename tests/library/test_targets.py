"""What `predvar.decompose` does with its targets: their units, their order and their interval."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import predvar

NET = predvar.MLP(width=16)

pytestmark = [pytest.mark.filterwarnings("ignore:The network is too narrow"), pytest.mark.long]


@pytest.fixture
def data(rng):
    x = rng.normal(size=(30, 3))
    return x[:20], np.sin(x[:20, 0]) + 0.2 * rng.normal(size=20), x[20:]


def test_the_unit_of_a_real_target_only_rescales_the_result(data):
    (x, y, points), run = data, partial(predvar.decompose, NET, members=3)
    standard = run(x, (y - y.mean()) / y.std(), points, standardise_targets=False)
    for unit in (100, 0.001):
        result, spread = run(x, unit * (y + 7), points), unit * y.std()
        assert_allclose(result["mean"], spread * standard["mean"] + unit * (y.mean() + 7))
        assert_allclose(result["half_width"], spread * standard["half_width"])
        for name in ("lin_a", "lin_c", "v_cor", "limit"):
            assert_allclose(result[name], spread**2 * standard[name], rtol=1e-6)
    assert_allclose(standard["half_width"][:, 0], 1.96 * np.sqrt(standard["lin"] + standard.noise_variance))


@pytest.mark.parametrize("low", [-1, 0])
def test_classes_are_fitted_as_they_are(data, low):
    run = partial(predvar.decompose, NET, data[0], np.where(data[1] > 0.5, 1, low), data[2], members=3)
    xr.testing.assert_identical(run(), run(standardise_targets=False))


def test_the_limit_is_the_variance_of_a_gaussian_process_s_residual(data):
    x, y, points = data
    result = predvar.decompose(NET, x, y, points, members=2, ridge=0.1, first_order=True)
    nngp, ntk = predvar.infinite_kernels(NET, np.vstack([x, points]))
    weights = ntk[20:, :20] @ np.linalg.inv(ntk[:20, :20] + 0.1 * ntk.diagonal()[:20].mean() * np.eye(20))
    residual = np.hstack([-weights, np.eye(10)])
    assert_allclose(result["limit"], y.var() * np.diag(residual @ nngp @ residual.T))


@pytest.mark.parametrize("first_order", [False, True])
def test_each_output_s_interval_covers_new_targets_and_is_no_wider_than_that_needs(rng, first_order):
    x = rng.normal(size=(1200, 3))
    y = (np.column_stack([np.sin(x[:, 0]), x[:, 1]]) + [0.2, 0.5] * rng.normal(size=(1200, 2))) * [1, 1000]
    net = predvar.MLP(width=256, outputs=2)
    result = predvar.decompose(net, x[:200], y[:200], x[200:], members=8, first_order=first_order)
    errors = abs(result["mean"] - y[200:])
    assert ((errors < result["half_width"]).mean("point") >= 0.9).all()
    assert_allclose(result["half_width"].mean("point"), errors.quantile(0.95, "point"), rtol=0.25)


def test_labelled_rows_are_never_paired_by_position_against_their_labels(data, rng):
    (x, y, points), run = data, partial(predvar.decompose, NET, members=2)
    expected, shuffle = run(x, y, points), rng.permutation(20)
    labelled = xr.DataArray(x, {"day": range(20), "feature": list("abc")})
    others = xr.DataArray(points, dims=labelled.dims, coords={"feature": list("abc")})[:, ::-1].T
    targets = xr.DataArray(y, {"day": range(20)})[shuffle]
    xr.testing.assert_allclose(run(labelled, targets, others), expected)

    frame = pd.DataFrame(x, index=100 + shuffle)
    xr.testing.assert_allclose(run(frame, pd.Series(y), points), expected)
    with pytest.raises(predvar.PredvarError, match="y_train has the rows of x_train in another order"):
        run(pd.DataFrame(x).sort_values(1), pd.Series(y), points)
    with pytest.raises(predvar.PredvarError, match="other labels"):
        run(frame, pd.Series(y, frame.index + 1), points)
