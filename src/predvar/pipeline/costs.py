"""What each job is expected to cost, from its sizes. docs/clusters.md compares this with measured steps."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from predvar.data import toy
from predvar.models.sizes import RUNTIME_BYTES, Size, linear_member_bytes, needs_images, network_size
from predvar.pipeline.inventory import Contents
from predvar.pipeline.job import Job, Resources
from predvar.settings.data import Points, SetPoints, Subset
from predvar.settings.gd import GdTraining
from predvar.settings.linear import LinearTraining
from predvar.settings.members import EnsembleSpec, PredictSpec, TableSpec, TrainSpec
from predvar.settings.schema import Compute
from predvar.settings.sgd import SgdTraining

PRODUCTS_PER_SECOND = {"mlp": 2e10, "cnn": 1.2e10, "wrn": 4e10, "custom": 2e10}
"""Multiply-adds that one CPU thread gets through."""

START_SECONDS = 2.5
"""What a job spends on importing JAX and on compiling."""

DRAWS_PER_SECOND = 1e8
CG_ITERATIONS = 60
DESCENT_STEPS = {"momentum": 3000, "flow": 200}
GPU_THREADS = 100
"""How many CPU threads a GPU is assumed to be worth."""

SAFETY = 3
"""The time asked of a scheduler, over the time expected."""


class Cost(NamedTuple):
    """`seconds` is the expected time on one CPU thread."""

    seconds: float
    bytes: float


class Dimensions(NamedTuple):
    """A network's size, and the numbers of training points, of outputs and of values in one input."""

    size: Size
    points: int
    outputs: int
    values: int


def resources(job: Job, cost: Cost, compute: Compute) -> Resources:
    """A thread per two minutes of work, up to `compute.threads`, or a GPU for jobs of over ten minutes."""
    gpu = compute.gpu and job.uses_jax and cost.seconds > 600
    threads = min(compute.threads, 2 ** int(math.log2(max(cost.seconds / 120, 1)))) if job.uses_jax else 1
    speed = GPU_THREADS if gpu else threads**0.8
    return Resources(
        threads=min(threads, 2) if gpu else threads,
        mem_mb=math.ceil(cost.bytes / 1e8) * 100,
        runtime=10 + math.ceil(SAFETY * cost.seconds / speed / 60),
        gpu=int(gpu),
    )


def _kept_in_training(ensemble: EnsembleSpec, points: Points) -> bool:
    """Whether the train jobs have made the predictions, as they do for the five terms on a data set."""
    return isinstance(ensemble.training, LinearTraining) and ensemble.training.expand and isinstance(points, SetPoints)


class Costs:
    """`contents(key)` describes a prepared set."""

    def __init__(self, contents: Callable[[str], Contents]) -> None:
        self.contents = contents

    def __call__(self, job: Job, jobs: Mapping[str, Job]) -> Cost:
        spec = job.spec
        if job.stage == "prepare":
            return Cost(2, RUNTIME_BYTES + 5 * self._stored(job.key))
        if isinstance(spec, TrainSpec):
            return self._train(spec)
        if isinstance(spec, PredictSpec):
            return self._predict(spec)
        if isinstance(spec, TableSpec):
            sources = [jobs[key].spec for key in job.inputs]
            stored = [self._results(source) for source in sources if isinstance(source, PredictSpec)]
            # A table holds one ensemble at a time, with its replicates.
            return Cost(3, RUNTIME_BYTES + max(3 / len(spec.ensembles), 1 / len(spec.replicates())) * sum(stored))
        return Cost(4, RUNTIME_BYTES)

    def _stored(self, key: str) -> int:
        contents = self.contents(key)
        return len(contents.labels) * math.prod(contents.layout.shape) * (1 if contents.pixels else 8)

    def _dimensions(self, spec: TrainSpec | EnsembleSpec, width: int) -> Dimensions:
        if isinstance(spec.data, Subset):
            contents = self.contents(spec.data.file)
            points, example = contents.resolve(spec.data.train, spec.data.groups), contents.layout.shape
            outputs = 1 if spec.data.groups or len(contents.layout.classes) == 2 else contents.outputs
        else:
            x, _ = toy.training_set(spec.data.toy)
            points, example, outputs = len(x), x.shape[1:], 1
        return Dimensions(
            network_size(spec.training.network, width, example, outputs), points, outputs, math.prod(example)
        )

    def _points(self, points: Points) -> int:
        if isinstance(points, SetPoints):
            return self.contents(points.file).resolve(points.test, None)
        return len(toy.evaluation_points(points))

    def _train(self, spec: TrainSpec) -> Cost:
        training, members = spec.training, len(spec.indices)
        size, points, outputs, values = self._dimensions(spec, spec.width)
        rate = PRODUCTS_PER_SECOND[training.network.kind]
        data = 24 * points * values + (self._stored(spec.data.file) if isinstance(spec.data, Subset) else 0)
        if isinstance(training, SgdTraining):
            # A construction takes three passes, and has one frozen copy on average.
            seconds = 4 * len(training.constructions) * training.sgd.epochs * points * size.products / rate
            bytes_each = 8 if training.sgd.precision == "float64" else 4
            floats = (12 + 3 * members) * size.weights + 8 * training.sgd.batch * size.units
            return Cost(START_SECONDS + members * seconds * bytes_each / 4, RUNTIME_BYTES + data + bytes_each * floats)
        # An MLP's first layer trains in the span of its inputs. Under flow, its twins are solved there too.
        spared = 0 if needs_images(training.network) else max(values - points, 0) * spec.width
        flows = isinstance(training, GdTraining) and training.descent.method == "flow"
        sweep, kernel = points * (size.products - (spared if flows else 0)), points * outputs
        solve = kernel**2 * (size.units + size.filters + kernel) if outputs == 1 or kernel <= 1200 else 0
        products: float = 6 * sweep + (solve or CG_ITERATIONS * 4 * sweep)
        need = linear_member_bytes(size, points, outputs) + data + 200 * members * kernel
        if isinstance(training, GdTraining):
            steps = min(DESCENT_STEPS[training.descent.method] / training.descent.step_size, training.descent.max_steps)
            step = 3 * points * (size.products - spared) / (2 if training.descent.precision == "float32" else 1)
            # A finer training takes twice the steps.
            trainings = len(training.constructions) + (2 if training.finer else 0)
            products = 2 * products + trainings * steps * step
            need += (80 + (0 if spec.evaluate else 24 * members)) * size.weights
        if spec.evaluate:
            products += 8 * self._points(spec.evaluate) * size.products
        return Cost(START_SECONDS + members * (products / rate + size.weights / DRAWS_PER_SECOND), need)

    def _results(self, spec: PredictSpec) -> float:
        """The bytes that a predict job writes, at up to nine signals a member."""
        count = sum(
            ensemble.members * len(ensemble.widths) * self._dimensions(ensemble, 1).outputs
            for ensemble in spec.ensembles.values()
        )
        return 72 * count * self._points(spec.evaluate)

    def _predict(self, spec: PredictSpec) -> Cost:
        count, seconds, need = self._points(spec.evaluate), START_SECONDS, 0.0
        for ensemble in spec.ensembles.values():
            rate = PRODUCTS_PER_SECOND[ensemble.training.network.kind]
            for width in ensemble.widths:
                size, points, outputs, values = self._dimensions(ensemble, width)
                if isinstance(ensemble.training, SgdTraining):
                    passes, working = 6 * count, RUNTIME_BYTES + 2000 * size.units
                else:
                    passes, working = 6 * count + 4 * points, linear_member_bytes(size, points, outputs)
                if not _kept_in_training(ensemble, spec.evaluate):
                    seconds += ensemble.members * (passes * size.products / rate + size.weights / DRAWS_PER_SECOND)
                need = max(need, working + 60 * size.weights + 24 * (count + points) * values)
        return Cost(seconds, need + 2 * self._results(spec))
