"""Prints the seconds of one float32 epoch of five members under three constructions: `sgd_epoch.py H,W,C`.

It runs on today's code and on the first release's. The network and recipe are the default preset's, and the 1,280
images are noise, since their values do not change the work.
"""

import statistics
import sys
import time
from functools import partial
from typing import Any

import numpy as np

from predvar.ensembles import constructions, sgd
from predvar.models import classifiers

shape, rng = tuple(map(int, sys.argv[1].split(","))), np.random.default_rng(0)
x, labels = rng.standard_normal((1280, *shape), np.float32), rng.integers(10, size=1280)
model = classifiers.SmallCNN(width=16, depth=3, classes=10)
recipe = {"epochs": 1, "batch": 64, "learning_rate": 0.002, "momentum": 0.9, "weight_decay": 5e-4}
recipe |= {"crop": 2, "flip": True, "shared_batches": True}

if hasattr(sgd, "Recipe"):
    from predvar.runner import keep_freed_memory

    kinds, settings, draws = ["", "_a", "_c"], sgd.Recipe(**recipe), constructions.draws
    draw = partial(classifiers.draw, model, shape, 0)
else:
    from predvar.pipeline.runner import keep_freed_memory

    kinds, settings = [constructions.CONSTRUCTIONS[name] for name in ("plain", "a", "c")], sgd.Sgd(**recipe)
    draws, draw = constructions.base.draws, partial(model.draw, shape, 0)


class Stopwatch:
    """A monitor that adds up the steps alone. Setting a training up would weigh too much in so short an epoch."""

    seconds = 0.0

    def resume(self, state: Any) -> Any:
        self.last = time.perf_counter()
        return state

    def update(self, *_: Any) -> None:
        now = time.perf_counter()
        self.seconds, self.last = self.seconds + now - self.last, now


keep_freed_memory()
times = []
for _ in range(4):
    watch, shared = Stopwatch(), {}
    for member in range(5):
        initial = draws(draw, member, kinds)
        # As in a train job, whose members share what the frozen draws gave.
        memory = {"memory": {"member": {}, "shared": shared}} if hasattr(sgd, "Memory") else {}
        for kind in kinds:
            sgd.train(model, kind, initial, x, labels, settings, 0, member, watch, **memory)
    times.append(watch.seconds)
print(statistics.median(times[1:]))
