"""The rungs from top to bottom, with a column for each OOD set and one for the accuracy."""

import pandas as pd
from matplotlib.figure import Figure

from predvar.analysis.claims import NEGLIGIBLE
from predvar.plots import detection, forest, notes, rungs, style, sweeps

QUESTIONS = {"What removing a noise source changes": detection.CHANGES, "How well each ensemble does": detection.LEVELS}
KEY = (
    "Each rung changes one thing. Those above the line are the paper's conditions, with the squared error. "
    "Score: the members' variance, of the centred logits on the rung of the cross-entropy. Bars: 95 % intervals. "
    f"Shaded: within ±{NEGLIGIBLE} of no change, or worse than chance."
)


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    rows, looks = rungs.by_construction(table.assign(line=rungs.steps(table), panel=table["set"]))
    looks = detection.shown(looks, labels)
    rows = rows[rows["series"].isin(list(looks))].dropna(subset="line")
    bands = {
        f"{question}: {title}": band
        for title, family in sweeps.by_swept_values(rows, labels)
        for question, metrics in QUESTIONS.items()
        if not (band := family[family["metric"].isin(metrics)]).empty
    }
    rows = pd.concat([band.assign(band=title) for title, band in bands.items()])
    sets = detection.set_titles(labels, rows["set"].unique())
    steps = {words: words for words in rungs.STEPS.values() if words in set(rows["line"])}
    key = f"{KEY}{detection.key(looks, forest.BASELINE_MARKS)} {notes.training_loss(table, labels)}".strip()
    figure = style.canvas(len(bands) * (0.82 + 0.23 * len(steps)), notes.note(table, labels, key))
    grid = forest.draw(figure, rows, looks, list(bands), list(sets), steps, share_x=False, joined=True)
    paper_steps = rows.loc[rows["rung"].isin(rungs.PAPER), "line"].nunique()
    for title, band in bands.items():
        is_change = band["metric"].isin(detection.CHANGES).any()
        for name, set_title in sets.items():
            axes, quantity = grid[title, name], "accuracy" if name == "test" else "AUROC"
            axes.axhline(paper_steps - 0.5, color=style.BLACK, lw=0.5)
            axes.set_title("accuracy" if name == "test" else style.plain(set_title), pad=3)
            axes.set_xlabel(f"change in\n{quantity}" if is_change else quantity, labelpad=1)
            axes.locator_params(axis="x", nbins=3)
            axes.xaxis.set_major_formatter("{x:g}")
        if aurocs := [grid[title, name] for name in sets if name != "test"]:
            (detection.no_change if is_change else detection.chance)(aurocs, "x")
        if is_change and "test" in sets:
            detection.no_change([grid[title, "test"]], "x")
        style.heading(grid[title, next(iter(sets))], title)
    return figure
