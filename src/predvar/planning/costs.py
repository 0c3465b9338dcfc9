"""What each job is expected to cost, from its sizes. docs/clusters.md compares this with measured steps."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from predvar.config import Compute
from predvar.data import toy
from predvar.job import Job
from predvar.planning.inventory import Contents
from predvar.sizes import RUNTIME_BYTES, Size, linear_member_bytes, network_size

PRODUCTS_PER_SECOND = {"mlp": 2e10, "cnn": 2e10, "wrn": 4e10}
"""Multiply-adds that one CPU thread gets through."""

DRAWS_PER_SECOND = 1e8
CG_ITERATIONS, DESCENT_STEPS = 150, 3000
GPU_THREADS = 100
"""How many CPU threads a GPU is assumed to be worth."""

SAFETY = 3
"""The time asked of a scheduler, over the time expected."""


class Cost(NamedTuple):
    """`seconds` is the expected time on one CPU thread."""

    seconds: float
    bytes: float


class Resources(NamedTuple):
    threads: int
    mem_mb: int
    runtime: int
    gpu: int


def resources(job: Job, cost: Cost, compute: Compute) -> Resources:
    """A thread per two minutes of work, up to `compute.threads`, or a GPU for jobs of over ten minutes."""
    gpu = compute.gpu and job.stage in ("train", "predict") and cost.seconds > 600
    parallel = job.stage in ("train", "predict")
    threads = min(compute.threads, 2 ** int(math.log2(max(cost.seconds / 120, 1)))) if parallel else 1
    speed = GPU_THREADS if gpu else threads**0.8
    minutes = 10 + math.ceil(SAFETY * cost.seconds / speed / 60)
    return Resources(min(threads, 2) if gpu else threads, math.ceil(cost.bytes / 1e8) * 100, minutes, int(gpu))


class Costs:
    """`contents(key)` describes a prepared set."""

    def __init__(self, contents: Callable[[str], Contents]) -> None:
        self.contents = contents

    def __call__(self, job: Job, jobs: Mapping[str, Job]) -> Cost:
        settings = job.settings
        if job.stage == "prepare":
            return Cost(10, RUNTIME_BYTES + 5 * self._stored(job.key))
        if job.stage == "train":
            first, last = settings["members"]
            return self._train(settings, last - first + 1)
        if job.stage == "predict":
            return self._predict(settings)
        if job.stage == "decompose":
            sources = [jobs[key].settings for key in job.inputs if jobs[key].stage == "predict"]
            return Cost(60, RUNTIME_BYTES + 3 * sum(map(self._results, sources)))
        return Cost(10, RUNTIME_BYTES)

    def _stored(self, key: str) -> int:
        contents = self.contents(key)
        return len(contents.labels) * math.prod(contents.layout.shape) * (1 if contents.pixels else 8)

    def _shape(self, ensemble: Mapping[str, Any], width: int) -> tuple[Size, int, int, int]:
        """The network's size, then the numbers of training points, outputs and input values."""
        data = ensemble["data"]
        points, outputs, example = 12, 1, (2,)
        if "file" in data:
            contents = self.contents(data["file"])
            points, example = contents.resolve(data["train"], data["groups"]), contents.layout.shape
            outputs = 1 if data["groups"] or len(contents.layout.classes) == 2 else contents.outputs
        return network_size(ensemble["network"], width, example, outputs), points, outputs, math.prod(example)

    def _points(self, evaluate: Mapping[str, Any]) -> int:
        if "file" in evaluate:
            return self.contents(evaluate["file"]).resolve(evaluate["test"], None)
        return len(toy.evaluation_points(evaluate))

    def _train(self, settings: Mapping[str, Any], members: int) -> Cost:
        size, points, outputs, values = self._shape(settings, settings["width"])
        rate = PRODUCTS_PER_SECOND[settings["network"]["kind"]]
        data = 24 * points * values + (self._stored(settings["data"]["file"]) if "file" in settings["data"] else 0)
        if "sgd" in settings:
            # Three constructions, of three passes each, and three frozen copies.
            seconds = 12 * settings["sgd"]["epochs"] * points * size.products / rate
            floats = (12 + 3 * members) * size.weights + 8 * settings["sgd"]["batch"] * size.units
            return Cost(5 + members * seconds, RUNTIME_BYTES + data + 4 * floats)
        sweep, kernel = points * size.products, points * outputs
        solve = kernel**2 * (size.units + size.filters + kernel) if outputs == 1 or kernel <= 1200 else 0
        products = 6 * sweep + (solve or CG_ITERATIONS * 4 * sweep)
        need = linear_member_bytes(size, points, outputs) + data + 200 * members * kernel
        if "descent" in settings:
            steps = min(DESCENT_STEPS, settings["descent"]["max_steps"])
            # An MLP's first layer trains in the span of its inputs.
            spared = max(values - points, 0) * settings["width"] * (settings["network"]["kind"] == "mlp")
            step = 3 * points * (size.products - spared) / (2 if settings["descent"]["precision"] == "float32" else 1)
            products = 2 * products + (1 if settings.get("survival") else 3) * steps * step
            need += (80 + (0 if "evaluate" in settings else 24 * members)) * size.weights
        if "evaluate" in settings:
            products += 8 * self._points(settings["evaluate"]) * size.products
        return Cost(5 + members * (products / rate + size.weights / DRAWS_PER_SECOND), need)

    def _results(self, settings: Mapping[str, Any]) -> float:
        """The bytes that a predict job writes, at up to nine signals a member."""
        count = sum(
            ensemble["members"] * len(ensemble["widths"]) * self._shape(ensemble, 1)[2]
            for ensemble in settings["ensembles"].values()
        )
        return 72 * count * self._points(settings["evaluate"])

    def _predict(self, settings: Mapping[str, Any]) -> Cost:
        count, seconds, need = self._points(settings["evaluate"]), 5.0, 0.0
        for ensemble in settings["ensembles"].values():
            for width in ensemble["widths"]:
                size, points, outputs, values = self._shape(ensemble, width)
                classifier = "dropout" in ensemble["network"]
                products = (6 * count + (0 if classifier else 4 * points)) * size.products
                rate = PRODUCTS_PER_SECOND[ensemble["network"]["kind"]]
                seconds += ensemble["members"] * (products / rate + size.weights / DRAWS_PER_SECOND)
                working = (
                    RUNTIME_BYTES + 2000 * size.units if classifier else linear_member_bytes(size, points, outputs)
                )
                need = max(need, working + 60 * size.weights + 24 * (count + points) * values)
        return Cost(seconds, need + 2 * self._results(settings))
