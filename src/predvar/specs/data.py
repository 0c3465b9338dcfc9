"""Which points a job trains on, and at which it evaluates."""

from typing import Literal

from predvar.specs.fields import Amount, Section

Standardise = Literal["channel", "image", "none"]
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
    """A square of `grid` x `grid` points in the plane, followed by the probes of the geometry claims."""

    grid: int
    extent: float
    probed: list[ToySet] | None = None
    """The sets that the probes are for. Older records lack this, and have 18 probes around the star."""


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
