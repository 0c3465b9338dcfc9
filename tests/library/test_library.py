"""`predvar.decompose` on the built-in networks and on users' own models."""

import subprocess
import sys
from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from flax import nnx
from numpy.testing import assert_allclose

import predvar
from predvar.api import ensemble as library
from predvar.ensembles import linear
from predvar.ensembles.custom import CustomModel
from predvar.kernels import infinite
from predvar.kernels.solvers import PseudoInverse

NAMES = ("lin", "lin_a", "lin_c", "lin_i", "v_a", "v_c", "v_i", "v_cor", "v_res")

pytestmark = pytest.mark.filterwarnings("ignore:The network is too narrow")


@pytest.fixture
def data(rng):
    return rng.normal(size=(4, 6)), np.array([1.0, -1, 1, -1]), rng.normal(size=(5, 6))


@pytest.mark.long
def test_importing_is_lazy_and_nothing_changes_jax_s_settings():
    code = (
        "import sys, predvar; assert 'jax' not in sys.modules; import jax; before = dict(jax.config.values);"
        "r = predvar.decompose(predvar.MLP(width=8), [[0.], [1.]], [0, 1], [[2.]], members=2);"
        "assert r.lin.dtype == 'float64' and all(jax.config.values[k] == v for k, v in before.items())"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.long
def test_the_result_is_labelled_and_chunks_of_points_change_nothing(rng, monkeypatch):
    net, x, y = predvar.CNN(width=4, outputs=2, stride=2), rng.normal(size=(10, 4, 4, 1)), rng.normal(size=(3, 2))
    result = predvar.decompose(net, x[:3], y, x, members=5, ridge=0)
    sampled = {f"{name}{suffix}" for name in ("mean", *NAMES) for suffix in ("", "_se")}
    assert set(result) == sampled | {"half_width", "limit"}
    assert dict(result.sizes) == {"point": 10, "output": 2}
    assert_allclose(result["mean"][:3], y, atol=1e-9)
    assert_allclose(result["lin"][:3], 0, atol=1e-15)
    monkeypatch.setattr(linear, "POINTS_TIMES_TRAIN", 4 * 128)
    monkeypatch.setattr(library, "KEPT_VALUES", 200)  # two members' coefficients
    xr.testing.assert_allclose(predvar.decompose(net, x[:3], y, x, members=5, ridge=0), result, atol=1e-12)


@pytest.mark.long
def test_standard_errors_match_the_spread_over_seeds_and_v_a_its_limit(data):
    net = predvar.MLP(width=64, depth=1, activation="softplus")
    results = xr.concat([predvar.decompose(net, *data, members=40, seed=seed, ridge=0) for seed in range(40)], "seed")
    for name in ("mean", *NAMES):
        assert 0.7 < np.sqrt((results[f"{name}_se"] ** 2).mean() / results[name].var("seed", ddof=1).mean()) < 1.4, name
    x, _, points = data
    (nngp, ntk), (nngp_cross, cross) = predvar.infinite_kernels(net, x), predvar.infinite_kernels(net, points, x)
    q = cross @ PseudoInverse(ntk).matrix
    limit = linear.infinite_width_variance(infinite.prior_variance(net, points), nngp_cross, nngp, q)
    assert_allclose(results["v_a"].mean("seed"), limit, rtol=0.12)
    assert_allclose(results["limit"][0], limit)


@pytest.mark.long
def test_a_linen_model_needs_no_nnx(tmp_path):
    (tmp_path / "mine.py").write_text("from flax.linen import Dense\nnet = lambda classes: Dense(classes)\n")
    code = (
        "import sys; sys.modules['flax.nnx'] = None; import flax.linen as nn, predvar;"
        "predvar.decompose(predvar.isolate(nn.Dense(1), 'both'), [[0.], [1.]], [0, 1], [[2.]], 2, reference_draws=1);"
        "from predvar.models.custom_classifier import load; load('mine.py:net', 0, 2).draw((3,), 0, 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, cwd=tmp_path)


class Wrapped(nn.Module):
    """The built-in MLP, as a model that predvar knows nothing of."""

    @nn.compact
    def __call__(self, x):
        return predvar.MLP(width=64, depth=1, activation="softplus")(x)


class Twin(nnx.Module):
    """The same network in NNX."""

    def __init__(self, rngs):
        normal = nnx.initializers.normal(1.0)
        self.first, self.second = (
            nnx.Linear(*sizes, kernel_init=normal, bias_init=normal, rngs=rngs) for sizes in ((6, 64), (64, 1))
        )
        self.dropout = nnx.Dropout(0.5, rngs=rngs)

    def __call__(self, x):
        return self.second(self.dropout(nnx.softplus(self.first(x * (2 / 6) ** 0.5))) * (2 / 64) ** 0.5)[:, 0]


@pytest.mark.parametrize("model", [Wrapped(), Twin], ids=["linen", "nnx"])
@pytest.mark.long
def test_any_flax_model_agrees_with_the_built_in_path(data, model):
    expected = predvar.decompose(predvar.MLP(width=64, depth=1, activation="softplus"), *data, members=600, ridge=0)
    found = predvar.decompose(model, *data, members=600, ridge=0)
    for name in ("mean", *NAMES):
        error = np.hypot(found[f"{name}_se"], expected[f"{name}_se"])
        assert (abs(found[name] - expected[name]) < 4 * error).all(), name
    assert (found["lin_c_se"] < 0.15 * found["lin_c"]).all()


class Lopsided(nn.Module):
    """Its output has a large mean, which varies with the input."""

    @nn.compact
    def __call__(self, x):
        hidden = nn.softplus(nn.Dense(32)(x))
        return nn.Dense(2, kernel_init=nn.initializers.uniform(0.5))(hidden) + 5 * jnp.sin(x[:, :2])


@pytest.mark.long
def test_no_symmetry_is_assumed_of_a_model_with_a_non_zero_mean(data, rng):
    (x, _, points), y = data, rng.normal(size=(4, 2))
    run = partial(predvar.decompose, Lopsided(), x, y, points, members=50, ridge=0, standardise_targets=False)
    result, model, members = run(), CustomModel(Lopsided(), x, 0), []
    for index in range(50):
        kernel = model.kernel(index)
        change = kernel.cross(points) @ np.linalg.solve(kernel.gram(), (y - kernel.outputs).ravel())
        members.append(kernel.predict(0 * y[None], points)[0] + change.reshape(5, 2))
    assert np.abs(np.mean(members, axis=0)).mean() > 3 * np.std(members, axis=0).mean()
    assert_allclose(result["mean"], np.mean(members, axis=0), rtol=1e-7)
    assert_allclose(result["lin"], np.var(members, axis=0, ddof=1).mean(axis=-1), rtol=1e-7)
    assert_allclose(sum(result[name] for name in NAMES[4:]), result["lin"])
    assert abs(result["v_res"]).mean() < 0.5 * (result["v_c"] + result["v_i"]).mean()
    terms = run(first_order=True)
    xr.testing.assert_allclose(terms[list(NAMES[4:8])], result[list(NAMES[4:8])], rtol=1e-8, atol=0)
    assert (abs(terms["mean"] - result["mean"]) < 4 * np.hypot(terms["mean_se"], result["mean_se"])).all()


class Muted(predvar.MLP):
    def __call__(self, x):
        return super().__call__(0 * x)


@pytest.mark.long
def test_a_subclass_of_a_built_in_network_is_measured_as_it_computes(data):
    result = predvar.decompose(Muted(width=8), *data, members=3, reference_draws=2, ridge=0)
    assert_allclose(result["mean"], data[1].mean(), atol=1e-9)
    with pytest.raises(predvar.PredvarError, match="known for"):
        predvar.infinite_kernels(Muted(), data[0])


FEW = {"members": 2, "reference_draws": 2, "ridge": 0}


def linen_mlp(dtype):
    return nn.Sequential([nn.Dense(64, dtype=dtype), nn.tanh, nn.Dense(1, dtype=dtype)])


def nnx_mlp(dtype):
    layer = partial(nnx.Linear, dtype=dtype)
    return lambda rngs: nnx.Sequential(layer(6, 64, rngs=rngs), nnx.tanh, layer(64, 1, rngs=rngs))


@pytest.mark.parametrize("build", [linen_mlp, nnx_mlp])
@pytest.mark.slow
def test_a_layer_s_float_type_adds_no_noise(data, build):
    narrow, plain = (predvar.decompose(build(dtype), *data, **FEW) for dtype in (jnp.bfloat16, None))
    xr.testing.assert_allclose(narrow, plain, rtol=1e-9)


def test_the_user_s_module_keeps_its_float_type(data):
    model = linen_mlp(jnp.bfloat16)
    CustomModel(model, data[0], 0)
    assert model.layers[0].dtype == jnp.bfloat16


@pytest.mark.long
def test_a_cast_is_refused_only_where_its_rounding_matters(data, rng):
    model = nn.Sequential([linen_mlp(None), lambda f: f.astype(jnp.float32)])
    CustomModel(model, data[0], 0).check()
    with pytest.raises(predvar.PredvarError, match="narrower than float64"):
        CustomModel(model, rng.normal(size=(60, 2)), 0).check()


class LinenReader(nn.Module):
    @nn.compact
    def __call__(self, tokens):
        return nn.Dense(1)(nn.RNN(nn.LSTMCell(4))(nn.Embed(10, 4)(tokens))[:, -1])


class NnxReader(nnx.Module):
    def __init__(self, *, rngs):
        self.embed, self.readout = nnx.Embed(10, 4, rngs=rngs), nnx.Linear(4, 1, rngs=rngs)
        self.rnn = nnx.RNN(nnx.GRUCell(4, 4, rngs=rngs))

    def __call__(self, tokens):
        return self.readout(self.rnn(self.embed(tokens))[:, -1])


@pytest.mark.parametrize("model", [LinenReader(), NnxReader], ids=["linen", "nnx"])
@pytest.mark.slow
def test_recurrent_models_on_tokens_fit_their_training_set(data, rng, model):
    tokens = rng.integers(10, size=(8, 3))
    result = predvar.decompose(model, tokens[:4], data[1], tokens, **FEW)
    assert_allclose(result["mean"][:4, 0], data[1], atol=1e-8)
    assert (result["lin_c"][4:] > 1e-8).all()


@pytest.mark.parametrize("name", ["x_train", "x_eval"])
def test_an_unknown_token_is_named_before_any_member_is_trained(monkeypatch, name):
    monkeypatch.delattr(linear, "fit")
    points = {"x_train": [[1], [2]], "x_eval": [[1], [2]], name: [[1], [10]]}
    with pytest.raises(predvar.PredvarError, match=f"row 1 of {name}: an index"):
        predvar.decompose(nn.Embed(10, 1), y_train=[0, 1], **points)


@jax.custom_vjp
def squash(h):
    return jnp.tanh(h)


squash.defvjp(lambda h: (jnp.tanh(h), h), lambda h, g: (g / jnp.cosh(h) ** 2,))


@pytest.mark.long
def test_a_custom_gradient_and_targets_shaped_like_the_output_change_nothing(rng):
    x, y = rng.normal(size=(3, 2, 4)), rng.normal(size=(3, 2, 2))
    plain, custom = (nn.Sequential([nn.Dense(8), layer, nn.Dense(2)]) for layer in (jnp.tanh, lambda h: squash(h)))
    expected = predvar.decompose(plain, x, y.reshape(3, 4), x + 1, **FEW)
    xr.testing.assert_allclose(predvar.decompose(custom, x, y, x + 1, **FEW), expected)


@pytest.mark.long
def test_data_frames_are_matched_by_name(data):
    frame = pd.DataFrame(data[0], columns=list("abcdef")).assign(flag=[True, False, True, True])
    run = partial(predvar.decompose, predvar.MLP(width=8), frame, data[1], members=2, ridge=0)
    assert_allclose(run(frame.iloc[:, ::-1])["mean"][:, 0], data[1])
    with pytest.raises(predvar.PredvarError, match="has the column 'a', 'z'"):
        run(frame.rename(columns={"a": "z"}))


@pytest.mark.long
def test_long_work_shows_progress_in_a_terminal(data, capsys, monkeypatch):
    monkeypatch.setattr(library, "PROGRESS_AFTER", 0)
    run = partial(predvar.decompose, predvar.MLP(width=8), *data, members=7)
    run()
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    run(progress=False)
    assert not capsys.readouterr().err
    run()
    assert "/7" in capsys.readouterr().err


def halved_until_small(f):
    return jax.lax.while_loop(lambda g: g.max() > 1, lambda g: g / 2, f)


class Mixing(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(1)(x - x.mean(axis=0))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"members": 1}, "members must be a whole number of at least 2"),
        ({"members": 10**9}, "members must be at most 10,000,000"),
        ({"net": predvar.MLP(depth=10**9)}, "depth must be at most 250"),
        ({"y_train": np.full(4, 2.5)}, "standardise_targets=False"),
        ({"y_train": np.ones((4, 2))}, r"y_train has shape \(4, 2\)"),
        ({"y_train": ["a", "b", "a", "b"]}, "y_train must be an array of real numbers"),
        ({"x_eval": np.ones((2, 5))}, r"points of x_eval have shape \(5,\)"),
        ({"x_eval": np.empty((0, 6))}, "at least one point"),
        ({"x_eval": [[0] * 6, [np.nan] * 6]}, "x_eval has a missing or infinite value in row 1"),
        ({"y_train": np.ma.masked_less([1, 1, -9, 1], 0)}, "y_train has a missing or infinite value in row 2"),
        ({"net": Mixing}, "not its class"),
        ({"net": nn.Sequential([nn.Dense(1), lambda f: [f, f]])}, "wrap it to return one array"),
        ({"net": predvar.CNN()}, "a CNN needs images"),
        ({"net": predvar.MLP(width=10**7)}, "GB of memory"),
        ({"net": nn.Sequential([nn.Dense(10**6), nn.Dense(10**6), nn.Dense(1)])}, "GB of memory"),
        ({"net": nn.Dense(1, kernel_init=nn.initializers.ones)}, "no noise to measure"),
        ({"net": nn.Sequential([nn.relu])}, "no parameters"),
        ({"net": nn.Sequential([nn.Dense(1), nn.BatchNorm(use_running_average=False)])}, "evaluation mode"),
        ({"net": Mixing()}, "depends on the rest of the batch"),
        ({"net": nnx.Linear(6, 1, rngs=nnx.Rngs(0))}, "pass a function that builds it"),
        ({"net": nn.Dense(1).bind({"params": {}})}, "a bound Dense has one fixed set of weights"),
        ({"net": predvar.MLP().bind({"params": {}})}, "a bound MLP"),
        ({"net": nn.Sequential([nn.Dense(3).bind({"params": {}}), nn.Dense(1)])}, "a bound Dense"),
        ({"net": nn.Sequential([nn.Dense(1, param_dtype=jnp.complex64), jnp.real])}, "parameters of type complex64"),
        ({"net": nn.Sequential([nn.Dense(1), lambda f: f * 1j])}, "an output of type complex"),
        ({"net": nn.Sequential([nn.Dense(1), lambda f: f > 0])}, "an output of type bool"),
        ({"net": nn.Sequential([nn.Dense(1), halved_until_small])}, "must be able to take its gradient"),
        ({"net": type("Linear", (), {"__module__": "torch.nn", "__call__": id})()}, "Linear is a PyTorch module"),
        ({"net": "mlp"}, "must be a Flax module"),
    ],
)
def test_bad_arguments_get_a_clear_error(data, changes, message):
    arguments = dict(zip(("x_train", "y_train", "x_eval"), data, strict=True), net=predvar.MLP(width=8))
    with pytest.raises(predvar.PredvarError, match=message):
        predvar.decompose(**arguments | changes)


@pytest.mark.parametrize("arguments", [{"width": 0}, {"depth": 1.5}, {"activation": "swish"}, {"sigma_w": 0}])
def test_impossible_networks_are_refused(arguments):
    with pytest.raises(predvar.PredvarError, match=next(iter(arguments))):
        predvar.MLP(**arguments)
