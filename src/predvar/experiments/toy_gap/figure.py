"""Members and bands of each noise source around a gap in the data, linearised beside trained."""

import numpy as np
import pandas as pd
import seaborn.objects as so
from matplotlib.figure import Figure

from predvar.choices.constructions import CONSTRUCTIONS
from predvar.plots import facets, notes, series, style
from predvar.plots.facets import Layer

TRAINERS = {"lin": "linearised", "gd": "trained"}
KEY = "Bands: two standard deviations round the mean. Thin lines: the first members. Dots: training points."


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    narrow, looks = style.narrower_than(5), series.by_source("lin") | series.by_source("gd")
    grid_of_models = [
        (CONSTRUCTIONS[name].model(trainer), trainer, name) for trainer in TRAINERS for name in series.SOURCES
    ]
    places = pd.DataFrame(grid_of_models, columns=["series", *(["panel", "band"] if narrow else ["band", "panel"])])
    places = places[places["series"].isin(table["model"])]
    bands, panels = list(places["band"].unique()), list(places["panel"].unique())
    rows = table.merge(places, left_on="model", right_on="series")

    is_moment = rows["curve"].isin(["mean", "variance"])
    moments = rows[is_moment].pivot(index=["band", "panel", "series", "x"], columns="curve", values="value")
    moments = moments.reindex(columns=["mean", "variance"]).dropna().reset_index()
    reach = 2 * np.sqrt(moments["variance"])
    spread = moments.assign(low=moments["mean"] - reach, high=moments["mean"] + reach)
    targets = table[table["model"] == "target"].merge(places, how="cross")
    dots = so.Dot({"zorder": 3}, color="white", edgecolor=style.BLACK, edgewidth=0.7, pointsize=3.2)
    layers = [
        Layer(spread, so.Band(alpha=0.18), facets.INTERVAL),
        Layer(rows[~is_moment], so.Line(linewidth=0.4, alpha=0.75), facets.CURVE | {"group": "curve"}),
        Layer(targets, dots, {"x": "x", "y": "value"}),
    ]
    figure = style.canvas(0.5 + len(bands) * (1.27 if narrow else 1.5), notes.note(table, labels, KEY))
    grid = facets.crossed(figure, layers, looks, bands, panels, share=(True, True))
    for model, band, panel in places[["series", "band", "panel"]].itertuples(index=False):
        grid[band, panel].set_title(looks[model].label, color=looks[model].colour, pad=2)
        grid[band, panel].margins(x=0)
    for band in bands:
        grid[band, panels[0]].set_ylabel("prediction" if narrow else f"{TRAINERS[band]}\nprediction")
    for panel in panels:
        grid[bands[-1], panel].set_xlabel("$x$")
        if narrow:
            top = grid[bands[0], panel]
            top.set_title(f"{TRAINERS[panel]}\n{top.get_title()}", color=top.title.get_color(), pad=2)
    return figure
