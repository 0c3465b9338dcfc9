"""The one style: colours, symbols, axes and the line under each figure."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

WIDTH = 7.2
"""Inches: the text width of a two-column page."""

# Okabe and Ito's colour-blind-safe palette. A model has the colour of the noise that it keeps.
BLACK, BLUE, VERMILION, GREEN, PURPLE, ORANGE, GREY = (
    "#222222", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#8C8C8C",
)  # fmt: skip
COLOURS = {"": BLACK, "a": BLUE, "c": VERMILION, "i": GREEN, "cor": PURPLE, "res": ORANGE}
MARKERS = {"": "o", "a": "s", "c": "^", "i": "D", "cor": "v", "res": "P"}
BASELINES = {"limit": r"infinite width", "norm": "input norm", "entropy": "entropy"}
NOISES = {"": "both noises", "a": "functional noise", "c": "kernel noise", "i": "interaction"}


class Labels(NamedTuple):
    """The words of one figure: its line of settings, the titles of ensembles and sets, and the sets it lacks."""

    line: str
    ensembles: Mapping[str, str]
    sets: Mapping[str, str]
    lacks: Sequence[str]


@contextmanager
def applied(font_size: float = 8.0) -> Iterator[None]:
    """Draw and save inside this. It ignores the user's matplotlibrc, so the bytes do not depend on it."""
    sizes = ("font.size", "axes.labelsize", "axes.titlesize")
    small = ("xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize")
    settings = {
        **sns.axes_style("ticks"),
        **sns.plotting_context("paper"),
        **dict.fromkeys(sizes, font_size),
        **dict.fromkeys(small, font_size - 1),
        **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width", "grid.linewidth"), 0.6),
        **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
        **dict.fromkeys(("xtick.minor.size", "ytick.minor.size"), 1.2),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
        "font.sans-serif": ["DejaVu Sans"],
        "grid.color": "#E8E8E8",
        "lines.linewidth": 1.1,
        "lines.markersize": 3.6,
        "lines.markeredgewidth": 0.8,
        "pdf.fonttype": 42,
    }
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(settings)
        yield


def noise(name: str) -> str:
    """The suffix of a model or term: `c` for `gd_c` and for `v_c`."""
    return name.partition("_")[2]


def look(name: str) -> dict[str, Any]:
    """The colour and marker of a model, term or baseline."""
    if name in BASELINES:
        return {"color": GREY, "marker": "X" if name == "norm" else "*"}
    return {"color": COLOURS[noise(name)], "marker": MARKERS[noise(name)]}


def symbol(name: str) -> str:
    """`lin_a` or `v_cor`, typeset."""
    if name in BASELINES:
        return BASELINES[name]
    if name.startswith("v_"):
        return rf"$V_\mathrm{{{noise(name)}}}$"
    return rf"$f^{{\,\mathrm{{{name.replace('_', '{-}')}}}}}$"


def plain(text: str) -> str:
    """A user's words, which Matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def width_axis(axes: Axes, widths: Sequence[int]) -> None:
    """A logarithmic axis with a tick at each width."""
    ticks = sorted(set(widths))
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [str(width) if len(ticks) < 7 or i % 2 else "" for i, width in enumerate(ticks, len(ticks))])
    axes.set_xticks([], minor=True)
    axes.set_xlabel("width $h$")


def cautions(table: pd.DataFrame) -> list[str]:
    """Sentences on the members that the table counts as unconverged or rank-deficient."""
    texts = {
        "unconverged": "Members that missed the loss tolerance, and are included",
        "rank_deficient": "Members with a rank-deficient kernel, for which first-order terms do not hold",
    }
    found = []
    for column in (column for column in texts if column in table):
        keys = [key for key in ("ensemble", "width", "model")[: 2 + (column == "unconverged")] if key in table]
        rows = table[table[column] > 0].drop_duplicates(keys).to_dict("records")
        places = [", ".join(f"h = {row[key]}" if key == "width" else row[key] for key in keys) for row in rows]
        counts = [f"{row[column]} of {row['members']} ({place})" for row, place in zip(rows, places, strict=True)]
        if counts:
            found.append(f"{texts[column]}: {'; '.join(counts)}.")
        elif column == "unconverged":
            found.append("All members reached the loss tolerance.")
    return found


def notes(table: pd.DataFrame, labels: Labels, key: str) -> str:
    """Everything a reader must know of a figure or table. `key` explains its marks."""
    lacks = [f"Missing sets: {', '.join(labels.lacks)}."] if labels.lacks else []
    return " ".join([labels.line, key, *cautions(table), *lacks])


def canvas(height: float, note: str, width: float = WIDTH) -> Figure:
    """An empty figure, with room below for its note."""
    size = mpl.rcParams["font.size"] - 1.5
    lines = textwrap.wrap(note, int(width * 128 / size))
    footer = 0.06 + len(lines) * size * 1.3 / 72
    figure = Figure(figsize=(width, height + footer))
    figure.set_layout_engine(
        "constrained", rect=(0, footer / (height + footer), 1, (height - 0.04) / (height + footer))
    )
    figure.text(0.008, 0.04 / (height + footer), plain("\n".join(lines)), size=size, color="#555555", va="bottom")
    return figure
