"""The words, colour and marker of each model, term and baseline.

All of them follow from `CONSTRUCTIONS` and `BASELINES`, so a new entry there is drawn with no change here.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle
from typing import NamedTuple

from matplotlib.lines import Line2D

from predvar.analysis.predictions import FINER, INTERACTION, NONE
from predvar.analysis.scoring import BASELINES
from predvar.choices.constructions import CONSTRUCTIONS
from predvar.plots.style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION, plain

LINEAR = "lin"
TRAINERS = (LINEAR, "gd", "sgd")


class Stroke(NamedTuple):
    """How strongly a series is drawn. `band` is the opacity of its interval, and 0 leaves the interval out."""

    width: float = 1.1
    dashes: str = "-"
    size: float = 3.6
    hollow: bool = False
    band: float = 0.16


FULL, HOLLOW = Stroke(), Stroke(hollow=True)
CONTROL = Stroke(width=0.8, size=3.0, hollow=True, band=0.12)
REFERENCE = Stroke(width=0.9, dashes="--", size=2.2, band=0)
"""A baseline that stands beside the ensembles, for comparison."""


class Series(NamedTuple):
    """One model, term or baseline, as figures and typeset tables show it."""

    words: str
    colour: str = GREY
    marker: str = "o"
    symbol: str = ""
    """The name in the paper's notation, as mathematics between dollar signs."""
    stroke: Stroke = FULL
    trainer: str = NONE
    is_baseline: bool = False
    drawn: bool = True
    """Whether figures show the series without being asked to."""

    @property
    def label(self) -> str:
        return f"{plain(self.words)} {self.symbol}".strip()

    def handle(self, label: str | None = None, joined: bool = True) -> Line2D:
        """The series' entry in a legend."""
        return Line2D(
            [],
            [],
            label=self.label if label is None else label,
            color=self.colour,
            marker=self.marker,
            ls=self.stroke.dashes if joined else "",
            lw=self.stroke.width,
            ms=self.stroke.size,
            mfc="white" if self.stroke.hollow else self.colour,
        )


Looks = Mapping[str, Series]
"""The series of one figure by their keys, in the order of its legend."""

SOURCES = {"plain": "both noises", "a": "functional noise", "c": "kernel noise"}
"""The paper's three constructions, and the noise that each keeps."""
TERMS = {
    "v_a": Series(SOURCES["a"], BLUE, "s", r"$V_\mathrm{a}$"),
    "v_c": Series(SOURCES["c"], VERMILION, "^", r"$V_\mathrm{c}$"),
    "v_i": Series("interaction", GREEN, "D", r"$V_\mathrm{i}$"),
    "v_cor": Series("correlation", PURPLE, "v", r"$V_\mathrm{cor}$"),
    "v_res": Series("remainder", ORANGE, "P", r"$V_\mathrm{res}$"),
}
CONSTRUCTION_MARKS = {"plain": (BLACK, "o"), "a": (BLUE, "s"), "c": (VERMILION, "^"), "unpaired": ("#707070", "D")}
BASELINE_MARKS = {
    "nearest_cosine": (ORANGE, "o"),
    "max_output": (PURPLE, "s"),
    "max_probability": (SKY, "s"),
    "limit": (BLACK, "d"),
}
SPARE_COLOURS = (GREEN, "#882255", "#999933", "#332288", "#44AAAA", "#8C510A", GREY)
"""An entry without a mark of its own takes the next of these."""


def _symbol(trainer: str, suffix: str = "") -> str:
    return rf"$f^{{\,\mathrm{{{'{-}'.join(filter(None, [trainer, suffix]))}}}}}$"


def _ensembles() -> Iterator[tuple[str, Series]]:
    spare = zip(cycle(SPARE_COLOURS), cycle("phPv"))
    for name, construction in CONSTRUCTIONS.items():
        colour, marker = CONSTRUCTION_MARKS.get(name) or next(spare)
        stroke = CONTROL if construction.is_control else FULL
        for trainer in TRAINERS:
            symbol = _symbol(trainer, "" if name == "plain" else name) if name in SOURCES else ""
            look = Series(construction.title, colour, marker, symbol, stroke, trainer, drawn=construction.drawn)
            yield construction.model(trainer), look


def _baselines() -> Iterator[tuple[str, Series]]:
    spare = zip(cycle(SPARE_COLOURS[::-1]), cycle("X<>h*"))
    for name, scorer in BASELINES.items():
        colour, marker = BASELINE_MARKS.get(name) or next(spare)
        yield name, Series(scorer.title, colour, marker, is_baseline=True, drawn=scorer.drawn)


def _known() -> dict[str, Series]:
    others = {
        FINER.name: Series("finer descent", BLACK, trainer=FINER.trainer),
        INTERACTION.name: Series("interaction only", GREEN, "D", _symbol(LINEAR, "i"), trainer=LINEAR, drawn=False),
    }
    return dict(_ensembles()) | others | TERMS | dict(_baselines())


def looks(names: Iterable[str]) -> dict[str, Series]:
    """The series with these names: each twin before its trained ensemble, then the terms, then the baselines.

    A name that this predvar does not know, as in a run from a fork with a further score, stands for itself.
    """
    known, asked = _known(), dict.fromkeys(names)
    unknown = {name: Series(name, drawn=False) for name in asked if name not in known}
    return {name: look for name, look in known.items() if name in asked} | unknown


def named(name: str) -> Series:
    return looks([name])[name]


def with_twins(models: Looks) -> dict[str, Series]:
    """The series of a table of trained ensembles. A linear model is a twin there: hollow, and drawn only on request."""
    return {
        name: look._replace(words=f"{look.words}, twin", stroke=HOLLOW, drawn=False) if look.trainer == LINEAR else look
        for name, look in models.items()
    }


def by_source(trainer: str) -> dict[str, Series]:
    """The paper's models under one trainer, each named after the noise that it keeps."""
    words = {CONSTRUCTIONS[name].model(trainer): source for name, source in SOURCES.items()}
    if trainer == INTERACTION.trainer:
        words[INTERACTION.name] = TERMS["v_i"].words
    return {name: look._replace(words=words[name]) for name, look in looks(words).items()}
