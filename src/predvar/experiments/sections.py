"""The sections that an experiment's settings are made of. docs/configuration.md describes each key."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from predvar.analysis.scoring import BASELINES, Scorer
from predvar.choices.pretrained import PRETRAINED
from predvar.settings.data import Standardise, ToyPoints, ToySet
from predvar.settings.fields import Amount, Count, Name, Replicates, Section, Whole, Width, Widths, one_of
from predvar.settings.members import Training
from predvar.settings.networks import NetworkSettings

Group = Annotated[list[Whole], Field(min_length=1)]


class Data(Section):
    name: Name
    train: Amount
    test: Amount = 64
    classes: Literal["auto", "all"] | tuple[Group, Group] = "auto"
    standardise: Standardise = "channel"
    features: Annotated[str, one_of(PRETRAINED)] | None = None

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
    baselines: tuple[str, ...] = ()
    """In an OOD experiment: the entries of `BASELINES` that its table lists."""
    stem: str = ""
    """In a sweep: its name without the swept values."""
    remark: str = ""
    """What sets a control apart, if its network's title does not say."""

    @property
    def title(self) -> str:
        """What claims.csv calls it: its network, and its value of each swept key."""
        differences = [f"{key.rpartition('.')[2]}: {value}" for key, value in self.swept.items()]
        return ", ".join([self.training.network.title(self.widths[0]), *differences, *filter(None, [self.remark])])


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
    """Whether a build also writes its table as Markdown and LaTeX."""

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
    baselines: list[Annotated[str, one_of(BASELINES)]] | None = None
    """Of these, each ensemble gets those that apply to it. None stands for all."""

    def replicated(self, ensemble: Ensemble, replicates: int | None = None) -> Ensemble:
        """The ensemble with the experiment's baselines, and with its replicates unless it has a number of its own."""
        asked = BASELINES if self.baselines is None else self.baselines
        baselines = tuple(name for name in BASELINES if name in asked and _applies(BASELINES[name], ensemble.training))
        return ensemble._replace(
            replicates=replicates or self.replicates, fresh_data=self.fresh_data, baselines=baselines
        )


def _applies(baseline: Scorer, training: Training) -> bool:
    """Whether ensembles that are trained in this way have what the score takes."""
    is_trained = training.trainer in ("gd", "sgd")
    has = {
        "inputs": True,
        "kernel": training.network.ntk is not None,
        "outputs": is_trained and not training.gives_probabilities,
        "logits": training.gives_probabilities,
        "probabilities": training.gives_probabilities,
    }
    return has[baseline.takes] and training.trainer in baseline.trainers
