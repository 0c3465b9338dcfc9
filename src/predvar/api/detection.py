"""`predvar.detection`."""

import pandas as pd
from numpy.typing import ArrayLike

from predvar.analysis import ood
from predvar.analysis.metrics import METRICS
from predvar.api import members
from predvar.api.inputs import whole_number


def detection(familiar: ArrayLike, unfamiliar: ArrayLike, score: str = "variance", *, seed: int = 0) -> pd.DataFrame:
    """How well an ensemble tells unfamiliar points from familiar ones.

    Each argument holds the same members' predictions, as members x points x outputs, or with replicates in front.
    Named dimensions are used by name. For a classifier, pass probabilities: then `score` may also be "entropy",
    "mutual_information" or "max_probability".

    The rows are `auroc` and `fpr95`, and the columns `value`, `low` and `high`: a 95 % interval that covers the choice
    of members and of points. `seed` picks the resamples of the points.

    >>> import numpy as np, predvar
    >>> familiar, unfamiliar = np.random.default_rng(0).normal(size=(2, 5, 200, 3))
    >>> table = predvar.detection(familiar, 2 * unfamiliar)
    >>> list(table.index), list(table.columns), bool(table.loc["auroc", "low"] > 0.9)
    (['auroc', 'fpr95'], ['value', 'low', 'high'], True)
    """
    whole_number("seed", seed, least=0)
    scores = members.pair(familiar, unfamiliar).scores(score)
    rows = {name: ood.over_replicates(metric, scores, seed).share() for name, metric in METRICS.items()}
    return pd.DataFrame.from_dict(rows, orient="index")
