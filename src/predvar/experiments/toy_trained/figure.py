"""Maps of trained ensembles and of their linear twins, with cuts through both."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.choices.constructions import CONSTRUCTIONS, PLAIN
from predvar.plots import maps, notes, series, style

TRAINERS = {
    "gd": series.Series("gradient descent", style.BLACK, ""),
    "lin": series.Series("linear twin", style.BLACK, "", stroke=series.Stroke(dashes=":")),
}


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    present = set(table["model"])
    looks = {
        model: look._replace(stroke=line.stroke)
        for trainer, line in TRAINERS.items()
        for model, look in series.by_source(trainer).items()
        if model in present
    }
    trainers = list(dict.fromkeys(look.trainer for look in looks.values()))
    pairs = {
        name: pair
        for name in series.SOURCES
        if (pair := {trainer: model for trainer in trainers if (model := CONSTRUCTIONS[name].model(trainer)) in looks})
    }
    # With both noises, the curves would lie on those of functional noise.
    removals = [model for name, pair in pairs.items() if name != PLAIN.name for model in pair.values()]
    cuts = maps.cuts(table, removals or looks)
    key = (
        f"Colour: sample standard deviation (s.d.) out to radius {table['x1'].max():g}; each ensemble shares its "
        f"linear scale with its twin. {maps.key(cuts)}"
    )
    side = min((style.page_width() - 0.4) / len(pairs), 1.9)
    heights = [0.35 + len(trainers) * (side + (0.2 if side > 1.2 else 0.3)), *[1.45] * (not cuts.empty)]
    figure = style.canvas(sum(heights), notes.note(table, labels, key))
    above, *below = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False).flat
    grid = above.subplots(len(trainers), len(pairs), squeeze=False)
    for row, trainer in zip(grid, trainers, strict=True):
        row[0].set_ylabel(TRAINERS[trainer].words, weight="bold")
        for axes, pair in zip(row, pairs.values(), strict=True):
            axes.set_visible(trainer in pair)
            if trainer in pair:
                model, models = pair[trainer], list(pair.values())
                maps.panel(axes, table, model, looks[model], cuts, maps.top(table, models), bar=model == models[-1])
    for part in below:
        maps.cut_panels(part, table, cuts, looks)
        if len(trainers) > 1:
            handles = [line.handle() for line in TRAINERS.values()]
            part.legend(handles=handles, loc="outside upper center", ncols=2, borderpad=0)
    return figure
