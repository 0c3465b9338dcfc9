"""A replicate's scores in array format 1: two bytes for each, on a logarithmic grid of its set's own."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from predvar.analysis import detectors
from predvar.analysis.detectors import BASELINE, INFINITE_WIDTH_MEAN, VARIANCE, Detector, MemberFacts
from predvar.analysis.predictions import OUTPUTS, PROBABILITIES
from predvar.store.migrate import names, predictions

Tree = Mapping[str, Any]


def of_replicate(tree: Tree) -> tuple[xr.Dataset, list[xr.Dataset]]:
    """The labelled scores, and the sample of predictions at each width."""
    columns, classified = (json.loads(tree[key].item()) for key in ("columns", "classified"))
    form = PROBABILITIES if any(name == "entropy" for name, _, _ in columns) else OUTPUTS
    scored, classifying = ([_detector(form, *column) for column in listed] for listed in (columns, classified))
    values = {key: dict(zip(scored, _decoded(tree, key), strict=True)) for key in tree["sets"]}
    left_out = {
        (metric, detector, key): row
        for metric in ("auroc", "fpr95")
        for key, flat in tree["left_out"][metric].items()
        for detector, row in _split(flat, scored).items()
    }
    scores = detectors.labelled(
        values,
        left_out,
        correct=dict(zip(classifying, tree["correct"], strict=True)),
        accuracy_left_out=_split(tree["left_out"]["accuracy"]["test"], classifying),
        # These files do not say how a mean score depends on each member.
        mean_left_out={detector: np.full(detector.members, values["test"][detector].mean()) for detector in scored},
        facts={detector: _facts(tree.get("members", {}), detector) for detector in scored if detector.role == VARIANCE},
        ridge=float(tree["ridge"]),
    )
    return scores, [predictions.of_models(sample, int(width)) for width, sample in tree["sample"].items()]


def _detector(sgd_form: str, name: str, width: int, members: int) -> Detector:
    if name == INFINITE_WIDTH_MEAN.model:
        return INFINITE_WIDTH_MEAN
    role = BASELINE if name in (*names.MEMBERLESS, *names.OF_PROBABILITIES) else VARIANCE
    return Detector(*names.model(name, sgd_form), role, width, members)


def _decoded(tree: Tree, key: str) -> np.ndarray:
    codes, (start, step) = 256.0 * tree["sets"][key]["high"] + tree["sets"][key]["low"], tree["grids"][key].T
    magnitudes = np.where(codes > 0, 2.0 ** (start[:, None] + step[:, None] * (codes - 1.0)), 0.0)
    return np.where(tree["negative"][key], -magnitudes, magnitudes)


def _split(flat: np.ndarray, listed: list[Detector]) -> dict[Detector, np.ndarray]:
    ends = np.cumsum([detector.members for detector in listed], dtype=int)
    return {detector: flat[end - detector.members : end] for detector, end in zip(listed, ends, strict=True)}


def _facts(members: Tree, detector: Detector) -> MemberFacts:
    """The logits of an SGD ensemble had no entries of their own."""
    name = detector.model.replace("logits", "sgd")
    places = (("loss", name), ("unconverged", name), ("rank_deficient", str(detector.width)))
    zeros = np.zeros(detector.members)
    return MemberFacts(*(members.get(quantity, {}).get(key, zeros)[: detector.members] for quantity, key in places))
