"""Gradient descent and SGD, and the three constructions under each."""

from collections import defaultdict
from functools import partial

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import predvar
from predvar.ensembles import batches, sgd
from predvar.ensembles.constructions import FUNCTIONAL, KERNEL, PLAIN
from predvar.ensembles.constructions.base import draws
from predvar.ensembles.descent import Descent, NetworkDescent
from predvar.ensembles.monitor import Diverged
from predvar.ensembles.twins import PairedMember
from predvar.kernels import infinite
from predvar.kernels.solvers import PseudoInverse, largest_eigenvalue
from predvar.models import classifiers
from predvar.models.classifiers.base import draw, variable_shapes
from predvar.models.networks.base import forward
from predvar.models.sizes import network_size
from predvar.specs import training
from predvar.specs.networks import Classifier

ALL = [PLAIN, FUNCTIONAL, KERNEL]


@pytest.fixture
def problem(rng):
    return rng.normal(size=(8, 12)), np.eye(2)[np.arange(8) % 2], rng.normal(size=(20, 12))


def predictions(net, problem, members, momentum=0.97, constructions=ALL):
    x, y, points = problem
    descent = NetworkDescent(net, x, training.Descent(tolerance=1e-8, max_steps=50_000, momentum=momentum))
    reference, found = PseudoInverse(infinite.kernels(net, x, x)[1]), []
    for member in range(members):
        paired = PairedMember(net, x, 0, member, constructions)
        trained = {each.model("gd"): paired.train(each, descent, y, 1.0) for each in constructions}
        assert all(losses[-1] < 1e-8 for _, losses in trained.values())
        found.append(
            paired.predict({model: fit[0] for model, fit in trained.items()}, paired.fit_twins(y, reference), points)
        )
    return {name: np.stack([member[name] for member in found]) for name in found[0]}


@pytest.mark.parametrize("construction", ALL, ids=lambda each: each.name)
def test_descent_on_a_linearised_network_reaches_the_twin(problem, construction):
    (x, y, points), net = problem, predvar.MLP(width=16, outputs=2, activation="softplus")
    paired = PairedMember(net, x, 0, 0, ALL)
    initial = jax.tree.map(np.float64, paired.initial)
    start = initial[construction.start]

    def g(change, inputs):
        value, slope = jax.jvp(lambda w: forward(net, w, inputs), (start,), (change,))
        return construction.output(value + slope, {name: forward(net, w, inputs) for name, w in initial.items()})

    rate = 1 / largest_eigenvalue(paired.kernels[construction.start])
    change, _ = Descent(g, 1e-18, 20_000, 0.97, fused=True)(jax.tree.map(np.zeros_like, start), x, y, rate)
    twins = paired.fit_twins(y, PseudoInverse(infinite.kernels(net, x, x)[1]))
    expected = paired.predict(defaultdict(lambda: start), twins, points)[construction.model("lin")]
    with jax.enable_x64(True):
        assert_allclose(g(change, points), expected, atol=1e-6)


def test_ramped_momentum_gives_the_variance_of_plain_descent(problem):
    net = predvar.MLP(width=64, outputs=2)
    plain, ramped = (predictions(net, problem, 12, momentum, [PLAIN])["gd"] for momentum in (0.0, 0.97))
    assert ramped.var(axis=0).mean() == pytest.approx(plain.var(axis=0).mean(), rel=0.05)
    assert np.mean((ramped - plain) ** 2) < 0.01 * plain.var(axis=0).mean()


def test_a_wide_softplus_network_lands_near_its_twin_and_a_narrow_one_further_off(problem):
    narrow, wide = (predictions(predvar.MLP(width, 1, 2, "softplus"), problem, 4) for width in (32, 2048))
    for each in ALL:
        far, near = (np.abs(found[each.model("gd")] - found[each.model("lin")]).mean() for found in (narrow, wide))
        assert near < 0.01
        assert far > 10 * near


def test_training_in_the_span_of_the_inputs_is_exact_and_so_is_fusing(problem):
    (x, y, _), net = problem, predvar.MLP(width=16, outputs=2)
    weights = jax.tree.map(np.float64, PairedMember(net, x, 0, 0, [PLAIN]).initial["member"])
    reduced = NetworkDescent(net, x, training.Descent(tolerance=1e-30, max_steps=77))
    assert reduced.x.shape == (8, 8)
    fast, curve = reduced(weights, y, 0.01)
    slow, expected = Descent(partial(forward, net), 1e-30, 77, 0.97, fused=False)(weights, x, y, 0.01)
    assert len(curve) == 78
    assert_allclose(curve, expected, rtol=1e-9)
    jax.tree.map(partial(assert_allclose, atol=1e-11), fast, slow)


def test_gd_members_start_as_their_construction_says(problem):
    (x, y, points), net = problem, predvar.MLP(width=16, outputs=2)
    members = [PairedMember(net, x, 0, member, ALL) for member in (0, 1)]
    starts = [{each.model("gd"): member.initial[each.start] for each in ALL} for member in members]
    first, second = (m.predict(s, defaultdict(lambda: 0 * y), points) for m, s in zip(members, starts, strict=True))
    assert_array_equal(first["gd_c"], 0)
    jax.tree.map(assert_array_equal, starts[0]["gd_a"], starts[1]["gd_a"])
    assert_array_equal(first["gd_a"], first["gd"])
    assert np.abs(first["gd_a"] - second["gd_a"]).mean() > 0.1


def test_descent_reports_divergence(problem):
    (x, y, _), net = problem, predvar.MLP(width=16, outputs=2)
    with pytest.raises(Diverged, match=r"at step \d"):
        PairedMember(net, x, 0, 0, [PLAIN]).train(
            PLAIN, NetworkDescent(net, x, training.Descent(precision="float32")), y, 100.0
        )


RESNET = classifiers.WideResNet(width=1, depth=10, classes=3, dropout=0.2)
RECIPE = training.Sgd(epochs=3, batch=4, learning_rate=0.05, weight_decay=0.01, crop=1, flip=True)


def replace(recipe, **changes):
    return recipe.model_copy(update=changes)


@pytest.fixture
def images(rng):
    return rng.normal(size=(8, 6, 6, 2)).astype(np.float32), np.arange(8) % 3


def initial(model, member):
    return draws(partial(draw, model, (6, 6, 2), 0), member, ALL)


def test_sgd_members_start_as_their_construction_says(images):
    x, _ = images
    assert_array_equal(sgd.logits(RESNET, KERNEL, *sgd.start(KERNEL, initial(RESNET, 0)), x), 0)
    first, second = (sgd.start(FUNCTIONAL, initial(RESNET, member)) for member in (0, 1))
    jax.tree.map(assert_array_equal, first[0].params, second[0].params)
    outputs = [sgd.logits(RESNET, FUNCTIONAL, *member, x) for member in (first, second)]
    assert_allclose(outputs[0], RESNET.apply(initial(RESNET, 0)["member"], x, False), rtol=1e-4, atol=1e-5)
    assert np.abs(outputs[0] - outputs[1]).mean() > 0.1


def test_frozen_copies_stay_frozen_and_keep_their_own_batch_statistics(images):
    x, labels = images
    variables = initial(RESNET, 0)
    learned, losses = sgd.train(RESNET, KERNEL, variables, x, labels, RECIPE, seed=0, member=0)
    jax.tree.map(assert_array_equal, variables, initial(RESNET, 0))
    # The copy cancels the network in training mode too: same batch, same dropout mask.
    assert losses[0] == pytest.approx(np.log(3), abs=1e-6)

    # Replay the batches through the untouched initial network. Any gradient or decay would show in its statistics.
    replayed = variables["member"]
    apply = jax.jit(partial(RESNET.apply, train=True, mutable=["batch_stats"]))
    for step in range(len(losses)):
        inputs, _, key = batches.batch(x, labels, 4, 1, True, 0, 0, step)
        replayed = replayed | apply(replayed, inputs, rngs={"dropout": jax.random.wrap_key_data(key)})[1]
    jax.tree.map(partial(assert_allclose, atol=1e-5), learned.statistics["member"], replayed["batch_stats"])
    last = [learned.statistics[name]["BatchNorm_6"]["mean"] for name in ("member", sgd.TRAINED)]
    assert np.abs(last[0] - last[1]).max() > 1e-3


def test_sgd_learns_decays_and_shares_its_batches_unless_told_not_to(images):
    model, recipe = classifiers.SmallCNN(4, 1, 3), replace(RECIPE, epochs=40, crop=0, flip=False)

    def train(member=0, **changes):
        learned, losses = sgd.train(model, PLAIN, initial(model, 0), *images, replace(recipe, **changes), 0, member)
        return losses, sum(np.sum(leaf**2) for leaf in jax.tree.leaves(learned.params))

    losses, norm = train()
    assert losses[-1] < 0.1 * losses[0]
    assert_array_equal(train(member=1)[0], losses)
    assert not np.array_equal(train(member=1, shared_batches=False)[0], losses)
    assert norm < 0.9 * train(weight_decay=0.0)[1]
    with pytest.raises(Diverged):
        train(learning_rate=1e6)


def test_augmentation_only_shifts_and_mirrors(rng):
    image = np.arange(25.0).reshape(5, 5)
    padded = np.pad(image, 1, mode="edge")
    allowed = {
        padded[i : i + 5, j : j + 5][:, ::flip].tobytes() for i in range(3) for j in range(3) for flip in (1, -1)
    }
    augmented = batches.augment(np.tile(image[None, :, :, None], (400, 1, 1, 1)), 1, True, rng)
    assert {example.tobytes() for example in augmented} == allowed


def test_wrn_28_10_has_its_known_size():
    shapes = variable_shapes(classifiers.WideResNet(width=10, depth=28, classes=10), (32, 32, 3))
    assert sum(np.prod(shape) for path, shape in shapes.items() if path[0] == "params") == 36_479_194
    planned = network_size(Classifier(kind="wrn", depth=28), 10, (32, 32, 3), 10)
    assert planned.weights == pytest.approx(36.5e6, rel=0.01)
