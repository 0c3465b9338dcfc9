"""Gradient descent with momentum.

Constant momentum overshoots on the large first residual, and that changes the kernel of a plain member but
not of a `_c` one. So momentum ramps up as t / (t + 20), and the first 50 steps are half as long.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array

from predvar.ensembles.descent.loop import Descent, Operands, State

RAMP, WARM_STEPS = 20, 50


class Momentum(Descent):
    """Its `rate` is the learning rate, and `momentum` is where the ramp ends."""

    def __init__(
        self, function: Callable[[Any, Array], Array], tolerance: float, max_steps: int, momentum: float, fused: bool
    ) -> None:
        super().__init__(function, tolerance, max_steps, fused)
        self.momentum = momentum

    def _optimiser(self, rate: Any) -> optax.GradientTransformation:
        return optax.inject_hyperparams(optax.sgd)(
            learning_rate=lambda t: jnp.where(t < WARM_STEPS, rate / 2, rate),
            momentum=lambda t: jnp.minimum(self.momentum, t / (t + RAMP)),
        )

    def _initial(self, params: Any, rate: Array) -> State:
        return self._unstarted(params, self._optimiser(rate).init(params), rate)

    def _step(self, state: State, operands: Operands) -> State:
        x, y, rate, _ = operands
        loss, gradient = jax.value_and_grad(lambda p: optax.l2_loss(self.function(p, x), y).sum())(state.params)
        error = 2 * loss / y.size
        done = self._ends(state, error)
        updates, optimiser = self._optimiser(jnp.where(done, 0, rate)).update(gradient, state.optimiser)
        params = optax.apply_updates(state.params, updates)
        return State(params, optimiser, state.step + ~done, state.losses.at[state.step].set(error), done)
