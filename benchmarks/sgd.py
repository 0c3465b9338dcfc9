"""An epoch of SGD in float64, against BLAS on products of the same shapes: `python benchmarks/sgd.py`.

Both run on one thread, as the workflow's jobs do. The inputs are random, since their values change no timing.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from predvar.pipeline.process import keep_freed_memory, limit_threads

limit_threads(1)
keep_freed_memory()

import numpy as np  # noqa: E402 (it reads the limit)

POINTS, EPOCHS = 1000, 6
# The network, its width, the shape of an input, the batch, and the target share of BLAS's rate.
CASES: dict[str, tuple[dict[str, Any], int, tuple[int, ...], int, float]] = {
    "MLP of width 256": ({"kind": "mlp", "depth": 2, "parametrisation": "ntk"}, 256, (28, 28, 1), 100, 0.7),
    "CNN of 32 channels": ({"kind": "cnn"}, 32, (32, 32, 3), 50, 0.5),
}


def blas(layers: list[tuple[int, int, int]], batch: int) -> Callable[[], None]:
    """A step's products: each layer's forward one and two backward, but none for the gradient of the input."""
    rng, products = np.random.default_rng(0), []
    for number, (pixels, fan_in, size) in enumerate(layers):
        x, w, d = (rng.normal(size=s) for s in ((batch * pixels, fan_in), (fan_in, size), (batch * pixels, size)))
        products += [(x, w, d.copy()), (x.T, d, w.copy())] + ([(d, w.T, x.copy())] if number else [])

    def epoch() -> None:
        for a, b, out in products * (POINTS // batch):
            np.matmul(a, b, out=out)

    return epoch


class Epochs:
    """A monitor that times each epoch of training, and after each the `other` side's."""

    def __init__(self, steps: int, other: Callable[[], None]) -> None:
        self.steps, self.other, self.times, self.start = steps, other, list[tuple[float, float]](), time.perf_counter()

    def resume(self, state: Any) -> Any:
        return state

    def update(self, state: Any, losses: Any, tolerance: float | None, most_steps: int) -> None:
        if len(losses) % self.steps == 0:
            middle = time.perf_counter()
            self.other()
            self.times.append((middle - self.start, time.perf_counter() - middle))
            self.start = time.perf_counter()


def main() -> None:
    from predvar.choices.constructions import KERNEL, draws
    from predvar.ensembles import sgd
    from predvar.ensembles.optimisers import Recipe
    from predvar.models import sizes
    from predvar.settings.sgd import Classifier
    from predvar.stages.trainers.sgd import classifier

    rng = np.random.default_rng(0)
    for name, (keys, width, example, batch, target) in CASES.items():
        network, x, y = Classifier(**keys), rng.normal(size=(POINTS, *example)), np.eye(10)[np.arange(POINTS) % 10]
        model, layers = classifier(network, width, 10), sizes.layers(network.outline(width), example, 10)
        clip = None if network.ntk else 2
        recipe = Recipe(loss="squared_error", epochs=EPOCHS, batch=batch, learning_rate=1e-3, clip=clip, weight_decay=0)
        clock = Epochs(POINTS // batch, blas(list(layers), batch))
        sgd.train(model, KERNEL, draws(partial(model.draw, example, 0), 0, [KERNEL]), x, y, recipe, 0, 0, clock)
        # The first epoch compiles.
        ours, theirs = map(statistics.median, zip(*clock.times[1:], strict=True))
        print(f"{name}: {ours:.3g} s, against {theirs:.3g} s: {theirs / ours:.0%} of BLAS's rate (target {target:.0%})")


if __name__ == "__main__":
    main()
