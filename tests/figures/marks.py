"""Read a figure's marks back, and make up tables of the right shape."""

import itertools
from importlib import import_module

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.colors import same_color, to_hex
from matplotlib.patches import Polygon

from predvar.choices.constructions import CONSTRUCTIONS
from predvar.experiments.experiment import plot_spec
from predvar.plots import series
from predvar.stages import plot


def points(axes, model, by=0):
    """The marked points of a model as rows of x and y, sorted along the axis `by`."""
    look = series.named(model)
    lines = [line for line in axes.lines if same_color(line.get_color(), look.colour)]
    marked = np.concatenate([line.get_xydata() for line in lines if line.get_marker() == look.marker])
    return marked[np.argsort(marked[:, by])]


def segments(axes, model):
    """The bars or strokes in a model's colour, from the top of a forest down, as pairs of ends."""
    ends = [
        segment
        for lines in axes.findobj(LineCollection)
        for segment, colour in zip(lines.get_segments(), itertools.cycle(lines.get_colors()), strict=False)
        if same_color(colour, series.named(model).colour)
    ]
    return np.array(sorted(ends, key=lambda segment: segment[0, 1]))


def band(axes, model):
    """The distinct heights of the corners of a model's band."""
    colour = series.named(model).colour.lower()
    (patch,) = [patch for patch in axes.findobj(Polygon) if to_hex(patch.get_facecolor()) == colour]
    return np.unique(patch.get_xy()[:, 1])


def words(figure):
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


def overlapping(figure):
    """The pairs of titles, axis labels and tick labels that are printed over each other."""
    texts = []
    for axes in (axes for axes in figure.axes if axes.get_visible()):
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_majorticklocs(), axis.get_major_ticks(), strict=False)
            texts += [tick.label1 for place, tick in ticks if low <= place <= high]
    boxes = [(text.get_text(), text.get_window_extent()) for text in texts if text.get_visible() and text.get_text()]
    return [(a, b) for (a, first), (b, second) in itertools.combinations(boxes, 2) if first.overlaps(second)]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def note(figure):
    return " ".join(figure.texts[0].get_text().split())


def made_up(experiment, baselines=("nearest_cosine", "max_output", "norm")):
    """A table with a row for each ensemble, set, model and x value of an OOD experiment, and a value of its own."""
    rows = []
    for name, ensemble in experiment.ensembles.items():
        trainer = "lin" if ensemble.training.trainer == "linear" else ensemble.training.trainer
        counts = {"ensemble": name, "members": ensemble.members, "replicates": ensemble.replicates, "unconverged": 1}
        places = [(key, "auroc") for key in experiment.ood]
        labelled = [(baseline, "none", "none", places) for baseline in baselines if not experiment.kind.reuses]
        for construction in ensemble.training.constructions:
            metrics = [*places, ("test", "accuracy")] if experiment.kind.typeset else list(places)
            if experiment.kind.typeset and construction != "plain":
                metrics += [(key, f"{metric}_difference") for key, metric in metrics] + [("test", "variance_ratio")]
            if CONSTRUCTIONS[construction].removes_noise and experiment.kind.typeset:
                metrics += [(key, "auroc_over_control") for key in experiment.ood]
            labelled.append((CONSTRUCTIONS[construction].model(trainer), trainer, construction, metrics))
        sizes = {3, ensemble.members, ensemble.members * ensemble.replicates} if experiment.kind.reuses else {0}
        rows += [
            counts
            | {"model": model, "trainer": by, "construction": construction, "set": key, "metric": metric}
            | {"width": width, "size": size}
            for model, by, construction, metrics in labelled
            for (key, metric), width, size in itertools.product(metrics, ensemble.widths, sorted(sizes))
        ]
    values = np.random.default_rng(0).uniform(0.6, 0.9, len(rows))
    return pd.DataFrame(rows).assign(value=values, low=values - 0.05, high=values + 0.05)


def drawn(config, name, table, only=None, **page):
    """The figure of an experiment of these settings, from this table."""
    experiment = config.experiments()[name]
    spec, module = plot_spec(experiment, experiment.ood, config.plot), import_module(experiment.kind.module("figure"))
    with plot.drawn(spec, table, module, only or {}, **page) as figure:
        figure.draw_without_rendering()
    return figure
