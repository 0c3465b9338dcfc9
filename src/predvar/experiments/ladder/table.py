"""On each rung: the accuracy and the OOD metrics, what removing a noise source changes, and the baselines."""

from collections.abc import Iterator
from typing import NamedTuple

from predvar.analysis.claims import evidence_key
from predvar.analysis.detectors import BASELINE, Detector
from predvar.analysis.predictions import CENTRED_LOGITS, LOGITS, NONE, OUTPUTS, PROBABILITIES
from predvar.choices.constructions import CONSTRUCTIONS, PLAIN
from predvar.experiments.ladder.settings import FOLLOWS_FLOW
from predvar.experiments.shared.comparison import Comparison, labels, measured
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Row, Table
from predvar.store.evidence import Finding

SCORED = {OUTPUTS: "outputs", LOGITS: "logits", CENTRED_LOGITS: "logits", PROBABILITIES: "probabilities"}
"""The column `score`, by the form of the predictions that are scored."""


class Step(NamedTuple):
    """One way to score one of the ladder's ensembles. The rung `linear` is made of the twins of `flow`."""

    ensemble: str
    rung: str
    comparison: Comparison


def _steps(name: str, rung: str, replicates: Replicates) -> Iterator[Step]:
    training = replicates.ensemble.training
    if training.trainer == "gd":
        yield Step(name, "linear", Comparison(replicates, "lin", OUTPUTS))
    for form in (CENTRED_LOGITS, PROBABILITIES) if training.gives_probabilities else (OUTPUTS,):
        yield Step(name, rung, Comparison(replicates, training.trainer, form))


def _baselines(comparison: Comparison) -> Iterator[Detector]:
    """The baselines that need no members, and those that score the same predictions as the comparison."""
    trainer = comparison.models[PLAIN.name].trainer
    for detector in (each for each in comparison.replicates.detectors() if each.role == BASELINE):
        if detector.form == NONE or (detector.trainer, SCORED[detector.form]) == (trainer, SCORED[comparison.form]):
            yield detector


def _rows(step: Step) -> Iterator[Row]:
    comparison, replicates = step.comparison, step.comparison.replicates
    values = comparison.levels() | comparison.differences() | ({} if step.rung == "linear" else comparison.losses())
    values |= {place: share.share() for place, share in measured(replicates, _baselines(comparison)).items()}
    for (detector, key, metric), numbers in values.items():
        place = {"ensemble": step.ensemble, "rung": step.rung, "score": SCORED[comparison.form]} | labels(detector)
        if detector.form == CENTRED_LOGITS:
            # The column `score` tells the logits from the probabilities, so both have the same `model`.
            place["model"] = CONSTRUCTIONS[detector.construction].model(detector.trainer)
        yield place | {"set": key, "metric": metric} | numbers | replicates.trained(detector)


def _follows_flow(ensemble: str, sgd: Comparison, flow: Comparison) -> Iterator[tuple[str, Finding]]:
    for name in sgd.removals:
        cautions = sgd.cautions(PLAIN.name, name) or flow.cautions(PLAIN.name, name)
        for key in sgd.replicates.ood:
            gap = sgd.change(name, key) - flow.change(name, key)
            yield (
                evidence_key(FOLLOWS_FLOW, ensemble, sgd.models[name].model, key),
                Finding(gap.estimate(), None, cautions),
            )


def tabulate(spec: TableSpec, results: Results) -> Table:
    steps: list[Step] = []
    for name, group in spec.groups.items():
        steps += _steps(name, group.stem, Replicates(spec, results, name))
    evidence: dict[str, Finding] = {}
    # A sweep gives a pair of these rungs for each of its values.
    for flow, sgd in zip(*([step for step in steps if step.rung == rung] for rung in ("flow", "sgd")), strict=True):
        evidence.update(flow.comparison.evidence(flow.ensemble))
        evidence.update(sgd.comparison.evidence(sgd.ensemble))
        evidence.update(_follows_flow(sgd.ensemble, sgd.comparison, flow.comparison))
    return Table([row for step in steps for row in _rows(step)], evidence)
