"""A step of gradient flow for the study's widest CNN, on one thread: `python benchmarks/descent.py`.

It is timed with the allocator of a train job and of `predvar verify`, and with the system's own, each in a process of
its own. The inputs are random, since their values change no timing.
"""

import subprocess
import sys
import time

from predvar.pipeline.process import keep_freed_memory, limit_threads

POINTS, CHANNELS, STEPS = 250, 64, 10


def seconds_a_step() -> float:
    import numpy as np

    from predvar.ensembles.descent import DescentOptions, NetworkDescent
    from predvar.models.networks import CNN, draw

    x, y = np.random.default_rng(0).normal(size=(POINTS, 32, 32, 3)), np.eye(10)[np.arange(POINTS) % 10]
    net = CNN(width=CHANNELS, stride=2, outputs=10)
    descend, weights = NetworkDescent(net, x, DescentOptions(max_steps=STEPS)), draw(net, x.shape[1:], 0, 0)
    times = []
    for _ in ("compiling", "timed"):
        start = time.perf_counter()
        steps = len(descend(weights, y, lambda: 1e4)[1])
        times.append((time.perf_counter() - start) / steps)
    return times[-1]


if __name__ == "__main__" and sys.argv[1:]:
    limit_threads(1)
    if sys.argv[1] == "predvar":
        keep_freed_memory(large=True)
    print(seconds_a_step())
elif __name__ == "__main__":
    ours, plain = (float(subprocess.check_output([sys.executable, __file__, side])) for side in ("predvar", "system"))
    print(f"{ours:.2f} s a step, against {plain:.2f} s with the system's allocator: {plain / ours:.2f} times as fast")
