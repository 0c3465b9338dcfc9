"""The paper's Figure 1: where each noise source makes an ensemble uncertain."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.analysis.decomposition import MODELS
from predvar.plots import maps, style


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    mapped = table.loc[table["model"] != "target", "ensemble"].unique()
    table = table[table["ensemble"].isin(mapped)]
    key = (
        f"Colour: predictive standard deviation (s.d.) out to radius {table['x1'].max():g}, each map on its own linear "
        f"scale. {maps.KEY}"
    )
    narrow, width = style.narrower_than(6), style.page_width()
    height = 0.7 * width + 1.9 if narrow else 0.17 * width + 0.8
    figure = style.canvas(len(mapped) * height, style.notes(table, labels, key))
    layout = [["lin_a", "lin_c"], ["ray", "circle"], ["lin", "lin_i"]]
    if not narrow:
        layout = [[*MODELS, "ray"], [*MODELS, "circle"]]
    ratios = {"height_ratios": [1, 0.45, 1]} if narrow else {"width_ratios": [1, 1, 1, 1, 1.05]}
    for part, name in zip(figure.subfigures(len(mapped), 1, squeeze=False).flat, mapped, strict=True):
        axes = part.subplot_mosaic(layout, **ratios)
        fields = {model: maps.Field(table[table["ensemble"] == name], model) for model in MODELS}
        for model, field in fields.items():
            maps.panel(axes[model], field, field.top)
        maps.cut_panels(axes["ray"], axes["circle"], [[fields["lin_a"]], [fields["lin_c"]]])
        if narrow:
            part.suptitle(labels.ensembles[name], size="medium")
        else:
            axes["lin"].set_ylabel(labels.ensembles[name])
    return figure
