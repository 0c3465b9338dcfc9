"""Where SGD ends: at its tolerance, at plain descent, and at the linear twin."""

from dataclasses import dataclass
from functools import partial

import jax
import numpy as np
import optax
import pytest
from jax.flatten_util import ravel_pytree
from numpy.testing import assert_allclose

import predvar
from predvar.choices.constructions import FUNCTIONAL, KERNEL, PLAIN, draws
from predvar.ensembles import sgd
from predvar.ensembles.optimisers import Recipe, optimiser, with_rate
from predvar.ensembles.span import Span
from predvar.models.classifiers import DenseClassifier, NtkNetwork
from predvar.models.networks import forward

pytestmark = pytest.mark.long
NET = predvar.MLP(width=256, depth=1, outputs=2, activation="erf")
MODEL = NtkNetwork(NET)


@pytest.fixture
def problem(rng):
    """Training inputs, targets that are no classes, and other points."""
    return rng.normal(size=(8, 12)), rng.normal(size=(8, 2)), rng.normal(size=(5, 12))


def fit(model, construction, x, y, draw=None, **settings):
    """The fit, and the function that it ends at."""
    recipe = with_rate(Recipe(**{"loss": "squared_error", "weight_decay": 0, "epochs": 3000} | settings), model, x)
    initial = draws(draw or partial(model.draw, x.shape[1:], 0), 0, [construction])
    found = sgd.train(model, construction, initial, x, y, recipe, 0, 0)
    return found, partial(sgd.logits, model, construction, found.learned, sgd.start(construction, initial)[1])


def drawn(index):
    return {name: w.astype(float) for name, w in MODEL.draw((12,), 0, index)["params"].items()}


def test_full_batch_sgd_ends_where_plain_descent_does(problem):
    x, y, points = problem
    with jax.enable_x64():
        gradient, weights = jax.jit(jax.grad(lambda w: 0.5 * ((forward(NET, w, x) - y) ** 2).sum() / 8)), drawn(0)
        before = forward(NET, weights, points)
        for _ in range(1000):
            weights = jax.tree.map(lambda w, g: w - 0.3 * np.asarray(g), weights, gradient(weights))
        expected = np.asarray(forward(NET, weights, points))
        assert np.abs(expected - before).mean() > 0.3
    found, function = fit(MODEL, PLAIN, x, y, batch=8, learning_rate=0.3, momentum=0, tolerance=1e-16)
    assert found.loss < 1e-16
    # Only the shorter first steps set the two apart.
    assert_allclose(function(points), expected, atol=1e-3)


@dataclass(frozen=True)
class Linearised(NtkNetwork):
    """About the draw that lies beside the weights, which gets no gradient."""

    def draw(self, example, seed, member):
        return {"params": {"now": drawn(member), "start": drawn(member)}, "batch_stats": {}}

    def apply(self, variables, x, train, /, *, rngs, mutable):
        now, start = variables["params"]["now"], jax.lax.stop_gradient(variables["params"]["start"])
        step = jax.tree.map(lambda a, b: a - b, now, start)
        return sum(jax.jvp(lambda w: forward(self.net, w, x), (start,), (step,))), {"batch_stats": {}}


@pytest.mark.parametrize(("construction", "start", "offset"), [(PLAIN, 0, 0), (FUNCTIONAL, -1, 0), (KERNEL, 0, None)])
def test_minibatches_take_a_linearised_network_to_its_twin(problem, construction, start, offset):
    x, y, points = problem
    both = np.concatenate([x, points])
    with jax.enable_x64():
        flat, unflatten = ravel_pytree(drawn(start))
        jacobian = np.asarray(jax.jacrev(lambda w: forward(NET, unflatten(w), both).ravel())(flat))
        initial = np.zeros(26) if offset is None else np.ravel(forward(NET, drawn(offset), both))
    twin = initial[16:] + jacobian[16:] @ np.linalg.lstsq(jacobian[:16], y.ravel() - initial[:16])[0]
    _, function = fit(Linearised(NET), construction, x, y, batch=4, momentum=0.5, tolerance=1e-18)
    assert_allclose(function(points).ravel(), twin, atol=1e-7)


def test_training_in_the_span_of_the_inputs_changes_nothing(problem):
    x, y, points = problem
    span, settings = Span(x), {"batch": 4, "epochs": 10, "learning_rate": 0.2, "clip": 1.0}
    whole = fit(MODEL, PLAIN, x, y, **settings)[1](points)
    reduced, _ = fit(
        MODEL, PLAIN, span.x, y, lambda i: {"params": span.reduce(drawn(i)), "batch_stats": {}}, **settings
    )
    with jax.enable_x64():
        assert_allclose(forward(NET, span.restore(drawn(0), reduced.learned.params), points), whole, atol=1e-12)


@pytest.mark.parametrize(("model", "name"), [(MODEL, "sgd"), (MODEL, "adam"), (DenseClassifier(64, 1, 2), "adamw")])
def test_a_tolerance_stops_training_at_the_loss_on_the_whole_set(problem, model, name):
    x, y, _ = problem
    found, function = fit(model, KERNEL, x, y, batch=4, epochs=1000, optimiser=name, tolerance=2e-3)
    assert found.loss == pytest.approx(np.mean((function(x) - y) ** 2)) and 1e-4 < found.loss < 2e-3
    assert len(found.losses) < 1000


def test_one_output_is_the_difference_of_two_logits(problem):
    x, signs = problem[0], np.sign(problem[1][:, :1])
    model = NtkNetwork(NET.clone(outputs=1))
    found, function = fit(model, PLAIN, x, signs, loss="cross_entropy", batch=4, tolerance=1e-2)
    assert found.loss == pytest.approx(np.log1p(np.exp(-signs * function(x))).mean()) and found.loss < 1e-2


def first_update(model, weights, gradients, **settings):
    transformation = optimiser(model, Recipe(**{"learning_rate": 1, "momentum": 0, "weight_decay": 0} | settings), 1)
    return transformation.update(gradients, transformation.init(weights), weights)[0]


def test_clipping_adam_and_decay_take_their_first_steps_by_the_book():
    model, weights, gradients = DenseClassifier(1, 1, 1), np.float32([1, 2]), np.float32([3, -4])
    step = partial(first_update, model, weights, gradients)
    assert_allclose(step(clip=1), [-0.6, 0.8], rtol=1e-5)
    assert_allclose(step(weight_decay=0.5), [-3.5, 3], rtol=1e-5)
    assert_allclose(step(optimiser="adam", weight_decay=3), [-1, -1], rtol=1e-4)
    assert_allclose(step(optimiser="adamw", weight_decay=3), [-4, -5], rtol=1e-4)


def test_decay_penalises_the_weights_as_the_function_uses_them():
    weights = drawn(0)
    step = first_update(MODEL, weights, optax.tree.zeros_like(weights), weight_decay=0.1)
    # The first steps are half as long.
    for name, scale in {"W1": 2 / 12, "W2": 2 / 256, "b1": 1}.items():
        assert_allclose(step[name], -0.05 * scale * weights[name], rtol=1e-5)
