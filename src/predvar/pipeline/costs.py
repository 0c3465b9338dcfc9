"""What each job is expected to cost, from its sizes. docs/performance.md compares this with measured steps."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from predvar.analysis.scoring import BASELINES
from predvar.choices.pretrained import PRETRAINED
from predvar.data import toy
from predvar.data.subsets import eligible
from predvar.models.sizes import RUNTIME_BYTES, Size, linear_member_bytes, network_size
from predvar.pipeline.config.schema import Compute
from predvar.pipeline.inventory import Contents
from predvar.pipeline.job import Job, Resources
from predvar.settings.data import WEIGHTS, FeaturesSpec, Points, SetPoints, Subset
from predvar.settings.gd import GdTraining
from predvar.settings.members import EnsembleSpec, PredictSpec, ScoreSpec, TableSpec, TrainSpec
from predvar.settings.networks import NetworkSettings
from predvar.settings.sgd import SgdTraining

PRODUCTS_PER_SECOND = defaultdict(lambda: 2e10, cnn=1.2e10, wrn=4e10)
"""Multiply-adds that one CPU thread gets through, by the kind of network."""

START_SECONDS = 1.5
"""What a job spends on compiling. A local one is forked with JAX loaded already."""

DRAWS_PER_SECOND = 1e8
KERNEL_VALUES_PER_SECOND = 1e7
"""Of an infinite-width kernel: one for each pair of points, layer and pixel."""
DESCENT_STEPS = {"momentum": 3000, "flow": 200}
CNN_STEPS = 3
"""A CNN moves its kernel further than an MLP does, so its descent takes about this many times the steps."""
MEMBER_SECONDS, STEP_SECONDS = 1e-3, 4e-4
"""What Python spends on any member, and on any step of training, however small they are."""
GPU_THREADS = 100
"""How many CPU threads a GPU is assumed to be worth."""
CUDA_BYTES = 4e9
"""An allowance for the host memory that CUDA's driver, libraries and compiler take. It has not been measured."""

SAFETY = 3
"""The time asked of a scheduler, over the time expected."""


class Cost(NamedTuple):
    """The expected time on one CPU thread. Of those `seconds`, `host` are NumPy's, which no GPU or thread shortens."""

    seconds: float
    bytes: float
    host: float = 0.0
    longest: float = 0.0
    """The seconds if SGD runs to its last epoch, and never reaches its tolerance."""

    def at(self, speed: float) -> float:
        """The seconds with a device that is worth this many threads."""
        return (self.seconds - self.host) / speed + self.host


class Dimensions(NamedTuple):
    """A network's size, and the numbers of training points, of outputs and of values in one input."""

    size: Size
    points: int
    outputs: int
    values: int


def resources(job: Job, cost: Cost, compute: Compute) -> Resources:
    """A thread per two minutes of work, up to `compute.threads`, or a GPU for jobs of over ten minutes."""
    gpu = compute.gpu and job.uses_jax and cost.seconds - cost.host > 600
    threads = min(compute.threads, 2 ** int(math.log2(max((cost.seconds - cost.host) / 120, 1)))) if job.uses_jax else 1
    speed = GPU_THREADS if gpu else threads**0.8
    return Resources(
        threads=min(threads, 2) if gpu else threads,
        mem_mb=math.ceil((cost.bytes + gpu * CUDA_BYTES) / 1e8) * 100,
        runtime=10 + math.ceil(max(SAFETY * cost.at(speed), cost.longest / speed) / 60),
        gpu=int(gpu),
    )


def _cg_iterations(network: NetworkSettings, width: int) -> float:
    """A wider member's kernel is closer to the preconditioner. These rules are fitted to the study's timings."""
    return max(120, 27_000 / width) if network.architecture.needs_images else 60 * math.sqrt(512 / width)


def _expected_epochs(training: SgdTraining, points: int, most: int) -> float:
    """The epochs to a tolerance, as the published runs took them. For other recipes, a third of the `most`."""
    sgd, by_probabilities = training.sgd, training.gives_probabilities
    if not sgd.tolerance:
        return most
    if sgd.optimiser != "sgd" or (sgd.augments and not training.network.ntk):
        return most / 3
    if training.network.ntk:
        return min(most, (30 if by_probabilities else 80) * (5 if sgd.augments else 1))
    # Between 0.003 and 0.04, the learning rate matters far less than the size of the training set.
    return min(most, (6.25 if by_probabilities else 14) * (5000 / points) ** 0.3)


class Costs:
    """`contents(key)` describes a prepared set."""

    def __init__(self, contents: Callable[[str], Contents]) -> None:
        self._prepared = contents
        self._jobs: Mapping[str, Job] = {}

    def contents(self, key: str) -> Contents:
        """What a prepared set, or a file of features, holds."""
        if not isinstance(spec := self._jobs[key].spec, FeaturesSpec):
            return self._prepared(key)
        images = self._prepared(spec.file)
        chosen = eligible(images.labels, spec.groups)[: images.resolve(spec.count, spec.groups)]
        return images.as_features(spec.network)._replace(labels=images.labels[chosen])

    def __call__(self, job: Job, jobs: Mapping[str, Job]) -> Cost:
        spec, self._jobs = job.spec, jobs
        if job.raw_data and job.raw_data.split == WEIGHTS:
            return Cost(1, RUNTIME_BYTES)
        if isinstance(spec, FeaturesSpec):
            products = len(self.contents(job.key).labels) * PRETRAINED[spec.network].products
            need = 2 * RUNTIME_BYTES + 2 * self._stored(spec.file) + self._stored(job.key)
            return Cost(START_SECONDS + products / PRODUCTS_PER_SECOND["wrn"], need, START_SECONDS)
        if job.stage == "prepare":
            return Cost(2, RUNTIME_BYTES + 5 * self._stored(job.key))
        if isinstance(spec, TrainSpec):
            return self._train(spec)
        if isinstance(spec, ScoreSpec):
            return self._score(spec)
        if isinstance(spec, PredictSpec):
            cost = self._predict(list(spec.ensembles.values()), [spec.evaluate])
            is_done = any(getattr(jobs[key].spec, "evaluate", None) for key in job.inputs)
            return Cost(START_SECONDS, cost.bytes) if is_done else cost
        if isinstance(spec, TableSpec) and spec.scores:
            values = 50 * len(spec.scores) * len(spec.sets) * self._points(spec.evaluate)
            return Cost(3 + values / 2e6, RUNTIME_BYTES + 8 * values)
        if isinstance(spec, TableSpec):
            return Cost(
                3, RUNTIME_BYTES + 3 * max(self._results(each, spec.evaluate) for each in spec.ensembles.values())
            )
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
            network_size(spec.training.network.outline(width), example, outputs), points, outputs, math.prod(example)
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
            spared = (
                max(values - points, 0) * spec.width
                if training.stays_in_span and not training.network.architecture.needs_images
                else 0
            )
            bytes_each = 8 if training.sgd.precision == "float64" else 4
            # A construction takes three passes, and has one frozen copy on average.
            epoch = points * (bytes_each * (size.products - spared) / rate + STEP_SECONDS / training.sgd.batch)
            epochs, trainings = training.sgd.epochs_on(points), members * len(training.constructions)
            seconds = START_SECONDS + trainings * epoch * _expected_epochs(training, points, epochs)
            floats = (12 + 3 * members) * size.weights + 8 * training.sgd.batch * size.units
            return Cost(seconds, RUNTIME_BYTES + data + bytes_each * floats, longest=trainings * epoch * epochs)
        # An MLP's first layer trains in the span of its inputs. Under flow, its twins are solved there too.
        spared = 0 if training.network.architecture.needs_images else max(values - points, 0) * spec.width
        flows = isinstance(training, GdTraining) and training.descent.method == "flow"
        sweep, kernel = points * (size.products - (spared if flows else 0)), points * outputs
        solve = kernel**2 * (size.units + size.filters + kernel) if outputs == 1 or kernel <= 1200 else 0
        iterating = _cg_iterations(training.network, spec.width) * 4 * points * (size.products - spared)
        products, overhead = 6 * sweep + (solve or iterating), MEMBER_SECONDS
        need = linear_member_bytes(size, points, outputs) + data + 200 * members * kernel
        if isinstance(training, GdTraining):
            steps = min(DESCENT_STEPS[training.descent.method] / training.descent.step_size, training.descent.max_steps)
            # An MLP takes more steps once it has more training points than neurons in a layer.
            steps *= CNN_STEPS if training.network.architecture.needs_images else math.sqrt(max(points / spec.width, 1))
            step = 3 * points * (size.products - spared) / (2 if training.descent.precision == "float32" else 1)
            # A finer training takes twice the steps.
            trainings = len(training.constructions) + (2 if training.finer else 0)
            # The twins take one solve, which a narrow CNN's own descent dwarfs.
            products = 12 * sweep + 2 * (solve or min(iterating, steps * step)) + trainings * steps * step
            overhead += trainings * steps * STEP_SECONDS / 4
            need += (80 + (0 if spec.evaluate else 24 * members)) * size.weights
        count = self._points(spec.evaluate) if spec.evaluate else 0
        products += 8 * count * size.products
        # Kernels are factorised on the host too.
        host = self._kernel(spec, points + count) + members * (
            overhead + size.weights / DRAWS_PER_SECOND + bool(solve) * kernel**3 / 6 / rate
        )
        return Cost(START_SECONDS + host + members * products / rate, need, START_SECONDS + host)

    def _score(self, spec: ScoreSpec) -> Cost:
        """The members come first, and have freed their memory when the baselines start."""
        baselines, sets = self._baselines(spec), list(spec.sets.values())
        if not spec.with_members:
            return baselines
        if spec.ensemble.training.trainer != "expansion":
            members = self._predict([spec.ensemble], sets)
            return members._replace(bytes=max(members.bytes, baselines.bytes))
        # The first-order terms keep no kernel that a baseline could use.
        members, more = self._expand(spec.ensemble, sum(map(self._points, sets))), baselines.seconds - START_SECONDS
        return Cost(members.seconds + more, max(members.bytes, baselines.bytes), members.host + more)

    def _baselines(self, spec: ScoreSpec) -> Cost:
        """The scores that need no members. One that takes the kernel holds five matrices of its size."""
        _, points, _, values = self._dimensions(spec.ensemble, 1)
        count = sum(map(self._points, spec.sets.values()))
        seconds, floats = (
            START_SECONDS + count * points * values / PRODUCTS_PER_SECOND["mlp"],
            3 * (count + points) * values,
        )
        if any(BASELINES[name].takes == "kernel" for name in spec.baselines):
            seconds += (
                self._kernel(spec.ensemble, points + count)
                + points**2 * (points + 2 * count) / PRODUCTS_PER_SECOND["mlp"]
            )
            floats += 5 * points**2
        return Cost(seconds, RUNTIME_BYTES + 8 * floats, seconds)

    def _expand(self, ensemble: EnsembleSpec, count: int) -> Cost:
        """One factorisation, and then about 16 passes and three solves for each member."""
        size, points, outputs, values = self._dimensions(ensemble, ensemble.widths[0])
        solving = points**3 / 3 + ensemble.members * 7 * outputs * points * (points + count)
        host = START_SECONDS + self._kernel(ensemble, points + count) + solving / PRODUCTS_PER_SECOND["mlp"]
        passes = ensemble.members * (16 * points + 8 * count) * size.products
        floats = (
            (points + count) * (points + 3 * values) + 14 * points * size.units + 8 * ensemble.members * count * outputs
        )
        return Cost(
            host + passes / PRODUCTS_PER_SECOND[ensemble.training.network.kind], RUNTIME_BYTES + 8 * floats, host
        )

    def _kernel(self, spec: TrainSpec | EnsembleSpec, count: int) -> float:
        """The seconds of the infinite-width kernel between the training set and this many points."""
        size, points, outputs, values = self._dimensions(spec, 1)
        return (
            count * points * ((size.units - outputs) / KERNEL_VALUES_PER_SECOND + values / PRODUCTS_PER_SECOND["mlp"])
        )

    def _results(self, ensemble: EnsembleSpec, points: Points) -> float:
        """The bytes of an ensemble's predictions, at up to nine signals a member."""
        return (
            72 * ensemble.members * len(ensemble.widths) * self._dimensions(ensemble, 1).outputs * self._points(points)
        )

    def _predict(self, ensembles: list[EnsembleSpec], sets: Sequence[Points]) -> Cost:
        device, host, need, results = 0.0, START_SECONDS, 0.0, 0.0
        for ensemble, at in itertools.product(ensembles, sets):
            count, by_sgd = self._points(at), isinstance(ensemble.training, SgdTraining)
            results += self._results(ensemble, at)
            for width in ensemble.widths:
                size, points, outputs, values = self._dimensions(ensemble, width)
                if by_sgd:
                    passes, working = 6 * count, RUNTIME_BYTES + 2000 * size.units
                else:
                    passes, working = 6 * count + 4 * points, linear_member_bytes(size, points, outputs)
                device += (
                    ensemble.members * passes * size.products / PRODUCTS_PER_SECOND[ensemble.training.network.kind]
                )
                host += ensemble.members * (MEMBER_SECONDS + size.weights / DRAWS_PER_SECOND)
                need = max(need, working + 60 * size.weights + 24 * (count + points) * values)
            host += 0 if by_sgd else self._kernel(ensemble, count + points)
        return Cost(device + host, need + 2 * results, host)
