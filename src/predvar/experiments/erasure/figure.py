"""The change that training makes to the variance, beside the terms of the linear ensemble, against width."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.plots import power_laws, style, sweeps

PANELS = {"gd": ("lin", ("v_c", "v_i", "v_res")), "gd_c": ("lin_c", ("v_c",))}
"""Each trained model's twin, and the terms that its change is set against."""
CHANGE = {"color": style.BLACK, "marker": "o"}


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = power_laws.sweep_key(table) if labels.axis else f"{power_laws.KEY} {power_laws.HOLLOW}"
    note = style.notes(table, labels, f"{key} Rings: the same members, trained again with a finer descent.")
    families = sweeps.families(table, labels)
    models = [model for model in PANELS if model in set(table["model"])] or ["gd"]
    across = style.columns(len(models), 2.4)
    figure = style.canvas(len(families) * (2.9 if across == len(models) and across > 1 else 2.1 * len(models)), note)
    grid = style.wrapped_rows(figure, len(families), len(models), across)
    for row, (title, own) in zip(grid, families, strict=True):
        for axes, model in zip(row, models, strict=True):
            axes.sharey(grid[0][0])
            _panel(axes, own, model, labels)
            if not labels.axis:
                power_laws.slopes(axes, beside=across == 1)
        for axes in row[::across]:
            axes.set_ylabel("mean over test points")
        if len(families) > 1:
            style.heading(row[0], title)
    terms = [term for term in PANELS[models[0]][1] if term in set(table["quantity"])]
    handles = [style.handle(style.title(term), **style.look(term)) for term in terms]
    style.legend(figure, [style.handle(r"change by training $\Delta V$", **CHANGE), *handles])
    return figure


def _panel(axes: Axes, table: pd.DataFrame, model: str, labels: style.Labels) -> None:
    twin, terms = PANELS[model]
    curves = [(r"$\Delta V$", CHANGE, table[table["model"] == model])]
    curves += [(style.symbol(term), style.look(term), table[table["quantity"] == term]) for term in terms]
    for symbol, look, rows in (curve for curve in curves if not curve[2].empty):
        if labels.axis:
            power_laws.swept(axes, rows, look, labels)
        else:
            power_laws.series(axes, rows, look, f"{power_laws.signed(symbol, rows)}: ")
    finer = table[(table["model"] == "gd_finer") & (model == "gd")]
    finer, x = (sweeps.at_most(finer, "width"), "x") if labels.axis else (finer, "width")
    axes.plot(finer[x], finer["value"].abs(), "o", ms=7, mfc="none", mew=0.5, color=style.BLACK)
    axes.set_title(f"{style.words(model)}\n$\\Delta V = V[${style.symbol(model)}$] - V[${style.symbol(twin)}$]$")
    axes.grid(axis="y")
