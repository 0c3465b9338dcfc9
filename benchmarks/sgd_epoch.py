"""Prints the seconds of one float32 epoch of each construction: `sgd_epoch.py H,W,C`.

It runs on today's code and on the first release's. The network and recipe are the default preset's, and the 4,000
images are noise, since their values do not change the work.
"""

import statistics
import sys
import time
from functools import partial

import numpy as np

from predvar.ensembles import constructions, sgd
from predvar.models import classifiers

shape, rng = tuple(map(int, sys.argv[1].split(","))), np.random.default_rng(0)
x, labels = rng.standard_normal((4000, *shape), np.float32), rng.integers(10, size=4000)
model = classifiers.SmallCNN(width=16, depth=3, classes=10)
recipe = {"epochs": 1, "batch": 64, "learning_rate": 0.002, "momentum": 0.9, "weight_decay": 5e-4}
recipe |= {"crop": 2, "flip": True, "shared_batches": True}

if hasattr(sgd, "Recipe"):
    from predvar.runner import keep_freed_memory

    kinds, settings = ["", "_a", "_c"], sgd.Recipe(**recipe)
    initial = constructions.draws(partial(classifiers.draw, model, shape, 0), 0, kinds)
else:
    from predvar.pipeline.runner import keep_freed_memory

    kinds, settings = [constructions.CONSTRUCTIONS[name] for name in ("plain", "a", "c")], sgd.Sgd(**recipe)
    initial = constructions.base.draws(partial(model.draw, shape, 0), 0, kinds)

keep_freed_memory()
times = []
for _ in range(4):
    start = time.perf_counter()
    for kind in kinds:
        sgd.train(model, kind, initial, x, labels, settings, 0, 0)
    times.append(time.perf_counter() - start)
print(statistics.median(times[1:]))
