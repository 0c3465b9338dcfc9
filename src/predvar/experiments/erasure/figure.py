"""The change that training makes to the variance, beside the terms of the linear ensemble, against width."""

import pandas as pd
import seaborn.objects as so
from matplotlib.figure import Figure

from predvar.analysis.predictions import FINER
from predvar.plots import facets, notes, power_laws, series, style, sweeps

PANELS = {"gd": ("lin", ("v_c", "v_i", "v_res")), "gd_c": ("lin_c", ("v_c",))}
"""Each trained model's twin, and the terms that its change is set against."""
CHANGE = series.Series("change by training", style.BLACK, "o", r"$\Delta V$")
RING = so.Dot(color=style.BLACK, fill=False, pointsize=7, stroke=0.5)


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    key = power_laws.sweep_key(table) if labels.axis else f"{power_laws.KEY} {power_laws.HOLLOW}"
    note = notes.note(table, labels, f"{key} Rings: the same members, trained again with a finer descent.")
    families = sweeps.families(table.assign(series=table["quantity"], x=table["width"]), labels)
    models = [model for model in PANELS if model in set(table["model"])] or ["gd"]
    looks = {"change": CHANGE} | series.looks(term for term in PANELS[models[0]][1] if term in set(table["quantity"]))
    across = style.columns(len(models), 2.4)
    figure = style.canvas(len(families) * (2.9 if across == len(models) and across > 1 else 2.1 * len(models)), note)
    blocks = facets.blocks(figure, [family.title if len(families) > 1 else "" for family in families])
    for block, (_, family) in zip(blocks, families, strict=True):
        rows = pd.concat([_rows(family, model) for model in models], ignore_index=True)
        finer = family[(family["model"] == FINER.name) & ("gd" in models)]
        finer = sweeps.at_most(finer, "width") if labels.axis else finer
        rings = facets.Layer(finer.assign(panel="gd", value=finer["value"].abs()), RING, {"x": "x", "y": "value"})
        panels = facets.wrapped(block, [*power_laws.layers(rows, looks, labels), rings], looks, models, across)
        for index, (model, axes) in enumerate(panels.items()):
            power_laws.log_axes(axes, family, labels)
            if not labels.axis:
                power_laws.slopes(axes, rows[rows["panel"] == model], looks, across == 1, "{}: {}".format)
            trained, twin = series.named(model), series.named(PANELS[model][0])
            axes.set_title(f"{trained.words}\n$\\Delta V = V[${trained.symbol}$] - V[${twin.symbol}$]$")
            axes.set_ylabel("" if index % across else "mean over test points")
    facets.common_range(figure.axes, "y")
    style.legend(figure, [look.handle() for look in looks.values()])
    return figure


def _rows(table: pd.DataFrame, model: str) -> pd.DataFrame:
    """The rows of one trained model's panel."""
    return table[(table["model"] == model) | table["quantity"].isin(PANELS[model][1])].assign(panel=model)
