"""`predvar.isolate` keeps its promises, for Linen and NNX, checked with explicit Jacobians."""

from functools import cache, partial
from itertools import combinations

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx
from numpy.testing import assert_allclose, assert_array_equal

import predvar
from predvar.choices.constructions import CONSTRUCTIONS, Draw
from predvar.ensembles import sgd
from predvar.models.classifiers import DenseClassifier

X = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)
Y = np.random.default_rng(1).normal(size=(8, 2)).astype(np.float32)
OPTIMISER = optax.adamw(0.05, weight_decay=0.1)


class LinenNet(nn.Module):
    @nn.compact
    def __call__(self, x, train=False):
        x = nn.BatchNorm(use_running_average=not train, momentum=0.5)(nn.Dense(16)(x))
        return nn.Dense(2)(nn.Dropout(0.2, deterministic=not train)(nn.tanh(x)))


class NnxNet(nnx.Module):
    def __init__(self, outputs, *, rngs):
        self.first, self.last = nnx.Linear(3, 16, rngs=rngs), nnx.Linear(16, outputs, rngs=rngs)
        self.norm, self.drop = nnx.BatchNorm(16, momentum=0.5, rngs=rngs), nnx.Dropout(0.2, rngs=rngs)

    def __call__(self, x):
        return self.last(self.drop(nnx.tanh(self.norm(self.first(x)))))


class Linen:
    """One member, driven as Flax's guide to batch norm and dropout does it. `keep=None` is the bare model."""

    def __init__(self, keep, member, seed=0, scale=1):
        self.net = predvar.isolate(LinenNet(), keep, seed, scale=scale) if keep else LinenNet()
        self.state = self.net.init(jax.random.key(member), X)
        self.params = self.state.pop("params")

    def __call__(self, params=None, train=False):
        variables = {"params": params or self.params, **self.state}
        return self.net.apply(variables, X, train, rngs={"dropout": jax.random.key(5)}, mutable="batch_stats")[0]

    def frozen(self):
        return jax.tree.leaves(self.state["frozen"])

    def train(self, steps):
        @partial(jax.jit, donate_argnums=(0, 1))
        def step(params, state, moments, key):
            def loss(params):
                variables = {"params": params, **state}
                out, changed = self.net.apply(variables, X, train=True, rngs={"dropout": key}, mutable=["batch_stats"])
                return jnp.mean((out - Y) ** 2), changed

            gradient, changed = jax.grad(loss, has_aux=True)(params)
            updates, moments = OPTIMISER.update(gradient, moments, params)
            return optax.apply_updates(params, updates), state | changed, moments

        moments = OPTIMISER.init(self.params)
        for key in jax.random.split(jax.random.key(9), steps):
            self.params, self.state, moments = step(self.params, self.state, moments, key)


class Nnx:
    def __init__(self, keep, member, seed=0, scale=1):
        self.net = (predvar.isolate(NnxNet, keep, seed, scale=scale) if keep else NnxNet)(2, rngs=nnx.Rngs(member))

    @property
    def params(self):
        return nnx.state(self.net, nnx.Param)

    def __call__(self, params=None, train=False):
        graph, own, rest = nnx.split(self.net, nnx.Param, ...)
        net = nnx.merge(graph, params or own, rest, copy=True)
        net.train() if train else net.eval()
        return net(X)

    def frozen(self):
        return jax.tree.leaves(nnx.state(self.net.frozen, nnx.Not((nnx.BatchStat, nnx.RngState))))

    def train(self, steps):
        @partial(nnx.jit, donate_argnums=0)
        def step(net, optimiser):
            optimiser.update(net, nnx.grad(lambda net: jnp.mean((net(X) - Y) ** 2))(net))

        optimiser = nnx.Optimizer(self.net, OPTIMISER, wrt=nnx.Param)
        for _ in range(steps):
            step(self.net, optimiser)


both_apis = pytest.mark.parametrize("api", [Linen, Nnx])


@cache
def kernel(api, keep, member, seed=0):
    """J J', from the Jacobian with respect to all that an optimiser is given."""
    model = api(keep, member, seed)
    jacobian = np.hstack(
        [np.asarray(part).reshape(Y.size, -1) for part in jax.tree.leaves(jax.jacrev(model)(model.params))]
    )
    return jacobian @ jacobian.T


def flat(tree):
    return np.concatenate([np.asarray(leaf).ravel() for leaf in jax.tree.leaves(tree)])


def differ(arrays):
    return all(np.abs(a - b).max() > 0.05 for a, b in combinations(arrays, 2))


@both_apis
@pytest.mark.long
def test_with_the_kernel_kept_members_are_one_function_and_have_their_own_kernels(api):
    for member in range(2):
        assert_array_equal(api("kernel", member)(), 0)
        assert_array_equal(api("kernel", member)(train=True), 0)
        assert_allclose(kernel(api, "kernel", member), kernel(api, None, member), atol=1e-4)
    assert differ(kernel(api, "kernel", member) for member in range(2))


@both_apis
@pytest.mark.long
def test_with_the_function_kept_members_share_a_kernel_and_are_their_own_functions(api):
    for member in range(2):
        assert_allclose(api("function", member)(), api(None, member)(), atol=1e-6)
    assert differ(api("function", member)() for member in range(2))
    assert_allclose(kernel(api, "function", 0), kernel(api, "function", 1), atol=1e-4)
    # The seed picks that kernel, and it is not that of the member whose key has the same number.
    assert differ([kernel(api, "function", 0), kernel(api, "function", 0, seed=1), kernel(api, None, 0)])


@both_apis
@pytest.mark.long
def test_the_controls_add_a_second_draw_of_each_member_and_the_scale_multiplies_what_is_added(api):
    bare, added = [api(None, m)() for m in range(2)], [api("unpaired", m)() for m in range(2)]
    assert differ([*bare, *added, 0 * bare[0]])
    assert_allclose(api("function", 1, scale=0.3)(), 0.3 * bare[1], atol=1e-6)
    assert_allclose(api("unpaired", 1, scale=0.3)(), 0.3 * added[1], atol=1e-6)
    assert_allclose(api("prior", 1, scale=0.3)(), bare[1] + 0.3 * added[1], atol=1e-6)
    assert_array_equal(flat(api("unpaired", 1).params), flat(api(None, 1).params))


def test_members_that_are_built_from_one_stream_share_no_draw():
    build, rngs = predvar.isolate(partial(nnx.Linear, 3, 16), "unpaired"), nnx.Rngs(0)
    members = [build(rngs=rngs) for _ in range(2)]
    assert differ(copy.kernel[...] for member in members for copy in member.frozen.values())


@pytest.mark.parametrize("layer", ["norm", "drop"])
def test_frozen_copies_follow_the_mode_of_each_trained_layer(layer):
    model = Nnx("kernel", 0).net
    model.train()
    getattr(model.trained, layer).eval()
    for _ in range(3):
        assert_array_equal(model(X), 0)
    model.eval()
    assert_array_equal(model(X), 0)


@pytest.mark.long
@pytest.mark.parametrize(
    ("head", "name"),
    [
        (nn.softmax, "softmax"),
        (lambda z: z - jnp.log(jnp.exp(z).sum(-1, keepdims=True)), "log_softmax"),
        (nn.sigmoid, "sigmoid"),
        (lambda z: nn.sigmoid(z)[:, 0], "sigmoid"),
    ],
)
def test_a_softmax_or_sigmoid_at_the_end_is_refused_even_under_jit(head, name):
    linen = nn.Sequential([nn.Dense(2), head])

    def build(rngs):
        return nnx.Sequential(NnxNet(2, rngs=rngs), head)

    for call in (
        lambda keep: jax.jit(predvar.isolate(linen, keep).init)(jax.random.key(0), X),
        lambda keep: nnx.jit(lambda net, x: net(x))(predvar.isolate(build, keep)(nnx.Rngs(0)), X),
    ):
        call("both")
        with pytest.raises(predvar.PredvarError, match=f"ends in {name}, but"):
            call("prior")


@pytest.mark.parametrize("layers", [[nn.sigmoid, nn.Dense(1)], [nn.silu], [nn.tanh]])
def test_a_sigmoid_within_the_network_is_no_head(layers):
    net = nn.Sequential([nn.Dense(2), *layers])
    assert not predvar.isolate(net).init_with_output(jax.random.key(0), X)[0].any()


def test_logits_that_start_at_the_log_of_the_class_shares_are_no_softmax():
    net = nn.Dense(2, kernel_init=nn.initializers.zeros, bias_init=nn.initializers.constant(np.log(0.5)))
    assert not predvar.isolate(net).init_with_output(jax.random.key(0), X)[0].any()


@both_apis
def test_dropout_is_on_in_training_and_the_shared_draw_cancels_under_it(api):
    plain = api("both", 1)
    assert_allclose(api("function", 1)(train=True), plain(train=True), atol=1e-6)
    assert_array_equal(plain(), api(None, 1)())
    assert differ([plain(), plain(train=True)])


@both_apis
@pytest.mark.long
@pytest.mark.parametrize("keep", [pytest.param("kernel", marks=pytest.mark.slow), "function"])
def test_an_optax_loop_with_decay_fits_and_leaves_the_frozen_draws_alone(api, keep):
    model = api(keep, 3)
    frozen, before = [np.array(leaf) for leaf in model.frozen()], np.mean((model() - Y) ** 2)
    assert len(frozen) == {"kernel": 6, "function": 12}[keep]
    model.train(60)
    assert np.mean((model() - Y) ** 2) < before / 2
    for now, then in zip(model.frozen(), frozen, strict=True):
        assert_array_equal(now, then)

    # The frozen network's batch statistics have settled on its own activations.
    if api is Linen:
        first = model.state["frozen"]["member"]["Dense_0"]["kernel"]
        variance = model.state["batch_stats"]["member"]["BatchNorm_0"]["var"]
    else:
        first, variance = model.net.frozen["member"].first.kernel[...], model.net.frozen["member"].norm.var[...]
    assert_allclose(variance, np.var(X @ first, axis=0), rtol=1e-3)


def test_frozen_draws_get_no_gradient_even_if_all_variables_are_differentiated():
    net = predvar.isolate(nn.Sequential([nn.Dense(16), nn.tanh, nn.Dense(2)]), "function")
    gradient = jax.grad(lambda variables: net.apply(variables, X).sum())(net.init(jax.random.key(0), X))
    assert not flat(gradient["frozen"]).any()
    assert flat(gradient["params"]).all()


@pytest.mark.slow
def test_linen_parameters_keep_their_names_and_members_can_be_mapped():
    bare = nn.Sequential([nn.Dense(4, name="first"), nn.tanh, nn.Dense(2)])
    net, keys = predvar.isolate(bare, "kernel"), jax.random.split(jax.random.key(0), 3)
    members = jax.vmap(net.init, (0, None))(keys, X)
    jax.tree.map(assert_array_equal, members["params"], jax.vmap(bare.init, (0, None))(keys, X)["params"])
    assert_array_equal(jax.vmap(net.apply, (0, None))(members, X), np.zeros((3, 8, 2)))


def test_an_isolated_linen_module_can_be_a_layer_and_return_a_tree():
    class TwoHeads(nn.Module):
        @nn.compact
        def __call__(self, x, *, scale):
            return {"mean": scale * nn.Dense(16)(x), "spread": nn.Dense(16)(x)}

    class Outer(nn.Module):
        heads: nn.Module

        @nn.compact
        def __call__(self, x):
            return self.heads(nn.Dense(16)(x)[:, :3], scale=2.0), self.heads(x, scale=1.0)

    outputs, variables = Outer(predvar.isolate(TwoHeads())).init_with_output(jax.random.key(0), X)
    assert sorted(variables["params"]) == ["Dense_0", "heads"]
    assert [sorted(heads) for heads in outputs] == 2 * [["mean", "spread"]]
    assert not flat(outputs).any()


def test_random_constants_of_any_linen_stream_belong_to_the_shared_draw():
    class Features(nn.Module):
        @nn.compact
        def __call__(self, x):
            waves = self.variable("constants", "waves", lambda: jax.random.normal(self.make_rng("waves"), (3, 16)))
            return nn.Dense(2)(jnp.cos(x @ waves.value))

    net = predvar.isolate(Features(), "function")
    drawn = [net.init({"params": jax.random.key(m), "waves": jax.random.key(9 + m)}, X)["constants"] for m in (0, 1)]
    assert_array_equal(drawn[0]["trained"]["waves"], drawn[1]["trained"]["waves"])
    assert differ(each["member"]["waves"] for each in drawn)


@pytest.mark.long
@pytest.mark.parametrize("keep", ["kernel", "function"])
def test_nnx_with_spectral_norm_plain_arrays_and_streams_passed_to_the_call(keep):
    class Net(nnx.Module):
        def __init__(self, rngs):
            self.waves = jax.random.normal(rngs.params(), (3, 16))
            self.layer, self.drop = nnx.SpectralNorm(nnx.Linear(16, 2, rngs=rngs), rngs=rngs), nnx.Dropout(0.5)

        def __call__(self, x, rngs):
            return self.layer(self.drop(jnp.cos(x @ self.waves), rngs=rngs))

    build = predvar.isolate(Net, keep)
    member, bare, streams, bare_streams = build(nnx.Rngs(1)), Net(nnx.Rngs(1)), nnx.Rngs(4), nnx.Rngs(4)
    for _ in range(2):
        expected = bare(X, bare_streams) if keep == "function" else 0
        assert_allclose(member(X, streams), expected, atol=1e-5)
    assert np.array_equal(member.trained.waves, build(nnx.Rngs(2)).trained.waves) == (keep == "function")


@pytest.mark.parametrize(("keep", "name"), [("kernel", "c"), ("function", "a"), ("both", "plain")])
def test_the_pipeline_builds_the_same_member_from_the_same_draws(keep, name):
    bare = DenseClassifier(16, 1, 2)
    net = predvar.isolate(bare, keep)
    variables = net.init(jax.random.key(0), X, False)
    draws = {Draw.MEMBER: bare.init(jax.random.key(0), X, False), Draw.SHARED: {"params": variables["params"]}}
    learned, frozen = sgd.start(CONSTRUCTIONS[name], {draw: each | {"batch_stats": {}} for draw, each in draws.items()})
    moved = jax.tree.map(lambda weights: 0.5 * weights + 0.1, learned.params)
    ours = sgd.logits(bare, CONSTRUCTIONS[name], learned._replace(params=moved), frozen, X)
    assert_allclose(net.apply(variables | {"params": moved}, X, False), ours, atol=1e-6)


def dense_without_its_frozen_draws():
    net = predvar.isolate(nn.Dense(16))
    net.apply({"params": net.init(jax.random.key(0), X)["params"]}, X)


def dense_with_another_keep(keep):
    predvar.isolate(nn.Dense(16), keep).apply(predvar.isolate(nn.Dense(16), "function").init(jax.random.key(0), X), X)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: predvar.isolate(nn.Dense(1), keep="functional"), "'kernel', 'function' or 'both'"),
        (lambda: predvar.isolate(nn.Dense(1), "function", scale=0), "scale must be a number above 0"),
        (lambda: predvar.isolate(nn.Dense(1), "kernel", scale=0.3), "adds no function, so it takes no scale"),
        (lambda: predvar.isolate(nn.Dense(1), seed=-1), "seed must be"),
        (lambda: predvar.isolate(nn.Dense), "pass an instance"),
        (lambda: predvar.isolate("model"), "pass an instance"),
        (lambda: predvar.isolate(nn.Dense(1).bind({})), "already has its weights"),
        (lambda: predvar.isolate(nnx.Linear(3, 16, rngs=nnx.Rngs(0))), "already has its weights"),
        (lambda: predvar.isolate(lambda seed: NnxNet(2, rngs=nnx.Rngs(seed)))(0), "nnx.Rngs"),
        (lambda: predvar.isolate(lambda rngs: nn.Dense(1))(nnx.Rngs(0)), "returned Dense"),
        (lambda: predvar.isolate(lambda rngs: nnx.Dropout(0.5))(nnx.Rngs(0)), "no parameters"),
        (lambda: predvar.isolate(nn.Sequential([nn.tanh])).init(jax.random.key(0), X), "no parameters"),
        (dense_without_its_frozen_draws, "frozen draws are missing"),
        (partial(dense_with_another_keep, "kernel"), "another `keep`"),
        (partial(dense_with_another_keep, "both"), "another `keep`"),
    ],
)
def test_misuse_is_named(call, message):
    with pytest.raises(predvar.PredvarError, match=message):
        call()
