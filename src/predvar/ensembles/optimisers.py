"""The optimisers of minibatch training, and their learning rates."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import jax
import numpy as np
import optax
import scipy.linalg

from predvar.choices.losses import LOSSES
from predvar.ensembles.descent import ramped
from predvar.kernels import infinite
from predvar.models.classifiers import NtkNetwork, Trainable
from predvar.models.networks import gain

SGD_RATE, ADAM_RATE, NTK_ADAM_RATE = 0.02, 1e-3, 0.03
CLIP = 2.0
"""The squared error's gradient grows with the error, and the first steps in the standard parametrisation are far too
long for the curvature there. A rate low enough to be stable by itself learns many times more slowly than a clipped one.
"""
CURVATURE_POINTS = 1000
"""lambda_max / N hardly changes beyond this many training points."""


@dataclass(frozen=True)
class Recipe:
    """How minibatch training runs. docs/configuration.md describes each option under `sgd`."""

    loss: str = "cross_entropy"
    tolerance: float | None = None
    epochs: int = 10
    batch: int = 64
    optimiser: Literal["sgd", "adam", "adamw"] = "sgd"
    learning_rate: float | Literal["auto"] = "auto"
    momentum: float = 0.9
    clip: float | None = None
    weight_decay: float = 5e-4
    crop: int = 0
    flip: bool = False
    shared_batches: bool = True
    precision: Literal["float32", "float64"] = "float64"

    @property
    def augments(self) -> bool:
        return bool(self.crop or self.flip)


def with_rate(recipe: Recipe, model: Trainable, x: np.ndarray) -> Recipe:
    """The recipe with a number for `learning_rate: auto`, given the training inputs, and any clipping it needs."""
    if recipe.learning_rate != "auto":
        return recipe
    if not isinstance(model, NtkNetwork):
        rate = SGD_RATE if recipe.optimiser == "sgd" else ADAM_RATE
        if recipe.optimiser == "sgd" and not LOSSES[recipe.loss].probabilities:
            recipe = replace(recipe, clip=recipe.clip or CLIP)
    elif recipe.optimiser != "sgd":
        rate = NTK_ADAM_RATE
    else:
        some = x[:CURVATURE_POINTS].astype(np.float64)
        largest = scipy.linalg.eigvalsh(infinite.ntk(model.net, some, some))[-1]
        rate = float(LOSSES[recipe.loss].ntk_rate * len(some) / largest)
    return replace(recipe, learning_rate=rate)


def optimiser(model: Trainable, recipe: Recipe, steps: int) -> optax.GradientTransformation:
    """The rate warms up over 5 % of the steps and then falls as a cosine, and SGD has Nesterov momentum.

    SGD in the NTK parametrisation takes the steps of full-batch descent instead, which spare the kernel.
    """
    rate, warm = recipe.learning_rate, steps // 20
    assert rate != "auto"
    schedule = optax.warmup_cosine_decay_schedule(rate / (warm + 1), rate, warm, steps)
    clip = optax.clip_by_global_norm(recipe.clip) if recipe.clip else optax.identity()
    if recipe.optimiser == "adamw":
        return optax.chain(clip, optax.adamw(schedule, recipe.momentum, weight_decay=recipe.weight_decay))
    if recipe.optimiser == "adam":
        step = optax.adam(schedule, recipe.momentum)
    elif isinstance(model, NtkNetwork):
        step = ramped(rate, recipe.momentum)
    else:
        step = optax.sgd(schedule, recipe.momentum, nesterov=True)
    return optax.chain(clip, _penalty(model, recipe.weight_decay), step)


def _penalty(model: Trainable, decay: float) -> optax.GradientTransformation:
    """An L2 penalty on the weights as the function uses them, so that it means the same in both parametrisations."""
    if not decay:
        return optax.identity()
    if not isinstance(model, NtkNetwork):
        return optax.add_decayed_weights(decay)
    net = model.net

    def add(gradient: Any, w: Any) -> Any:
        return gradient + decay * (gain(net, w) if w.ndim > 1 else net.sigma_b) ** 2 * w

    return optax.stateless(lambda gradients, weights: jax.tree.map(add, gradients, weights))
