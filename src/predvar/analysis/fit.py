"""How well an ensemble's mean fits targets, beside a model that ignores the inputs."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

Z95 = 1.96
"""The half-width of a normal distribution's 95 % interval, in standard deviations."""


class Fit(NamedTuple):
    metric: str
    value: float
    baseline: float
    worse: bool
    """Whether the baseline's prediction is better. It is false for the metrics of an interval."""


def errors(mean: Float[np.ndarray, "n C"], y: Float[np.ndarray, "n C"], train: Float[np.ndarray, "N C"]) -> list[Fit]:
    """Each output's root mean squared error. The baseline predicts the training mean."""
    values, baselines = (np.sqrt(np.mean((guess - y) ** 2, axis=0)) for guess in (mean, train.mean(axis=0)))
    names = _names("rmse", len(values))
    return [Fit(*row, row[1] > row[2]) for row in zip(names, values.tolist(), baselines.tolist(), strict=True)]


def intervals(
    mean: Float[np.ndarray, "n C"],
    half_width: Float[np.ndarray, "n C"],
    y: Float[np.ndarray, "n C"],
    train: Float[np.ndarray, "N C"],
) -> list[Fit]:
    """Each output's negative log-likelihood under a normal distribution, and the coverage of its 95 % interval.

    The baseline has the training mean and standard deviation. An output with no spread has no rows.
    """
    rows = []
    for output, names in enumerate(zip(_names("nll", y.shape[1]), _names("coverage", y.shape[1]), strict=True)):
        if (half_width[:, output] > 0).all():
            model = _normal_fit(y[:, output] - mean[:, output], half_width[:, output] / Z95)
            baseline = _normal_fit(y[:, output] - train[:, output].mean(), train[:, output].std())
            rows += [Fit(*row, worse=False) for row in zip(names, model, baseline, strict=True)]
    return rows


def _normal_fit(residuals: np.ndarray, deviation: np.ndarray) -> tuple[float, float]:
    z = residuals / deviation
    return float(np.mean(z**2 / 2 + np.log(np.sqrt(2 * np.pi) * deviation))), float(np.mean(np.abs(z) <= Z95))


def _names(metric: str, outputs: int) -> list[str]:
    return [metric] if outputs == 1 else [f"{metric}[{output}]" for output in range(outputs)]


def accuracy(mean: Float[np.ndarray, "n C"], labels: np.ndarray, train: np.ndarray) -> Fit:
    """A single output means class 1 if it is positive. The baseline predicts the commonest training class."""
    predicted = mean[:, 0] > 0 if mean.shape[1] == 1 else mean.argmax(axis=1)
    value, baseline = (float(np.mean(guess == labels)) for guess in (predicted, np.bincount(train).argmax()))
    return Fit("accuracy", value, baseline, value < baseline)
