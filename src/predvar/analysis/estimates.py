"""Estimates with standard errors. Members are the unit of sampling; evaluation points are not independent."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Estimate(NamedTuple):
    """A value, its standard error, and the degrees of freedom of that error."""

    value: float
    se: float
    dof: float
    floor: float = 0.0
    """The error that would remain with endless replicates, because they share their evaluation points."""

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Student's interval."""
        half = float(stdtrit(self.dof, (1 + level) / 2)) * self.se
        return self.value - half, self.value + half

    @property
    def resolved(self) -> bool:
        """Whether it lies more than two standard errors from zero."""
        return abs(self.value) > 2 * self.se


class RunningMean:
    """The mean of a stream of arrays and its standard error, by Welford's recurrence."""

    def __init__(self) -> None:
        self.count, self.mean, self._squares = 0, np.zeros(()), np.zeros(())

    def add(self, value: np.ndarray) -> None:
        self.count += 1
        step = value - self.mean
        self.mean = self.mean + step / self.count
        self._squares = self._squares + step * (value - self.mean)

    @property
    def se(self) -> np.ndarray:
        return np.sqrt(self._squares / (self.count * (self.count - 1)))


def mean(values: np.ndarray) -> Estimate:
    """The mean of one value per member."""
    return Estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values)), len(values) - 1)


def jackknife_variance(left_out: np.ndarray) -> float:
    """The variance of a statistic, from its values with each member left out in turn."""
    return float((len(left_out) - 1) * np.var(left_out))


def of_means(statistic: Callable[..., np.ndarray], *values: np.ndarray) -> Estimate:
    """A smooth function of several means over the same members, with a jackknife error."""
    count = len(values[0])
    with np.errstate(all="ignore"):
        value = float(statistic(*(v.mean() for v in values)))
        variance = jackknife_variance(statistic(*((v.sum() - v) / (count - 1) for v in values)))
    return Estimate(value, math.sqrt(variance) if math.isfinite(variance) else math.inf, count - 1)


def combined(value: float, variances: Sequence[float], dofs: Sequence[float]) -> Estimate:
    """An estimate whose error has independent parts, with Satterthwaite's degrees of freedom."""
    total = sum(variances)
    spread = sum(variance**2 / dof for variance, dof in zip(variances, dofs, strict=True))
    return Estimate(value, math.sqrt(total), total**2 / spread if spread > 0 else min(dofs))
