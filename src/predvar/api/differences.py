"""`predvar.differences`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predvar.analysis import claims, ood
from predvar.api import detectors, inputs, intervals, members
from predvar.api import targets as fit
from predvar.api.detectors import DETECTION_METRICS, Detector, ScoreChoice
from predvar.api.order import Order
from predvar.errors import PredvarError
from predvar.wording import suggestion

SHARES = ("auroc", "fpr95", "aupr", "accuracy")
LOWER_IS_BETTER = ("fpr95", "nll", "brier", "rmse")

ByMetric = Mapping[str, ood.Measured]


class Entry(NamedTuple):
    """A detector, and the predictions whose fit is reported beside it."""

    detector: Detector
    predictions: members.Predictions | None


def differences(
    ensembles: Mapping[str, Sequence[ArrayLike]],
    targets: ArrayLike | None = None,
    score: ScoreChoice | Mapping[str, ScoreChoice] = "variance",
    *,
    seed: int = 0,
) -> pd.DataFrame:
    """Compare each detector with the first, in detection and in fit, with paired intervals.

    Args:
        ensembles: By name, a pair `(familiar, unfamiliar)` of predictions or of scores, as `predvar.detection` takes
            them, all on the same points. To score with one model and predict with another, add the other's
            predictions on the in-distribution points as a third item.
        targets: The in-distribution points' class labels, counted from 0, or a target for each output.
        score: As for `predvar.detection`, or a dictionary with a score for each name. A name that it lacks is scored
            by its variance.
        seed: Picks the resamples of the points.

    Returns:
        A table indexed by `ensemble` and `metric`. The metrics are `auroc`, `fpr95` and `aupr`; with class labels,
        `accuracy`, and for probabilities `nll` and `brier`; with other targets, `rmse`. `low` and `high` bound the
        `difference` of the `value` from that of the first entry that has the metric, whose `outcome` is "reference".
        The other outcomes are "better", "worse", "same", "unresolved" and "neither detects". A metric's intervals
        hold together with 95 % confidence.

    Example:
        >>> import numpy as np, predvar
        >>> familiar, unfamiliar = np.random.default_rng(0).normal(size=(2, 5, 200, 3))
        >>> distances = np.linspace(0, 1, 200), np.linspace(0.9, 2, 200)
        >>> table = predvar.differences({"ensemble": (familiar, 1.3 * unfamiliar), "distance": distances})
        >>> table.loc["distance", "outcome"].to_dict()
        {'auroc': 'better', 'fpr95': 'better', 'aupr': 'better'}
    """
    inputs.whole_number("seed", seed, least=0)
    if not isinstance(ensembles, Mapping) or len(ensembles) < 2:
        raise PredvarError("pass a dictionary of two ensembles or more, each as name: (familiar, unfamiliar)")
    order = Order()
    entries = {name: _entry(name, given, order) for name, given in ensembles.items()}
    _check_pairing(entries)
    scores = _scores(score, {name: entry.detector for name, entry in entries.items()})
    y = None if targets is None else fit.read(targets, order)
    if y is not None and all(entry.predictions is None for entry in entries.values()):
        raise PredvarError("targets need predictions, but every entry holds only scores: add them as its third item")
    measured = {}
    for name, (detector, predictions) in entries.items():
        measured[name] = detector.measured(scores.get(name), seed)
        if y is not None and predictions is not None:
            measured[name] |= fit.measured(predictions, y, detector.of, seed)
    rows = {
        (name, metric): _row(metric, metrics, [each for each in measured.values() if metric in each])
        for name, metrics in measured.items()
        for metric in metrics
    }
    return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["ensemble", "metric"]))


def _entry(name: str, given: Any, order: Order) -> Entry:
    if not isinstance(given, tuple | list) or len(given) not in (2, 3):
        raise PredvarError(f"the ensemble {name!r} must be a pair of predictions or scores, (familiar, unfamiliar)")
    detector = detectors.read(given[0], given[1], order, f" of {name!r}")
    if len(given) == 2:
        return Entry(detector, detector.familiar if detector.has_predictions else None)
    predictions, _ = members.read(third := f"the third item of {name!r}", given[2], order, "familiar")
    if predictions.ndim != 4 or predictions.shape[2] != _points(detector.familiar):
        raise PredvarError(
            f"{third} has {members.sizes(predictions)}, but must hold predictions on the "
            f"{_points(detector.familiar)} points of familiar"
        )
    detectors.refuse_copies(f" of {third}", predictions)
    return Entry(detector, members.in_float64(predictions))


def _points(values: members.Predictions | members.Scores) -> int:
    return values.shape[2 if values.ndim == 4 else 1]


def _check_pairing(entries: Mapping[str, Entry]) -> None:
    """Refuse arrays that differ in their points, members or replicates. One model or score pairs with any number."""
    first: dict[str, tuple[int, str]] = {}
    for name, (detector, predictions) in entries.items():
        arrays = {"familiar": detector.familiar, "unfamiliar": detector.unfamiliar, "the third item": predictions}
        for side, values in arrays.items():
            if values is None:
                continue
            counts = {"unfamiliar" if side == "unfamiliar" else "familiar": _points(values)}
            if values.ndim == 4 and values.shape[1] > 1:
                counts["members"] = values.shape[1]
            if len(values) > 1 or "members" in counts:
                counts["replicates"] = len(values)
            description = f"{side} of {name!r} has {members.sizes(values)}"
            for key, count in counts.items():
                expected, other = first.setdefault(key, (count, description))
                if count != expected:
                    raise PredvarError(
                        f"{description}, but {other}: a paired difference needs the same points, and as many members "
                        "and replicates"
                    )


def _scores(score: Any, by_name: Mapping[str, Detector]) -> Mapping[str, ScoreChoice]:
    """The score that was chosen for each entry."""
    if isinstance(score, Mapping):
        for name in [name for name in score if name not in by_name][:1]:
            raise PredvarError(f"score names {name!r}, which is no entry; {suggestion(str(name), map(str, by_name))}")
        return score
    ensembles = {name: detector for name, detector in by_name.items() if detector.has_predictions}
    kinds = {detector.has_probabilities: name for name, detector in ensembles.items()}
    if len(kinds) == 2:
        raise PredvarError(
            f"{kinds[True]!r} holds probabilities and {kinds[False]!r} does not, so one score would mean two things: "
            "take the softmax of logits or, if the outputs are meant to differ, give `score` as a dictionary by name"
        )
    return dict.fromkeys(ensembles or by_name, score)


def _row(metric: str, metrics: ByMetric, compared: Sequence[ByMetric]) -> dict[str, Any]:
    """One entry's metric, against that of the first of the entries that are `compared` in it."""
    measured, reference = metrics[metric], compared[0][metric]
    value = float(measured.values.mean())
    if measured is reference:
        return {"value": value, "difference": 0.0, "low": 0.0, "high": 0.0, "outcome": "reference"}
    # An error has the targets' units, so it is judged as a share of the reference's.
    unit = (float(reference.values.mean()) or 1.0) if metric == "rmse" else 1.0
    level = claims.level(len(compared) - 1)
    estimate = intervals.at_level(intervals.paired(measured, reference) / unit, level).estimate()
    low, high = np.clip(estimate.interval(level), -1, 1) if metric in SHARES else estimate.interval(level)
    gain = (-high, -low) if metric in LOWER_IS_BETTER else (low, high)
    aurocs = (intervals.at_level(each["auroc"]) for each in (metrics, compared[0]))
    detection = ood.detection(*aurocs) if metric in DETECTION_METRICS else None
    bounds = {"difference": unit * estimate.value, "low": unit * low, "high": unit * high}
    return {"value": value, **bounds, "outcome": claims.outcome(*gain, detection)}
