"""`predvar.detection`."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from predvar.analysis import ood, scoring
from predvar.api import inputs
from predvar.api.inputs import whole_number
from predvar.errors import PredvarError


def detection(familiar: ArrayLike, unfamiliar: ArrayLike, *, seed: int = 0) -> pd.DataFrame:
    """How well an ensemble's variance tells unfamiliar points from familiar ones.

    Each argument holds the same members' predictions, as members x points x outputs. For a classifier, pass
    probabilities. The rows are `auroc` and `fpr95`, and the columns `value`, `low` and `high`: a 95 % interval that
    covers the choice of members and of points. `seed` picks the resamples of the points.

    >>> import numpy as np, predvar
    >>> familiar, unfamiliar = np.random.default_rng(0).normal(size=(2, 5, 200, 3))
    >>> table = predvar.detection(familiar, 2 * unfamiliar)
    >>> list(table.index), list(table.columns), bool(table.loc["auroc", "low"] > 0.9)
    (['auroc', 'fpr95'], ['value', 'low', 'high'], True)
    """
    whole_number("seed", seed, least=0)
    first, second = _predictions("familiar", familiar), _predictions("unfamiliar", unfamiliar)
    if first.shape[::2] != second.shape[::2]:
        raise PredvarError(
            f"familiar has shape {first.shape} and unfamiliar {second.shape}, but as members x points x outputs "
            "they may differ only in their points"
        )
    scores = scoring.variance(first), scoring.variance(second)
    metrics = {"auroc": ood.auroc, "fpr95": ood.fpr95}
    rows = {name: ood.measure(metric, *scores, seed=seed).share() for name, metric in metrics.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def _predictions(name: str, values: ArrayLike) -> np.ndarray:
    array, shape = inputs.points(name, values).astype(np.float64), np.shape(values)
    if len(shape) != 3:
        remedy = f"; for a single output, pass {name}[..., None]" if len(shape) == 2 else ""
        raise PredvarError(f"{name} must be members x points x outputs, but has shape {shape}{remedy}")
    if len(array) < 3:
        raise PredvarError(f"{name} has {len(array)} member(s), but an interval that leaves one out needs at least 3")
    return array
