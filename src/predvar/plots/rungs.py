"""The ladder's steps in words, for its figure and its typeset tables."""

import pandas as pd

from predvar.choices.constructions import CONSTRUCTIONS
from predvar.plots import series

STEPS = {
    ("linear", "outputs"): "linear theory",
    ("flow", "outputs"): "gradient flow",
    ("sgd", "outputs"): "SGD",
    ("batches", "outputs"): "+ own batch order",
    ("cross_entropy", "logits"): "+ cross-entropy",
    ("cross_entropy", "probabilities"): "+ softmax in the score",
    ("recipe", "probabilities"): "+ decay, augmentation",
}
"""By the columns `rung` and `score`."""
PAPER = ("linear", "flow", "sgd")
"""The rungs that have the paper's conditions."""


def steps(table: pd.DataFrame) -> list[str | None]:
    """The step of each row. The last rung's logits are no step."""
    return [STEPS.get(step) for step in zip(table["rung"], table["score"], strict=True)]


def by_construction(table: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, series.Series]]:
    """The rows with a `series` each, and those series. A construction is one series on all rungs."""
    models = series.looks(table["model"].unique())
    is_baseline = table["model"].map({name: look.is_baseline for name, look in models.items()})
    rows = table.assign(series=table["model"].where(is_baseline, table["construction"]))
    present = [name for name in CONSTRUCTIONS if name in set(rows["series"])]
    looks = {name: series.named(CONSTRUCTIONS[name].model("gd"))._replace(symbol="") for name in present}
    return rows, looks | {name: look for name, look in models.items() if look.is_baseline}
