"""The style that all figures share: the palette, the page, the legend and the note under the panels."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.transforms import blended_transform_factory

from predvar.errors import PredvarError
from predvar.plots.layout import RepeatableLayout
from predvar.settings.captions import shared
from predvar.settings.present import About

WIDTH = 7.2
"""Inches: the text width of a two-column page."""

LEAST_WIDTH, MOST_WIDTH = 3, 40
FILLED = 0.93
"""The share of the width that a line of text may take. Text saved outside `applied` is hinted, and so wider."""

# Okabe and Ito's colour-blind-safe palette.
BLACK, BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, GREY = (
    "#222222", "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C8C8C",
)  # fmt: skip
SHADE, FAINT_TEXT = "#F1F1F1", "#555555"


class Outcome(NamedTuple):
    """A paired difference as claims.csv has it."""

    value: float
    low: float
    high: float
    word: str


class Labels(NamedTuple):
    """The words of one figure: its line of settings, the titles of ensembles and sets, and the sets it lacks."""

    line: str
    ensembles: Mapping[str, str]
    sets: Mapping[str, str]
    lacks: Sequence[str]
    name: str = ""
    about: Mapping[str, About] = {}
    axis: str | None = None
    """The swept number to draw against, in words. Each ensemble's value of it is its `position` in `about`."""
    axis_key: str | None = None
    """The setting behind `axis`, such as `sgd.learning_rate`."""
    asked: Mapping[str, Sequence[str]] = {}
    """The values that a user picked, by column. The table holds no others, and the figure shows all of these."""
    outcomes: Mapping[tuple[str, str, str, str], Outcome] = {}
    """By claim, ensemble, model and set."""

    def short(self, ensemble: str) -> str:
        """The parts of an ensemble's title that the other titles lack. A lone ensemble has none."""
        common = shared([title.split(", ") for title in self.ensembles.values()])
        return ", ".join(part for part in self.ensembles[ensemble].split(", ") if part not in common)


class Page(NamedTuple):
    """What a user may ask of a figure: its width in inches, the note under it, and a Matplotlib style sheet."""

    width: float | None = None
    caption: bool = True
    sheet: Path | None = None


USUAL_PAGE = Page()
_page = ContextVar("page", default=USUAL_PAGE)


@contextmanager
def applied(font_size: float = 8.0, page: Page = USUAL_PAGE) -> Iterator[None]:
    """Apply the style while a figure is drawn and saved. The user's matplotlibrc has no effect on the result."""
    if page.width is not None and not LEAST_WIDTH <= page.width <= MOST_WIDTH:
        raise PredvarError(f"width: should be from {LEAST_WIDTH} to {MOST_WIDTH} inches, not {page.width:g}")
    sheet = _read_sheet(page.sheet) if page.sheet else {}
    font_size = sheet.get("font.size", font_size)
    sizes = ("font.size", "axes.labelsize", "axes.titlesize")
    small = ("xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize")
    settings = {
        **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), ".15"),
        **dict.fromkeys(sizes, font_size),
        **dict.fromkeys(small, font_size - 1),
        **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width", "grid.linewidth"), 0.6),
        **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
        **dict.fromkeys(("xtick.minor.size", "ytick.minor.size"), 1.2),
        **dict.fromkeys(("axes.spines.top", "axes.spines.right", "legend.frameon"), False),
        "font.sans-serif": ["DejaVu Sans"],
        "axes.axisbelow": True,
        "lines.solid_capstyle": "round",
        "grid.color": "#E8E8E8",
        "lines.linewidth": 1.1,
        "lines.markersize": 3.6,
        "lines.markeredgewidth": 0.8,
        # Hinting would make the width of a text depend on the resolution.
        "text.hinting": "no_hinting",
        "pdf.fonttype": 42,
        "svg.hashsalt": "predvar",
    }
    before = _page.set(page)
    try:
        with mpl.rc_context():
            mpl.rcdefaults()
            mpl.rcParams.update(settings | sheet)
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
    """The width in inches that the user asked for, or else the figure's usual width."""
    return _page.get().width or usual


def narrower_than(inches: float) -> bool:
    """Whether the user asked for a narrower figure. Panels are then stacked, and text keeps its size."""
    return page_width(math.inf) < inches


def plain(text: str) -> str:
    """A user's words, which Matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def width_axis(axes: Axes, widths: Sequence[int], most_labels: int = 6) -> None:
    """A logarithmic axis with a tick at each width. The largest always has a label."""
    axes.set_xscale("log", base=2)
    label_some(axes, sorted(set(widths)), most_labels)
    axes.set_xlabel("width $h$")


def label_some(axes: Axes, ticks: Sequence[float], most_labels: int) -> None:
    """Ticks on the x axis, and labels on some of them: evenly counted from the last, with both ends among them."""
    counted = ticks[:: -math.ceil(len(ticks) / most_labels)]
    labelled = [*counted[:-1], ticks[0]]
    axes.set_xticks(ticks, [f"{tick:.7g}" if tick in labelled else "" for tick in ticks])
    axes.set_xticks([], minor=True)


def wrapped(text: str, inches: float, **font: Any) -> list[str]:
    """The text in lines of at most this width. No line ends within "h = 256" or "95 %"."""
    properties, lines, used = FontProperties(**font), list[str](), math.inf
    for word in re.split(r"(?<!=) (?![=%])", text):
        length = text_to_path.get_text_width_height_descent(f"{word} ", properties, ismath=False)[0] / 72
        if used + length > inches:
            lines.append(word)
            used = length
        else:
            lines[-1] += f" {word}"
            used += length
    return lines


def canvas(height: float, note: str, width: float = WIDTH) -> Figure:
    """An empty figure, with room below for its note. A width that was asked for replaces `width`."""
    size, width = mpl.rcParams["font.size"] - 1.5, page_width(width)
    lines = wrapped(note, FILLED * width, size=size) if _page.get().caption else []
    footer = 0.06 + len(lines) * size * 1.3 / 72
    layout = RepeatableLayout(rect=(0, footer / (height + footer), 1, (height - 0.04) / (height + footer)))
    figure = Figure(figsize=(width, height + footer), layout=layout)
    if lines:
        figure.text(0.008, 0.04 / (height + footer), plain("\n".join(lines)), size=size, color=FAINT_TEXT, va="bottom")
    return figure


def columns(count: int, inches_each: float, margin: float = 0) -> int:
    """How many of `count` panels stand side by side, in lines of even length. `margin` is inches that they lack."""
    fitting = max(int((page_width() - 0.45 - margin) / inches_each), 1)
    return math.ceil(count / math.ceil(count / fitting))


def folded(text: str, inches: float) -> str:
    """Bold text in lines of at most this width."""
    return "\n".join(wrapped(text, inches, weight="bold"))


def heading(axes: Axes, text: str) -> None:
    """The name of a row of panels, at the figure's left edge and above the title of the row's first."""
    lines = folded(text, FILLED * axes.figure.bbox.width / axes.figure.dpi)
    title_lines = len(axes.get_title().splitlines())
    rise = 3 + title_lines * 1.25 * mpl.rcParams["font.size"] + 4 * bool(title_lines)
    place: dict[str, Any] = {"xytext": (0, rise), "textcoords": "offset points", "va": "bottom"}
    edge = blended_transform_factory(axes.figure.transSubfigure, axes.transAxes)
    axes.annotate(plain(lines), (0.008, 1), xycoords=edge, weight="bold", **place).set_in_layout(False)
    # The layout must leave room for its height, and none for its width.
    axes.annotate("\n".join(" " for _ in lines.split("\n")), (0.5, 1), xycoords="axes fraction", **place)


def legend(figure: Figure, handles: Sequence[Artist]) -> None:
    """Put a legend above the panels, in as few lines as fit. The figure grows by the legend's height."""
    for lines in range(1, len(handles) + 1):
        across = math.ceil(len(handles) / lines)
        spacing = {"columnspacing": 1.1, "handlelength": 1.3, "handletextpad": 0.4, "labelspacing": 0.25}
        drawn = figure.legend(handles=handles, loc="outside upper center", ncols=across, borderpad=0, **spacing)
        box = drawn.get_window_extent()
        if across == 1 or box.width < FILLED * figure.bbox.width:
            break
        drawn.remove()
    engine, before = figure.get_layout_engine(), figure.get_figheight()
    assert engine
    figure.set_figheight(after := before + box.height / figure.dpi + 0.08)
    _, bottom, _, height = engine.get()["rect"]
    figure.set_layout_engine(RepeatableLayout(rect=(0, bottom * before / after, 1, 1 - (1 - height) * before / after)))
    for note in figure.texts:
        note.set_y(note.get_position()[1] * before / after)
