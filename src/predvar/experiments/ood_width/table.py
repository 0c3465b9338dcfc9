"""The AUROC of the four linear models against width, and that of each baseline."""

import numpy as np

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.experiments.ood_width.settings import SOURCES_DIFFER
from predvar.experiments.shared.replicates import Replicates
from predvar.settings.members import TableSpec
from predvar.stages.decompose import Results, Row, Table
from predvar.store.evidence import Finding


def tabulate(spec: TableSpec, results: Results) -> Table:
    rows: list[Row] = []
    evidence = {}
    for name in spec.groups:
        replicates = Replicates(spec, results, name)
        ridge = np.mean([float(scores["ridge"]) for scores in replicates.scores])
        for width in replicates.ensemble.widths:
            detectors = {detector.model: detector for detector in replicates.detectors(width)}
            deficient = int(replicates.of_members("rank_deficient", detectors["lin"]).sum())
            counts = replicates.counts | {"rank_deficient": deficient, "ridge": ridge}
            for key in replicates.ood:
                aurocs = {model: replicates.measure("auroc", detector, key) for model, detector in detectors.items()}
                for model, auroc in aurocs.items():
                    rows.append({"ensemble": name, "set": key, "model": model, "width": width} | auroc.share() | counts)
                if width == replicates.ensemble.widths[-1]:
                    kernel, function = aurocs["lin_c"], aurocs["lin_a"]
                    finding = Finding((kernel - function).estimate(), ood.detection(kernel, function))
                    evidence[evidence_key(SOURCES_DIFFER, name, ood=key)] = finding
    return Table(rows, evidence)
