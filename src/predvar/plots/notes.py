"""The note under a figure or table: its settings, the key to its marks, and the cautions that its table records."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd

from predvar.plots import maps, series, style
from predvar.wording import some

DOUBTFUL = {
    "unconverged": ("Members that missed the loss tolerance, and are included", ("ensemble", "width", "model")),
    "rank_deficient": (
        "Members with a rank-deficient kernel, for which first-order terms do not hold",
        ("ensemble", "width"),
    ),
}
"""The columns in which any kind of table may count doubtful members: their words, and what each count is for."""


def note(table: pd.DataFrame, labels: style.Labels, key: str) -> str:
    """Everything a reader must know of a figure or table. `key` explains its marks."""
    lacks = [f"Missing sets: {', '.join(labels.lacks)}."] if labels.lacks else []
    return " ".join(filter(None, [labels.line, key, *_cautions(table, labels), *lacks]))


def training_loss(table: pd.DataFrame, labels: style.Labels) -> str:
    """A sentence with the range of a comparison's final losses: for each of two ensembles, or else over all."""
    rows = table[table["metric"] == "training_loss"]
    names = rows["ensemble"].map(labels.short if len(labels.ensembles) == 2 else lambda _: "")
    ranges = [
        " to ".join(dict.fromkeys(f"{loss:.2g}" for loss in (losses.min(), losses.max()))) + (name and f" ({name})")
        for name, losses in rows.groupby(names, sort=False)["value"]
    ]
    return f"Final training loss: {'; '.join(ranges)}." if ranges else ""


def _cautions(table: pd.DataFrame, labels: style.Labels) -> Iterator[str]:
    sizes = table.reindex(columns=["members", "replicates", "tolerance"], fill_value=1)
    if not (has_tolerance := sizes["tolerance"].all()):
        yield "Training had no loss tolerance, and stopped after its last epoch."
    table = table.assign(total=sizes["members"] * sizes["replicates"])
    for column in table.columns.intersection(list(DOUBTFUL)):
        words, keys = DOUBTFUL[column]
        places = _places(table[table[column] > 0], keys, labels)
        counts = [f"{row[column]} of {row['total']}{place}" for place, row in places.items()]
        if counts:
            yield f"{words}: {some(counts)}."
        elif column == "unconverged" and has_tolerance:
            yield "All members reached the loss tolerance."


def _places(rows: pd.DataFrame, keys: Sequence[str], labels: style.Labels) -> dict[str, dict]:
    """One row for each place that has a count, by the place in words."""
    names = rows.reindex(columns=["model"]).dropna()["model"].unique()
    models = series.looks(names)
    for cut in maps.cut_names(names):
        # A cut through a map repeats its model's count.
        models.pop(cut, None)
    titles = {name: labels.short(name) or title for name, title in labels.ensembles.items()}
    words: dict[str, Callable[[Any], str]] = {
        "ensemble": lambda name: titles.get(name, str(name)),
        "width": "h = {}".format,
        "model": lambda name: models[name].words,
    }
    places = {}
    for row in rows.to_dict("records"):
        if "model" not in row or row["model"] in models:
            place = ", ".join(words[key](row[key]) for key in keys if key in row)
            places[place and f" ({place})"] = row
    return places
