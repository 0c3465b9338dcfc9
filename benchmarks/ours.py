"""The workers on predvar's side: `ours.py JOB CASE.npz OUTPUT.npy REPEATS`. Each runs in a process of its own."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from timing import measure

import predvar
from predvar.ensembles.descent import RAMP, WARM_STEPS, DescentOptions, NetworkDescent
from predvar.ensembles.first_order import BuiltInExpansion
from predvar.ensembles.span import Span
from predvar.kernels import infinite
from predvar.kernels.layerwise import LayerwiseKernel, evaluate
from predvar.kernels.solvers import PseudoInverse, largest_eigenvalue, solve
from predvar.settings.gd import Method

Case = dict[str, Any]
Job = Callable[[], np.ndarray]
STEPS = 500


def _member(case: Case, activation: str = "softplus") -> tuple[Any, dict[str, np.ndarray]]:
    weights = {name: case[name] for name in ("W1", "b1", "W2", "b2", "W3", "b3")}
    sizes = {"width": len(case["b1"]), "outputs": case["y"].shape[1], "activation": activation}
    return predvar.CNN(stride=2, **sizes) if case["W1"].ndim == 4 else predvar.MLP(**sizes), weights


def lin(case: Case) -> Job:
    """The three calls that the pipeline makes for a linear twin. The reference kernel serves every member."""
    net, weights = _member(case)
    reference = PseudoInverse(infinite.kernels(net, case["x_train"], case["x_train"])[1])

    def job() -> np.ndarray:
        kernel = LayerwiseKernel(net, weights, case["x_train"])
        alpha, _ = solve(kernel, (case["y"] - kernel.outputs)[None], reference)
        function, (change,) = kernel.predict(alpha, case["x"])
        return function + change

    return job


def first_order(case: Case) -> Job:
    """One member's signals, from which the four terms follow. The reference kernel serves every member."""
    net, weights = _member(case)
    expansion = BuiltInExpansion(net, case["x_train"], case["y"], case["x"])
    return lambda: np.stack(list(expansion.signals(LayerwiseKernel(net, weights, case["x_train"])).values()))


def _trainer(net: Any, weights: Any, x: np.ndarray, spec: DescentOptions) -> Callable[[np.ndarray], Any]:
    """From targets to the whole trained weights and the losses, in the span of the inputs as the pipeline has it."""
    curvature = largest_eigenvalue(LayerwiseKernel(net, weights, x))
    span = Span(x) if Span.saves_work(net, x) else None
    descend = NetworkDescent(net, span.x if span else x, spec)

    def train(y: np.ndarray) -> Any:
        start = span.reduce(weights) if span else weights
        trained, losses = descend(start, y, lambda: curvature)
        if span:
            trained = span.restore(weights, trained)
        return trained, losses

    return train


def descent(case: Case) -> Job:
    net, weights = _member(case)
    spec = DescentOptions(method="momentum", tolerance=1e-30, max_steps=STEPS, precision="float32")
    train = _trainer(net, weights, case["x_train"], spec)
    return lambda: evaluate(net, train(case["y"])[0], case["x"])


def to_tolerance(case: Case, method: Method) -> Job:
    """A plain member of a ReLU MLP, trained in float32 to the default tolerance."""
    net, weights = _member(case, "relu")
    spec = DescentOptions(method=method, precision="float32")
    train = _trainer(net, weights, case["x_train"], spec)
    # Targets that are met at the first step, so that compilation is not timed.
    train(evaluate(net, weights, case["x_train"]))

    def job() -> np.ndarray:
        losses = train(case["y"])[1]
        assert losses[-1] < spec.tolerance
        return losses

    return job


def plain_descent(case: Case) -> Job:
    """The same steps as a user would write them: one jitted Flax and Optax step, called in a loop."""
    net, weights = _member(case)
    rate = 1 / largest_eigenvalue(LayerwiseKernel(net, weights, case["x_train"]))
    x, y = jnp.asarray(case["x_train"], jnp.float32), jnp.asarray(case["y"], jnp.float32)
    optimiser = optax.inject_hyperparams(optax.sgd)(
        learning_rate=lambda t: jnp.where(t < WARM_STEPS, rate / 2, rate),
        momentum=lambda t: jnp.minimum(0.97, t / (t + RAMP)),
    )

    def step(params: Any, state: Any) -> tuple[Any, Any]:
        gradient = jax.grad(lambda p: optax.l2_loss(net.apply({"params": p}, x), y).sum())(params)
        updates, state = optimiser.update(gradient, state)
        return optax.apply_updates(params, updates), state

    compiled = jax.jit(step, donate_argnums=(0, 1))

    def job() -> np.ndarray:
        params = jax.tree.map(jnp.array, weights)
        state = optimiser.init(params)
        for _ in range(STEPS):
            params, state = compiled(params, state)
        return evaluate(net, params, case["x"])

    return job


def ensemble(case: Case) -> Job:
    net = _member(case)[0]
    arguments = case["x_train"], case["y"], case["x"], int(case["members"])
    return lambda: predvar.decompose(net, *arguments, ridge=0, standardise_targets=False, progress=False)["lin"].values


if __name__ == "__main__":
    name, path, output, repeats = sys.argv[1:]
    loaded, start = dict(np.load(path)), time.perf_counter()
    workers = {
        "lin": lin,
        "descent": descent,
        "plain_descent": plain_descent,
        "ensemble": ensemble,
        "first_order": first_order,
    }
    workers |= {method: partial(to_tolerance, method=method) for method in ("momentum", "flow")}
    work = workers[name](loaded)
    measure(work, int(repeats), output, setup=time.perf_counter() - start)
