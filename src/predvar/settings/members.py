"""What the train, predict, score and decompose stages are told."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from predvar.settings.data import Points, SetPoints, Subset, ToySet
from predvar.settings.fields import Section


def _of_its_trainer(training: Any) -> Any:
    """A trainer's settings are imported by name, so that they count in the code digests of its own jobs alone."""
    if not isinstance(training, dict):
        return training
    trainer = training["trainer"]
    return resolve_name(f"predvar.settings.{trainer}:{trainer.capitalize()}Training").model_validate(training)


if TYPE_CHECKING:
    from predvar.settings.expansion import ExpansionTraining
    from predvar.settings.gd import GdTraining
    from predvar.settings.linear import LinearTraining
    from predvar.settings.sgd import SgdTraining

    Training = LinearTraining | ExpansionTraining | GdTraining | SgdTraining
else:
    Training = Annotated[SerializeAsAny[Section], BeforeValidator(_of_its_trainer)]


class TrainSpec(Section):
    """One block of members at one width."""

    key: str
    """Where the experiment stands in the config, for messages."""
    data: Subset | ToySet
    training: Training
    width: int
    seed: int
    members: tuple[int, int]
    """The first and the last."""
    evaluate: Points | None = None
    """If given, the block keeps its predictions at these points, and no weights."""

    @property
    def indices(self) -> range:
        return range(self.members[0], self.members[1] + 1)


class Block(Section):
    """The file of a train job."""

    file: str
    width: int
    members: tuple[int, int]

    @property
    def indices(self) -> range:
        return range(self.members[0], self.members[1] + 1)


class EnsembleSpec(Section):
    """All members of one replicate of an ensemble, at each of its widths."""

    data: Subset | ToySet
    training: Training
    widths: list[int]
    members: int
    seed: int
    blocks: list[Block]
    swept: dict[str, str] = {}  # noqa: RUF012 (pydantic copies it)
    """Its value of each setting that the experiment sweeps."""

    def blocks_at(self, width: int) -> list[Block]:
        return [block for block in self.blocks if block.width == width]


class PredictSpec(Section):
    """All ensembles of an experiment without OOD sets, on its test points."""

    ensembles: dict[str, EnsembleSpec]
    evaluate: Points


class ScoreSpec(Section):
    """One replicate of an OOD experiment, on `test` and on each OOD set."""

    ensemble: EnsembleSpec
    sets: dict[str, SetPoints]
    keep_predictions: bool
    baselines: list[str]
    with_members: bool = True
    """If not, the job scores only baselines that need no members."""


class Group(Section):
    """One ensemble of a table. `stem` is its name without what a sweep adds."""

    stem: str
    constructions: list[str]
    baselines: list[str]
    replicates: list[list[str]]
    """For each replicate, the names of its parts in `TableSpec.ensembles`. A part is what one job scores."""
    drawn: bool = True
    """If not, it gives rows of claims only."""


class TableSpec(Section):
    """`evaluate` describes the points of `test`.

    An OOD experiment has the `scores` file of each part, on these `sets`. Any other has the file of its
    `predictions`, unless its train jobs have made those, and each of its ensembles is a single part of the same name.
    """

    ensembles: dict[str, EnsembleSpec]
    groups: dict[str, Group]
    seed: int
    evaluate: Points
    predictions: dict[str, str]
    scores: dict[str, str]
    sets: list[str]

    def first_part(self, group: str) -> EnsembleSpec:
        """The parts of an ensemble share their sizes, their network and the way that they are trained."""
        return self.ensembles[self.groups[group].replicates[0][0]]
