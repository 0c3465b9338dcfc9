"""`predvar.detection`."""

import pandas as pd
from numpy.typing import ArrayLike

from predvar.api import detectors, intervals
from predvar.api.detectors import ScoreChoice
from predvar.api.inputs import whole_number
from predvar.api.order import Order


def detection(
    familiar: ArrayLike, unfamiliar: ArrayLike, score: ScoreChoice = "variance", *, seed: int = 0
) -> pd.DataFrame:
    """Measure how well a detector tells out-of-distribution points from in-distribution ones.

    Args:
        familiar: The members' predictions on in-distribution points, as members x points x outputs, or with
            replicates in front. Or one score for each point, from any method, where higher means more unfamiliar.
            An `xarray` array's dimensions `replicate`, `member`, `point` and `output` are used by name.
        unfamiliar: The same on out-of-distribution points.
        score: How predictions are scored. "variance" and "mutual_information" need three members or more.
            "entropy", "max_probability", "max_output" and "energy" also work on one. A function is given members x
            points x outputs, and returns a number for each point.
        seed: Picks the resamples of the points.

    Returns:
        A table with the rows `auroc`, `fpr95` and `aupr`, and the columns `value`, `low` and `high`. The 95 % interval
        covers the choice of points and, where there are several, of members and replicates.

    Example:
        >>> import numpy as np, predvar
        >>> familiar, unfamiliar = np.random.default_rng(0).normal(size=(2, 5, 200, 3))
        >>> table = predvar.detection(familiar, 2 * unfamiliar)
        >>> list(table.index), list(table.columns), bool(table.loc["auroc", "low"] > 0.9)
        (['auroc', 'fpr95', 'aupr'], ['value', 'low', 'high'], True)
    """
    whole_number("seed", seed, least=0)
    measured = detectors.read(familiar, unfamiliar, Order()).measured(score, seed)
    rows = {metric: intervals.at_level(each).share() for metric, each in measured.items()}
    return pd.DataFrame.from_dict(rows, orient="index")
