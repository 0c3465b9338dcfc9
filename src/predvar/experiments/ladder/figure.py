"""The rungs from top to bottom, with a column for each OOD set and one for the accuracy."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.claims import NEGLIGIBLE
from predvar.plots import detection, style

STEPS = {
    ("linear", "outputs"): "linear theory",
    ("flow", "outputs"): "gradient flow",
    ("sgd", "outputs"): "SGD",
    ("batches", "outputs"): "+ own batch order",
    ("cross_entropy", "logits"): "+ cross-entropy",
    ("cross_entropy", "probabilities"): "+ softmax in the score",
    ("recipe", "probabilities"): "+ decay, augmentation",
}
PAPER = ("linear", "flow", "sgd")
LINES = {
    "What removing a noise source changes": ("auroc_difference", "accuracy_difference"),
    "How well each ensemble does": ("auroc", "accuracy"),
}
KEY = (
    "Each rung changes one thing. Those above the line are the paper's conditions, with the squared error. "
    "Score: the members' variance, of the centred logits on the rung of the cross-entropy. Bars: 95 % intervals. "
    f"Shaded: within ±{NEGLIGIBLE} of no change, or worse than chance."
)


def draw(table: pd.DataFrame, labels: style.Labels) -> Figure:
    steps = [step for step in STEPS if step in set(zip(table["rung"], table["score"], strict=True))]
    places = {step: place for place, step in enumerate(steps)}
    rows = table.assign(
        y=[places.get(step) for step in zip(table["rung"], table["score"], strict=True)],
        noise=table["model"].map(style.noise),
        family=table["ensemble"].str.partition("-")[2],
    ).dropna(subset="y")
    titles = {key: title for key, title in labels.sets.items() if key != "test"} | {"test": "accuracy"}
    sets = {key: title for key, title in titles.items() if key in set(rows["set"])}
    lines = [
        (", ".join(filter(None, [title, family])), own[own["metric"].isin(metrics)])
        for family, own in rows.groupby("family", sort=False)
        for title, metrics in LINES.items()
        if own["metric"].isin(metrics).any()
    ]
    figure = style.canvas(len(lines) * (0.82 + 0.185 * len(steps)), style.notes(table, labels, KEY))
    grid = figure.subplots(len(lines), len(sets), sharey=True, squeeze=False)
    for row, (title, own) in zip(grid, lines, strict=True):
        is_change = own["metric"].iloc[0].endswith("_difference")
        for axes, (key, name) in zip(row, sets.items(), strict=True):
            if key != "test":
                axes.sharex(row[0])
            _panel(axes, own[own["set"] == key], steps)
            axes.set_title(style.plain(name), pad=3)
            quantity = "accuracy" if key == "test" else "AUROC"
            axes.set_xlabel(f"change in\n{quantity}" if is_change else quantity, labelpad=1)
        for axes, key in zip(row, sets, strict=True):
            if is_change:
                detection.no_change(axes, "x")
            elif key != "test":
                detection.chance(axes, "x")
        style.heading(row[0], title)
    models = [f"gd_{noise}".rstrip("_") for noise in rows["noise"].unique()]
    style.legend(figure, [style.handle(style.words(model), **detection.look(model)) for model in models])
    return figure


def _panel(axes: Axes, table: pd.DataFrame, steps: list[tuple[str, str]]) -> None:
    for noise, own in table.groupby("noise"):
        errors = [own["value"] - own["low"], own["high"] - own["value"]]
        heights = own["y"] + {"a": -0.1, "c": 0.1}.get(str(noise), 0)
        axes.errorbar(own["value"], heights, xerr=errors, elinewidth=0.6, **detection.look(own["model"].iloc[0]))
    axes.axhline(sum(rung in PAPER for rung, _ in steps) - 0.5, color=style.BLACK, lw=0.5)
    axes.set_yticks(range(len(steps)), [STEPS[step] for step in steps])
    axes.set_ylim(len(steps) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.locator_params(axis="x", nbins=3)
    axes.xaxis.set_major_formatter("{x:g}")
