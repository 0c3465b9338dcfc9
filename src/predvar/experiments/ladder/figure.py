"""The rungs from top to bottom, with a column for each OOD set and one for the accuracy."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.claims import NEGLIGIBLE
from predvar.plots import detection, forest, notes, rungs, style, sweeps

QUESTIONS = {"What removing a noise source changes": detection.CHANGES, "How well each ensemble does": detection.LEVELS}
KEY = (
    "Each rung changes one thing. Those above the line are the paper's conditions, with the squared error. "
    "Score: the members' variance, of the centred logits on the rung of the cross-entropy. Bars: 95 % intervals. "
    f"Shaded: within ±{NEGLIGIBLE} of no change, or worse than chance."
)
RUNG_WORDS, LEAST_PANEL = 0.9, 0.65
"""Inches: what the rungs' words take beyond an ordinary axis, and the narrowest panel."""


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    rows, looks = rungs.by_construction(table.assign(line=rungs.steps(table)))
    looks = detection.shown(looks, labels)
    rows = rows[rows["series"].isin(list(looks))].dropna(subset="line")
    questions = {
        f"{question}: {title}": answers
        for title, family in sweeps.by_swept_values(rows, labels)
        for question, metrics in QUESTIONS.items()
        if not (answers := family[family["metric"].isin(metrics)]).empty
    }
    rows = pd.concat([answers.assign(question=title) for title, answers in questions.items()])
    sets = detection.set_titles(labels, rows["set"].unique())
    # On a narrow page, each question's sets break into several rows of panels.
    across = style.columns(len(sets), LEAST_PANEL, RUNG_WORDS)
    places = {
        (title, name): (f"{title} {index // across}", str(index % across))
        for title in questions
        for index, name in enumerate(sets)
    }
    rows[["band", "panel"]] = [places[place] for place in zip(rows["question"], rows["set"], strict=True)]
    bands, panels = (list(dict.fromkeys(keys)) for keys in zip(*places.values(), strict=True))
    steps = {words: words for words in rungs.STEPS.values() if words in set(rows["line"])}
    key = f"{KEY}{detection.key(looks, forest.BASELINE_MARKS)} {notes.training_loss(table, labels)}".strip()
    figure = style.canvas(len(bands) * (0.82 + 0.23 * len(steps)), notes.note(table, labels, key))
    grid = forest.draw(figure, rows, looks, bands, panels, steps, share_x=False, joined=True)
    for place, axes in grid.items():
        axes.set_visible(place in places.values())
        axes.axhline(rows.loc[rows["rung"].isin(rungs.PAPER), "line"].nunique() - 0.5, color=style.BLACK, lw=0.5)
    for title, answers in questions.items():
        by_set = {name: grid[places[title, name]] for name in sets}
        _label(
            by_set,
            sets,
            (style.page_width() - 0.45 - RUNG_WORDS) / across,
            is_change=answers["metric"].isin(detection.CHANGES).any(),
        )
        style.heading(next(iter(by_set.values())), title)
    return figure


def _label(panels: dict[str, Axes], titles: dict[str, str], inches_each: float, is_change: bool) -> None:
    """Give one question's panels, which are by set, their titles and axes."""
    for name, axes in panels.items():
        quantity = "accuracy" if name == "test" else "AUROC"
        axes.set_title("accuracy" if name == "test" else style.plain(titles[name]), pad=3)
        if inches_each < 1.1:
            axes.title.set_fontsize("small")
        axes.set_xlabel(f"change in\n{quantity}" if is_change else quantity, labelpad=1)
        axes.locator_params(axis="x", nbins=min(int(inches_each / 0.3), 4), steps=[1, 2, 5, 10])
        axes.xaxis.set_major_formatter("{x:g}")
    if aurocs := [axes for name, axes in panels.items() if name != "test"]:
        (detection.no_change if is_change else detection.chance)(aurocs, "x")
    if is_change and "test" in panels:
        detection.no_change([panels["test"]], "x")
