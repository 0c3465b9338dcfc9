"""Gradient flow, integrated implicitly with steps that grow with time.

With the reference kernel Tbar(X,X) = U diag(lambda) U' and the residual r, step k is

    dt   = eps (t + 1 / lambda_max)
    beta = 0.8 k / (k + 20)
    P    = U diag(1 / (1 / ((1 - beta) dt) + c lambda)) U'
    v    = beta v + J' P r;   theta -= v

Every step lies in the span of the gradients, so a linearised network ends exactly at its twin. The damping c
guards against a member whose own kernel is larger than Tbar. It grows when r' P r has risen: the plain loss need
not fall under a preconditioner, so it cannot be the judge.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import scipy.linalg
from jaxtyping import Array, Float

from predvar.ensembles.descent.loop import Descent, Operands, State
from predvar.kernels.solvers import CUTOFF

EPS = 0.1
MOMENTUM, RAMP = 0.8, 20
LEAST_DAMPING, RISE, FALL = 2.0, 1.5, 0.98
"""Less damping overshoots early on, and an overshoot changes the kernel."""


class Clock(NamedTuple):
    """`gains` are the eigenvalues of the last step's P, and `energy` was that step's r' P r."""

    velocity: Any
    time: Array
    damping: Array
    gains: Float[Array, " N"]
    energy: Array


class Flow(Descent):
    """Its `rate` is eps. `reference` is Tbar(X, X) of one output, which is factorised once for all members."""

    def __init__(
        self,
        function: Callable[[Any, Array], Array],
        tolerance: float,
        max_steps: int,
        reference: np.ndarray,
        fused: bool,
    ) -> None:
        super().__init__(function, tolerance, max_steps, fused)
        values, vectors = scipy.linalg.eigh(reference)
        # No step can reduce the residual in the null space that duplicate points leave.
        keep = values > CUTOFF * values[-1]
        self.own = values[keep], np.ascontiguousarray(vectors[:, keep])

    def _initial(self, params: Any, rate: Array) -> State:
        zero = jnp.zeros_like(rate)
        gains = jnp.zeros(len(self.own[0]), rate.dtype)
        clock = Clock(jax.tree.map(jnp.zeros_like, params), zero, zero + LEAST_DAMPING, gains, zero)
        return self._unstarted(params, clock, rate)

    def _step(self, state: State, operands: Operands) -> State:
        x, y, rate, (values, vectors) = operands
        last = state.optimiser
        outputs, pull = jax.vjp(lambda params: self.function(params, x), state.params)
        error = jnp.mean((outputs - y) ** 2)
        modes = vectors.T @ (outputs - y)
        power = jnp.sum(modes**2, axis=1)

        rose, k = last.gains @ power > last.energy, state.step.astype(y.dtype)
        damping = jnp.where(rose, RISE * last.damping, jnp.maximum(FALL * last.damping, LEAST_DAMPING))
        beta = jnp.where(rose, 0, MOMENTUM * k / (k + RAMP))
        dt = rate * (last.time + 1 / values[-1])
        gains = 1 / (1 / ((1 - beta) * dt) + damping * values)
        (gradient,) = pull(vectors @ (gains[:, None] * modes))
        velocity = jax.tree.map(lambda v, g: beta * v + g, last.velocity, gradient)

        done = self._ends(state, error)
        params = jax.tree.map(lambda p, v: jnp.where(done, p, p - v), state.params, velocity)
        clock = Clock(velocity, last.time + dt, damping, gains, gains @ power)
        return State(params, clock, state.step + ~done, state.losses.at[state.step].set(error), done)
