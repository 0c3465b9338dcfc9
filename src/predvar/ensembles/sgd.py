"""Minibatch SGD on the cross-entropy, with the constructions applied to the logits.

Frozen draws see the same augmented batch and dropout mask as the trained network. They get no gradient and
no decay, but each keeps batch statistics of its own.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
import optax
from jaxtyping import Array, Float

from predvar.ensembles.batches import batch
from predvar.ensembles.constructions.base import Construction, Draw
from predvar.ensembles.isolation.copies import TRAINED
from predvar.ensembles.isolation.linen import apply_copies
from predvar.ensembles.monitor import Monitor, check
from predvar.kernels.blocks import in_blocks
from predvar.models.classifiers.base import Trainable
from predvar.specs.training import Sgd

BLOCK_POINTS = 250


class Learned(NamedTuple):
    """What training changes: the parameters, and the batch statistics of every network in the member."""

    params: Any
    statistics: dict[str, Any]


def start(construction: Construction, initial: Mapping[Draw, Any]) -> tuple[Learned, dict[str, Any]]:
    """A member before training, and the parameters of its frozen draws."""
    frozen = {draw.value: initial[draw]["params"] for draw, _ in construction.frozen}
    statistics = {draw.value: initial[draw]["batch_stats"] for draw, _ in construction.frozen}
    first = initial[construction.start]
    return Learned(first["params"], statistics | {TRAINED: first["batch_stats"]}), frozen


@partial(jax.jit, static_argnums=(0, 1))
def _logits(
    model: Trainable,
    construction: Construction,
    learned: Learned,
    frozen: dict[str, Any],
    x: Array,
    key: Array | None = None,
) -> tuple[Array, dict[str, Any]]:
    """g(x) and the new batch statistics. A key means training mode."""
    networks = frozen | {TRAINED: learned.params}
    copies = {name: {"params": params, "batch_stats": learned.statistics[name]} for name, params in networks.items()}
    rngs = {} if key is None else {"dropout": jax.random.wrap_key_data(key, impl="threefry2x32")}
    output, changed = apply_copies(model, construction, copies, x, key is not None, rngs=rngs, mutable=["batch_stats"])
    return output, {name: variables["batch_stats"] for name, variables in changed.items()}


def _in_precision_of(x: np.ndarray, tree: Any) -> Any:
    """Copies on the device, because a step overwrites its inputs and the draws may share memory."""
    return jax.device_put(jax.tree.map(lambda a: np.array(a, x.dtype if a.dtype.kind == "f" else a.dtype), tree))


def logits(
    model: Trainable, construction: Construction, learned: Learned, frozen: dict[str, Any], x: np.ndarray
) -> Float[np.ndarray, "n C"]:
    """g(x) in evaluation mode, in the precision of x."""
    with jax.enable_x64(x.dtype == np.float64):
        state = _in_precision_of(x, (learned, frozen))
        return in_blocks(lambda points: _logits(model, construction, *state, points)[0], x, BLOCK_POINTS)


def _optimiser(recipe: Sgd, steps: int) -> optax.GradientTransformation:
    warm = steps // 20
    schedule = optax.warmup_cosine_decay_schedule(recipe.learning_rate / (warm + 1), recipe.learning_rate, warm, steps)
    return optax.chain(
        optax.add_decayed_weights(recipe.weight_decay), optax.sgd(schedule, recipe.momentum, nesterov=True)
    )


@partial(jax.jit, static_argnums=(0, 1, 2, 3), donate_argnums=(4, 5))
def _step(
    model: Trainable,
    construction: Construction,
    recipe: Sgd,
    steps: int,
    learned: Learned,
    optimiser: Any,
    frozen: dict[str, Any],
    minibatch: tuple[Array, Array, Array],
) -> tuple[Learned, Any, Array]:
    x, labels, key = minibatch

    def objective(params: Any) -> tuple[Array, dict[str, Any]]:
        outputs, statistics = _logits(model, construction, learned._replace(params=params), frozen, x, key)
        return optax.softmax_cross_entropy_with_integer_labels(outputs, labels).mean(), statistics

    (loss, statistics), gradient = jax.value_and_grad(objective, has_aux=True)(learned.params)
    updates, optimiser = _optimiser(recipe, steps).update(gradient, optimiser, learned.params)
    return Learned(optax.apply_updates(learned.params, updates), statistics), optimiser, loss


def train(
    model: Trainable,
    construction: Construction,
    initial: Mapping[Draw, Any],
    x: np.ndarray,
    labels: np.ndarray,
    recipe: Sgd,
    seed: int,
    member: int,
    monitor: Monitor | None = None,
) -> tuple[Learned, np.ndarray]:
    """One trained member, and the loss of each minibatch. It trains in the precision of x."""
    monitor = monitor or Monitor()
    size = min(recipe.batch, len(x))
    steps, stream = recipe.epochs * (len(x) // size), 0 if recipe.shared_batches else member + 1
    with jax.enable_x64(x.dtype == np.float64):
        learned, frozen = _in_precision_of(x, start(construction, initial))
        optimiser = jax.jit(_optimiser(recipe, steps).init)(learned.params)
        learned, optimiser, losses, done = monitor.resume((learned, optimiser, np.zeros(steps, x.dtype), 0))
        losses = np.array(losses)
        for step in range(int(done), steps):
            minibatch = batch(x, labels, size, recipe.crop, recipe.flip, seed, stream, step)
            learned, optimiser, losses[step] = _step(
                model, construction, recipe, steps, learned, optimiser, frozen, minibatch
            )
            check(losses[: step + 1])
            monitor.update((learned, optimiser, losses, step + 1), step + 1, float(losses[step]), steps - step - 1)
        return jax.device_get(learned), losses
