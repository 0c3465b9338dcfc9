"""Predictions in array format 1, which are nested mappings by the name of each model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from predvar.analysis.predictions import OUTPUTS, PROBABILITIES, Model, labelled, stacked, with_twin_signals
from predvar.store.migrate import names

Tree = Mapping[str, Any]


def of_models(values: Tree, width: int, **facts: Any) -> xr.Dataset:
    """`facts` are the keyword arguments of `labelled`, with any mapping among them by a model's name."""
    plain = values.get("sgd", np.zeros(1))
    form = PROBABILITIES if plain.min() >= 0 and np.allclose(plain.sum(axis=-1), 1) else OUTPUTS

    def by_model(by_name: Tree) -> dict[Model, Any]:
        return {names.model(name, form): value for name, value in by_name.items()}

    facts = {name: by_model(fact) if isinstance(fact, dict) else fact for name, fact in facts.items()}
    return labelled(by_model(values), **facts).assign_coords(width=width)


def of_ensemble(tree: Tree, widths: Sequence[int]) -> list[xr.Dataset]:
    """What a predict or score job kept of one ensemble on one set. A linear ensemble has a branch for each width."""
    if "predictions" in tree:
        facts = {"final_loss": tree.get("loss"), "unconverged": tree.get("unconverged")}
        predictions = of_models(tree["predictions"], widths[0], **facts)
        return [predictions.assign(mean=(("point", "output"), tree["mean"])) if "mean" in tree else predictions]
    by_width = []
    for width in widths:
        signals = dict(tree[f"h{width}"])
        facts = {"rank_deficient": signals.pop("deficient"), "ridge": tree.get("ridge", 0.0)}
        by_width.append(of_models(signals, width, **facts))
    return by_width


def of_block(tree: Tree, width: int) -> xr.Dataset:
    """What a train job of gradient descent predicted. It has a branch for each member."""
    numbers = sorted(map(int, tree))
    members = [tree[str(number)] for number in numbers]

    def of_all(key: str) -> dict[str, np.ndarray]:
        return stacked([member.get(key, {}) for member in members])

    deficient = np.array([member.get("deficient", False) for member in members])
    facts = {"final_loss": of_all("final_loss"), "unconverged": of_all("unconverged"), "rank_deficient": deficient}
    predictions = of_models(of_all("predictions"), width, members=numbers, **facts)
    if "drift" in members[0]:
        predictions["kernel_drift"] = "member", np.array([member["drift"] for member in members])
    return with_twin_signals(predictions, of_all("signals")) if "signals" in members[0] else predictions
