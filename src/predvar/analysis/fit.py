"""How well an ensemble's mean fits targets, beside a model that ignores the inputs."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float


class Fit(NamedTuple):
    metric: str
    value: float
    baseline: float
    worse: bool
    """Whether the baseline does better."""


def errors(mean: Float[np.ndarray, "n C"], y: Float[np.ndarray, "n C"], train: Float[np.ndarray, "N C"]) -> list[Fit]:
    """Each output's root mean squared error. The baseline predicts the training mean."""
    values, baselines = (np.sqrt(np.mean((guess - y) ** 2, axis=0)) for guess in (mean, train.mean(axis=0)))
    names = ["rmse"] if len(values) == 1 else [f"rmse[{output}]" for output in range(len(values))]
    return [Fit(*row, row[1] > row[2]) for row in zip(names, values.tolist(), baselines.tolist(), strict=True)]


def accuracy(mean: Float[np.ndarray, "n C"], labels: np.ndarray, train: np.ndarray) -> Fit:
    """A single output means class 1 if it is positive. The baseline predicts the commonest training class."""
    predicted = mean[:, 0] > 0 if mean.shape[1] == 1 else mean.argmax(axis=1)
    value, baseline = (float(np.mean(guess == labels)) for guess in (predicted, np.bincount(train).argmax()))
    return Fit("accuracy", value, baseline, value < baseline)
