"""The labelled form of one ensemble's OOD scores, and how they follow from its predictions.

Scores are an `xarray.Dataset` of one replicate, on the test set and on each OOD set:

    score            (detector, point)              `set` says which set each point is from
    left_out         (metric, detector, against, member)   an OOD metric against a set, without that member
    correct          (detector, test_point)         whether the ensemble's mean gives the point's label
    accuracy_left_out, mean_left_out   (detector, member)   the accuracy and the mean score on `test`, likewise
    final_loss, unconverged, rank_deficient   (detector, member)
    ridge

Each `detector` has the fields of `Detector` as coordinates. Along `member`, only a detector's first `members` count.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from predvar.analysis import scoring
from predvar.analysis.metrics import METRICS
from predvar.analysis.predictions import (
    LINEAR_MODELS,
    LOGITS,
    NONE,
    OUTPUTS,
    Model,
    by_model,
    by_name,
)
from predvar.analysis.scoring import BASELINES, Score

LEAST_MEMBERS = 3
"""An interval that leaves one member out needs this many."""

VARIANCE, BASELINE, MEAN = "variance", "baseline", "mean"
"""The roles of a detector. The prediction at infinite width, the mean, has an accuracy and no score."""


class Detector(NamedTuple):
    """One score, from an ensemble's first `members` members. A score that needs none has 0, and the width 0."""

    model: str
    trainer: str = NONE
    construction: str = NONE
    form: str = NONE
    role: str = BASELINE
    width: int = 0
    members: int = 0


INFINITE_WIDTH_MEAN = Detector("mean", "lin", role=MEAN)


class MemberFacts(NamedTuple):
    """What a table says of a detector's members beside their score. Each field has a value for each member."""

    final_loss: np.ndarray
    unconverged: np.ndarray
    rank_deficient: np.ndarray


def sizes(least: int, most: int) -> list[int]:
    """The sizes from `least` by doubling, and then `most`."""
    doubled = [least * 2**power for power in range(most.bit_length())]
    return [size for size in doubled if size < most] + [most]


def variance_detector(model: Model, predictions: xr.Dataset) -> Detector:
    """The detector that scores by the variance of all of a model's members."""
    return Detector(*model, VARIANCE, int(predictions["width"]), predictions.sizes["member"])


def of_members(predictions: xr.Dataset, trainer: str, baselines: Iterable[str] = ()) -> dict[Detector, Score]:
    """Score an ensemble's predictions by each model's variance, and by those `baselines` that need members."""
    estimators = {"linear": _by_symmetry, "expansion": _first_order_terms}
    scores = estimators.get(trainer, _sample_variances)(predictions)
    plain = {m.form: (m, values) for m, values in by_model(predictions).items() if m[1:3] == (trainer, "plain")}
    for name in baselines:
        if BASELINES[name].needs_members:
            model, members = plain[BASELINES[name].takes]
            detector = variance_detector(model, predictions)._replace(model=name, role=BASELINE)
            scores[detector] = BASELINES[name].function(members)
    return scores


def _sample_variances(predictions: xr.Dataset) -> dict[Detector, Score]:
    scores = {}
    for model, members in by_model(predictions).items():
        if model.form == LOGITS:
            continue
        # `ensemble_size` shows how the score of gradient descent depends on the number of members.
        for size in sizes(LEAST_MEMBERS, len(members)) if model.trainer == "gd" else [len(members)]:
            scores[variance_detector(model, predictions)._replace(members=size)] = scoring.variance(members[:size])
    return scores


def _by_symmetry(predictions: xr.Dataset) -> dict[Detector, Score]:
    """The variances of the linear models, by the estimators that use the readout's symmetry."""
    signals = by_name(predictions)
    kernel_noise = scoring.variance(signals["lin_c"])
    scores = {
        "lin": kernel_noise.plus(scoring.mean_square(signals["a0"] + signals["lin_i"])),
        "lin_a": scoring.mean_square(signals["a0"]),
        "lin_c": kernel_noise,
        "lin_i": scoring.mean_square(signals["lin_i"]),
    }
    return {variance_detector(model, predictions): scores[model.name] for model in LINEAR_MODELS}


def _first_order_terms(predictions: xr.Dataset) -> dict[Detector, Score]:
    """The first-order terms, as in `analysis/decomposition.py`. `v_cor` has either sign."""
    signals = by_name(predictions)
    products = -2 * signals["a0"] * (signals["first_f"] - signals["second_f"])
    scores = {
        "v_a": scoring.mean_square(signals["a0"]),
        "v_c": scoring.variance(signals["first_y"]),
        "v_i": scoring.mean_square(signals["first_f"]),
        "v_cor": scoring.of_mean(lambda mean: mean.mean(axis=-1), products),
    }
    return {variance_detector(Model(term, "lin", NONE, OUTPUTS), predictions): each for term, each in scores.items()}


def classified(predictions: xr.Dataset, trainer: str, labels: np.ndarray) -> dict[Detector, Score]:
    """For each model that has an accuracy: whether its mean gives each point's label."""
    if trainer == "linear":
        return {}
    if trainer == "expansion":
        return {INFINITE_WIDTH_MEAN: scoring.fixed(scoring.is_right(predictions["mean"].values, labels))}
    models = {model: members for model, members in by_model(predictions).items() if model.form != LOGITS}
    return {variance_detector(model, predictions): scoring.correct(each, labels) for model, each in models.items()}


def member_facts(predictions: xr.Dataset, detectors: Iterable[Detector]) -> dict[Detector, MemberFacts]:
    """The final loss, convergence and rank of the members behind each model's variance."""
    facts, models = {}, predictions["model"].values.tolist()
    for detector in detectors:
        if detector.model in models:
            own = predictions.sel(model=detector.model)
            facts[detector] = MemberFacts(*(own[name].values[: detector.members] for name in MemberFacts._fields))
    return facts


def left_out_metrics(scores: Mapping[str, Mapping[Detector, Score]]) -> dict[tuple[str, Detector, str], np.ndarray]:
    """By metric, detector and OOD set: the metric with each member left out in turn."""
    return {
        (name, detector, against): np.array(list(map(metric, test.left_out, scores[against][detector].left_out)), float)
        for name, metric in METRICS.items()
        for detector, test in scores["test"].items()
        for against in scores
        if against != "test"
    }


def labelled(
    values: Mapping[str, Mapping[Detector, np.ndarray]],
    left_out: Mapping[tuple[str, Detector, str], np.ndarray],
    correct: Mapping[Detector, np.ndarray],
    accuracy_left_out: Mapping[Detector, np.ndarray],
    mean_left_out: Mapping[Detector, np.ndarray],
    facts: Mapping[Detector, MemberFacts],
    ridge: float = 0.0,
) -> xr.Dataset:
    """Scores in their labelled form. `values` is by set, with `test` among the sets."""
    detectors = list(dict.fromkeys([*values["test"], *correct]))
    points = {key: len(next(iter(scores.values()), ())) for key, scores in values.items()}
    ood, most = [key for key in values if key != "test"], max((detector.members for detector in detectors), default=0)

    def rows(by_detector: Mapping[Detector, np.ndarray], length: int, dtype: type = float) -> np.ndarray:
        """A row for each detector, with zeros where it has no value."""
        array: np.ndarray = np.zeros((len(detectors), length), dtype)
        for row, detector in zip(array, detectors, strict=True):
            given = by_detector.get(detector, ())
            row[: len(given)] = given
        return array

    metrics = list(METRICS)
    jackknife = [
        np.stack([rows({d: left_out[metric, d, key] for d in values["test"]}, most) for key in ood], axis=1)
        for metric in metrics
    ]
    by_member = {
        name: rows({detector: getattr(each, name) for detector, each in facts.items()}, most, dtype)
        for name, dtype in zip(MemberFacts._fields, (float, bool, bool), strict=True)
    } | {"accuracy_left_out": rows(accuracy_left_out, most), "mean_left_out": rows(mean_left_out, most)}
    labels = {name: [getattr(detector, name) for detector in detectors] for name in Detector._fields}
    labels["classifies"] = [detector in correct for detector in detectors]
    return xr.Dataset(
        {
            "score": (("detector", "point"), np.hstack([rows(values[key], count) for key, count in points.items()])),
            "left_out": (("metric", "detector", "against", "member"), np.stack(jackknife)),
            "correct": (("detector", "test_point"), rows(correct, points["test"], bool)),
            **{name: (("detector", "member"), array) for name, array in by_member.items()},
            "ridge": ridge,
        },
        {
            **{name: ("detector", column) for name, column in labels.items()},
            "set": ("point", np.repeat(list(points), list(points.values()))),
            "metric": metrics,
            "against": ood,
            "member": np.arange(most),
        },
    )


def detectors_of(scores: xr.Dataset) -> list[Detector]:
    """The labels of each row of `score`."""
    return list(map(Detector, *(scores[name].values.tolist() for name in Detector._fields)))


def merged(parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """The scores of several files of one replicate, as one. Of two rows with the same labels, the later one counts."""
    if len(parts) == 1:
        return parts[0]
    most = max(part.sizes["member"] for part in parts)
    padded = [part.reindex(member=np.arange(most), fill_value=np.bool_(False)) for part in parts]
    whole = xr.concat(padded, "detector", data_vars="minimal", coords="minimal", compat="override", join="exact")
    rows = {detector: row for row, detector in enumerate(detectors_of(whole))}
    return whole.isel(detector=list(rows.values()))


def selected(scores: xr.Dataset, constructions: Collection[str], baselines: Collection[str]) -> xr.Dataset:
    """The rows of these constructions and of the linear models, and then those of these baselines."""
    detectors = list(enumerate(detectors_of(scores)))
    kept = {NONE, *constructions}
    models = [row for row, each in detectors if each.role != BASELINE and each.construction in kept]
    others = [row for row, each in detectors if each.role == BASELINE and each.model in baselines]
    return scores.isel(detector=models + others)
