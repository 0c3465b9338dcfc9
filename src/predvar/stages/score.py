"""Predict and score one replicate of an OOD experiment, on `test` and on each OOD set."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import xarray as xr

from predvar.analysis import detectors, scoring
from predvar.analysis.detectors import Detector, MemberFacts
from predvar.analysis.predictions import by_name
from predvar.analysis.scoring import BASELINES, MOST_KERNEL_POINTS, Score, Scorer
from predvar.ensembles.reference import ReferenceKernel
from predvar.settings.members import ScoreSpec, Training
from predvar.stages.files import Inputs, Workspace
from predvar.stages.kernel_cache import KernelCache
from predvar.stages.problems import Problem, reader
from predvar.stages.trainers.networks import ntk_network
from predvar.store import predictions, scores
from predvar.store.fingerprints import Fingerprints

SAMPLE_POINTS = 2

BySet = dict[str, dict[Detector, Score]]


def run(spec: ScoreSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    ensemble, kernels = spec.ensemble, KernelCache(workspace)
    problem = Problem(reader(inputs), ensemble.data, ensemble.training.input_precision)
    baselines = [name for name in spec.baselines if _can_be_had(BASELINES[name], ensemble.training, problem)]
    by_set: BySet = {key: {} for key in spec.sets}
    kept: dict[str, list[xr.Dataset]] = {key: [] for key in spec.sets}
    fingerprints = []
    for members in (
        workspace.variant.predict(ensemble, problem, spec.sets, kernels, inputs) if spec.with_members else ()
    ):
        key = str(members["set"].item())
        by_set[key] |= detectors.of_members(members, ensemble.training.trainer, baselines)
        fingerprints.append(Fingerprints.of("", int(members["width"]), by_name(members), key))
        if spec.keep_predictions or key == "test":
            kept[key].append(members)
    _add_memberless(by_set, baselines, spec, problem, kernels)

    sample = [members.isel(point=slice(SAMPLE_POINTS)) for members in kept["test"]]
    scores.save(outputs[0], scores.ScoreFile(_labelled(by_set, kept["test"], spec, problem), sample, fingerprints))
    predictions.save(outputs[1], {f"sets/{key}": kept[key] for key in kept if spec.keep_predictions})


def _can_be_had(baseline: Scorer, training: Training, problem: Problem) -> bool:
    """Whether the data have what a baseline needs. The planner has checked the rest."""
    if baseline.takes == "kernel" and training.trainer == "sgd" and len(problem.x) > MOST_KERNEL_POINTS:
        return False
    return {None: True, "classes": problem.classes > 0, "images": problem.x.ndim == 4}[baseline.needs]


def _add_memberless(
    by_set: BySet, baselines: list[str], spec: ScoreSpec, problem: Problem, kernels: KernelCache
) -> None:
    training = spec.ensemble.training

    @cache
    def reference() -> ReferenceKernel:
        net = ntk_network(training.network.ntk, spec.ensemble.widths[0], problem.y.shape[1])
        return ReferenceKernel(net, problem.x.astype(np.float64, copy=False), problem.y, training.ridge, kernels)

    for key, points in spec.sets.items():
        x = problem.inputs_at(points)
        for name in baselines:
            baseline = BASELINES[name]
            if baseline.takes == "inputs":
                by_set[key][Detector(name)] = scoring.fixed(baseline.function(problem.x, x))
            elif baseline.takes == "kernel":
                by_set[key][Detector(name)] = scoring.fixed(baseline.function(reference(), x.astype(np.float64)))


def _labelled(by_set: BySet, on_test: list[xr.Dataset], spec: ScoreSpec, problem: Problem) -> xr.Dataset:
    """The scores, with what the predictions on the test set say of the members."""
    correct, facts = dict[Detector, Score](), dict[Detector, MemberFacts]()
    for members in on_test:
        at_width = [detector for detector in by_set["test"] if detector.width == members["width"]]
        facts |= detectors.member_facts(members, at_width)
        if problem.classes:
            correct |= detectors.classified(
                members, spec.ensemble.training.trainer, problem.labels_at(spec.sets["test"])
            )
    return detectors.labelled(
        values={key: {detector: score.value for detector, score in scored.items()} for key, scored in by_set.items()},
        left_out=detectors.left_out_metrics(by_set),
        correct={detector: score.value > 0 for detector, score in correct.items()},
        accuracy_left_out={detector: score.left_out.mean(axis=1) for detector, score in correct.items()},
        mean_left_out={detector: score.left_out.mean(axis=1) for detector, score in by_set["test"].items()},
        facts=facts,
        ridge=float(on_test[0]["ridge"]) if on_test else 0.0,
    )
