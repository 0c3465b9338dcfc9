"""The ridge and `noise_variance` against explicit solves, and the warnings on results that cannot be trusted."""

import warnings

import flax.linen as nn
import numpy as np
import pytest
from numpy.testing import assert_allclose

import predvar
from predvar.api import cautions
from predvar.ensembles import linear
from predvar.ensembles.custom import REFERENCES, CustomModel
from predvar.ensembles.reference import ReferenceKernel
from predvar.kernels import layerwise, solvers
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.ridge import (
    CANDIDATES,
    RidgedKernel,
    Spectrum,
    left_out_errors,
    originals,
    plus_diagonal,
    sampled_spectrum,
)
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import draw

NET = predvar.MLP(width=16, outputs=2)
AS_GIVEN = {"standardise_targets": False}

pytestmark = pytest.mark.filterwarnings("ignore:The network is too narrow")


@pytest.fixture
def noisy(rng):
    x = rng.normal(size=(24, 2))
    return x, np.sin(x) + 0.4 * rng.normal(size=x.shape), rng.normal(size=(5, 2))


def refitted_errors(kernel, y, rho, groups=None):
    """Leave each point out in turn, with the others of its group, and solve again.

    The kernel is over (point, output) pairs.
    """
    groups = np.arange(len(y)) if groups is None else groups
    points, flat = np.repeat(np.arange(len(y)), y.shape[1]), y.ravel()
    errors = []
    for point in range(len(y)):
        out, rest = points == point, groups[points] != groups[point]
        inverse = np.linalg.pinv(kernel[rest][:, rest] + rho * np.eye(rest.sum()), rtol=1e-12, hermitian=True)
        errors.append(flat[out] - kernel[out][:, rest] @ inverse @ flat[rest])
    return np.array(errors)


@pytest.mark.parametrize("rho", [0, 0.3])
@pytest.mark.parametrize("shared", [True, False], ids=["one kernel for all outputs", "coupled outputs"])
def test_the_closed_form_is_the_error_of_refitting_without_each_point(rng, shared, rho):
    features, y = rng.normal(size=(7, 1 if shared else 3, 40)), rng.normal(size=(7, 3))
    # Row 1 measures the input of row 0 again. Rows 4 and 6 are copies of row 2.
    features[1], features[[4, 6]], y[[4, 6]] = features[0], features[2], y[2]
    original = originals(features, y)
    assert original.tolist() == [0, 1, 2, 3, 2, 5, 2]
    kernel = features.reshape(-1, 40) @ features.reshape(-1, 40).T
    expected = refitted_errors(np.kron(kernel, np.eye(3)) if shared else kernel, y, rho, original)
    # Without a ridge, the duplicate's rounding error of 1e-16 is divided by the cutoff of 1e-12.
    assert_allclose(Spectrum(kernel, y, original).left_out_errors(rho), expected, atol=1e-10 if rho else 1e-3)
    if rho:
        assert_allclose(left_out_errors(PseudoInverse(plus_diagonal(kernel, rho)), y, original), expected, atol=1e-10)


@pytest.mark.long
def test_the_default_is_the_ridge_with_the_least_left_out_error(noisy):
    x, y, _ = noisy
    result, ntk = predvar.decompose(NET, *noisy, members=2, **AS_GIVEN), predvar.infinite_kernels(NET, x)[1]
    scale, kernel = ntk.diagonal().mean(), np.kron(ntk, np.eye(2))
    errors = {ridge: np.mean(refitted_errors(kernel, y, ridge * scale) ** 2) for ridge in CANDIDATES[::5]}
    assert result.noise_variance == pytest.approx(np.mean(refitted_errors(kernel, y, result.ridge * scale) ** 2))
    assert result.noise_variance <= min(errors.values()) * (1 + 1e-9)
    assert (min(errors), max(errors)) == pytest.approx((1e-6, 10))
    assert 1e-6 < result.ridge < 10


@pytest.mark.long
def test_copies_of_rows_do_not_shrink_the_ridge(rng):
    x = rng.normal(size=(40, 3))
    y, rows, net = np.sign(x[:, :1] + rng.normal(size=(40, 1))), np.arange(120) % 40, predvar.MLP(width=16)
    once, thrice = (predvar.decompose(net, x[r], y[r], x, members=2, first_order=True) for r in (slice(None), rows))
    # Three copies of every row weigh as much as one under a third of the ridge.
    assert thrice.ridge == pytest.approx(3 * once.ridge, rel=0.15)
    ntk = predvar.infinite_kernels(net, x[rows])[1]
    errors = refitted_errors(ntk, y[rows], thrice.ridge * ntk.diagonal().mean(), rows)
    assert thrice.noise_variance == pytest.approx(np.mean(errors**2))
    assert ReferenceKernel(net, x[rows], y[rows], "auto").ridge == thrice.ridge

    sample = np.random.default_rng(0).choice(120, 60, replace=False)
    expected = refitted_errors(ntk[sample][:, sample], y[rows][sample], 0.5, rows[sample])
    assert_allclose(sampled_spectrum(ntk, y[rows], rows, 60).left_out_errors(0.5), expected, atol=1e-9)


def test_repeated_measurements_of_a_few_inputs_show_their_noise(rng):
    x = np.eye(3)[np.arange(90) % 3]
    y = x @ [[-1.0], [0.0], [2.0]] + 0.1 * rng.normal(size=(90, 1))
    result = predvar.decompose(predvar.MLP(width=16), x, y, np.eye(3), members=2, first_order=True)
    assert_allclose(result["mean"][:, 0], [-1, 0, 2], atol=0.06)
    assert result.noise_variance == pytest.approx(0.1**2, rel=0.3)


def test_a_member_with_a_ridge_follows_the_definitions(noisy):
    (x, y, points), rho = noisy, 0.7
    kernel = LayerwiseKernel(NET, draw(NET, (2,), 0, 0), x)
    whole = LayerwiseKernel(NET, draw(NET, (2,), 0, 0), np.concatenate([x, points]))
    n, ntk = y.size, predvar.infinite_kernels(NET, np.concatenate([x, points]), x)[1]
    f, t, tbar, targets = whole.outputs.ravel(), whole.gram()[:, :n], np.kron(ntk, np.eye(2)), y.ravel()
    inverse, dt = np.linalg.inv(tbar[:n] + rho * np.eye(n)), t - tbar
    q, qbar = t[n:] @ np.linalg.inv(t[:n] + rho * np.eye(n)), tbar[n:] @ inverse
    d = (dt[n:] - qbar @ dt[:n]) @ inverse
    expected = {
        "lin": f[n:] + q @ (targets - f[:n]),
        "lin_a": f[n:] + qbar @ (targets - f[:n]),
        "lin_c": q @ targets,
        "lin_i": (qbar - q) @ f[:n],
        "first_y": d @ targets,
        "second_f": d @ dt[:n] @ inverse @ f[:n],
    }
    for kernel.dense_is_cheaper in (True, False):
        ridged = RidgedKernel(kernel, rho)
        member = linear.fit(ridged, PseudoInverse(plus_diagonal(ntk[: len(x)], rho)), y, expand=True)
        found = linear.predict(ridged, member, points, ntk[len(x) :])
        for name, values in expected.items():
            assert_allclose(found[name].ravel(), values, atol=1e-6, err_msg=name)


@pytest.mark.long
def test_a_linear_model_gives_ridge_regression_and_its_variance(noisy):
    """Its kernel is x x' + 1 in every draw, and its initial function is w x, with w of variance 1/2."""
    x, y, points = noisy
    result = predvar.decompose(nn.Dense(1), x, y[:, 0], points, members=400, ridge=0.5, reference_draws=1, **AS_GIVEN)
    kernel = x @ x.T + 1
    q = (points @ x.T + 1) @ np.linalg.inv(kernel + 0.5 * kernel.diagonal().mean() * np.eye(len(x)))
    assert (abs(result["mean"][:, 0] - q @ y[:, 0]) < 4 * result["mean_se"][:, 0]).all()
    assert (abs(result["lin"] - np.sum((points - q @ x) ** 2, axis=1) / 2) < 4 * result["lin_se"]).all()
    assert_allclose(result["lin_c"], 0, atol=1e-20)
    assert result.ridge == 0.5


@pytest.mark.long
def test_a_model_s_own_mean_is_no_part_of_its_left_out_error(noisy):
    (x, y, _), model = noisy, nn.Sequential([nn.Dense(8), nn.tanh, nn.Dense(2), lambda f: f + 50])
    result = predvar.decompose(model, *noisy, members=2, ridge=0.1, reference_draws=2, **AS_GIVEN)
    sampled = CustomModel(model, x, 0)
    draws = [sampled.kernel(index, REFERENCES) for index in range(2)]
    kernel, mean = np.mean([d.gram() for d in draws], axis=0), np.mean([d.outputs for d in draws], axis=0)
    errors = refitted_errors(kernel, y - mean, 0.1 * kernel.diagonal().mean())
    assert result.noise_variance == pytest.approx(np.mean(errors**2))


@pytest.mark.parametrize("ridge", [-1, np.nan, np.inf, "best", "0.1", None, True, [0.1, 1]])
def test_other_ridges_are_refused(noisy, ridge):
    with pytest.raises(predvar.PredvarError, match="ridge must be 'auto' or a number"):
        predvar.decompose(NET, *noisy, ridge=ridge)


def warned(*arguments, ridge=0):
    """The result, and the warnings but that of a narrow network."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        warnings.filterwarnings("ignore", "The network is too narrow")
        result = predvar.decompose(*arguments, members=2, ridge=ridge)
    return result, [str(warning.message) for warning in caught if warning.category is UserWarning]


@pytest.mark.parametrize(
    ("shift", "step", "ridge", "clash"),
    [(1e-4, 2, 0, True), (1e-4, 2, 1e-9, True), (1e-4, 2, "auto", False), (0, 2, 0, False), (1e-4, 0, 0, False)],
    ids=["near", "tiny ridge", "auto", "the same input", "the same target"],
)
def test_near_rows_with_different_targets_are_named(noisy, monkeypatch, shift, step, ridge, clash):
    monkeypatch.setattr(cautions, "BLOCK_ROWS", 5)
    x, y, points = noisy
    x[17], y[17] = x[8] + shift, y[8] + step
    _, messages = warned(NET, x, y, points, ridge=ridge)
    named = [message for message in messages if "nearly the same inputs" in message]
    assert len(named) == clash
    assert all(message.startswith("Rows 8 and 17 of x_train") and 'ridge="auto"' in message for message in named)


@pytest.mark.long
def test_a_result_that_moves_with_the_cutoff_says_so(rng, monkeypatch):
    x, net = np.linspace(-2, 2, 30)[:, None], predvar.MLP(width=32, activation="softplus")
    data = (net, x, np.sin(x) + 0.1 * rng.normal(size=x.shape), [[2.5]])
    (exact, messages), (ridged, silence) = warned(*data), warned(*data, ridge="auto")
    assert len(messages) == 1 and "set by the cutoff" in messages[0] and not silence
    monkeypatch.setattr(solvers, "CUTOFF", 1e-10)
    assert not np.allclose(warned(*data)[0]["lin_c"], exact["lin_c"], rtol=0.5)
    assert_allclose(warned(*data, ridge="auto")[0]["lin_c"], ridged["lin_c"], rtol=1e-6)


@pytest.mark.long
def test_both_solvers_give_one_answer_and_one_warning_for_a_nearly_singular_kernel(rng, monkeypatch):
    net, x = predvar.MLP(width=64, outputs=2, activation="softplus"), rng.normal(size=(90, 2))
    data = (net, x, rng.normal(size=(90, 2)), rng.normal(size=(3, 2)))
    dense, messages = warned(*data)
    monkeypatch.setattr(layerwise, "DENSE_UP_TO", 0)
    # An iteration that converges gives the true inverse, small eigenvalues and all.
    monkeypatch.setattr(solvers, "conjugate_gradients", lambda kernel, b, _: exact_solution(kernel, b))
    iterated, again = warned(*data)
    assert sum("set by the cutoff" in message for message in messages) == 1 and again == messages
    assert_allclose(iterated["lin_c"], dense["lin_c"])


def exact_solution(kernel, targets):
    return np.linalg.solve(kernel.gram(), targets.reshape(len(targets), -1).T).T.reshape(targets.shape)
