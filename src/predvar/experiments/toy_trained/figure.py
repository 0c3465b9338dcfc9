"""Maps of trained ensembles and of their linear twins, with cuts through both."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import maps, style

SUFFIXES = ("", "_a", "_c")


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = (
        f"Colour: sample standard deviation (s.d.) out to radius {table['x1'].max():g}; each ensemble shares its "
        f"linear scale with its twin. {maps.KEY} Dotted: the twins."
    )
    narrow, width = style.narrower_than(5.5), style.page_width()
    figure = style.canvas(1.2 * width + 2.6 if narrow else 0.45 * width + 1.2, style.notes(table, labels, key))
    trained, twins = ([trainer + suffix for suffix in SUFFIXES] for trainer in ("gd", "lin"))
    if narrow:
        axes = figure.subplot_mosaic(
            [["gd", "lin"], ["gd_a", "lin_a"], ["gd_c", "lin_c"], ["ray", "circle"]], height_ratios=[1, 1, 1, 0.55]
        )
    else:
        axes = figure.subplot_mosaic([[*trained, "ray"], [*twins, "circle"]])
    pairs = [[maps.Field(table, model) for model in models] for models in zip(trained, twins, strict=True)]
    for pair in pairs:
        for field in pair:
            maps.panel(axes[field.model], field, max(each.top for each in pair))
    maps.cut_panels(axes["ray"], axes["circle"], pairs[1:])
    for model, name in (("gd", "gradient descent"), ("lin", "linear twin")):
        if narrow:
            axes[model].annotate(name, (0.5, 1.1), xycoords=axes[model].title, ha="center", va="bottom")
        else:
            axes[model].set_ylabel(name)
    return figure
