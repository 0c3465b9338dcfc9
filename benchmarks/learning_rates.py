"""How soon SGD reaches its tolerance: `python benchmarks/learning_rates.py EXPERIMENT ENSEMBLE SGD...`.

The SGD settings of `study` are chosen with this. It trains one member of another seed than the study's, and evaluates
nothing but the training loss. Each SGD is YAML that overrides the preset, such as `{learning_rate: 0.05}`.
"""

import argparse
import time
from types import SimpleNamespace
from typing import Any

import yaml

from predvar.pipeline.runner import keep_freed_memory, limit_threads

limit_threads(1)
keep_freed_memory()

SEED = 1


def prepare(experiment: str, ensemble: str) -> tuple[Any, Any]:
    """The settings of the ensemble's first train job, and a task that holds its training set."""
    from predvar.pipeline.plan import Plan
    from predvar.settings import runs
    from predvar.stages.prepare import examples
    from predvar.store import raw
    from predvar.store.folders import RunFolder

    jobs: Any = Plan(runs.resolve({"preset": "study"}), RunFolder("study"), lambda job: True).of_experiment(experiment)
    spec = next(job.spec for key, job in jobs.items() if key.startswith(f"train/{experiment}/{ensemble}/"))
    data = jobs[spec.data.file]
    if not (source := raw.locate(data.raw_data)):
        raise SystemExit(raw.how_to_supply(data.raw_data))
    return spec, SimpleNamespace(loaded={spec.data.file: examples(data.spec, source.files).ordered()})


def main() -> None:
    from predvar.ensembles import sgd
    from predvar.ensembles.constructions import CONSTRUCTIONS, draws
    from predvar.ensembles.monitor import Diverged
    from predvar.ensembles.optimisers import with_rate
    from predvar.settings.sgd import Sgd
    from predvar.stages.trainers.sgd import Setup

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", help="such as ood_sgd_mnist")
    parser.add_argument("ensemble", help="such as cnn-squared_error")
    parser.add_argument("changes", nargs="+", metavar="SGD")
    parser.add_argument("--construction", choices=CONSTRUCTIONS, default="plain")
    args = parser.parse_args()
    (spec, task), construction = prepare(args.experiment, args.ensemble), CONSTRUCTIONS[args.construction]
    for change in args.changes:
        asked = Sgd(**dict(spec.training.sgd) | yaml.safe_load(change))
        setup = Setup(task, spec.data, spec.training.model_copy(update={"sgd": asked}), spec.width, SEED)
        recipe, start = with_rate(asked, setup.model, setup.problem.x), time.process_time()
        x = setup.span.x.astype(recipe.precision) if setup.span else setup.problem.x
        try:
            fit = sgd.train(
                setup.model, construction, draws(setup.reduced, 0, [construction]), x, setup.y, recipe, SEED, 0
            )
            result = f"loss {fit.loss:.2g} after {len(fit.losses) // (len(x) // recipe.batch)} epochs"
        except Diverged as error:
            result = str(error)
        print(f"{change}, rate {recipe.learning_rate:.3g}: {result}, {time.process_time() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
