"""What the plot, claims and report stages are told."""

from typing import Annotated, Any, NamedTuple

from pydantic import Field

from predvar.analysis.statements import Claim
from predvar.settings.fields import Real, Section, Whole


class Plot(Section):
    dpi: Annotated[Whole, Field(ge=30, le=1200)] = 200
    font_size: Annotated[Real, Field(ge=4, le=14)] = 8.0


class ClaimRow(Section):
    """One row of claims.csv. Its estimate will be under `key` in the evidence `file`."""

    claim: str
    setting: str
    statistic: str
    experiment: str
    ensemble: str
    training: str
    key: str
    subject: str = ""
    """The model or term that the row is about."""
    ood: str = ""
    replicates: int = 1

    @property
    def file(self) -> str:
        return f"evidence/{self.experiment}.json"


class ClaimsSpec(Section):
    claims: list[Claim]
    rows: list[ClaimRow]


class About(Section):
    """What a figure says of one ensemble.

    `title` is in parts: its network, and then what a sweep has set. `facts` are its data and sizes. The ensembles of a
    `family` differ only in the number that the figure is drawn against, which for this one is `position`.
    """

    title: list[str]
    facts: list[str]
    convolutional: bool
    depth: int
    family: str
    position: float | None = None
    swept: list[str] = []  # noqa: RUF012 (pydantic copies it)
    """The ensemble's value of each setting that the experiment sweeps, in words."""


class PlotSpec(Section):
    """`line` states the settings. `ensembles` and `sets` give titles, and `lacks` those of the missing sets."""

    name: str
    kind: str
    line: str
    ensembles: dict[str, str]
    sets: dict[str, str]
    lacks: list[str]
    plot: Plot
    about: dict[str, About]
    abridged: bool = False
    """Whether `about` holds no more than `line` and `ensembles` do, so that the run's settings may say more."""
    axis: str | None = None
    """The swept number that the figure is drawn against, in words."""
    axis_key: str | None = None
    """The setting behind `axis`, such as `sgd.learning_rate`."""
    comparisons: ClaimsSpec | None = None
    """The rows of claims.csv whose outcomes a typeset table gives."""


class FigureEntry(Section):
    """What the report says of one figure."""

    caption: str
    line: str
    lacks: list[str]
    settings: dict[str, Any]


class ReportSpec(Section):
    """A `linked` report points to the figures and tables beside it, where another embeds them."""

    run: str = ""
    linked: bool = False
    preset: str
    seed: int
    claims: list[Claim]
    figures: dict[str, FigureEntry]
    left_out: list[str]
    unbuilt: tuple[str, ...] = ()
    """The experiments that a published piece of a run does not have yet."""


class Test(NamedTuple):
    """One row of claims.csv. `subject` is the term or model that it is about, and `ood` the set."""

    claim: Claim
    statistic: str
    subject: str = ""
    ood: str = ""
