"""The one style: colours, symbols, axes and the line under each figure."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from predvar.analysis.scoring import RIVALS
from predvar.errors import PredvarError

WIDTH = 7.2
"""Inches: the text width of a two-column page."""

LEAST_WIDTH, MOST_WIDTH = 3, 40

# Okabe and Ito's colour-blind-safe palette. A model has the colour of the noise that it keeps.
BLACK, BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY = (
    "#222222", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C8C8C",
)  # fmt: skip
COLOURS = {"": BLACK, "a": BLUE, "c": VERMILION, "i": GREEN, "cor": PURPLE, "res": ORANGE, "prior": ORANGE}
MARKERS = {"": "o", "a": "s", "c": "^", "i": "D", "cor": "v", "res": "P", "prior": "p"}
BASELINES = {name: rival.title for name, rival in RIVALS.items()}
"""The scores that are no ensemble's variance."""
RIVAL_LOOKS = [(SKY, "d"), (PURPLE, "*"), (GREY, "*"), (GREY, "X"), (GREEN, "h"), (ORANGE, "<")]
"""The rivals take these in turn."""
NOISES = {"": "both noises", "a": "functional noise", "c": "kernel noise", "i": "interaction"}


class Labels(NamedTuple):
    """The words of one figure: its line of settings, the titles of ensembles and sets, and the sets it lacks."""

    line: str
    ensembles: Mapping[str, str]
    sets: Mapping[str, str]
    lacks: Sequence[str]


class Page(NamedTuple):
    """What a user may ask of a figure: its width in inches, the note under it, and a Matplotlib style sheet."""

    width: float | None = None
    caption: bool = True
    sheet: Path | None = None


USUAL_PAGE = Page()
_page = ContextVar("page", default=USUAL_PAGE)


@contextmanager
def applied(font_size: float = 8.0, page: Page = USUAL_PAGE) -> Iterator[None]:
    """Draw and save inside this. It ignores the user's matplotlibrc, so the bytes do not depend on it."""
    if page.width is not None and not LEAST_WIDTH <= page.width <= MOST_WIDTH:
        raise PredvarError(f"width: should be from {LEAST_WIDTH} to {MOST_WIDTH} inches, not {page.width:g}")
    own = _read_sheet(page.sheet) if page.sheet else {}
    font_size = own.get("font.size", font_size)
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
        "svg.hashsalt": "predvar",
    }
    before = _page.set(page)
    try:
        with mpl.rc_context():
            mpl.rcdefaults()
            mpl.rcParams.update(settings | own)
            yield
    finally:
        _page.reset(before)


def _read_sheet(path: Path) -> dict[Any, Any]:
    try:
        settings = mpl.rc_params_from_file(path, fail_on_error=True, use_default_template=False)
    except (OSError, ValueError) as error:
        raise PredvarError(f"{path}: cannot be read as a Matplotlib style sheet: {error}") from error
    if not settings:
        raise PredvarError(f"{path}: holds no Matplotlib setting, such as `font.size: 9`")
    return dict(settings)


def page_width(usual: float = WIDTH) -> float:
    """In inches: the width that was asked for, or else the figure's usual one."""
    return _page.get().width or usual


def narrower_than(inches: float) -> bool:
    """Whether a figure that needs this width has less. It then stacks its panels, and keeps the size of its text."""
    return page_width(math.inf) < inches


def noise(name: str) -> str:
    """The suffix of a model or term: `c` for `gd_c` and for `v_c`."""
    return name.partition("_")[2]


def look(name: str) -> dict[str, Any]:
    """The colour and marker of a model, term or baseline."""
    if name in BASELINES:
        colour, marker = RIVAL_LOOKS[list(BASELINES).index(name) % len(RIVAL_LOOKS)]
        return {"color": colour, "marker": marker}
    return {"color": COLOURS[noise(name)], "marker": MARKERS[noise(name)]}


def symbol(name: str) -> str:
    """`lin_a` or `v_cor`, typeset."""
    if name in BASELINES:
        return BASELINES[name]
    if noise(name) == "prior":
        return "random prior"
    if name.startswith("v_"):
        return rf"$V_\mathrm{{{noise(name)}}}$"
    return rf"$f^{{\,\mathrm{{{name.replace('_', '{-}')}}}}}$"


def plain(text: str) -> str:
    """A user's words, which Matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def width_axis(axes: Axes, widths: Sequence[int], most_labels: int = 6) -> None:
    """A logarithmic axis with a tick at each width. The largest always has a label."""
    ticks = sorted(set(widths))
    labelled = ticks[:: -math.ceil(len(ticks) / most_labels)]
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [str(width) if width in labelled else "" for width in ticks])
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
        counts = [
            f"{row[column]} of {row['members'] * row.get('replicates', 1)} ({place})"
            for row, place in zip(rows, places, strict=True)
        ]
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
    """An empty figure, with room below for its note. A width that was asked for replaces `width`."""
    size, width = mpl.rcParams["font.size"] - 1.5, page_width(width)
    lines = textwrap.wrap(note, int((width - 0.1) * 128 / size)) if _page.get().caption else []
    footer = 0.06 + len(lines) * size * 1.3 / 72
    figure = Figure(figsize=(width, height + footer))
    figure.set_layout_engine(
        "constrained", rect=(0, footer / (height + footer), 1, (height - 0.04) / (height + footer))
    )
    if lines:
        figure.text(0.008, 0.04 / (height + footer), plain("\n".join(lines)), size=size, color="#555555", va="bottom")
    return figure


def wrapped_rows(figure: Figure, rows: int, length: int, across: int) -> list[list[Axes]]:
    """Rows of `length` panels each, which break into lines of `across` panels."""
    lines = math.ceil(length / across)
    grid = figure.add_gridspec(rows * lines, across)
    return [
        [figure.add_subplot(grid[row * lines + i // across, i % across]) for i in range(length)] for row in range(rows)
    ]
