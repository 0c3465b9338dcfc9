"""Which file a prepare job reads, which points a job trains on, and at which it evaluates."""

from typing import Annotated, Literal

from pydantic import Field

from predvar.settings.fields import Amount, Count, Section

Standardise = Literal["channel", "image", "sphere", "none"]
Groups = tuple[list[int], list[int]]
"""The two groups of classes that a task tells apart."""


class Subset(Section):
    """`train` examples of a prepared set, after the first `skip`. Without `groups`, every class is kept."""

    file: str
    train: Amount
    groups: Groups | None = None
    standardise: Standardise
    skip: int = 0


OwnPoints = list[tuple[float, float, float]]
"""Each point's two coordinates, and its target."""


class ToySet(Section):
    """A set that `data/toy.py` knows by name, or the user's own points in the plane."""

    toy: str | OwnPoints

    @property
    def title(self) -> str:
        if not isinstance(self.toy, str):
            return "own points"
        if self.toy.startswith("random"):
            return f"random set {self.toy.removeprefix('random') or 1}"
        return f"the {self.toy}"


class SetPoints(Section):
    """The first `test` examples of a prepared set. A `familiar` one is the training set's own test split."""

    file: str
    test: Amount
    familiar: bool


class Grid(Section):
    """A square of `grid` x `grid` points in the plane, then the probes of the geometry claims, then the cuts."""

    grid: int
    extent: float
    probed: list[ToySet] = []  # noqa: RUF012 (pydantic copies it)
    """The sets that the probes are for."""
    cut: ToySet | None = None
    """The set that the cuts pass through."""


class Line(Section):
    """`points` values of a single input, from -`extent` to `extent`."""

    points: int
    extent: float


class Sweeps(Section):
    """`probes` points on half a circle, and as many along a line."""

    probes: int
    radius: float


ToyPoints = Grid | Line | Sweeps
Points = SetPoints | ToyPoints


class Reading(Section):
    """How a user's own file is read. Evaluation files take their target, task and header from the training file."""

    target: str | None = None
    task: Literal["auto", "classify", "regress"] = "auto"
    ignore: list[str] = []  # noqa: RUF012 (pydantic copies it)
    size: Annotated[Count, Field(le=4_096)] | None = None
    no_header: bool = False
    drop_missing: bool = False
    encoding: str | None = None
    sep: str | None = None
    missing: list[str] | None = None
    """Codes for a missing value. Numbers add to the usual ones, and any other list replaces them."""
    keep: list[str] | None = None
    """Columns whose values are real, though they look like row numbers or codes."""


WEIGHTS = "weights"


class PrepareSpec(Section):
    """One split of a built-in set or, with a `path`, of a user's own. The split `WEIGHTS` is a pretrained network's."""

    name: str
    split: str
    first: int | None = None
    """Only this many examples from the start of the file."""
    path: str | None = None
    options: Reading | None = None
    hold_out: bool | None = None
    """Whether the training file gives the test split too."""
    like: str | None = None
    """The prepared training set whose form this one takes."""
    labelled: bool | None = None

    @property
    def module(self) -> str:
        """The stage that prepares it."""
        if self.split == WEIGHTS:
            return "predvar.stages.prepare_weights"
        return "predvar.stages.prepare_own" if self.path or self.like else "predvar.stages.prepare"


class FeaturesSpec(Section):
    """The features of `count` images of a prepared set, among those of the `groups`, after the first `skip`."""

    network: str
    weights: str
    file: str
    count: Amount
    groups: Groups | None = None
    skip: int = 0
