"""Maps of trained ensembles and of their linear twins, with cuts through both."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import maps, style

TRAINERS = {"gd": "gradient descent", "lin": "linear twin"}
SUFFIXES = ("", "_a", "_c")


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    present = set(table["model"])
    trainers = [trainer for trainer in TRAINERS if any(trainer + suffix in present for suffix in SUFFIXES)]
    found = ([trainer + suffix for trainer in trainers if trainer + suffix in present] for suffix in SUFFIXES)
    pairs, cut = [pair for pair in found if pair], maps.has_cuts(table)
    key = (
        f"Colour: sample standard deviation (s.d.) out to radius {table['x1'].max():g}; each ensemble shares its "
        f"linear scale with its twin. {maps.key(table)}"
    )
    side = min((style.page_width() - 0.4) / len(pairs), 1.9)
    heights = [0.35 + len(trainers) * (side + (0.2 if side > 1.2 else 0.3)), *[1.45] * cut]
    figure = style.canvas(sum(heights), style.notes(table, labels, key))
    above, *below = figure.subfigures(len(heights), 1, height_ratios=heights, squeeze=False).flat
    grid = above.subplots(len(trainers), len(pairs), squeeze=False)
    for row, trainer in zip(grid, trainers, strict=True):
        row[0].set_ylabel(TRAINERS[trainer], weight="bold")
        for axes, pair in zip(row, pairs, strict=True):
            for model in (model for model in pair if model.startswith(trainer)):
                maps.panel(axes, table, model, maps.top(table, pair), bar=model == pair[-1])
            axes.set_visible(axes.has_data())
    for part in below:
        # With both noises, the curves would lie on those of functional noise.
        groups = [pair for pair in pairs if style.noise(pair[0])] or pairs
        maps.cut_panels(part.subplots(1, 2, sharey=True), table, groups)
        if any(len(group) > 1 for group in groups):
            lines = zip(TRAINERS.values(), "-:", strict=True)
            handles = [style.handle(name, ls=line, color=style.BLACK) for name, line in lines]
            part.legend(handles=handles, loc="outside upper center", ncols=2, borderpad=0)
    return figure
