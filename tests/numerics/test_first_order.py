"""The terms that need no solve for each member, against those that come with one, and against explicit matrices."""

import warnings
from functools import partial

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import predvar
from predvar.analysis.decomposition import FIRST_ORDER, shares
from predvar.analysis.detectors import of_members
from predvar.analysis.predictions import labelled, of_linear, stacked
from predvar.api import ensemble as library
from predvar.ensembles import linear
from predvar.ensembles.first_order import BuiltInExpansion
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.ridge import RidgedKernel, plus_diagonal
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import draw

NET = predvar.MLP(width=16, outputs=2)


@pytest.fixture
def data(rng):
    return rng.normal(size=(24, 2)), rng.normal(size=(24, 2)), rng.normal(size=(5, 2))


@pytest.mark.parametrize(("ridge", "duplicate"), [(0, False), (0, True), (0.1, False)])
@pytest.mark.long
def test_the_terms_are_those_of_members_that_were_solved(data, ridge, duplicate):
    x, y, points = data
    if duplicate:
        x[1] = x[0]
    ntk, cross = infinite.kernels(NET, x, x)[1], infinite.kernels(NET, points, x)[1]
    rho = ridge * ntk.diagonal().mean()
    reference = PseudoInverse(plus_diagonal(ntk, rho))
    kernels = [RidgedKernel(LayerwiseKernel(NET, draw(NET, (2,), 3, index), x), rho) for index in range(4)]
    solved = [linear.predict(each, linear.fit(each, reference, y, expand=True), points, cross) for each in kernels]
    expansion = BuiltInExpansion(NET, x, y, points, ridge)
    for found, expected in zip(expansion.shares(3, range(4)), shares(solved, 4), strict=True):
        assert tuple(found) == FIRST_ORDER
        for name in FIRST_ORDER:
            assert_allclose(found[name], expected[name], rtol=1e-8, err_msg=name)
    # What `ood_size` scores by.
    signals = labelled(of_linear(stacked(list(expansion.members(3, range(4)))))).assign_coords(width=16)
    for column, score in of_members(signals, "expansion").items():
        assert_allclose(score.value, np.mean([each[column.model] for each in shares(solved, 4)], axis=0), rtol=1e-8)
    assert_allclose(expansion.mean, cross @ np.linalg.pinv(plus_diagonal(ntk, rho), rtol=1e-12) @ y, rtol=1e-8)


@pytest.mark.long
def test_the_signals_follow_their_definitions(data):
    x, y, points = data
    both, n = np.concatenate([x, points]), y.size
    whole, tbar = LayerwiseKernel(NET, draw(NET, (2,), 0, 0), both), np.kron(infinite.ntk(NET, both, x), np.eye(2))
    f, dt = whole.outputs.ravel(), whole.gram()[:, :n] - tbar
    inverse = np.linalg.inv(tbar[:n] + 0.1 * tbar.diagonal().mean() * np.eye(n))
    d = (dt[n:] - tbar[n:] @ inverse @ dt[:n]) @ inverse
    expected = {
        "a0": f[n:] - tbar[n:] @ inverse @ f[:n],
        "first_y": d @ y.ravel(),
        "first_f": d @ f[:n],
        "second_f": d @ dt[:n] @ inverse @ f[:n],
    }
    (found,) = BuiltInExpansion(NET, x, y, points, 0.1).members(0, [0])
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert_allclose(found[name].ravel(), values, rtol=1e-8, err_msg=name)


@pytest.mark.filterwarnings("ignore:The network is too narrow")
@pytest.mark.long
def test_the_library_gives_the_same_terms_without_solving_and_on_a_large_set(data, monkeypatch):
    x, y, points = data
    decompose = partial(predvar.decompose, NET, standardise_targets=False)
    whole = decompose(*data, members=4)
    monkeypatch.delattr(linear, "fit")
    terms = decompose(*data, members=4, first_order=True)
    sampled = {name + suffix for name in ("mean", *FIRST_ORDER) for suffix in ("", "_se")}
    assert set(terms) == sampled | {"half_width", "limit"}
    shared = list(terms.drop_vars(["mean", "mean_se", "half_width"]))
    xr.testing.assert_allclose(terms[shared], whole[shared], rtol=1e-8, atol=0)
    assert_allclose(terms["mean"], BuiltInExpansion(NET, x, y, points, whole.ridge).mean)

    monkeypatch.setattr(library, "SPECTRUM_POINTS", 12)
    monkeypatch.setattr(library, "FIRST_ORDER_ENTRIES", 5 * 128)
    large = decompose(x, y, np.tile(points, (2, 1)), members=4, ridge=whole.ridge, first_order=True)
    xr.testing.assert_allclose(large.isel(point=slice(5, None)), terms)
    assert large.noise_variance == pytest.approx(whole.noise_variance)
    y, rows = np.sin(x) + 0.4 * y, np.random.default_rng(0).choice(24, 12, replace=False)
    chosen = decompose(x, y, points, members=2, first_order=True).ridge
    spectrum = library.Spectrum(infinite.ntk(NET, x[rows], x[rows]), y[rows], np.arange(len(rows)))
    assert chosen == library.best_ridge(spectrum) < 10


@pytest.mark.parametrize("first_order", [False, True])
@pytest.mark.long
def test_a_network_that_is_too_narrow_says_so(data, first_order):
    with pytest.warns(UserWarning, match="too narrow"):
        narrow = predvar.decompose(NET, *data, members=8, ridge=1e-3, first_order=first_order)
    with warnings.catch_warnings(action="error", category=UserWarning):
        # A ridge far above the kernel makes the expansion converge, as width does.
        wide = predvar.decompose(NET, *data, members=8, ridge=1e3, first_order=first_order)
    assert wide.remainder < 0.1 < narrow.remainder
    if not first_order:
        assert narrow.remainder == pytest.approx(float(abs(narrow["v_res"]).mean() / narrow["lin"].mean()))


def test_the_kernel_is_factorised_where_it_lies(rng):
    features = rng.normal(size=(6, 9))
    matrix = features @ features.T
    expected, inverse = np.linalg.inv(matrix), PseudoInverse(matrix, overwrite=True)
    assert np.shares_memory(inverse.factor, matrix)
    assert_allclose(inverse.matrix, expected)


def test_a_kernel_of_several_tiles_is_mirrored(rng):
    x = rng.normal(size=(300, 2))
    assert_allclose(infinite.ntk(NET, x, x), infinite.kernels(NET, x, x.copy())[1], rtol=1e-12)
