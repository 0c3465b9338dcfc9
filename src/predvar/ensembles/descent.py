"""Full-batch training on the squared error, by momentum or by gradient flow, until a tolerance is reached."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import scipy.linalg
from jaxtyping import Array, Float

from predvar.ensembles.monitor import Monitor, check
from predvar.kernels import infinite
from predvar.kernels.execution import full_precision
from predvar.kernels.solvers import CUTOFF
from predvar.models.networks import Network, Weights, forward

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


class FullBatch:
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
            monitor.update(state, losses, self.tolerance, self.max_steps)


RAMP, WARM_STEPS = 20, 50


def ramped(rate: Any, momentum: float) -> optax.GradientTransformation:
    """Momentum ramps up as t / (t + 20), and the first 50 steps are half as long.

    Constant momentum overshoots on the large first residual, and that changes the kernel of a plain member but
    not of a `_c` one.
    """
    return optax.inject_hyperparams(optax.sgd)(
        learning_rate=lambda t: jnp.where(t < WARM_STEPS, rate / 2, rate),
        momentum=lambda t: jnp.minimum(momentum, t / (t + RAMP)),
    )


class Momentum(FullBatch):
    """Gradient descent with momentum. Its `rate` is the learning rate, and `momentum` is where the ramp ends."""

    def __init__(
        self, function: Callable[[Any, Array], Array], tolerance: float, max_steps: int, momentum: float, fused: bool
    ) -> None:
        super().__init__(function, tolerance, max_steps, fused)
        self.momentum = momentum

    def _initial(self, params: Any, rate: Array) -> State:
        return self._unstarted(params, ramped(rate, self.momentum).init(params), rate)

    def _step(self, state: State, operands: Operands) -> State:
        x, y, rate, _ = operands
        loss, gradient = jax.value_and_grad(lambda p: optax.l2_loss(self.function(p, x), y).sum())(state.params)
        error = 2 * loss / y.size
        done = self._ends(state, error)
        updates, optimiser = ramped(jnp.where(done, 0, rate), self.momentum).update(gradient, state.optimiser)
        params = optax.apply_updates(state.params, updates)
        return State(params, optimiser, state.step + ~done, state.losses.at[state.step].set(error), done)


EPS = 0.1
FLOW_MOMENTUM, FLOW_RAMP = 0.8, 20
LEAST_DAMPING, RISE, FALL = 2.0, 1.5, 0.98
"""Less damping overshoots early on, and an overshoot changes the kernel."""


class Clock(NamedTuple):
    """`gains` are the eigenvalues of the last step's P, and `energy` was that step's r' P r."""

    velocity: Any
    time: Array
    damping: Array
    gains: Float[Array, " N"]
    energy: Array


class Flow(FullBatch):
    """Gradient flow, integrated implicitly with steps that grow with time.

    With the reference kernel Tbar(X,X) = U diag(lambda) U' and the residual r, step k is

        dt   = eps (t + 1 / lambda_max)
        beta = 0.8 k / (k + 20)
        P    = U diag(1 / (1 / ((1 - beta) dt) + c lambda)) U'
        v    = beta v + J' P r;   theta -= v

    Every step lies in the span of the gradients, so a linearised network ends exactly at its twin. The damping c
    guards against a member whose own kernel is larger than Tbar. It grows when r' P r has risen: the plain loss need
    not fall under a preconditioner, so it cannot be the judge.

    Its `rate` is eps. `reference` is Tbar(X, X) of one output, which is factorised once for all members.
    """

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
        beta = jnp.where(rose, 0, FLOW_MOMENTUM * k / (k + FLOW_RAMP))
        dt = rate * (last.time + 1 / values[-1])
        gains = 1 / (1 / ((1 - beta) * dt) + damping * values)
        (gradient,) = pull(vectors @ (gains[:, None] * modes))
        velocity = jax.tree.map(lambda v, g: beta * v + g, last.velocity, gradient)

        done = self._ends(state, error)
        params = jax.tree.map(lambda p, v: jnp.where(done, p, p - v), state.params, velocity)
        clock = Clock(velocity, last.time + dt, damping, gains, gains @ power)
        return State(params, clock, state.step + ~done, state.losses.at[state.step].set(error), done)


@dataclass(frozen=True)
class DescentOptions:
    """How a full-batch descent runs. docs/configuration.md describes each option under `descent`."""

    method: Literal["momentum", "flow"] = "flow"
    tolerance: float = 1e-4
    max_steps: int = 20_000
    step_size: float = 1.0
    momentum: float = 0.97
    precision: Literal["float32", "float64"] = "float64"


class NetworkDescent:
    """The descent of a built-in network on the inputs `x`. `ntk` is Tbar(X, X), if the caller has it."""

    def __init__(self, net: Network, x: np.ndarray, options: DescentOptions, ntk: np.ndarray | None = None) -> None:
        self.options, self.dtype = options, np.dtype(options.precision)
        shared, fused = (partial(forward, net), options.tolerance, options.max_steps), not net.convolutional
        self.descent: FullBatch
        if options.method == "flow":
            self.descent = Flow(*shared, infinite.kernels(net, x, x)[1] if ntk is None else ntk, fused)
        else:
            self.descent = Momentum(*shared, options.momentum, fused)
        self.x = np.ascontiguousarray(x, self.dtype)

    def __call__(
        self, weights: Weights, y: np.ndarray, curvature: Callable[[], float], monitor: Monitor | None = None
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The trained weights and the loss curve. `curvature` gives the member's lambda_max, if the method needs it."""
        rate = self.options.step_size * EPS if self.options.method == "flow" else self.options.step_size / curvature()
        start = {name: np.asarray(w, self.dtype) for name, w in weights.items()}
        return self.descent(start, self.x, y.astype(self.dtype), rate, monitor)
