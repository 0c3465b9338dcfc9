"""The figure of an experiment that removes noise sources: each model's AUROC, and its change from the plain one."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.claims import NEGLIGIBLE
from predvar.plots import detection, style, sweeps

TITLES = {
    "auroc": "AUROC",
    "accuracy": "accuracy",
    "auroc_difference": "change in AUROC",
    "accuracy_difference": "change in accuracy",
    "fpr95": "FPR at 95 % TPR",
    "score_middle_50": "variance, middle 50 %",
    "score_middle_90": "variance, middle 90 %",
    "training_loss": "training loss",
}
LEVELS, CHANGES = ("auroc", "accuracy"), ("auroc_difference", "accuracy_difference")
"""The metrics of the result. Each pair shares a panel."""
LOGARITHMIC = ("score_middle_50", "score_middle_90", "training_loss")


class Panel(NamedTuple):
    """The metrics that one axis shows."""

    metrics: list[str]
    title: str

    @property
    def is_change(self) -> bool:
        return self.metrics[0].endswith("_difference")

    def rows(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["metric"].isin(self.metrics)]


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    shown = detection.result(table, labels)
    shown = shown[shown["metric"].isin(labels.asked.get("metric", LEVELS + CHANGES))]
    present = list(shown["metric"].unique())
    groups = [LEVELS, CHANGES, *((metric,) for metric in present if metric not in LEVELS + CHANGES)]
    found = ([metric for metric in group if metric in present] for group in groups)
    panels = [Panel(metrics, TITLES.get(metrics[0], metrics[0].replace("_", " "))) for metrics in found if metrics]
    # The accuracy comes after the OOD sets.
    titles = dict(labels.sets) | {"train": "training set"}
    if {"accuracy", "accuracy_difference"} & set(present):
        titles = {key: title for key, title in titles.items() if key != "test"} | {"test": "accuracy"}
    sets = {key: style.plain(title) for key, title in titles.items() if key in set(shown["set"])}
    note = style.notes(table, labels, _key(panels, "Bands" if labels.axis else "Bars"))
    figure = (_curves if labels.axis else _forests)(shown, labels, panels, sets, note)
    detection.legend(figure, shown, ls="-" if labels.axis else "")
    return figure


def _key(panels: list[Panel], marks: str) -> str:
    metrics = [metric for panel in panels for metric in panel.metrics]
    key = f"Score: the members' variance. {marks}: 95 % intervals, before any correction for many comparisons."
    if any(metric.startswith("score_middle") for metric in metrics):
        key += " For the variance they are the range of the middle points, round the median."
    if "auroc" in metrics:
        key += " An AUROC in the shade is worse than chance."
    if any(panel.is_change for panel in panels):
        key += f" Changes are paired with the ensemble that has both noises; within ±{NEGLIGIBLE} they are shaded."
    return key


def _forests(table: pd.DataFrame, labels: style.Labels, panels: list[Panel], sets: dict[str, str], note: str) -> Figure:
    """A row of panels for each ensemble, and in each panel a line for each set."""
    families, twins = sweeps.families(table, labels), detection.has_twins(table)
    crowded = len(families) * len(sets) > 16
    line = max(table["model"].nunique(), 3) * (0.066 if crowded else 0.085)
    figure = style.canvas(0.55 + len(families) * (0.3 + line * len(sets)), note)
    grid = figure.subplots(len(families), len(panels), sharex="col", sharey=True, squeeze=False)
    for row, (title, rows) in zip(grid, families, strict=True):
        for axes, panel in zip(row, panels, strict=True):
            _forest(axes, panel.rows(rows), detection.models(panel.rows(table)), sets, twins)
        style.heading(row[0], title)
    with_accuracy = sets.get("test") == "accuracy" and len(sets) > 1
    for column, panel in zip(grid.T, panels, strict=True):
        for axes in column:
            if with_accuracy:
                axes.axhline(len(sets) - 1.5, color=style.BLACK, lw=0.5)
            if panel.is_change:
                detection.no_change(axes, "x")
            if panel.metrics[0] in LOGARITHMIC:
                axes.set_xscale("log")
            else:
                axes.locator_params(axis="x", nbins=3 if style.narrower_than(2 * len(panels) + 1) else 5)
            if "auroc" in panel.metrics:
                detection.chance(axes, "x", 1 - with_accuracy / len(sets))
        title = panel.title + " or accuracy" * (len(panel.metrics) > 1)
        if panel.is_change:
            title = "change by removal\n\N{LEFTWARDS ARROW} worse   better \N{RIGHTWARDS ARROW}"
        column[-1].set_xlabel(title)
        if "auroc" in panel.metrics:
            _name_chance(column[-1])
    return figure


def _name_chance(axes: Axes) -> None:
    """A tick at each tenth, or at every other if they lack room. One of them is at chance."""
    low, high = axes.get_xlim()
    tenths = [tenth for tenth in range(11) if low <= tenth / 10 <= high]
    roomy = len(tenths) <= (4 if style.narrower_than(5) else 7)
    ticks = [tenth / 10 for tenth in tenths if roomy or tenth % 2]
    axes.set_xticks(ticks, ["0.5\nchance" if tick == detection.CHANCE else f"{tick:g}" for tick in ticks])


def _forest(axes: Axes, table: pd.DataFrame, models: list[str], sets: dict[str, str], twins: bool) -> None:
    """A value with its range for each of the `models` that has one."""
    for index, model in enumerate(models):
        own = table[table["model"] == model]
        heights = own["set"].map(list(sets).index) + 0.78 * ((index + 0.5) / len(models) - 0.5)
        errors = [own["value"] - own["low"], own["high"] - own["value"]]
        axes.errorbar(own["value"], heights, xerr=errors, ls="", elinewidth=0.9, **detection.look(model, twins))
    axes.set_yticks(range(len(sets)), sets.values())
    axes.set_yticks(np.arange(len(sets) - 1) + 0.5, minor=True)
    axes.set_ylim(len(sets) - 0.5, -0.5)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(True, axis="y", which="minor", color="#DDDDDD", lw=0.4)


def _curves(table: pd.DataFrame, labels: style.Labels, panels: list[Panel], sets: dict[str, str], note: str) -> Figure:
    """Against the swept number: a column for each set, and for each family a row for each panel."""
    families, twins = sweeps.families(table, labels), detection.has_twins(table)
    across = style.columns(len(sets), 0.95)
    lines = len(panels) * -(-len(sets) // across)
    height = len(families) * (0.2 + lines * (1.7 if len(families) * lines <= 2 else 1.4))
    figure = style.canvas(height, note, min(style.WIDTH, 2 * len(sets) + 1.5))
    grid = style.wrapped_rows(figure, len(families) * len(panels), len(sets), across)
    first: dict[str, Axes] = {}
    aurocs = []
    for number, row in enumerate(grid):
        (title, rows), panel = families[number // len(panels)], panels[number % len(panels)]
        for index, (axes, (key, name)) in enumerate(zip(row, sets.items(), strict=True)):
            own = panel.rows(rows[rows["set"] == key])
            if own.empty:
                axes.set_axis_off()
                continue
            metric = own["metric"].iloc[0]
            axes.sharey(first.setdefault(metric, axes))
            for model in detection.models(own):
                sweeps.curve(axes, own[own["model"] == model], **detection.look(model, twins))
            sweeps.axis(axes, labels, most_labels=4 if across <= 3 else 3)
            axes.set_title(style.plain(labels.sets.get(key, name)), pad=3)
            if index % across == 0 or key == "test":
                axes.set_ylabel(TITLES.get(metric, panel.title))
            else:
                axes.tick_params(labelleft=False)
            if panel.is_change:
                detection.no_change(axes)
            if metric in LOGARITHMIC:
                axes.set_yscale("log")
            aurocs += [axes] * (metric == "auroc")
        if number % len(panels) == 0:
            style.heading(row[0], title)
    for axes in aurocs:
        detection.chance(axes)
    if aurocs:
        detection.name_chance(aurocs[-1])
    return figure
