"""Predict and score one replicate of an OOD experiment, on `test` and on each OOD set."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from predvar.analysis import scoring
from predvar.analysis.scoring import Score
from predvar.settings.data import Points
from predvar.settings.members import EnsembleSpec, ScoreSpec
from predvar.stages.evidence import FINGERPRINTS, Fingerprints, predicted
from predvar.stages.results import ByModel, Tree
from predvar.stages.score_files import MEAN, Column, ReplicateScores, of_members
from predvar.stages.task import Task
from predvar.store import arrays

SAMPLE_POINTS = 2


def run(spec: ScoreSpec, task: Task) -> None:
    ensemble, kept, fingerprints = spec.ensemble, dict[str, Tree](), []
    found: dict[str, dict[Column, Score]] = defaultdict(dict)
    for key, tree in on_sets(ensemble, spec.sets, task):
        for width in ensemble.widths:
            found[key] |= of_members(predicted(tree, width), width, ensemble.training)
            fingerprints.append(Fingerprints.of("", width, predicted(tree, width), key))
        known = (name for name in scoring.RIVALS if tree.get(name) is not None)
        found[key] |= {Column(name): scoring.fixed(tree[name]) for name in known}
        if spec.keep_predictions or key == "test":
            kept[key] = tree
    test = kept["test"]
    ReplicateScores.of(
        found,
        _correct(test, spec),
        members=_members(test, ensemble.widths),
        sample={width: _first_points(predicted(test, width)) for width in ensemble.widths},
        fingerprints=FINGERPRINTS.dump_json(fingerprints).decode(),
        ridge=test.get("ridge", 0.0),
    ).save(task.outputs[0])
    arrays.save(task.outputs[1], {"sets": kept if spec.keep_predictions else {}})


def on_sets(ensemble: EnsembleSpec, sets: Mapping[str, Points], task: Task) -> Iterable[tuple[str, Tree]]:
    """The members' predictions, one set at a time where the trainer allows."""
    if hasattr(task.variant, "predict_together"):
        return task.variant.predict_together(ensemble, sets, task).items()
    return ((key, task.variant.predict(ensemble, points, task)) for key, points in sets.items())


def _correct(test: Tree, spec: ScoreSpec) -> dict[Column, Score]:
    if test["labels"] is None or "predictions" not in test:
        return {}
    if "mean" in test:
        return {MEAN: scoring.fixed(scoring.is_right(test["mean"], test["labels"]))}
    return {
        Column(model, spec.ensemble.widths[0], len(members)): scoring.correct(members, test["labels"])
        for model, members in test["predictions"].items()
    }


def _members(test: Tree, widths: list[int]) -> dict[str, ByModel]:
    if "predictions" in test:
        return {quantity: test.get(quantity, {}) for quantity in ("unconverged", "loss")}
    return {"rank_deficient": {str(width): test[f"h{width}"]["deficient"] for width in widths}}


def _first_points(predictions: ByModel) -> ByModel:
    return {model: np.ascontiguousarray(members[:, :SAMPLE_POINTS]) for model, members in predictions.items()}
