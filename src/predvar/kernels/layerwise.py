"""The empirical NTK of the MLP and the CNN, layer by layer.

With `a` a layer's input and `delta` the signal back-propagated to its pre-activations, a dense layer adds

    (sigma_w^2 a(x).a(x') / fan_in + sigma_b^2) * (delta_c(x) . delta_c'(x'))

to T[x c, x' c']. So a product T(x, X) alpha is one backward pass on X and one forward pass on x.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from predvar.kernels.execution import full_precision, in_blocks
from predvar.models.convolution import patches
from predvar.models.functions import activation
from predvar.models.networks import Network, Weights, affine, forward, gain, layers, linear
from predvar.models.sizes import MOST_KEPT_OUTPUTS

BLOCK_VALUES = 2**18
"""A block of evaluation points holds about this many activations a layer, which keeps it in the CPU's cache."""

DENSE_UP_TO = 1200
"""Past this size of T(X, X), conjugate gradients beat a factorisation."""


class Trace(NamedTuple):
    """A forward pass: each layer's input, phi' in each hidden layer, and the output."""

    inputs: list[Array]
    slopes: list[Array]
    output: Array


class WeightChange(NamedTuple):
    """k changes to one layer's weights: as they are, or as signals at the training points."""

    weight: Array | None
    bias: Array | None
    signal: Array | None


@partial(jax.jit, static_argnums=0)
def _trace(net: Network, weights: Weights, x: Array, offset: Array | None = None) -> Trace:
    inputs, slopes = [x], []
    *hidden, readout = layers(net)
    for layer in hidden:
        z = affine(net, weights, layer, inputs[-1])
        if layer == 1 and offset is not None:
            z += offset
        value, slope = jax.jvp(activation(net.activation), (z,), (jnp.ones_like(z),))
        inputs.append(value)
        slopes.append(slope)
    return Trace(inputs, slopes, affine(net, weights, readout, inputs[-1]))


def _backward(net: Network, weights: Weights, trace: Trace, alpha: Float[Array, "k N C"]) -> list[Array]:
    """The gradient of `alpha . f(X)` in each layer's pre-activations."""
    if net.outputs == 1 and len(alpha) > 1:
        # With one output, all k gradients at a point are multiples of one.
        units = _backward(net, weights, trace, jnp.ones_like(alpha[:1]))
        return [jnp.expand_dims(alpha, range(3, unit.ndim)) * unit for unit in units]
    signals = [alpha]
    for layer in reversed(layers(net)[1:]):
        slope = trace.slopes[layer - 2]
        transposed = jax.linear_transpose(partial(linear, net, weights[f"W{layer}"]), slope)
        signals.insert(0, slope * jax.vmap(transposed)(signals[0])[0])
    return signals


def _coupling(net: Network, w: Array, a1: Array, a2: Array) -> Float[Array, "n1 n2"]:
    products = a1.reshape(len(a1), -1) @ a2.reshape(len(a2), -1).T
    return gain(net, w) ** 2 * products + net.sigma_b**2


@partial(jax.jit, static_argnums=0)
def _deltas(net: Network, weights: Weights, trace: Trace) -> list[Float[Array, "N C ..."]]:
    """The gradient of each output at each point, in each layer's pre-activations."""
    points, outputs = trace.output.shape
    units = jnp.broadcast_to(jnp.eye(outputs, dtype=trace.output.dtype)[:, None], (outputs, points, outputs))
    return [signal.swapaxes(0, 1) for signal in _backward(net, weights, trace, units)]


@partial(jax.jit, static_argnums=0)
def _gram(net: Network, weights: Weights, trace: Trace) -> Array:
    points, outputs = trace.output.shape
    size = points * outputs
    total = jnp.zeros((size, size))
    for layer, a, delta in zip(layers(net), trace.inputs, _deltas(net, weights, trace), strict=True):
        w = weights[f"W{layer}"]
        if w.ndim == 4:
            # Pixels share a filter, so a convolution needs its Jacobian, which is small.
            seen = gain(net, w) * patches(a, net.stride)
            seen = jnp.concatenate([seen, jnp.full_like(seen[..., :1], net.sigma_b)], axis=-1)
            jacobian = jnp.einsum("ncpqh,npqf->nchf", delta, seen).reshape(size, -1)
            total += jacobian @ jacobian.T
        else:
            delta = delta.reshape(size, -1)
            products = (delta @ delta.T).reshape(points, outputs, points, outputs)
            total += (products * _coupling(net, w, a, a)[:, None, :, None]).reshape(size, size)
    return total


@partial(jax.jit, static_argnums=0)
def _mean_field(net: Network, weights: Weights, trace: Trace) -> Float[Array, "N N"]:
    """The recursion of the infinite-width NTK, with this MLP's own averages over neurons."""
    total = _coupling(net, weights["W1"], trace.inputs[0], trace.inputs[0])
    for layer, a, slope in zip(layers(net)[1:], trace.inputs[1:], trace.slopes, strict=True):
        w = weights[f"W{layer}"]
        total = _coupling(net, w, a, a) + gain(net, w) ** 2 * (slope @ slope.T) * total
    return total


def _by_signal(w: Array, points: int, changes: int | None) -> bool:
    """Whether so many `changes` of a layer are cheaper to apply through the training points than through its weights.

    None stands for repeated products with T(X, X). Those keep their coupling, and would need two products with the
    weights each time.
    """
    if w.ndim != 2:
        return False
    fan_in, width = w.shape
    if changes is None:
        return points <= 1.5 * fan_in
    return points * (fan_in + changes * width) <= changes * fan_in * width


@partial(jax.jit, static_argnums=0)
def _pull(net: Network, weights: Weights, trace: Trace, alpha: Float[Array, "k N C"]) -> list[WeightChange]:
    """The VJP: alpha as a change of the weights."""
    return _changes(net, weights, trace, _backward(net, weights, trace, alpha), repeated=False)


def _changes(net: Network, weights: Weights, trace: Trace, signals: list[Array], repeated: bool) -> list[WeightChange]:
    steps, count = [], len(signals[0])
    for layer, a, signal in zip(layers(net), trace.inputs, signals, strict=True):
        w = weights[f"W{layer}"]
        if _by_signal(w, len(a), None if repeated else count):
            steps.append(WeightChange(None, None, signal))
            continue
        signal = signal.reshape(count, -1, w.shape[-1])
        seen = (patches(a, net.stride) if w.ndim == 4 else a).reshape(signal.shape[1], -1)
        weight = gain(net, w) * jnp.einsum("nf,knh->kfh", seen, signal).reshape(-1, *w.shape)
        steps.append(WeightChange(weight, net.sigma_b * signal.sum(axis=1), None))
    return steps


def _couplings(net: Network, weights: Weights, at: Trace, train: Trace, changes: int | None) -> list[Array | None]:
    return [
        _coupling(net, weights[f"W{layer}"], a1, a2) if _by_signal(weights[f"W{layer}"], len(a2), changes) else None
        for layer, a1, a2 in zip(layers(net), at.inputs, train.inputs, strict=True)
    ]


def _count(steps: list[WeightChange]) -> int:
    return len(jax.tree.leaves(steps)[0])


def _direct(net: Network, at: Trace, couplings: list[Array | None], steps: list[WeightChange]) -> list[Array]:
    """What one change of the weights adds to each layer's pre-activations, with the layer's input held still."""
    added = []
    for layer, a, coupling, step in zip(layers(net), at.inputs, couplings, steps, strict=True):
        if coupling is not None and step.signal is not None:
            added.append(coupling @ step.signal)
        else:
            added.append(affine(net, {f"W{layer}": step.weight, f"b{layer}": step.bias}, layer, a))
    return added


def _push(net: Network, weights: Weights, at: Trace, couplings: list[Array | None], steps: list[WeightChange]) -> Array:
    """The JVP: one change of the weights, as a change of the outputs."""
    change, *later = added = _direct(net, at, couplings, steps)
    if net.outputs == 1:
        # One backward pass then serves all k changes, where each would need a forward pass.
        units = _backward(net, weights, at, jnp.ones_like(at.output)[None])
        parts = [(own * unit).reshape(len(own), -1).sum(axis=1) for own, (unit,) in zip(added, units, strict=True)]
        return sum(parts, jnp.zeros((), change.dtype))[:, None]
    for layer, slope, own in zip(layers(net)[1:], at.slopes, later, strict=True):
        change = own + linear(net, weights[f"W{layer}"], slope * change)
    return change


@partial(jax.jit, static_argnums=0)
def _apply(net: Network, weights: Weights, trace: Trace, couplings: list[Array | None], alpha: Array) -> Array:
    steps = _changes(net, weights, trace, _backward(net, weights, trace, alpha), repeated=True)
    return jax.vmap(partial(_push, net, weights, trace, couplings))(steps)


@partial(jax.jit, static_argnums=0)
def _apply_by_deltas(
    net: Network, weights: Weights, trace: Trace, couplings: list[Array | None], deltas: list[Array], alpha: Array
) -> Array:
    """`_apply` for an MLP whose hidden layers' `deltas` are kept. They stand for both passes through its weights."""
    # XLA makes one fast loop of this sum, and not of the same einsum.
    signals = [
        sum((alpha[..., c, None] * delta[:, c] for c in range(net.outputs)), 0 * delta[:, 0]) for delta in deltas
    ]
    steps = _changes(net, weights, trace, [*signals, alpha], repeated=True)
    *hidden, readout = jax.vmap(partial(_direct, net, trace, couplings))(steps)
    return sum((jnp.einsum("knh,nch->knc", own, delta) for own, delta in zip(hidden, deltas, strict=True)), readout)


@partial(jax.jit, static_argnums=0)
def _predict(
    net: Network, weights: Weights, train: Trace, steps: list[WeightChange], x: Array, offset: Array | None = None
) -> tuple[Array, Array]:
    at = _trace(net, weights, x, offset)
    push = partial(_push, net, weights, at, _couplings(net, weights, at, train, _count(steps)))
    return at.output, jax.vmap(push, out_axes=1)(steps)


@partial(jax.jit, static_argnums=0)
def _push_at_train(net: Network, weights: Weights, train: Trace, steps: list[WeightChange]) -> Array:
    couplings = _couplings(net, weights, train, train, _count(steps))
    return jax.vmap(partial(_push, net, weights, train, couplings))(steps)


_own_couplings = jax.jit(partial(_couplings, changes=None), static_argnums=0)
_forward = jax.jit(forward, static_argnums=0)


@jax.jit
def _on_device(weights: Weights) -> Weights:
    return {name: w.astype(jnp.float64) for name, w in weights.items()}


def _block(net: Network, x: np.ndarray) -> int:
    # A convolution's pixels count twice, since it also holds their patches.
    pixels = 2 * x.shape[1] * x.shape[2] // net.stride**2 if net.convolutional else 1
    return max(8, BLOCK_VALUES // (max(pixels, 1) * net.width))


def _over_points(function: Callable[..., Any], x: np.ndarray, offset: np.ndarray | None, block: int) -> Any:
    beside = () if offset is None else (offset,)
    return in_blocks(lambda points, *rest: function(np.asarray(points, np.float64), *rest), x, block, *beside)


@full_precision()
def evaluate(
    net: Network, weights: Weights, x: np.ndarray, offset: np.ndarray | None = None
) -> Float[np.ndarray, "n C"]:
    """f(x) alone. `offset` is as in `forward`."""
    return _over_points(partial(_forward, net, _on_device(weights)), x, offset, _block(net, x))


class LayerwiseKernel:
    """The `EmpiricalKernel` of a built-in network."""

    @full_precision()
    def __init__(self, net: Network, weights: Weights, x_train: np.ndarray) -> None:
        self.net = net
        self.weights = _on_device(weights)
        self.trace = _trace(net, self.weights, np.asarray(x_train, np.float64))
        self.outputs = np.asarray(self.trace.output)
        self.dense_is_cheaper = net.outputs == 1 or self.outputs.size <= DENSE_UP_TO
        self._matrix: np.ndarray | None = None

    @full_precision()
    def gram(self) -> np.ndarray:
        if self._matrix is None:
            self._matrix = np.asarray(_gram(self.net, self.weights, self.trace))
        return self._matrix

    @full_precision()
    def approximation(self) -> np.ndarray | None:
        return None if self.net.convolutional else np.asarray(_mean_field(self.net, self.weights, self.trace))

    @cached_property
    def _double(self) -> tuple[Weights, Trace, list[Array | None]]:
        return self.weights, self.trace, _own_couplings(self.net, self.weights, self.trace, self.trace)

    @cached_property
    def _single(self) -> tuple[Weights, Trace, list[Array | None]]:
        return jax.tree.map(lambda array: array.astype(jnp.float32), self._double)

    @cached_property
    def _hidden_deltas(self) -> list[Array]:
        return _deltas(self.net, *self._single[:2])[:-1]

    @full_precision()
    def apply(self, alpha: np.ndarray) -> np.ndarray:
        if self._matrix is not None:
            return (alpha.reshape(len(alpha), -1) @ self._matrix).reshape(alpha.shape)
        if alpha.dtype != np.float32:
            return np.asarray(_apply(self.net, *self._double, alpha))
        if self.net.convolutional or self.net.depth == 1 or self.net.outputs > MOST_KEPT_OUTPUTS:
            return np.asarray(_apply(self.net, *self._single, alpha))
        return np.asarray(_apply_by_deltas(self.net, *self._single, self._hidden_deltas, alpha))

    @full_precision()
    def predict(
        self, alpha: np.ndarray, x: np.ndarray, block: int | None = None, offset: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._pushed(_pull(self.net, self.weights, self.trace, alpha), x, block, offset)

    @full_precision()
    def apply_and_predict(self, alpha: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        steps = _pull(self.net, self.weights, self.trace, alpha)
        return np.asarray(_push_at_train(self.net, self.weights, self.trace, steps)), *self._pushed(steps, x)

    def _pushed(
        self, steps: list[WeightChange], x: np.ndarray, block: int | None = None, offset: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        at_points = partial(_predict, self.net, self.weights, self.trace, steps)
        function, products = _over_points(at_points, x, offset, block or _block(self.net, x))
        return function, products.swapaxes(0, 1)
