"""On each rung: the accuracy and the OOD metrics, and what removing a noise source changes."""

from collections.abc import Iterator

from predvar.analysis.claims import evidence_key
from predvar.analysis.ood import Measured
from predvar.experiments.ladder.settings import FOLLOWS_FLOW
from predvar.experiments.shared import detection
from predvar.experiments.shared.detection import Place
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Row, Table
from predvar.stages.evidence import Finding
from predvar.stages.task import Task

SUFFIXES = ("", "_a", "_c")


def _steps(name: str, replicates: Replicates) -> Iterator[tuple[str, str, str, str]]:
    """For each way to score an ensemble: the rung, what is scored, and its plain model in the table and files."""
    rung, training = name.partition("-")[0], replicates.ensemble.training
    if training.trainer != "sgd":
        yield "linear", "outputs", "lin", "lin"
        yield rung, "outputs", "gd", "gd"
    elif training.gives_probabilities:
        yield rung, "logits", "sgd", "logits"
        yield rung, "probabilities", "sgd", "sgd"
    else:
        yield rung, "outputs", "sgd", "sgd"


def tabulate(spec: TableSpec, task: Task) -> Table:
    ensembles = {name: Replicates(spec, task, name) for name in spec.replicates()}
    rows: list[Row] = []
    changes: dict[str, dict[Place, Measured]] = {}
    for name, replicates in ensembles.items():
        whole = replicates.whole(replicates.ensemble.widths[0])
        for rung, score, plain, stored in _steps(name, replicates):
            shares = dict(detection.measured(replicates, {plain + end: whole[stored + end] for end in SUFFIXES}))
            changes[name] = detection.changes(shares, plain)
            found = {place: share.share() for place, share in shares.items()}
            found |= {(m, key, f"{metric}_difference"): d.difference() for (m, key, metric), d in changes[name].items()}
            found |= detection.losses(replicates) if rung != "linear" else {}
            rows += [
                {"ensemble": name, "rung": rung, "score": score, "model": model, "set": key, "metric": metric}
                | values
                | replicates.trained(model)
                for (model, key, metric), values in found.items()
            ]
    evidence = {}
    for name in (name for name in ensembles if name.partition("-")[0] == "sgd"):
        flow = "flow" + name.removeprefix("sgd")
        for (model, key, metric), change in changes[name].items():
            if metric == "auroc":
                twin = model.removeprefix("s")
                cautions = ensembles[name].cautions("sgd", model) or ensembles[flow].cautions("gd", twin)
                gap = change - changes[flow][twin, key, metric]
                evidence[evidence_key(FOLLOWS_FLOW, name, model, key)] = Finding(gap.estimate(), cautions=cautions)
    return Table(rows, evidence)
