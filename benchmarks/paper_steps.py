"""A few real steps of each kind of job in the paper preset, beside the planner's estimate of the whole.

Each probe is one member of a real job, at full size, on real images and one thread, in a process of its own.
Training is cut short and scaled up to the planner's number of steps.
"""

import json
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace
from typing import Any

from timing import peak_gb

from predvar.data import formats, sources, subsets
from predvar.data.catalogue import CATALOGUE
from predvar.pipeline.config import runs
from predvar.pipeline.costs import DESCENT_STEPS, Costs, resources
from predvar.pipeline.inventory import Inventory
from predvar.pipeline.plan import Plan
from predvar.pipeline.process import keep_freed_memory, limit_threads
from predvar.pipeline.status import Status
from predvar.settings.gd import GdTraining
from predvar.settings.members import TrainSpec
from predvar.settings.sgd import SgdTraining
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes

PROBES = [
    "train/width_scaling_cifar10/mlp/h8192/members-0-127.npz",
    "train/ood_width_cifar10/mlp-channel/h8192/members-0-0.npz",
    "train/ood_width_cifar10/cnn-channel/h256/members-0-0.npz",
    "train/survival_cifar10/softplus/h8192/members-0-31.npz",
    "train/ood_trained_cifar10/mlp-channel/h1024/members-0-4.npz",
    "train/ood_trained_cifar10/cnn-channel/h128/members-0-0.npz",
    "train/ood_sgd_mnist/cnn-cross_entropy/h32/members-0-0.npz",
    "train/ood_sgd_cifar10/wrn-cross_entropy/h10/members-0-0.npz",
]


class Stopwatch:
    """A monitor that notes the time of each report."""

    def __init__(self) -> None:
        self.marks: list[tuple[int, float]] = []

    def resume(self, state: Any) -> Any:
        return state

    def update(self, state: Any, losses: Any, tolerance: float | None, most_steps: int) -> None:
        self.marks.append((len(losses), time.perf_counter()))

    def per_step(self) -> float:
        (first, start), (last, end) = self.marks[0], self.marks[-1]
        return (end - start) / (last - first)


def probe(spec: TrainSpec) -> tuple[str, float]:
    """What was run, and the seconds that one member would take."""
    from predvar.choices.constructions import KERNEL, PLAIN, Draw, draws
    from predvar.ensembles import descent, linear, sgd, twins
    from predvar.ensembles.descent import NetworkDescent
    from predvar.ensembles.span import Span
    from predvar.kernels import infinite, solvers
    from predvar.stages.trainers import sgd as trainer
    from predvar.stages.trainers.networks import ntk_network

    data, training, name = spec.data, spec.training, spec.data.file.split("/")[1].split(".")[0]
    source = sources.obtain(name, "train")
    if isinstance(source, str):
        sys.exit(f"{name}: {source}")
    images, labels = formats.read(name, "train", source.files)
    count = 3 * training.sgd.batch if isinstance(training, SgdTraining) else data.train
    order = subsets.content_order(images, labels)
    chosen = order[subsets.eligible(labels[order], data.groups)[:count]]
    x, labels, watch = subsets.standardiser(images[chosen], "channel")(images[chosen]), labels[chosen], Stopwatch()

    if isinstance(training, SgdTraining):
        model = trainer.classifier(training.network, spec.width, 10)
        recipe = trainer.recipe(training, CATALOGUE[name].sizes["train"])
        initial = draws(lambda member: model.draw(x.shape[1:], 0, member), 0, [KERNEL])
        short = replace(recipe, epochs=1, tolerance=None)
        sgd.train(model, KERNEL, initial, x.astype(recipe.precision), subsets.encode(labels, 10), short, 0, 0, watch)
        # sgd_c costs the mean of the constructions.
        steps = len(training.constructions) * recipe.epochs * (CATALOGUE[name].sizes["train"] // recipe.batch)
        return f"3 steps of sgd_c, {watch.per_step():.3g} s each", steps * watch.per_step()

    y = subsets.encode(labels, 2 if data.groups else 10)
    net = ntk_network(training.network, spec.width, y.shape[1])
    if isinstance(training, GdTraining):
        descent.STRIDE = 3
        span = Span(x) if Span.saves_work(net, x) else None
        train = NetworkDescent(
            net, span.x if span else x, descent.DescentOptions(**dict(training.descent) | {"max_steps": 10})
        )
        twins.PairedMember(net, x, 0, 0, [KERNEL], span).train(KERNEL, train, y, watch)
        steps = DESCENT_STEPS[training.descent.method] * len(training.constructions)
        return f"10 steps of gd_c, {watch.per_step():.3g} s each", steps * watch.per_step()

    reference, start = solvers.PseudoInverse(infinite.kernels(net, x, x)[1]), time.perf_counter()
    linear.fit(twins.PairedMember(net, x, 0, 0, [PLAIN]).initial[Draw.MEMBER].kernel, reference, y, training.expand)
    return "one whole member", time.perf_counter() - start


def main() -> None:
    config, folder = runs.resolve({"preset": "paper"}), RunFolder("paper")
    inventory = Inventory(config, Status(folder, Hashes()), may_download=False)
    jobs = Plan(config, folder, inventory.have).jobs()
    # The official sizes, whatever part of a set this machine has.
    estimate, hours = Costs(inventory.official), Counter[str]()
    costs = {key: estimate(job, jobs) for key, job in jobs.items()}
    print("| job | run | a member, measured | planned | peak memory | asked for the block |\n|" + " --- |" * 6)
    for key in PROBES:
        spec = jobs[key].spec
        ran, seconds, gb = json.loads(subprocess.check_output([sys.executable, __file__, spec.model_dump_json()]))
        planned, name = costs[key].seconds / len(spec.indices), " ".join(key.split("/")[1:4])
        print(
            f"| {name} | {ran} | {seconds:,.0f} s | {planned:,.0f} s | {gb:.1f} GB | {costs[key].bytes / 1e9:.1f} GB |",
            flush=True,
        )
    for key, job in jobs.items():
        where = "GPU" if resources(job, costs[key], config.compute).gpu else "CPU"
        hours["wide ResNets" if "ood_sgd_cifar" in key else f"other {where} jobs"] += costs[key].seconds / 3600
    print(
        f"\n{len(jobs)} jobs. Planned hours of one CPU thread: " + "; ".join(f"{k} {v:,.0f}" for k, v in hours.items())
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        keep_freed_memory()
        print(json.dumps([*probe(TrainSpec.model_validate_json(sys.argv[1])), peak_gb()]))
    else:
        limit_threads(1)  # the probes inherit this
        main()
