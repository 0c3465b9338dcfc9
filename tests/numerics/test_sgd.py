"""SGD, and the constructions under it."""

from dataclasses import replace
from functools import partial

import flax.linen as nn
import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from predvar.choices.constructions import FUNCTIONAL, KERNEL, PLAIN, PRIOR, draws
from predvar.ensembles import batches, sgd
from predvar.ensembles.monitor import Diverged
from predvar.ensembles.optimisers import Recipe
from predvar.models import classifiers, convolution
from predvar.models.classifiers import variable_shapes
from predvar.models.sizes import network_size
from predvar.settings.sgd import Classifier

ALL = [PLAIN, FUNCTIONAL, KERNEL, PRIOR]
RESNET = classifiers.WideResNet(width=1, depth=10, classes=3, dropout=0.2)
RECIPE = Recipe(epochs=3, batch=4, learning_rate=0.05, weight_decay=0.01, crop=1, flip=True)


@pytest.fixture
def images(rng):
    return rng.normal(size=(8, 6, 6, 2)).astype(np.float32), np.eye(3)[np.arange(8) % 3]


def initial(model, member):
    return draws(partial(model.draw, (6, 6, 2), 0), member, ALL)


@pytest.mark.long
def test_sgd_members_start_as_their_construction_says(images):
    x, _ = images
    assert_array_equal(sgd.logits(RESNET, KERNEL, *sgd.start(KERNEL, initial(RESNET, 0)), x), 0)
    first, second = (sgd.start(FUNCTIONAL, initial(RESNET, member)) for member in (0, 1))
    jax.tree.map(assert_array_equal, first[0].params, second[0].params)
    outputs = [sgd.logits(RESNET, FUNCTIONAL, *member, x) for member in (first, second)]
    assert_allclose(outputs[0], RESNET.apply(initial(RESNET, 0)["member"], x, False), rtol=1e-4, atol=1e-5)
    assert np.abs(outputs[0] - outputs[1]).mean() > 0.1


@pytest.mark.long
def test_frozen_copies_stay_frozen_and_keep_their_own_batch_statistics(images):
    x, y = images
    variables = initial(RESNET, 0)
    learned, losses, _ = sgd.train(RESNET, KERNEL, variables, x, y, RECIPE, seed=0, member=0)
    jax.tree.map(assert_array_equal, variables, initial(RESNET, 0))
    # The copy cancels the network in training mode too: same batch, same dropout mask.
    assert losses[0] == pytest.approx(np.log(3), abs=1e-6)

    # Replay the batches through the untouched initial network. Any gradient or decay would show in its statistics.
    replayed = variables["member"]
    apply = jax.jit(partial(RESNET.apply, train=True, mutable=["batch_stats"]))
    for step in range(len(losses)):
        inputs, _, key = batches.batch(x, 4, 1, True, 0, 0, step)
        replayed = replayed | apply(replayed, inputs, rngs={"dropout": jax.random.wrap_key_data(key)})[1]
    jax.tree.map(partial(assert_allclose, atol=1e-5), learned.statistics["member"], replayed["batch_stats"])
    last = [learned.statistics[name]["BatchNorm_6"]["mean"] for name in ("member", sgd.TRAINED)]
    assert np.abs(last[0] - last[1]).max() > 1e-3


@pytest.mark.long
def test_sgd_learns_decays_and_shares_its_batches_unless_told_not_to(images):
    model, recipe = classifiers.SmallCNN(4, 1, 3), replace(RECIPE, epochs=40, crop=0, flip=False)

    def train(member=0, **changes):
        learned, losses, _ = sgd.train(model, PLAIN, initial(model, 0), *images, replace(recipe, **changes), 0, member)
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
    planned = network_size(Classifier(kind="wrn", depth=28).outline(10), (32, 32, 3), 10)
    assert planned.weights == pytest.approx(36.5e6, rel=0.01)


def test_a_randomised_prior_adds_a_second_untrained_network(images):
    x, model = images[0], classifiers.SmallCNN(4, 1, 3)
    drawn = initial(model, 0)
    own, prior = (model.apply(drawn[name], x, False) for name in ("member", "prior"))
    assert_allclose(sgd.logits(model, PRIOR, *sgd.start(PRIOR, drawn), x), own + prior, atol=1e-5)
    assert np.abs(own - prior).mean() > 0.1


@pytest.mark.parametrize("shape", [(7, 6, 2), (8, 8, 1), (1, 3, 2)])
@pytest.mark.long
def test_the_small_cnn_is_flax_s_own_in_value_and_gradient(rng, shape):
    class Usual(nn.Module):
        @nn.compact
        def __call__(self, x, train):
            for channels in (3, 6):
                x = nn.relu(nn.Conv(channels, (3, 3), strides=2)(x))
            x = nn.relu(nn.Dense(24)(x.reshape(len(x), -1)))
            return nn.Dense(4)(x)

    ours, x = classifiers.SmallCNN(3, 2, 4), rng.normal(size=(5, *shape)).astype(np.float32)
    params = jax.tree.map(lambda w: w + 0.1, ours.draw(shape, 0, 0)["params"])
    found = [
        jax.jit(jax.value_and_grad(lambda p, model=model: jax.numpy.sin(model.apply({"params": p}, x, False)).sum()))(
            params
        )
        for model in (ours, Usual())
    ]
    jax.tree.map(partial(assert_allclose, rtol=1e-3, atol=1e-3), *found)


@pytest.mark.long
def test_float64_training_forgets_the_last_bit_of_its_inputs(images):
    (x, y), model = images, classifiers.SmallCNN(4, 1, 3)
    found = []
    for inputs in (x.astype(np.float64), np.nextafter(x.astype(np.float64), np.inf)):
        learned, losses, _ = sgd.train(model, PLAIN, initial(model, 0), inputs, y, RECIPE, 0, 0)
        found.append(sgd.logits(model, PLAIN, learned, {}, inputs))
    assert losses.dtype == found[0].dtype == np.float64
    assert 0 < np.abs(found[0] - found[1]).max() < 1e-12


@pytest.mark.long
@pytest.mark.parametrize("model", [classifiers.SmallCNN(4, 1, 3, dropout=0.3), RESNET])
def test_sharing_the_frozen_passes_changes_no_bit(images, model):
    shared, at_points = {}, {}
    for member in (0, 1):
        drawn, memory = initial(model, member), {"member": {}, "shared": shared}
        at_points.pop("member", None)
        for kind in (FUNCTIONAL, KERNEL):
            alone, together = (
                sgd.train(model, kind, drawn, *images, RECIPE, 0, member, None, m) for m in (None, memory)
            )
            jax.tree.map(assert_array_equal, alone, together)
            logits = partial(sgd.logits, model, kind, alone[0], sgd.start(kind, drawn)[1], images[0])
            assert_array_equal(logits(at_points), logits())
    assert len(shared) == (0 if model is RESNET else len(alone[1]))


@pytest.mark.long
@pytest.mark.parametrize("count", [8, 11])
def test_a_convolution_in_pieces_is_xla_s_own_in_value_and_gradient(rng, monkeypatch, count):
    x, w = rng.normal(size=(count, 6, 5, 2)).astype(np.float32), rng.normal(size=(3, 3, 2, 4)).astype(np.float32)
    monkeypatch.setattr(convolution, "PIECE_BYTES", 1100)
    ours = partial(convolution.convolve, stride=2)
    assert "scan" in str(jax.make_jaxpr(ours)(x, w))
    usual = partial(
        jax.lax.conv_general_dilated, window_strides=(2, 2), padding="SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
    found = []
    for function in (ours, usual):
        output, pull = jax.vjp(function, x, w)
        transposed = jax.linear_transpose(lambda x, function=function: function(x, w), x)
        found.append((output, pull(np.sin(output)), transposed(np.cos(output))))
    jax.tree.map(partial(assert_allclose, atol=1e-4), *found)


def test_each_loss_starts_at_its_value_for_the_zero_function(images):
    model = classifiers.DenseClassifier(4, 1, 3)
    for loss, expected in {"cross_entropy": np.log(3), "squared_error": 1 / 3}.items():
        recipe = replace(RECIPE, loss=loss, epochs=1, learning_rate=0.01)
        assert sgd.train(model, KERNEL, initial(model, 0), *images, recipe, 0, 0)[1][0] == pytest.approx(expected)
