"""Kernels, solvers and linear members, against explicit Jacobians and plain linear algebra."""

import jax
import numpy as np
import pytest
from jax.flatten_util import ravel_pytree
from numpy.testing import assert_allclose, assert_array_equal

import predvar
from predvar.analysis.decomposition import stacked_shares
from predvar.choices.activations import ACTIVATIONS
from predvar.ensembles import linear
from predvar.kernels import gaussian, infinite, solvers
from predvar.kernels.autodiff import AutodiffKernel, Differentiated
from predvar.kernels.execution import full_precision
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import PseudoInverse
from predvar.models.convolution import convolve
from predvar.models.functions import activation, softplus
from predvar.models.networks import SHARED, draw

NETWORKS = {
    "mlp": (predvar.MLP(width=24, outputs=3, activation="softplus"), (9,)),
    "mlp with more points than inputs": (predvar.MLP(width=40, depth=3, activation="erf", sigma_b=0.3), (4,)),
    "cnn": (predvar.CNN(width=4, outputs=2, stride=2), (7, 6, 2)),
}


@full_precision()
def jacobian(net, weights, x):
    flat, unravel = ravel_pytree(jax.tree.map(lambda w: w.astype(float), weights))

    def function(p):
        return net.apply({"params": unravel(p)}, x).ravel()

    return np.asarray(function(flat)), np.asarray(jax.jit(jax.jacrev(function))(flat))


def signals(net, weights, x_train, y, x):
    kernel = LayerwiseKernel(net, weights, x_train)
    member = linear.fit(kernel, PseudoInverse(infinite.kernels(net, x_train, x_train)[1]), y, expand=True)
    return linear.predict(kernel, member, x, infinite.kernels(net, x, x_train)[1]), member


@pytest.mark.parametrize("duplicate", [False, True])
@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.long
def test_a_member_follows_the_definitions(rng, name, duplicate):
    net, shape = NETWORKS[name]
    points, y, weights = rng.normal(size=(11, *shape)), rng.normal(size=(6, net.outputs)), draw(net, shape, 0, 0)
    if duplicate:
        points[1] = points[0]
    f, j = jacobian(net, weights, points)
    n, y_flat = y.size, y.ravel()
    t, tbar = j @ j[:n].T, np.kron(infinite.kernels(net, points, points[:6])[1], np.eye(net.outputs))
    inverse, dt = np.linalg.pinv(tbar[:n], rtol=1e-12), t - tbar
    q, qbar = t[n:] @ np.linalg.pinv(t[:n], rtol=1e-12), tbar[n:] @ inverse
    d = (dt[n:] - qbar @ dt[:n]) @ inverse
    expected = {
        "lin": f[n:] + q @ (y_flat - f[:n]),
        "lin_a": f[n:] + qbar @ (y_flat - f[:n]),
        "lin_c": q @ y_flat,
        "lin_i": (qbar - q) @ f[:n],
        "a0": f[n:] - qbar @ f[:n],
        "first_y": d @ y_flat,
        "first_f": d @ f[:n],
        "second_y": d @ dt[:n] @ inverse @ y_flat,
        "second_f": d @ dt[:n] @ inverse @ f[:n],
    }
    found, member = signals(net, weights, points[:6], y, points[6:])
    assert not member.deficient
    for key, values in expected.items():
        assert_allclose(found[key].ravel(), values, atol=1e-8, err_msg=key)
    identity = found["lin_a"] + found["lin_c"] - (qbar @ y_flat).reshape(5, -1) + found["lin_i"]
    assert_allclose(found["lin"], identity, atol=1e-9)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.long
def test_blocks_with_a_ragged_end_change_nothing(rng, name):
    net, shape = NETWORKS[name]
    x_train, x, weights = rng.normal(size=(6, *shape)), rng.normal(size=(23, *shape)), draw(net, shape, 0, 1)
    kernel, alpha = LayerwiseKernel(net, weights, x_train), rng.normal(size=(2, 6, net.outputs))
    for blocked, whole in zip(kernel.predict(alpha, x, block=5), kernel.predict(alpha, x, block=23), strict=True):
        assert_allclose(blocked, whole, atol=1e-12)

    model = Differentiated(lambda params, _, points: net.apply({"params": params}, points))
    generic = AutodiffKernel(model, jax.tree.map(lambda w: w.astype(float), weights), None, x_train)
    generic.block = 4
    assert_allclose(generic.gram(), kernel.gram(), atol=1e-12)
    assert_allclose(solvers.multiply(generic.cross(x), alpha), kernel.predict(alpha, x)[1], atol=1e-11)


@pytest.mark.parametrize(("depth", "outputs", "points"), [(1, 3, 6), (2, 3, 6), (3, 2, 20), (2, 13, 6)])
def test_a_product_in_float32_is_that_of_the_explicit_jacobian(rng, depth, outputs, points):
    net, x = predvar.MLP(width=8, depth=depth, outputs=outputs), rng.normal(size=(points, 5))
    weights, alpha = draw(net, (5,), 0, 0), rng.normal(size=(2, points, outputs))
    j = jacobian(net, weights, x)[1]
    found = LayerwiseKernel(net, weights, x).apply(alpha.astype(np.float32))
    assert found.dtype == np.float32
    assert_allclose(found.reshape(2, -1), alpha.reshape(2, -1) @ j @ j.T, atol=2e-4)


def test_tiles_of_the_infinite_kernel_change_nothing(rng, monkeypatch):
    net, x = predvar.MLP(activation="softplus"), rng.normal(size=(37, 5))
    whole = infinite.kernels(net, x, x.copy())
    monkeypatch.setattr(infinite, "TILE_VALUES", 1)
    assert_allclose(infinite.kernels(net, x, x), whole, atol=1e-13)


def test_a_strided_cnn_s_mean_kernel_is_the_infinite_one(rng):
    # With one hidden layer the two are equal at every width.
    net, x = predvar.CNN(width=256, depth=1, stride=2, activation="softplus"), rng.normal(size=(3, 5, 6, 2))
    grams = np.stack([LayerwiseKernel(net, draw(net, (5, 6, 2), 0, m), x).gram() for m in range(200)])
    error = grams.std(axis=0) / np.sqrt(200)
    assert np.all(np.abs(grams.mean(axis=0) - predvar.infinite_kernels(net, x)[1]) < 4 * error)
    assert error.max() < 0.01 * grams.mean()


@pytest.mark.parametrize("stride", [2, 3, 4])
@pytest.mark.parametrize("shape", [(8, 8), (7, 9), (1, 2)])
def test_strided_convolutions_match_xla_s(rng, stride, shape):
    x, w = rng.normal(size=(2, *shape, 3)), rng.normal(size=(3, 3, 3, 4))
    with full_precision():
        layout = ("NHWC", "HWIO", "NHWC")
        expected = jax.lax.conv_general_dilated(x, w, (stride, stride), "SAME", dimension_numbers=layout)
        assert_allclose(jax.jit(convolve, static_argnums=2)(x, w, stride), expected, atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_softplus_keeps_its_digits(dtype):
    z = np.linspace(-60, 60, 4801).astype(dtype)
    with full_precision():
        assert_allclose(softplus(z), np.logaddexp(0, z.astype(np.float64)), rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("name", [name for name, each in ACTIVATIONS.items() if each.smooth])
@pytest.mark.parametrize(("q1", "q2", "rho"), [(0.01, 2, -0.6), (0, 1, 0), (3, 3, 1.0), (9, 4, 0.9), (400, 900, 0.99)])
def test_the_moments_of_each_smooth_activation_match_quadrature(name, q1, q2, rho):
    u = np.linspace(-7.5, 7.5, 1801)
    v = np.linspace(-7.5, 7.5, 301)
    across, along = (np.exp(-(each**2) / 2) / np.exp(-(each**2) / 2).sum() for each in (u, v))
    z1, z2 = np.sqrt(q1) * u[:, None], np.sqrt(q2) * (rho * u[:, None] + np.sqrt(1 - rho**2) * v)
    with full_precision():
        first, second = (np.array(jax.jvp(activation(name), (z,), (np.ones_like(z),))) for z in (z1, z2))
    found = gaussian.moments(name, *np.array([[q1], [q2], [rho * np.sqrt(q1 * q2)]], float))
    assert_allclose(np.ravel(found), (first * second) @ along @ across, rtol=1e-9, atol=1e-12)


@pytest.mark.long
@pytest.mark.parametrize("name", ["tanh", "gelu"])
def test_the_mean_kernel_of_one_hidden_layer_is_the_infinite_one(rng, name):
    net, x = predvar.MLP(width=4096, depth=1, activation=name), rng.normal(size=(4, 3))
    grams = np.stack([LayerwiseKernel(net, draw(net, (3,), 0, m), x).gram() for m in range(100)])
    assert np.all(np.abs(grams.mean(axis=0) - predvar.infinite_kernels(net, x)[1]) < 4 * grams.std(axis=0) / 10)


def test_the_pseudo_inverse_finds_the_rank_of_every_singular_kernel(rng):
    for _ in range(200):
        features, b = rng.normal(size=(8, 7)), rng.normal(size=(1, 8, 1))
        inverse = PseudoInverse(features @ features.T)
        assert inverse.rank == 7
        assert_allclose(inverse(b)[0], np.linalg.pinv(features @ features.T, rtol=1e-12) @ b[0], rtol=1e-5, atol=1e-7)


@pytest.mark.long
def test_points_on_one_ray_leave_some_members_rank_deficient():
    x, net = np.array([[1.0, 0], [1.1, 0], [1.2, 0]]), predvar.MLP(width=32, depth=1)
    with pytest.warns(UserWarning, match="lower rank"):
        result = predvar.decompose(net, x, [1, -1, 1], [[0.0, 1.0]], members=40, ridge=0)
    ranks = [
        np.linalg.matrix_rank(LayerwiseKernel(net, draw(net, (2,), 0, m), x).gram(), rtol=1e-12) for m in range(40)
    ]
    assert 0 < result.attrs["rank_deficient_members"] == ranks.count(2) < 40


@pytest.mark.parametrize("case", ["mlp", "cnn", "duplicates", "too narrow"])
@pytest.mark.long
def test_the_matrix_free_solve_is_the_pseudo_inverse(rng, case):
    sizes = {"width": 2 if case == "too narrow" else 32, "outputs": 3, "activation": "softplus"}
    net = predvar.CNN(stride=2, **sizes) if case == "cnn" else predvar.MLP(**sizes)
    x, targets = rng.normal(size=(30, 4, 4, 1)), rng.normal(size=(2, 30, 3))
    if case == "duplicates":
        x[1] = x[0]
    kernel = LayerwiseKernel(net, draw(net, (4, 4, 1), 0, 0), x)
    expected = targets.reshape(2, -1) @ np.linalg.pinv(kernel.gram(), rtol=1e-12)
    kernel.dense_is_cheaper = False
    if case != "too narrow":
        kernel.gram = None
    found, deficient = solvers.solve(kernel, targets, PseudoInverse(infinite.kernels(net, x, x)[1]))
    assert deficient == (case == "too narrow")
    assert_allclose(found.reshape(2, -1), expected, atol=1e-5 * np.abs(expected).max())


@pytest.mark.long
def test_the_largest_eigenvalue(rng):
    net = predvar.MLP(width=16, outputs=10)
    kernel = LayerwiseKernel(net, draw(net, (5,), 0, 0), rng.normal(size=(30, 5)))
    assert solvers.largest_eigenvalue(kernel) == pytest.approx(np.linalg.eigvalsh(kernel.gram())[-1], rel=1e-3)


@pytest.mark.long
def test_the_symmetric_sum_is_the_plain_variance_of_a_symmetrised_ensemble(rng):
    net, (x_train, x), y = predvar.MLP(width=16, outputs=2), rng.normal(size=(2, 4, 3)), rng.normal(size=(4, 2))
    members = []
    for index in range(20):
        weights = draw(net, (3,), 0, index)
        negated = weights | {name: -weights[name] for name in ("W3", "b3")}
        members += [signals(net, w, x_train, y, x)[0] for w in (weights, negated)]
    stacked = {name: np.stack([member[name] for member in members]) for name in members[0]}
    means = {name: values.mean(axis=0) for name, values in stacked_shares(stacked).items()}
    assert_allclose(means["lin_c"], stacked["lin_c"].var(axis=0, ddof=1).mean(axis=-1))
    assert_allclose(means["lin"] - means["lin_c"] / 40, stacked["lin"].var(axis=0).mean(axis=-1))
    assert_allclose(sum(means[term] for term in ("v_a", "v_c", "v_i", "v_cor", "v_res")), means["lin"])


def test_weights_depend_on_seed_width_and_member_alone():
    def first(seed=0, member=0, **net):
        return draw(predvar.MLP(**{"width": 8} | net), (3,), seed, member)["W1"].ravel()[:8]

    with full_precision():
        assert_array_equal(first(activation="erf", sigma_b=0.1), first())
    others = [first(seed=1), first(member=1), first(member=SHARED), first(width=16)]
    assert len(np.unique([first(), *others])) == 40
