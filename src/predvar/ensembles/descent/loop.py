"""The loop that takes steps until the mean squared error is below a tolerance."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from predvar.ensembles.monitor import Monitor, check
from predvar.kernels.precision import full_precision

STRIDE = 50
"""Steps between two reports to the monitor."""


class State(NamedTuple):
    params: Any
    optimiser: Any
    step: Array
    losses: Array
    """The mean squared error before each step so far."""
    done: Array


class Operands(NamedTuple):
    """What a step reads. As arguments, and not constants, they let one compiled step serve other data."""

    x: Array
    y: Array
    rate: Array
    own: tuple[Array, ...]


class Descent:
    """Trains `function(params, x)` until the mean squared error is below `tolerance`.

    `fused` runs many steps in one compiled loop. That suits dense layers; on a CPU it slows convolutions.
    """

    own: tuple[np.ndarray, ...] = ()
    """Arrays that the method's steps need."""

    def __init__(self, function: Callable[[Any, Array], Array], tolerance: float, max_steps: int, fused: bool) -> None:
        self.function, self.tolerance, self.max_steps = function, tolerance, max_steps
        self._start = jax.jit(self._initial)
        self._advance = jax.jit(self._stride if fused else self._step, donate_argnums=0)
        self._calls = 1 if fused else STRIDE

    def _initial(self, params: Any, rate: Array) -> State:
        """The state before the first step."""
        raise NotImplementedError

    def _step(self, state: State, operands: Operands) -> State:
        """Note the present error, and take a step unless that ends the training."""
        raise NotImplementedError

    def _unstarted(self, params: Any, optimiser: Any, rate: Array) -> State:
        return State(params, optimiser, jnp.int32(0), jnp.zeros(self.max_steps + 1, rate.dtype), jnp.bool_(False))

    def _ends(self, state: State, error: Array) -> Array:
        return (error < self.tolerance) | ~jnp.isfinite(error) | (state.step == self.max_steps)

    def _stride(self, state: State, operands: Operands) -> State:
        stop = state.step + STRIDE
        return jax.lax.while_loop(lambda s: ~s.done & (s.step < stop), lambda s: self._step(s, operands), state)

    @full_precision()
    def __call__(
        self, params: Any, x: np.ndarray, y: np.ndarray, rate: float, monitor: Monitor | None = None
    ) -> tuple[Any, np.ndarray]:
        """The trained parameters and the loss curve, whose last entry is their loss. Runs in y's precision."""
        monitor = monitor or Monitor()
        own = tuple(array.astype(y.dtype) for array in self.own)
        operands = Operands(*jax.device_put((x, y, y.dtype.type(rate), own)))
        state = monitor.resume(self._start(params, operands.rate))
        while True:
            for _ in range(self._calls):
                state = self._advance(state, operands)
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
