"""Minibatch SGD, with the constructions applied to the outputs before any softmax.

Frozen draws see the same augmented batch and dropout mask as the trained network. They get no gradient and
no decay, but each keeps batch statistics of its own.
"""

from collections.abc import Mapping
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

import jax
import numpy as np
import optax
from jaxtyping import Array, Float

from predvar.ensembles.batches import batch
from predvar.ensembles.constructions import Construction, Draw
from predvar.ensembles.isolation import TRAINED, combine
from predvar.ensembles.monitor import Monitor, check
from predvar.kernels.execution import in_blocks
from predvar.models.classifiers import Trainable
from predvar.settings.sgd import LOSSES, Sgd

BLOCK_POINTS = 64
MOST_REMEMBERED = 2**24
"""Logits of one frozen draw."""

Minibatch = tuple[np.ndarray, np.ndarray, np.ndarray]
Memory = Mapping[Draw, dict[int, np.ndarray]]
"""Each frozen draw's logits by step. Trainings that share a draw and their batches can share its entry."""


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


@partial(jax.jit, static_argnums=0)
def _apply(model: Trainable, params: Any, statistics: Any, x: Array, key: Array | None = None) -> tuple[Array, Any]:
    """One network's logits and new batch statistics. A key means training mode."""
    rngs = {} if key is None else {"dropout": jax.random.wrap_key_data(key, impl="threefry2x32")}
    variables = {"params": params, "batch_stats": statistics}
    output, changed = model.apply(variables, x, key is not None, rngs=rngs, mutable=["batch_stats"])
    return output, changed["batch_stats"]


def _in_precision_of(x: np.ndarray, tree: Any) -> Any:
    """Copies on the device, because a step overwrites its inputs and the draws may share memory."""
    return jax.device_put(jax.tree.map(lambda a: np.array(a, x.dtype if a.dtype.kind == "f" else a.dtype), tree))


def _evaluate(model: Trainable, params: Any, statistics: Any, x: np.ndarray) -> Float[np.ndarray, "n C"]:
    with jax.enable_x64(x.dtype == np.float64):
        network = _in_precision_of(x, (params, statistics))
        return in_blocks(lambda points: _apply(model, *network, points)[0], x, BLOCK_POINTS)


def logits(
    model: Trainable,
    construction: Construction,
    learned: Learned,
    frozen: dict[str, Any],
    x: np.ndarray,
    known: dict[str, np.ndarray] | None = None,
) -> Float[np.ndarray, "n C"]:
    """g(x) in evaluation mode, in the precision of x. `known` keeps the frozen draws' logits at x for other calls."""
    known = {} if known is None else known
    outputs = {TRAINED: _evaluate(model, learned.params, learned.statistics[TRAINED], x)}
    for name, params in frozen.items():
        if name not in known or jax.tree.leaves(learned.statistics[name]):
            known[name] = _evaluate(model, params, learned.statistics[name], x)
        outputs[name] = known[name]
    return combine(construction, outputs)


def _optimiser(recipe: Sgd, steps: int) -> optax.GradientTransformation:
    warm = steps // 20
    schedule = optax.warmup_cosine_decay_schedule(recipe.learning_rate / (warm + 1), recipe.learning_rate, warm, steps)
    return optax.chain(
        optax.add_decayed_weights(recipe.weight_decay), optax.sgd(schedule, recipe.momentum, nesterov=True)
    )


@partial(jax.jit, static_argnums=(0, 1))
def _initial_state(recipe: Sgd, steps: int, params: Any) -> Any:
    return _optimiser(recipe, steps).init(params)


@partial(jax.jit, static_argnums=(0, 1, 2), donate_argnums=(3, 4, 5))
def _step(
    model: Trainable,
    recipe: Sgd,
    steps: int,
    params: Any,
    statistics: Any,
    optimiser: Any,
    minibatch: Minibatch,
    offset: Array,
) -> tuple[Any, Any, Any, Array]:
    """`offset` is what the frozen draws add to the logits, so that constructions share a compiled step."""
    x, labels, key = minibatch

    def objective(params: Any) -> tuple[Array, Any]:
        outputs, changed = _apply(model, params, statistics, x, key)
        targets = jax.nn.one_hot(labels, outputs.shape[-1], dtype=outputs.dtype)
        return resolve_name(LOSSES[recipe.loss].function)(outputs + offset, targets).mean(), changed

    (loss, statistics), gradient = jax.value_and_grad(objective, has_aux=True)(params)
    updates, optimiser = _optimiser(recipe, steps).update(gradient, optimiser, params)
    return optax.apply_updates(params, updates), statistics, optimiser, loss


def _frozen_pass(
    model: Trainable, params: Any, statistics: Any, minibatch: Minibatch, step: int, known: dict[int, np.ndarray]
) -> tuple[np.ndarray, Any]:
    """A frozen draw's logits and new batch statistics. One that has statistics must see every batch itself."""
    if step in known:
        return known[step], statistics
    output, statistics = _apply(model, params, statistics, minibatch[0], minibatch[2])
    output = np.array(output)
    if not jax.tree.leaves(statistics) and len(known) * output.size < MOST_REMEMBERED:
        known[step] = output
    return output, statistics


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
    memory: Memory | None = None,
) -> tuple[Learned, np.ndarray]:
    """One trained member, and the loss of each minibatch. It trains in the precision of x."""
    monitor, memory = monitor or Monitor(), memory or {}
    size = min(recipe.batch, len(x))
    steps, stream = recipe.epochs * (len(x) // size), 0 if recipe.shared_batches else member + 1
    with jax.enable_x64(x.dtype == np.float64):
        learned, frozen = _in_precision_of(x, start(construction, initial))
        optimiser = _initial_state(recipe, steps, learned.params)
        learned, optimiser, losses, done = monitor.resume((learned, optimiser, np.zeros(steps, x.dtype), 0))
        losses = np.array(losses)
        for step in range(int(done), steps):
            minibatch = batch(x, labels, size, recipe.crop, recipe.flip, seed, stream, step)
            outputs, statistics = {}, dict(learned.statistics)
            for name, params in frozen.items():
                known = memory.get(Draw(name), {})
                outputs[name], statistics[name] = _frozen_pass(model, params, statistics[name], minibatch, step, known)
            offset = construction.output(np.zeros((), x.dtype), outputs)
            params, statistics[TRAINED], optimiser, losses[step] = _step(
                model, recipe, steps, learned.params, statistics[TRAINED], optimiser, minibatch, offset
            )
            learned = Learned(params, statistics)
            check(losses[: step + 1])
            monitor.update((learned, optimiser, losses, step + 1), step + 1, float(losses[step]), steps - step - 1)
        return jax.device_get(learned), losses
