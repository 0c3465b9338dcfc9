"""How soon SGD reaches its tolerance: `python benchmarks/learning_rates.py EXPERIMENT ENSEMBLE SGD...`.

The SGD settings of `study` are chosen with this. It trains one member of another seed than the study's, and evaluates
nothing but the training loss. Each SGD is YAML that overrides the preset, such as `{learning_rate: 0.05}`.
"""

import argparse
import time
from typing import Any

import yaml

from predvar.pipeline.process import keep_freed_memory, limit_threads

limit_threads(1)
keep_freed_memory()

SEED = 1


def prepare(experiment: str, ensemble: str) -> tuple[Any, Any]:
    """The settings of the ensemble's first train job, and its training set."""
    from predvar.pipeline.config import runs
    from predvar.pipeline.plan import Plan
    from predvar.stages.prepare import examples
    from predvar.store import raw
    from predvar.store.folders import RunFolder

    jobs: Any = Plan(runs.resolve({"preset": "study"}), RunFolder("study"), lambda job: True).of_experiment(experiment)
    spec = next(job.spec for key, job in jobs.items() if key.startswith(f"train/{experiment}/{ensemble}/"))
    data = jobs[spec.data.file]
    if not (source := raw.locate(data.raw_data)):
        raise SystemExit(raw.how_to_supply(data.raw_data))
    return spec, examples(data.spec, source.files).ordered()


def main() -> None:
    from predvar.choices.constructions import CONSTRUCTIONS
    from predvar.ensembles.monitor import Diverged, Monitor
    from predvar.settings.sgd import Sgd
    from predvar.stages.problems import Problem
    from predvar.stages.trainers.sgd import ensemble_of

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", help="such as ood_sgd_mnist")
    parser.add_argument("ensemble", help="such as cnn-squared_error")
    parser.add_argument("changes", nargs="+", metavar="SGD")
    parser.add_argument("--construction", choices=CONSTRUCTIONS, default="plain")
    args = parser.parse_args()
    (spec, examples), construction = prepare(args.experiment, args.ensemble), CONSTRUCTIONS[args.construction]
    for change in args.changes:
        asked = Sgd(**dict(spec.training.sgd) | yaml.safe_load(change))
        problem, start = Problem(lambda key: examples, spec.data, asked.precision), time.process_time()
        ensemble = ensemble_of(spec.training.model_copy(update={"sgd": asked}), problem, spec.width, SEED)
        recipe = ensemble.recipe_with_rate
        try:
            fit = ensemble.fit(0, construction, {}, Monitor())
            result = (
                f"loss {fit['final_loss']:.2g} after {len(fit['losses']) // (len(problem.x) // recipe.batch)} epochs"
            )
        except Diverged as error:
            result = str(error)
        print(f"{change}, rate {recipe.learning_rate:.3g}: {result}, {time.process_time() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main()
