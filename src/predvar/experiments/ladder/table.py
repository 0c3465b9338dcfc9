"""On each rung: the accuracy and the OOD metrics, and what removing a noise source changes."""

from collections.abc import Iterator

from predvar.analysis.claims import evidence_key
from predvar.analysis.detectors import VARIANCE, Detector
from predvar.analysis.ood import Measured
from predvar.analysis.predictions import CENTRED_LOGITS, OUTPUTS, PROBABILITIES
from predvar.choices.constructions import CONSTRUCTIONS, PLAIN
from predvar.experiments.ladder.settings import FOLLOWS_FLOW
from predvar.experiments.shared import detection
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Row, Table
from predvar.store.evidence import Finding

SCORED = {OUTPUTS: "outputs", CENTRED_LOGITS: "logits", PROBABILITIES: "probabilities"}
"""The column `score`, by the form of the predictions whose variance it is."""


class Step:
    """One way to score one of the ladder's ensembles. The rung `linear` is made of the twins of `flow`."""

    def __init__(self, name: str, rung: str, replicates: Replicates, models: dict[str, Detector]) -> None:
        self.name, self.rung, self.replicates, self.models = name, rung, replicates, models
        self.shares = dict(detection.measured(replicates, models.values()))
        self.changes = detection.changes(self.shares, models)

    def rows(self) -> Iterator[Row]:
        values = {place: share.share() for place, share in self.shares.items()}
        for (detector, key, metric), change in self.changes.items():
            values[detector, key, f"{metric}_difference"] = change.difference()
        if self.rung != "linear":
            values |= detection.losses(self.replicates, self.models.values())
        for (detector, key, metric), numbers in values.items():
            # The column `score` tells the logits from the probabilities, so both have the same `model`.
            model = detector._replace(model=CONSTRUCTIONS[detector.construction].model(detector.trainer))
            place = {"ensemble": self.name, "rung": self.rung, "score": SCORED[detector.form]} | detection.labels(model)
            yield place | {"set": key, "metric": metric} | numbers | self.replicates.trained(detector)

    def change(self, construction: str, key: str) -> tuple[Measured, list[str]]:
        """A construction's AUROC minus the plain ensemble's, and the cautions of a verdict on that."""
        model = self.models[construction]
        return self.changes[model, key, "auroc"], self.replicates.cautions(self.models[PLAIN.name], model)


def _steps(name: str, rung: str, replicates: Replicates) -> Iterator[Step]:
    variances = [detector for detector in replicates.detectors() if detector.role == VARIANCE]
    for trainer in ("lin", "gd", "sgd"):
        for form in SCORED:
            if models := {
                each.construction: each for each in variances if (each.trainer, each.form) == (trainer, form)
            }:
                yield Step(name, "linear" if trainer == "lin" else rung, replicates, models)


def tabulate(spec: TableSpec, results: Results) -> Table:
    steps = [
        step
        for name, group in spec.groups.items()
        for step in _steps(name, group.stem, Replicates(spec, results, name))
    ]
    evidence = {}
    flows, sgds = ([step for step in steps if step.rung == rung] for rung in ("flow", "sgd"))
    # A sweep gives a pair for each of its values.
    for flow, sgd in zip(flows, sgds, strict=True):
        for construction in (name for name in sgd.models if CONSTRUCTIONS[name].removes_noise):
            for key in sgd.replicates.ood:
                (under_sgd, cautions), (under_flow, others) = (
                    sgd.change(construction, key),
                    flow.change(construction, key),
                )
                finding = Finding((under_sgd - under_flow).estimate(), cautions=cautions or others)
                evidence[evidence_key(FOLLOWS_FLOW, sgd.name, sgd.models[construction].model, key)] = finding
    return Table([row for step in steps for row in step.rows()], evidence)
