"""Tables and claims, with the columns that they have gained since."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from predvar.store.migrate import names
from predvar.store.records import Record

OF_TRAINED_ENSEMBLES = ("ood_trained", "ensemble_size", "ood_sgd", "ladder")
OUR_CLAIMS = ("not_optimiser",)


def table(rows: pd.DataFrame, name: str, record: Record) -> pd.DataFrame:
    """The table of the experiment `name`, which starts with its kind. Some kinds once had one model or ensemble."""
    rows, first = rows.copy(), next(iter(record.settings["ensembles"]))
    if name.startswith("survival") and "model" not in rows:
        rows.insert(1, "model", "gd_c")
    if name.startswith(("width_scaling", "erasure")) and "ensemble" not in rows:
        rows.insert(0, "ensemble", first)
    if name.startswith("width_scaling") and "wide_enough" not in rows:
        rows["wide_enough"] = True
    if name.startswith("ood_") and "replicates" not in rows:
        rows.insert(list(rows).index("members") + 1, "replicates", 1)
    if name.startswith("ood_sgd") and "tolerance" not in rows:
        # SGD once ran all of its epochs.
        rows = rows.assign(unconverged=0, tolerance=0)
    if name.startswith(OF_TRAINED_ENSEMBLES):
        models, after = rows["model"].map(names.model), list(rows).index("model") + 1
        rows.insert(after, "construction", [model.construction for model in models])
        rows.insert(after, "trainer", [model.trainer for model in models])
    return rows


def verdicts(rows: pd.DataFrame) -> pd.DataFrame:
    """The claims or the conclusions, with the origin of each claim."""
    return rows.assign(origin=["ours" if claim in OUR_CLAIMS else "paper" for claim in rows["claim"]])


def claims(rows: pd.DataFrame, records: Mapping[str, Record]) -> pd.DataFrame:
    """The claims of format 1, which has only prose for `experiment`, `ensemble`, `training` and `caution`."""
    about = {row["setting"]: (row["experiment"], row["ensemble"]) for row in records["claims.csv"].settings["rows"]}
    trained = {tuple(key.split("/")[1:3]): record for key, record in records.items() if record.stage == "train"}
    places = [about[setting] for setting in rows["setting"]]
    parts = rows["statistic"].str.removesuffix("members)").str.partition(" (includes ")
    return rows.assign(
        statistic=parts[0],
        experiment=[experiment for experiment, _ in places],
        ensemble=[ensemble for _, ensemble in places],
        training=[_label(trained[place].settings["training"]) if place in trained else "" for place in places],
        caution=[f"{doubt}members" if doubt else "" for doubt in parts[2]],
    )


def _label(training: Mapping[str, Any]) -> str:
    if training["trainer"] == "sgd":
        return "sgd_cross_entropy"
    return training["descent"]["method"] if training["trainer"] == "gd" else "linear"
