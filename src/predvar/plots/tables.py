"""What the typeset tables of an experiment hold.

A comparison of trained ensembles has its paired differences first, and then every score. Any other table is listed row
by row.
"""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from predvar.choices.constructions import PLAIN
from predvar.plots import detection, notes, rungs, series, style, sweeps
from predvar.plots.series import Looks
from predvar.plots.typeset import Amount, Cell, Grid, Model, Number

DIFFERENCES = (
    "AUROC and accuracy with both noises, and the paired change from it. A change with an outcome has the interval of "
    "its claim, in which an ensemble's comparisons share 5 % of error. Other intervals are 95 %."
)
RATIO = " The variance ratio is an ensemble's mean variance on the test set, over that with both noises."
CONTROL = (
    "AUROC of each removal minus that of the control, which removes nothing. A difference with an outcome has the "
    "interval of its claim. Other intervals are 95 %."
)
SCORES = {
    "auroc": (detection.LEVELS, "AUROC and accuracy of each model and baseline, with 95 % intervals."),
    "fpr95": (("fpr95",), "FPR at 95 % TPR of each model and baseline, with 95 % intervals."),
}
CLAIMS = {
    "auroc_difference": "removal_helps",
    "accuracy_difference": "accuracy_changes",
    "auroc_over_control": "beats_control",
}
"""The claim that judges each paired difference."""
NUMBERS = {
    "se": "The column se is the standard error of the value.",
    "low": "The columns low and high bound a 95 % interval.",
}


class Tables(NamedTuple):
    grids: list[Grid]
    note: str


def of_kind(kind: str) -> Callable[[pd.DataFrame, style.Labels], Tables]:
    return {"ood_trained": _removal, "ood_sgd": _removal, "ladder": _ladder}.get(kind, _listing)


def _removal(table: pd.DataFrame, labels: style.Labels) -> Tables:
    rows = table.assign(group=table["ensemble"].map(labels.ensembles), series=table["model"])
    return _comparison(rows, series.with_twins(series.looks(table["model"].unique())), labels, "ensemble")


def _ladder(table: pd.DataFrame, labels: style.Labels) -> Tables:
    rows, looks = rungs.by_construction(table)
    steps = pd.Series(rungs.steps(rows), rows.index).fillna(rows["rung"] + ", scored on " + rows["score"])
    families = sweeps.by_swept_values(rows.assign(group=steps), labels)
    titled = [family.assign(group=family["group"] + f" ({title})" * (len(families) > 1)) for title, family in families]
    return _comparison(pd.concat(titled), looks, labels, "rung")


def _comparison(rows: pd.DataFrame, looks: Looks, labels: style.Labels, grouped_by: str) -> Tables:
    """The rows have the columns `group` and `series`."""
    models = {name: Model(name, look.words, look.symbol) for name, look in looks.items()}
    titles = detection.set_titles(labels, rows["set"].unique()) | {"test": "accuracy"}
    lines = rows["set"].map(titles).mask(rows["metric"] == "variance_ratio", "variance ratio")
    cells = _cells(rows.assign(line=lines), labels)
    line_order: dict[str, Cell] = {title: title for title in (*titles.values(), "variance ratio")}

    changes = cells[cells["metric"].isin(detection.CHANGES)]
    ratios = cells[(cells["metric"] == "variance_ratio") & cells["series"].isin(changes["series"])]
    references = [PLAIN.model(trainer) for trainer in changes["trainer"].unique()]
    plain = cells[cells["metric"].isin(detection.LEVELS) & cells["model"].isin(references)]
    by_line = {
        "differences": (DIFFERENCES + RATIO * (not ratios.empty), pd.concat([plain, changes, ratios])),
        "control": (CONTROL, cells[cells["metric"] == "auroc_over_control"]),
    }
    grids = [
        Grid(name, caption, *_pivot(chosen, "against", ("line", line_order), ("series", models)), grouped_by)
        for name, (caption, chosen) in by_line.items()
    ]
    for name, (metrics, caption) in SCORES.items():
        chosen = cells[cells["metric"].isin(metrics)]
        grids.append(
            Grid(name, caption, *_pivot(chosen, "score", ("series", models), ("line", line_order)), grouped_by)
        )
    key = f"A model's score is its members' variance. {notes.training_loss(rows, labels)}".strip()
    if filled := [grid for grid in grids if grid.groups]:
        return Tables(filled, notes.note(rows, labels, key))
    return _listing(rows.drop(columns=["group", "series"]), labels)


def _cells(rows: pd.DataFrame, labels: style.Labels) -> pd.DataFrame:
    """The rows with a `cell` each. A difference that a claim has judged is given as claims.csv has it."""
    cells = {}
    for row in rows.to_dict("records"):
        number = Number(row["value"], row["low"], row["high"], signed=detection.metric(row["metric"]).is_change)
        cells[row["group"], row["model"], row["set"], row["metric"]] = row | {"cell": number}
    changes_of_level = {} if "metric" in labels.asked else dict(zip(detection.LEVELS, detection.CHANGES, strict=True))
    for row in rows.to_dict("records"):
        metric = changes_of_level.get(row["metric"], row["metric"])
        if outcome := labels.outcomes.get((CLAIMS.get(metric, ""), row["ensemble"], row["model"], row["set"])):
            judged = {"metric": metric, "cell": Number(*outcome, signed=True)}
            cells[row["group"], row["model"], row["set"], metric] = row | judged
    return pd.DataFrame(cells.values())


def _pivot(
    cells: pd.DataFrame, corner: str, down: tuple[str, dict], across: tuple[str, dict]
) -> tuple[list[Cell], dict[str, list[list[Cell]]]]:
    """A grid's header and groups. `down` and `across` are each a column, and the heading of each of its values."""
    (row_key, row_headings), (column_key, column_headings) = down, across
    columns = [key for key in column_headings if key in set(cells[column_key])]
    groups = {}
    for title, group in cells.groupby("group", sort=False):
        numbers = dict(zip(zip(group[row_key], group[column_key], strict=True), group["cell"], strict=True))
        groups[str(title)] = [
            [heading, *(numbers.get((key, column), "") for column in columns)]
            for key, heading in row_headings.items()
            if key in set(group[row_key])
        ]
    return [corner, *(column_headings[key] for key in columns)], groups


def _listing(table: pd.DataFrame, labels: style.Labels) -> Tables:
    """Every row under its ensemble's title. The caption states the columns that are the same in all rows."""
    # A table without this column has one ensemble.
    names = table.get("ensemble", pd.Series(next(iter(labels.ensembles), ""), table.index))
    columns = table.columns.difference(["ensemble", "trainer", "construction"], sort=False)
    constant = [name for name in columns if name not in ("value", "se", "low", "high") and table[name].nunique() == 1]
    varying = table[columns.difference(constant, sort=False)]
    groups = {
        labels.ensembles.get(name, name): [_listed(row, labels) for row in group.to_dict("records")]
        for name, group in varying.groupby(names, sort=False)
    }
    sentences = [f"The table of {labels.name}.", *(text for name, text in NUMBERS.items() if name in columns)]
    if constant:
        sentences.append(f"In every row: {', '.join(f'{name} {table[name].iloc[0]}' for name in constant)}.")
    grid = Grid("values", " ".join(sentences), list(varying), groups)
    return Tables([grid], notes.note(table, labels, ""))


def _listed(row: dict, labels: style.Labels) -> list[Cell]:
    def cell(column: str, value: object) -> Cell:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, int | float):
            return Amount(value)
        return labels.sets.get(str(value), str(value)) if column == "set" else str(value)

    return [cell(column, value) for column, value in row.items()]
