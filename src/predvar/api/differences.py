"""`predvar.differences`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predvar.analysis import claims, ood, scoring
from predvar.analysis.metrics import METRICS
from predvar.api import inputs, members
from predvar.errors import PredvarError

SHARES = ("auroc", "fpr95", "accuracy")
LOWER_IS_BETTER = ("fpr95", "nll", "rmse")

ByMetric = Mapping[str, ood.Measured]


def differences(
    ensembles: Mapping[str, tuple[ArrayLike, ArrayLike]],
    targets: ArrayLike | None = None,
    score: str = "variance",
    *,
    seed: int = 0,
) -> pd.DataFrame:
    """Set each ensemble against the first, in detection and in fit.

    Each entry is a pair of predictions, on familiar and on unfamiliar points, as `predvar.detection` takes them.
    All ensembles have the same points, and as many members and replicates. Differences are paired over all three.

    The rows are indexed by `ensemble` and `metric`: `auroc` and `fpr95` and, with the familiar points' `targets`,
    `accuracy` and `nll` for probabilities, or else `rmse`. `low` and `high` bound the `difference` of the `value`. A
    metric's intervals hold together with 95 % confidence. The `outcome` is "better", "worse", "same" or
    "unresolved", and "reference" for the first ensemble. Where the higher AUROC is not above chance, that of `auroc`
    and `fpr95` is "neither detects".

    >>> import numpy as np, predvar
    >>> familiar, unfamiliar = np.random.default_rng(0).normal(size=(2, 5, 200, 3))
    >>> table = predvar.differences({"both": (familiar, 1.3 * unfamiliar), "kernel": (familiar, 2 * unfamiliar)})
    >>> table.loc["kernel", "outcome"].to_dict()
    {'auroc': 'better', 'fpr95': 'better'}
    """
    inputs.whole_number("seed", seed, least=0)
    pairs = _pairs(ensembles)
    measured = {}
    for name, pair in pairs.items():
        scores = pair.scores(score)
        measured[name] = {metric: ood.over_replicates(function, scores, seed) for metric, function in METRICS.items()}
    if targets is not None:
        truth = _targets(targets, pairs)
        for name, pair in pairs.items():
            measured[name] |= _fit(pair.familiar, truth, seed)
    first, level = next(iter(measured.values())), claims.level(len(pairs) - 1)
    rows = {(name, metric): _row(metric, own, first, level) for name, own in measured.items() for metric in own}
    return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["ensemble", "metric"]))


def _row(metric: str, owns: ByMetric, firsts: ByMetric, level: float) -> dict[str, Any]:
    own, first = owns[metric], firsts[metric]
    value = float(own.values.mean())
    if own is first:
        return {"value": value, "difference": 0.0, "low": 0.0, "high": 0.0, "outcome": "reference"}
    # An error has the targets' units, so it is judged as a share of the first ensemble's.
    unit = (float(first.values.mean()) or 1.0) if metric == "rmse" else 1.0
    estimate = ((own - first) / unit).estimate()
    low, high = np.clip(estimate.interval(level), -1, 1) if metric in SHARES else estimate.interval(level)
    gain = (-high, -low) if metric in LOWER_IS_BETTER else (low, high)
    outcome = claims.outcome(*gain, ood.detection(owns["auroc"], firsts["auroc"]) if metric in METRICS else None)
    bounds = {"difference": unit * estimate.value, "low": unit * low, "high": unit * high}
    return {"value": value, **bounds, "outcome": outcome}


def _pairs(ensembles: Any) -> dict[str, members.Pair]:
    if not isinstance(ensembles, Mapping) or len(ensembles) < 2:
        raise PredvarError("pass a dictionary of two ensembles or more, each as name: (familiar, unfamiliar)")
    pairs = {}
    for name, given in ensembles.items():
        if not isinstance(given, tuple | list) or len(given) != 2:
            raise PredvarError(f"the ensemble {name!r} must be a pair of predictions, (familiar, unfamiliar)")
        pairs[name] = members.pair(given[0], given[1], f" of {name!r}")
    (first, expected), *others = pairs.items()
    for name, pair in others:
        for side, own, usual in zip(pair._fields, pair, expected, strict=True):
            if own.shape != usual.shape:
                raise PredvarError(
                    f"{side} of {name!r} has {members.sizes(own)}, but that of {first!r} has {members.sizes(usual)}: "
                    "a paired difference needs the same points, and as many members and replicates"
                )
    return pairs


def _targets(targets: Any, pairs: Mapping[str, members.Pair]) -> np.ndarray:
    """Class labels of shape (n,) if the predictions are probabilities, and else numbers of shape (n, C)."""
    y = inputs.points("targets", members.by_name("targets", targets, ("point", "output"))).astype(np.float64)
    points, outputs = next(iter(pairs.values())).familiar.shape[2:]
    if y.shape not in ((points, 1), (points, outputs)):
        raise PredvarError(
            f"targets has shape {np.shape(targets)}, but familiar has {points} point(s) and {outputs} output(s)"
        )
    others = [name for name, pair in pairs.items() if not pair.are_probabilities]
    if y.shape[1] == outputs:
        one_hot = np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all()
        return y.argmax(axis=1) if one_hot and not others else y
    if others:
        raise PredvarError(
            f"targets has one number a point, as class labels have, but the {outputs} outputs of {others[0]!r} are no "
            "probabilities: pass the softmax of the logits, or a target for each output"
        )
    for row in np.flatnonzero(~np.isin(y[:, 0], range(outputs)))[:1]:
        raise PredvarError(f"targets must be class labels from 0 to {outputs - 1}, but row {row} is {y[row, 0]:g}")
    return y[:, 0].astype(np.int64)


def _fit(replicates: members.Predictions, truth: np.ndarray, seed: int) -> dict[str, ood.Measured]:
    """Of the ensemble's mean, at the familiar points."""

    def root_mean(squares: np.ndarray) -> float:
        return float(np.sqrt(squares.mean()))

    parts: dict[str, Any] = {"rmse": (root_mean, scoring.squared_error)}
    if truth.ndim == 1:
        parts = {"accuracy": (np.mean, scoring.correct), "nll": (np.mean, scoring.log_loss)}
    return {
        name: ood.over_replicates(metric, ([at_points(each, truth)] for each in replicates), seed)
        for name, (metric, at_points) in parts.items()
    }
