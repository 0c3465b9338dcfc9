"""The one-layer theory as lines, and sampled ensembles as points."""

import pandas as pd
import seaborn.objects as so
from matplotlib.figure import Figure

from predvar.plots import facets, notes, series, style, sweeps

TERMS = {"v_a": "functional", "v_c": "kernel", "v_i": "interaction", "v_cor": "correlation"}
SETS = {"point": "one point", "star": "the star"}
SWEEPS = {"angle": "angle (°)", "distance": "distance"}
KEY = "Probes lie on half a circle, and on the vertical axis. Bars: two standard errors. Hollow: within two of zero."


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    looks = series.looks(table["term"].unique())
    rows = sweeps.two_errors(table).assign(
        band=table["term"],
        series=table["term"],
        panel=table["ensemble"] + " " + table["sweep"],
        x=table["position"],
        resolved=table["value"].abs() > 2 * table["se"],
    )
    probes, terms = rows.drop_duplicates("panel").set_index("panel"), list(looks)
    across = style.columns(len(probes), 1.15)
    lines = [list(probes.index[first : first + across]) for first in range(0, len(probes), across)]
    height = len(lines) * (0.55 + len(terms) * (0.8 if len(lines) > 1 else 1.1))
    figure = style.canvas(height, notes.note(table, labels, KEY))
    for block, panels in zip(facets.blocks(figure, [""] * len(lines)), lines, strict=True):
        placed = rows[rows["panel"].isin(panels)]
        theory = facets.Layer(placed[placed["source"] == "theory"], so.Line(), facets.CURVE)
        sampled = facets.points(placed[placed["source"] == "sampled"], series.Stroke(size=3))
        grid = facets.crossed(block, [theory, *sampled], looks, terms, panels, share=("col", False))
        for axes in grid.values():
            axes.locator_params(nbins=4, steps=[1, 2, 5, 10])
        for panel, probe in probes.loc[panels].iterrows():
            grid[terms[0], panel].set_title(SETS[probe["ensemble"]])
            grid[terms[-1], panel].set_xlabel(SWEEPS[probe["sweep"]])
            if probe["sweep"] == "angle":
                grid[terms[-1], panel].set_xticks(range(0, 181, 90))
        for term, look in looks.items():
            scaled = look.symbol if term == "v_a" else rf"$h\,${look.symbol}"
            grid[term, panels[0]].set_ylabel(f"{TERMS[term]}\n{scaled}", color=look.colour)
    figure.align_ylabels()
    theory_line, dots = series.Series("theory", style.BLACK, ""), series.Series("sampled ensembles", style.BLACK)
    style.legend(figure, [theory_line.handle(), dots.handle(joined=False)])
    return figure
