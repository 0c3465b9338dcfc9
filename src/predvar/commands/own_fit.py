"""`fit.csv` of `predvar decompose`, and the warning for a fit that is worse than its baseline."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from predvar.analysis import fit
from predvar.data.own.examples import Examples
from predvar.data.own.load import load_like
from predvar.errors import PredvarError


def labelled(path: Path, train: Examples, reading: dict[str, Any]) -> Examples:
    """The examples of an evaluation file that have a target."""
    examples = load_like(path, train.layout, labelled=True, **reading | {"drop_missing": True})
    if np.asarray(examples.y).shape[1:] != np.asarray(train.y).shape[1:]:
        raise PredvarError(f"{path}: has another number of targets per example than the training set")
    return examples


def measure(result: xr.Dataset, rows: tuple[str, ...], truth: Examples, train: Examples) -> list[fit.Fit]:
    """The fit of the mean and, for regression, of its interval. `result` is at these `rows` of the file of `truth`."""
    index = {row: number for number, row in enumerate(rows)}
    result = result.isel(point=[index[row] for row in truth.rows])
    mean = result["mean"].values
    if train.layout.classes:
        return of_mean(mean, truth, train)
    intervals = fit.intervals(mean, result["half_width"].values, np.asarray(truth.y), np.asarray(train.y))
    return of_mean(mean, truth, train) + intervals


def of_mean(mean: np.ndarray, truth: Examples, train: Examples) -> list[fit.Fit]:
    """The accuracy, or each output's error, of a prediction for each example of `truth`."""
    y, train_y = np.asarray(truth.y), np.asarray(train.y)
    return [fit.accuracy(mean, y, train_y)] if train.layout.classes else fit.errors(mean, y, train_y)


def poor_fits(fits: Mapping[str, list[fit.Fit]], classes: bool, automatic: bool) -> Iterator[str]:
    baseline = "always guessing the commonest training class" if classes else "always guessing the training mean"
    remedy = "Noisy targets need a ridge: try --ridge auto."
    if automatic:
        remedy = "Check that the features bear on the target and that the files are alike, or try a larger --ridge."
    for file, rows in fits.items():
        for row in rows:
            if row.worse:
                yield (
                    f"{file}: the fit is worse than {baseline} "
                    f"({row.metric} {row.value:.3g} against {row.baseline:.3g}). {remedy}"
                )
