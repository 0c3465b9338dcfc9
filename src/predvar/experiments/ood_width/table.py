"""The AUROC of the four linear models against width, with the infinite-width limit and the input's norm."""

import numpy as np

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.experiments.ood_width.settings import SOURCES_DIFFER
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Row, Table
from predvar.stages.evidence import Finding
from predvar.stages.task import Task


def tabulate(spec: TableSpec, task: Task) -> Table:
    rows: list[Row] = []
    evidence = {}
    for name in spec.replicates():
        replicates = Replicates(spec, task, name)
        ridge = np.mean([replicate.ridge for replicate in replicates.each])
        for width in replicates.ensemble.widths:
            deficient = int(replicates.of_members("rank_deficient", str(width)).sum())
            counts = replicates.counts | {"rank_deficient": deficient, "ridge": ridge}
            for key in replicates.ood:
                aurocs = {
                    model: replicates.measure("auroc", own, key) for model, own in replicates.whole(width).items()
                }
                for model, auroc in aurocs.items():
                    rows.append({"ensemble": name, "set": key, "model": model, "width": width} | auroc.share() | counts)
                if width == replicates.ensemble.widths[-1]:
                    kernel, function = aurocs["lin_c"], aurocs["lin_a"]
                    finding = Finding((kernel - function).estimate(), ood.detection(kernel, function))
                    evidence[evidence_key(SOURCES_DIFFER, name, ood=key)] = finding
    return Table(rows, evidence)
