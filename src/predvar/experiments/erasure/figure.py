"""The change that training makes to the variance, beside the terms of the linear ensemble, against width."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import power_laws, style

PANELS = {
    "gd": ("plain ensemble", "lin", ("v_c", "v_i", "v_res")),
    "gd_c": ("kernel noise alone", "lin_c", ("v_c",)),
}


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = f"{power_laws.KEY} {power_laws.HOLLOW} Rings: the same members, trained again with a finer descent."
    narrow = style.narrower_than(6)
    figure = style.canvas(5.6 if narrow else 3.4, style.notes(table, labels, key))
    panels = figure.subplots(*((2, 1) if narrow else (1, 2)), sharey=True)
    for axes, (model, (title, twin, terms)) in zip(panels, PANELS.items(), strict=True):
        change = table[table["model"] == model]
        name = power_laws.signed("change by training", change)
        power_laws.series(axes, change, {"color": style.BLACK, "marker": "o"}, name)
        for term in terms:
            rows = table[table["quantity"] == term]
            power_laws.series(axes, rows, style.look(term), power_laws.signed(style.symbol(term), rows))
        difference = f"$V[${style.symbol(model)}$] - V[${style.symbol(twin)}$]$"
        axes.set(title=f"{title}: {difference}", ylabel="mean over test points")
        axes.grid(axis="y")
        axes.legend(loc="upper center", bbox_to_anchor=(0.45, -0.2), handlelength=1.4, labelspacing=0.2)
    finer = table[table["model"] == "gd_finer"]
    panels[0].plot(finer["width"], finer["value"].abs(), "o", ms=7, mfc="none", mew=0.5, color=style.BLACK)
    return figure
