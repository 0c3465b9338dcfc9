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
from scipy.special import entr

from predvar.choices.constructions import Construction, Draw
from predvar.choices.losses import LOSSES
from predvar.ensembles.batches import batch
from predvar.ensembles.isolation import TRAINED, combine
from predvar.ensembles.monitor import Monitor, check
from predvar.ensembles.optimisers import Recipe, optimiser
from predvar.kernels.execution import in_blocks
from predvar.models.classifiers import Trainable

BLOCK_POINTS = 64
MOST_REMEMBERED = 2**24
"""Logits of one frozen draw."""

NEAR, EVERY = 2, 10
"""The loss on the whole training set is measured after an epoch within this factor of the tolerance, and after every
so many others, since augmentation keeps an epoch's own loss higher."""

Memory = Mapping[Draw, dict[int, np.ndarray]]
"""Each frozen draw's logits by step. Trainings that share a draw and their batches can share its entry."""


class Learned(NamedTuple):
    """What training changes: the parameters, and the batch statistics of every network in the member."""

    params: Any
    statistics: dict[str, Any]


class Fit(NamedTuple):
    """A trained member, the loss of each minibatch, and the `loss` on the whole training set, in evaluation mode."""

    learned: Learned
    losses: np.ndarray
    loss: float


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


def two_sided(outputs: Any) -> Any:
    """A single output stands for two classes, as the difference of their logits."""
    return outputs if outputs.shape[-1] > 1 else outputs * np.array([-0.5, 0.5], outputs.dtype)


def _losses(name: str, outputs: Array, targets: Array) -> Array:
    """For each example, or for each of its outputs."""
    loss = LOSSES[name]
    if loss.probabilities and outputs.shape[-1] == 1:
        outputs, targets = two_sided(outputs), 0.5 + two_sided(targets)
    return resolve_name(loss.function)(outputs, targets)


@partial(jax.jit, static_argnums=0)
def _mean_loss(name: str, outputs: Array, targets: Array) -> Array:
    return _losses(name, outputs, targets).mean()


def loss_of_constant(name: str, y: Float[np.ndarray, "N C"]) -> float:
    """The lowest loss that a function can reach if it ignores its input."""
    if not LOSSES[name].probabilities:
        return float(y.var(axis=0).mean())
    return float(entr((y if y.shape[1] > 1 else 0.5 + two_sided(y)).mean(axis=0)).sum())


@partial(jax.jit, static_argnums=(0, 1, 2))
def _initial_state(model: Trainable, recipe: Recipe, steps: int, params: Any) -> Any:
    return optimiser(model, recipe, steps).init(params)


@partial(jax.jit, static_argnums=(0, 1, 2), donate_argnums=(3, 4, 5))
def _step(
    model: Trainable,
    recipe: Recipe,
    steps: int,
    params: Any,
    statistics: Any,
    state: Any,
    minibatch: tuple[Array, Array, Array],
    offset: Array,
) -> tuple[Any, Any, Any, Array]:
    """`offset` is what the frozen draws add to the logits, so that constructions share a compiled step."""
    x, targets, key = minibatch

    def objective(params: Any) -> tuple[Array, Any]:
        outputs, changed = _apply(model, params, statistics, x, key)
        losses = _losses(recipe.loss, outputs + offset, targets)
        return LOSSES[recipe.loss].weight * losses.sum() / len(x), (changed, losses.mean())

    gradient, (statistics, loss) = jax.grad(objective, has_aux=True)(params)
    updates, state = optimiser(model, recipe, steps).update(gradient, state, params)
    return optax.apply_updates(params, updates), statistics, state, loss


def _frozen_pass(
    model: Trainable,
    params: Any,
    statistics: Any,
    x: np.ndarray,
    key: np.ndarray,
    step: int,
    known: dict[int, np.ndarray],
) -> tuple[np.ndarray, Any]:
    """A frozen draw's logits and new batch statistics. One that has statistics must see every batch itself."""
    if step in known:
        return known[step], statistics
    output, statistics = _apply(model, params, statistics, x, key)
    output = np.array(output)
    if not jax.tree.leaves(statistics) and len(known) * output.size < MOST_REMEMBERED:
        known[step] = output
    return output, statistics


def _worth_measuring(losses: np.ndarray, per_epoch: int, tolerance: float) -> bool:
    epochs, within = divmod(len(losses), per_epoch)
    return not within and (epochs % EVERY == 0 or losses[-per_epoch:].mean() < NEAR * tolerance)


def train(
    model: Trainable,
    construction: Construction,
    initial: Mapping[Draw, Any],
    x: np.ndarray,
    y: Float[np.ndarray, "N C"],
    recipe: Recipe,
    seed: int,
    member: int,
    monitor: Monitor | None = None,
    memory: Memory | None = None,
) -> Fit:
    """Train one member, in the precision of x, until it reaches the tolerance or the last epoch ends."""
    monitor, memory, y = monitor or Monitor(), memory or {}, y.astype(x.dtype)
    size, tolerance = min(recipe.batch, len(x)), recipe.tolerance
    steps, stream = recipe.epochs * (len(x) // size), 0 if recipe.shared_batches else member + 1
    with jax.enable_x64(x.dtype == np.float64):
        learned, frozen = _in_precision_of(x, start(construction, initial))
        # Where the frozen draws give each example the same output in every batch, one pass over x serves all steps.
        unchanging, at_train = not (model.has_modes or recipe.augments), dict[str, np.ndarray]()
        if unchanging:
            at_train = {name: _evaluate(model, params, {}, x) for name, params in frozen.items()}

        def whole_loss() -> float:
            return float(_mean_loss(recipe.loss, logits(model, construction, learned, frozen, x, at_train), y))

        state = _initial_state(model, recipe, steps, learned.params)
        learned, state, losses, done = monitor.resume((learned, state, np.zeros(steps, x.dtype), 0))
        losses = np.array(losses)
        for step in range(int(done), steps):
            inputs, rows, key = batch(x, size, recipe.crop, recipe.flip, seed, stream, step)
            outputs, statistics = {}, dict(learned.statistics)
            for name, params in frozen.items():
                if unchanging:
                    outputs[name] = at_train[name][rows]
                    continue
                known = memory.get(Draw(name), {})
                outputs[name], statistics[name] = _frozen_pass(
                    model, params, statistics[name], inputs, key, step, known
                )
            offset = construction.output(np.zeros_like(y[rows]), outputs)
            params, statistics[TRAINED], state, losses[step] = _step(
                model, recipe, steps, learned.params, statistics[TRAINED], state, (inputs, y[rows], key), offset
            )
            learned, so_far = Learned(params, statistics), losses[: step + 1]
            check(so_far)
            if tolerance and _worth_measuring(so_far, len(x) // size, tolerance) and (loss := whole_loss()) < tolerance:
                return Fit(jax.device_get(learned), so_far, loss)
            monitor.update((learned, state, losses, step + 1), so_far, tolerance, steps)
        loss = whole_loss()
        check(np.append(losses, loss))
        return Fit(jax.device_get(learned), losses, loss)
