"""A module for each trainer, between a job's settings and `ensembles/`. All have the same two functions:

train(spec, problem, kernels, workspace)             what the file of a block of members keeps
predict(ensemble, problem, sets, kernels, inputs)    labelled predictions: on each set in turn, at each width

`expansion` trains nothing, and so has only `predict`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Kept(NamedTuple):
    """The arrays of a block's file, and the format of that file."""

    tree: Mapping[str, Any]
    version: int = 1
