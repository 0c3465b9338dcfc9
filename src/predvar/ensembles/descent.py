"""Full-batch gradient descent on the squared error.

Constant momentum overshoots on the large first residual, and that changes the kernel of a plain member but
not of a `_c` one. So momentum ramps up as t / (t + 20), and the first 50 steps are half as long.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.linalg
from jaxtyping import Array

from predvar.ensembles.monitor import Monitor, check
from predvar.kernels.precision import full_precision
from predvar.models.networks.base import Network, Weights, forward
from predvar.specs import training as specs

RAMP, WARM_STEPS = 20, 50
STRIDE = 50
"""Steps between two reports to the monitor."""


class State(NamedTuple):
    params: Any
    optimiser: Any
    step: Array
    losses: Array
    """The mean squared error before each step so far."""
    done: Array


class Descent:
    """Trains `function(params, x)` until the mean squared error is below `tolerance`.

    `fused` runs many steps in one compiled loop. That suits dense layers; on a CPU it slows convolutions.
    """

    def __init__(
        self, function: Callable[[Any, Array], Array], tolerance: float, max_steps: int, momentum: float, fused: bool
    ) -> None:
        self.function, self.tolerance, self.max_steps, self.momentum = function, tolerance, max_steps, momentum
        self._start = jax.jit(self._initial)
        self._advance = jax.jit(self._stride if fused else self._step, donate_argnums=0)
        self._calls = 1 if fused else STRIDE

    def _optimiser(self, rate: Any) -> optax.GradientTransformation:
        return optax.inject_hyperparams(optax.sgd)(
            learning_rate=lambda t: jnp.where(t < WARM_STEPS, rate / 2, rate),
            momentum=lambda t: jnp.minimum(self.momentum, t / (t + RAMP)),
        )

    def _initial(self, params: Any, rate: Array) -> State:
        losses = jnp.zeros(self.max_steps + 1, rate.dtype)
        return State(params, self._optimiser(rate).init(params), jnp.int32(0), losses, jnp.bool_(False))

    def _step(self, state: State, x: Array, y: Array, rate: Array) -> State:
        loss, gradient = jax.value_and_grad(lambda p: optax.l2_loss(self.function(p, x), y).sum())(state.params)
        error = 2 * loss / y.size
        done = (error < self.tolerance) | ~jnp.isfinite(error) | (state.step == self.max_steps)
        updates, optimiser = self._optimiser(jnp.where(done, 0, rate)).update(gradient, state.optimiser)
        params = optax.apply_updates(state.params, updates)
        return State(params, optimiser, state.step + ~done, state.losses.at[state.step].set(error), done)

    def _stride(self, state: State, x: Array, y: Array, rate: Array) -> State:
        stop = state.step + STRIDE
        return jax.lax.while_loop(lambda s: ~s.done & (s.step < stop), lambda s: self._step(s, x, y, rate), state)

    @full_precision()
    def __call__(
        self, params: Any, x: np.ndarray, y: np.ndarray, rate: float, monitor: Monitor | None = None
    ) -> tuple[Any, np.ndarray]:
        """The trained parameters and the loss curve, whose last entry is their loss. Runs in y's precision."""
        monitor = monitor or Monitor()
        operands = jax.device_put((x, y, y.dtype.type(rate)))
        state = monitor.resume(self._start(params, operands[2]))
        while True:
            for _ in range(self._calls):
                state = self._advance(state, *operands)
                if state.done:
                    break
            step, done = int(state.step), bool(state.done)
            losses = np.array(state.losses)[: step + done]
            check(losses)
            if done:
                return jax.device_get(state.params), losses
            monitor.update(state, step, float(losses[-1]), self._steps_left(losses))

    def _steps_left(self, losses: np.ndarray) -> float:
        """Extrapolates the decay over the second half of the steps so far."""
        half = len(losses) // 2
        decay = math.log(losses[half] / losses[-1]) / half
        allowed = self.max_steps - len(losses)
        return min(allowed, math.log(losses[-1] / self.tolerance) / decay) if decay > 0 else allowed


class NetworkDescent:
    """Descent for a built-in network on fixed inputs.

    An MLP's first layer moves only in the span of the inputs. When they are fewer than their dimension,
    training runs in an orthonormal basis of that span, which is exact and far cheaper.
    """

    def __init__(self, net: Network, x: np.ndarray, spec: specs.Descent) -> None:
        self.dtype, self.basis = np.dtype(spec.precision), None
        self.descent = Descent(
            partial(forward, net), spec.tolerance, spec.max_steps, spec.momentum, fused=not net.convolutional
        )
        if not net.convolutional and len(x) < x[0].size:
            basis, triangle = scipy.linalg.qr(x.reshape(len(x), -1).T, mode="economic")
            # The factor undoes the change of fan-in.
            self.basis, x = basis.astype(self.dtype), triangle.T * math.sqrt(len(x) / x[0].size)
        self.x = np.ascontiguousarray(x, self.dtype)

    def __call__(
        self, weights: Weights, y: np.ndarray, rate: float, monitor: Monitor | None = None
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The trained weights and the loss curve."""
        start = {name: np.asarray(w, self.dtype) for name, w in weights.items()}
        reduced = start if self.basis is None else start | {"W1": self.basis.T @ start["W1"]}
        trained, losses = self.descent(reduced, self.x, y.astype(self.dtype), rate, monitor)
        if self.basis is not None:
            trained["W1"] = start["W1"] + self.basis @ (trained["W1"] - reduced["W1"])
        return trained, losses
