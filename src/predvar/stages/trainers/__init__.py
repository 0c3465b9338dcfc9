"""A module for each trainer, between a job's settings and `ensembles/`. All have the same two functions:

train(spec, problem, kernels, workspace)             what the file of a block of members keeps
predict(ensemble, problem, sets, kernels, inputs)    labelled predictions: on each set in turn, at each width

`expansion` trains nothing, and so has only `predict`. `gd` and `sgd`, which take steps, have a third, with which
`predvar verify` repeats a member's first steps:

first_member(spec, problem, kernels)                 by model: a function that trains the block's first member
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np


class Kept(NamedTuple):
    """The arrays of a block's file, the format of that file, and the loss curves by member and model."""

    tree: Mapping[str, Any]
    version: int = 1
    losses: Mapping[str, Mapping[str, np.ndarray]] = {}
