"""The sections that an experiment's settings are made of. docs/configuration.md describes each key."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from predvar.settings.data import Standardise, ToyPoints, ToySet
from predvar.settings.fields import Amount, Count, Name, Replicates, Section, Whole, Width, Widths
from predvar.settings.members import Training
from predvar.settings.networks import NetworkSettings

Group = Annotated[list[Whole], Field(min_length=1)]


class Data(Section):
    name: Name
    train: Amount
    test: Amount = 64
    classes: Literal["auto", "all"] | tuple[Group, Group] = "auto"
    standardise: Standardise = "channel"

    @model_validator(mode="after")
    def _disjoint(self) -> Self:
        if isinstance(self.classes, tuple) and set(self.classes[0]) & set(self.classes[1]):
            raise ValueError("the two groups in `classes` overlap")
        return self


class Ensemble(NamedTuple):
    """One ensemble of an experiment, in the same shape whatever its kind."""

    data: Data | ToySet
    training: Training
    widths: list[int]
    members: int
    block: int
    replicates: int = 1
    fresh_data: bool = False
    swept: Mapping[str, str] = {}
    """Its value of each setting that the experiment sweeps."""
    drawn: bool = True
    """If not, it gives rows of claims only, and the figure does not name it."""

    @property
    def title(self) -> str:
        """What claims.csv calls it: its network, and its value of each swept key."""
        differences = [f"{key.rpartition('.')[2]}: {value}" for key, value in self.swept.items()]
        return ", ".join([self.training.network.title(self.widths[0]), *differences])


class Members(Section):
    members: Annotated[Whole, Field(ge=2, le=10_000_000)]
    block: Count = 256


class OneWidth(Members):
    width: Width

    def ensemble(self, data: Data | ToySet, training: Training) -> Ensemble:
        return Ensemble(data, training, [self.width], self.members, self.block)


class NetworkAtWidth(OneWidth):
    network: NetworkSettings = NetworkSettings()


class NetworkAtWidths(Members):
    network: NetworkSettings = NetworkSettings()
    widths: Widths

    def ensemble(self, data: Data | ToySet, training: Training) -> Ensemble:
        return Ensemble(data, training, self.widths, self.members, self.block)


class Entry(Section):
    """The settings of one experiment. Each kind's `Settings` derives from one of the three classes below."""

    least_members: ClassVar[int] = 2
    fits_slopes: ClassVar[bool] = False
    keeps_weights: ClassVar[bool] = True
    """If not, its train jobs make the predictions too, and it has no predict job."""
    typeset: ClassVar[bool] = False
    """Whether its figure's module also typesets the table, as Markdown and LaTeX."""

    def resolve(self) -> dict[str, Ensemble]:
        """Its ensembles, by name."""
        raise NotImplementedError


class ToyEntry(Entry):
    """On generated points. The config has one such section, under the kind's name."""

    def points(self) -> ToyPoints:
        """Where its members are evaluated."""
        raise NotImplementedError

    def data_title(self) -> str:
        raise NotImplementedError


class DataEntry(Entry):
    """On a data set. The config has any number of these, each with a name of its own."""

    all_classes: ClassVar[bool] = False
    """Whether `classes: auto` keeps every class of a built-in set."""

    data: Data
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] | None = None


class DetectionEntry(DataEntry):
    """On a data set, and evaluated on OOD sets too."""

    least_members = 3

    ood: list[Name] | None = None
    replicates: Replicates = 1
    fresh_data: bool = False
    keep_predictions: bool = True

    def replicated(self, ensemble: Ensemble, replicates: int | None = None) -> Ensemble:
        """With the experiment's replicates, unless the ensemble has a number of its own."""
        return ensemble._replace(replicates=replicates or self.replicates, fresh_data=self.fresh_data)
