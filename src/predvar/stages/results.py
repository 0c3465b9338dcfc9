"""What train and predict jobs keep. The fields are the names in their files."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float

from predvar.settings.members import EnsembleSpec, TableSpec
from predvar.stages.task import Task
from predvar.store import arrays

Tree = dict[str, Any]
ByModel = dict[str, np.ndarray]

FINER = "gd_finer"
"""The plain member when it is trained a second time, with a smaller step and a tighter tolerance."""


@dataclass(frozen=True)
class GdMember:
    """One member after gradient descent. It keeps its `predictions`, or else its `weights` and `twins`."""

    losses: ByModel
    final_loss: ByModel
    unconverged: ByModel
    weights: dict[str, Tree] = field(default_factory=dict)
    twins: ByModel = field(default_factory=dict)
    predictions: ByModel = field(default_factory=dict)
    drift: float | None = None
    signals: dict[str, np.ndarray] = field(default_factory=dict)
    """Those of its expanded linear twin."""
    deficient: bool | None = None
    """Whether that twin's kernel has lower rank than the reference."""


@dataclass(frozen=True, kw_only=True)
class Known:
    """What is known of evaluation points without a model. Toy points have neither, and OOD points no `labels`."""

    norm: np.ndarray | None = None
    labels: np.ndarray | None = None


@dataclass(frozen=True)
class TrainedPredictions(Known):
    """Each model's members on one set of points, which of them missed the loss tolerance, and their final loss."""

    predictions: dict[str, Float[np.ndarray, "M n C"]]
    unconverged: dict[str, Bool[np.ndarray, " M"]] = field(default_factory=dict)
    loss: dict[str, Float[np.ndarray, " M"]] = field(default_factory=dict)
    gp: np.ndarray | None = None
    """The posterior variance of the NTK as a Gaussian process."""


@dataclass(frozen=True)
class ExpandedPredictions(Known):
    """The members' signals, from which the first-order terms follow, and the `mean` at infinite width."""

    predictions: dict[str, Float[np.ndarray, "M n C"]]
    mean: Float[np.ndarray, "n C"]


class LinearMembers(NamedTuple):
    """The members at one width, and which of them have a kernel of lower rank than the reference."""

    signals: dict[str, Float[np.ndarray, "M n C"]]
    deficient: Bool[np.ndarray, " M"]


@dataclass(frozen=True)
class LinearPredictions(Known):
    """A linear ensemble on one set of points. `limit` is its variance at infinite width."""

    limit: np.ndarray
    widths: dict[int, LinearMembers]
    ridge: float = 0.0

    def tree(self) -> Tree:
        widths = {f"h{h}": members.signals | {"deficient": members.deficient} for h, members in self.widths.items()}
        return {name: value for name, value in vars(self).items() if name != "widths"} | widths

    @classmethod
    def from_tree(cls, tree: Tree) -> Self:
        widths = {}
        for name in [name for name in tree if name.startswith("h")]:
            signals = tree.pop(name)
            widths[int(name.removeprefix("h"))] = LinearMembers(signals, signals.pop("deficient"))
        return cls(widths=widths, **tree)


def linear(spec: TableSpec, task: Task, ensemble: str) -> LinearPredictions:
    """A linear ensemble's predictions on the test points, in an experiment without OOD sets."""
    return LinearPredictions.from_tree(arrays.load(task.input(spec.predictions["test"]), f"ensembles/{ensemble}"))


def gd_members(task: Task, ensemble: EnsembleSpec, width: int) -> list[GdMember]:
    """What training kept of each member at one width."""
    stored = [(block, arrays.load(task.input(block.file))) for block in ensemble.blocks_at(width)]
    return [GdMember(**tree[str(member)]) for block, tree in stored for member in block.indices]


def unconverged(members: list[GdMember]) -> dict[str, int]:
    """How many members of each trained model missed the loss tolerance."""
    return {model: sum(bool(member.unconverged[model]) for member in members) for model in members[0].unconverged}
