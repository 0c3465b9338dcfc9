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


class ToySet(Section):
    toy: Literal["point", "star"]

    @property
    def title(self) -> str:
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


class Sweeps(Section):
    """`probes` points on half a circle, and as many along a line."""

    probes: int
    radius: float


ToyPoints = Grid | Sweeps
Points = SetPoints | ToyPoints
