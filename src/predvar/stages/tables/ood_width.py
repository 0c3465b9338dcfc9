"""The AUROC of the four linear models against width, with the infinite-width limit and the input's norm."""

from collections.abc import Mapping
from typing import Any

from predvar.analysis import ood
from predvar.analysis.claims import evidence_key
from predvar.stages.tables import common, detection
from predvar.stages.task import Task


def _scores(stored: Mapping[str, Any], width: int) -> dict[str, ood.Score]:
    """The variances, by the estimators that use the readout's symmetry."""
    signals = stored[f"h{width}"]
    kernel_noise = ood.variance(signals["lin_c"])
    return {
        "lin": kernel_noise.plus(ood.mean_square(signals["a0"] + signals["lin_i"])),
        "lin_a": ood.mean_square(signals["a0"]),
        "lin_c": kernel_noise,
        "lin_i": ood.mean_square(signals["lin_i"]),
        "limit": ood.fixed(stored["limit"]),
        "norm": ood.fixed(stored["norm"]),
    }


def run(task: Task) -> None:
    rows, evidence = [], {}
    for name, spec in task.settings["ensembles"].items():
        sets = detection.by_set(task, name)
        test = sets.pop("test")
        for width in spec["widths"]:
            familiar = _scores(test, width)
            counts = {"members": spec["members"], "rank_deficient": int(test[f"h{width}"]["deficient"].sum())}
            for key, stored in sets.items():
                aurocs = {
                    model: ood.replicate(ood.auroc, familiar[model], score, seed=task.settings["seed"])
                    for model, score in _scores(stored, width).items()
                }
                for model, auroc in aurocs.items():
                    place = {"ensemble": name, "set": key, "model": model, "width": width}
                    rows.append(place | auroc.share() | counts)
                if width == spec["widths"][-1]:
                    difference = aurocs["lin_c"] - aurocs["lin_a"]
                    evidence[evidence_key("sources_differ", name, ood=key)] = difference.estimate()
    common.write(task, rows, evidence)
