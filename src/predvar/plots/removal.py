"""The figure of an experiment that removes noise sources: each model's AUROC, and its change from the plain one."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.claims import CHANCE, NEGLIGIBLE
from predvar.plots import curves, detection, forest, notes, series, style, sweeps
from predvar.plots.detection import CHANGES, LEVELS
from predvar.plots.series import Looks

Groups = Sequence[Sequence[str]]
"""Metrics in groups. A group shares a panel or, in a sweep, a line of panels."""

BY_SWEPT_SETTING = {"sgd.learning_rate": ("variance_ratio", "auroc"), "scale": ("auroc", "accuracy")}
"""The metrics of the sweeps that ask a question of their own. Any other figure has the levels and their changes."""
TALLEST_FORESTS = 5.0
"""Inches for all lines of all panels, so that the figure fits a page."""


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    looks = detection.shown(series.with_twins(series.looks(table["model"].unique())), labels)
    rows = detection.rows_of(table, looks)
    groups = _groups(labels, set(rows["metric"]))
    rows = rows[rows["metric"].isin([metric for group in groups for metric in group])]
    looks = detection.in_use(looks, rows)
    note = notes.note(table, labels, f"{_key(groups, looks, labels)} {notes.training_loss(table, labels)}".strip())
    if not labels.axis:
        return _forests(rows, looks, labels, groups, note)
    singled_out = next((name for name in groups[0] if detection.metric(name).set), None) if len(groups) == 1 else None
    return curves.draw(
        sweeps.families(rows, labels),
        looks,
        labels,
        note,
        lambda axes, _, most_labels: sweeps.axis(axes, labels, most_labels),
        groups,
        singled_out,
    )


def _groups(labels: style.Labels, present: set[str]) -> Groups:
    groups: Groups = [LEVELS, CHANGES]
    if picked := labels.asked.get("metric"):
        groups = [*groups, *([name] for name in dict.fromkeys(picked) if name not in LEVELS + CHANGES)]
        present = present & set(picked)
    elif labels.axis and labels.axis_key in BY_SWEPT_SETTING:
        groups = [BY_SWEPT_SETTING[labels.axis_key]]
    return [kept for group in groups if (kept := [name for name in group if name in present])]


def _key(groups: Groups, looks: Looks, labels: style.Labels) -> str:
    metrics = {name for group in groups for name in group}
    marks, baselines = ("Bands", curves.BASELINE_MARKS) if labels.axis else ("Bars", forest.BASELINE_MARKS)
    key = f"Score: the members' variance. {marks}: 95 % intervals, before any correction for many comparisons."
    key += detection.key(looks, baselines)
    if metrics & {"score_middle_50", "score_middle_90"}:
        key += " For the variance, they are the range of the middle points, round the median."
    if "variance_ratio" in metrics:
        key += " Variance ratio: an ensemble's mean variance on the test set, over that with both noises."
    if "auroc" in metrics:
        key += " An AUROC in the shade is worse than chance."
    if metrics & set(CHANGES):
        key += f" Changes are paired with the ensemble that has both noises; within ±{NEGLIGIBLE} they are shaded."
    return key


def _forests(rows: pd.DataFrame, looks: Looks, labels: style.Labels, groups: Groups, note: str) -> Figure:
    """A row of panels for each ensemble, and in each panel a line for each set."""
    lines = detection.set_titles(labels, rows["set"].unique())
    if with_accuracy := set(rows.loc[rows["set"] == "test", "metric"]) & {"accuracy", "accuracy_difference"}:
        lines["test"] = "accuracy" if rows["metric"].isin(LEVELS + CHANGES).all() else lines["test"]
    panels = {group[0]: group for group in groups}
    first_of = {name: first for first, group in panels.items() for name in group}
    rows = rows.assign(band=rows["ensemble"], panel=rows["metric"].map(first_of), line=rows["set"])
    count = len(labels.ensembles) * len(lines)
    abreast = max(sum(look.stroke != series.REFERENCE for look in looks.values()), 3)
    height = min(0.085 * abreast, max(TALLEST_FORESTS / count, 0.045 * abreast))
    figure = style.canvas(0.55 + 0.3 * len(labels.ensembles) + height * count, note)
    grid = forest.draw(figure, rows, looks, list(labels.ensembles), list(panels), lines, share_x="col")
    for name, title in labels.ensembles.items():
        style.heading(grid[name, groups[0][0]], title)
    accuracy_line = list(lines).index("test") if with_accuracy else len(lines)
    for first, group in panels.items():
        column, metric = [grid[band, first] for band in labels.ensembles], detection.metric(first)
        for axes in column if 0 < accuracy_line < len(lines) else ():
            axes.axhline(accuracy_line - 0.5, color=style.BLACK, lw=0.5)
        if metric.logarithmic:
            column[-1].set_xscale("log")
        else:
            column[-1].locator_params(axis="x", nbins=3 if style.narrower_than(2 * len(panels) + 1) else 5)
        for axes in column if first == "variance_ratio" else ():
            axes.axvline(1, color=style.BLACK, lw=0.6, zorder=1)
        if metric.is_change:
            detection.no_change(column, "x")
        if first == "auroc":
            detection.chance(column, "x", accuracy_line / len(lines))
            _name_chance(column[-1])
        title = " or ".join(detection.metric(name).title for name in group)
        if first in CHANGES:
            title = "change from both noises" if not style.narrower_than(4) else "change"
        column[-1].set_xlabel(title + "\n\N{LEFTWARDS ARROW} worse   better \N{RIGHTWARDS ARROW}" * metric.is_change)
    return figure


def _name_chance(axes: Axes) -> None:
    """Put a tick at each tenth, or at every other if they lack room, and name the one at chance."""
    low, high = axes.get_xlim()
    tenths = [tenth for tenth in range(11) if low <= tenth / 10 <= high]
    roomy = len(tenths) <= (4 if style.narrower_than(5) else 7)
    ticks = [tenth / 10 for tenth in tenths if roomy or tenth % 2]
    axes.set_xticks(ticks, ["0.5\nchance" if tick == CHANCE else f"{tick:g}" for tick in ticks])
