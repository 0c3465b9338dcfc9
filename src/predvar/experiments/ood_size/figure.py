"""Against the number of training images: a panel of AUROCs for each OOD set, and one for the accuracy."""

import math

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import detection, style, sweeps

KEY = "Score: a term of the variance. Bands: 95 % intervals. Shaded: worse than chance."


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    shown = table if "model" in labels.asked else table[~table["model"].isin(style.BASELINES)]
    titles = {key: title for key, title in labels.sets.items() if key != "test"} | {"test": labels.sets["test"]}
    sets = {key: title for key, title in titles.items() if key in set(shown["set"])}
    families = list(shown.groupby(shown["ensemble"].str.partition("-")[2], sort=False))
    across = style.columns(len(sets), 0.95)
    height = len(families) * (0.2 + 2.0 * math.ceil(len(sets) / across))
    figure = style.canvas(height, style.notes(table, labels, KEY), min(style.WIDTH, 2 * len(sets) + 1.5))
    grid, aurocs = style.wrapped_rows(figure, len(families), len(sets), across), []
    for row, (family, rows) in zip(grid, families, strict=True):
        for index, (axes, (key, title)) in enumerate(zip(row, sets.items(), strict=True)):
            # Panels that share a scale after they are drawn take the first one's limits.
            if key != "test":
                aurocs.append(axes)
                axes.sharey(aurocs[0])
            for model, own in rows[rows["set"] == key].groupby("model", sort=False):
                sweeps.curve(axes, own, "train", **detection.look(str(model)))
            axes.set(xscale="log", xlabel="training\npoints $N$")
            axes.set_title(style.plain(title), pad=3)
            style.label_some(axes, sorted(set(rows["train"])), most_labels=3)
            axes.margins(x=0.1)
            if key == "test":
                axes.set_ylabel("accuracy at infinite width")
            else:
                axes.set_ylabel("" if index % across else "AUROC")
                axes.tick_params(labelleft=index % across == 0)
        if family:
            style.heading(row[0], str(family))
    for axes in aurocs:
        detection.chance(axes)
    if aurocs:
        detection.legend(figure, shown[shown["metric"] == "auroc"])
    return figure
