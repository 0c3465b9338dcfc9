"""How well a user's predictions fit the targets of the in-distribution points."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Float

from predvar.analysis import ood, scoring
from predvar.api import inputs, members
from predvar.api.detectors import of_members
from predvar.api.order import Order
from predvar.errors import PredvarError

LOGIT_RANGE = 2
"""Outputs that spread over this many times the range of class targets are logits, and no fit to those targets."""

AtPoints = Callable[[np.ndarray], scoring.Score]


def read(targets: Any, order: Order) -> Float[np.ndarray, "n k"]:
    """The targets, in the order of the predictions. Values of their coordinate `output` become positions in it."""
    if isinstance(targets, xr.DataArray):
        targets = members.with_dimensions("targets", targets, ("point", "output"))
    targets, classes = order.matched("targets", targets, "familiar"), order.coordinates.get("output", pd.Index([]))
    if len(classes) > 1 and classes.is_unique and np.shape(targets)[1:] in ((), (1,)):
        positions = classes.get_indexer(pd.Index(np.ravel(targets)))
        targets = positions if positions.min() >= 0 else targets
    return inputs.points("targets", targets).astype(np.float64)


def measured(predictions: members.Predictions, y: np.ndarray, of: str, seed: int) -> dict[str, ood.Measured]:
    """Each metric of the members' mean that these outputs and targets allow."""
    points, outputs = predictions.shape[2:]
    if y.shape not in ((points, 1), (points, outputs)):
        raise PredvarError(
            f"targets has shape {y.shape}, but familiar{of} has {points} point(s) and {outputs} output(s)"
        )
    metrics = _of_one_output(predictions, y) if outputs == 1 else _of_several_outputs(predictions, y, of)
    return {
        name: ood.over_replicates(
            _root_mean if name == "rmse" else np.mean, ([of_members(at_points, each)] for each in predictions), seed
        )
        for name, at_points in metrics.items()
    }


def _root_mean(squares: np.ndarray) -> float:
    return float(np.sqrt(squares.mean()))


def _of_several_outputs(predictions: members.Predictions, y: np.ndarray, of: str) -> dict[str, AtPoints]:
    one_hot = y.shape[1] > 1 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all()
    error: dict[str, AtPoints] = {"rmse": partial(scoring.squared_error, y=y)}
    if y.shape[1] > 1 and not one_hot:
        return error
    mean = predictions.mean(axis=1)
    labels = y.argmax(axis=1) if one_hot else _labels(y[:, 0], mean)
    accuracy: dict[str, AtPoints] = {"accuracy": partial(scoring.correct, labels=labels)}
    if members.are_probabilities(predictions):
        return accuracy | {"nll": partial(scoring.log_loss, labels=labels), "brier": partial(_brier, labels=labels)}
    if one_hot and np.ptp(mean, axis=-1).mean() > LOGIT_RANGE:
        raise PredvarError(
            f"the outputs{of} look like logits, whose distance from one-hot targets says nothing: "
            "pass class labels as targets, or the softmax of the logits"
        )
    return accuracy | (error if one_hot else {})


def _of_one_output(predictions: members.Predictions, y: np.ndarray) -> dict[str, AtPoints]:
    """The targets 0 and 1, or -1 and +1, are two classes."""
    error: dict[str, AtPoints] = {"rmse": partial(scoring.squared_error, y=y)}
    if np.unique(y).tolist() not in ([0, 1], [-1, 1]):
        return error
    labels, mean = y[:, 0] > 0, predictions.mean(axis=(0, 1))[:, 0]
    # A probability, or a fit to 0 and 1, turns at a half. A logit, or a fit to -1 and +1, turns at zero.
    turns_at_half = all(-0.25 < mean[labels == label].mean() < 1.25 for label in (False, True))
    if y.min() == 0:
        is_fit = turns_at_half
    else:
        turns_at_half &= predictions.min() >= 0
        is_fit = not turns_at_half and np.abs(mean).mean() < LOGIT_RANGE
    accuracy: dict[str, AtPoints] = {"accuracy": lambda each: scoring.correct(each - 0.5 * turns_at_half, labels)}
    return accuracy | (error if is_fit else {})


def _labels(values: np.ndarray, mean: Float[np.ndarray, "R n C"]) -> np.ndarray:
    """Class labels that count from 0, as the outputs do."""
    last = mean.shape[-1] - 1
    for row in np.flatnonzero(~np.isin(values, range(last + 1)))[:1]:
        raise PredvarError(
            f"targets must be class labels from 0 to {last}, but row {row} is {values[row]:g}; "
            "for regression, pass a target for each output"
        )
    labels = values.astype(np.int64)
    right = {shift: scoring.is_right(mean, labels + shift).mean(axis=0).sum() for shift in (-1, 0, 1)}
    for shift in (-1, 1):
        possible = labels.min() + shift >= 0 and labels.max() + shift <= last
        # Twice as many right, and by three standard deviations of a count.
        if possible and right[shift] - right[0] > max(right[0], 3 * np.sqrt(right[shift] + right[0])):
            raise PredvarError(
                f"the accuracy is {right[0] / len(labels):.3f}, but {right[shift] / len(labels):.3f} with `targets "
                f"{'-' if shift < 0 else '+'} 1`: class labels must count from 0, in the order of the outputs"
            )
    return labels


def _brier(probabilities: Float[np.ndarray, "M n C"], labels: np.ndarray) -> scoring.Score:
    """The squared distance from the one-hot label. For two classes it is halved, as in scikit-learn."""
    classes = probabilities.shape[-1]
    one_hot, factor = labels[:, None] == np.arange(classes), 0.5 if classes == 2 else 1.0
    return scoring.of_mean(lambda mean: factor * np.sum((mean - one_hot) ** 2, axis=-1), probabilities)
