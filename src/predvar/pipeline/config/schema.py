"""The settings of a run. docs/configuration.md describes each key."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import ConfigDict, Field, create_model, model_validator

from predvar.data.catalogue import CATALOGUE
from predvar.experiments.experiment import Experiment
from predvar.experiments.kind import KINDS, Kind
from predvar.experiments.sections import DetectionEntry, Entry
from predvar.settings.data import WEIGHTS, Reading
from predvar.settings.fields import Amount, Count, Name, Positive, Real, Section, Seed
from predvar.settings.present import Plot
from predvar.wording import nearest, suggestion

PRESETS = ("quick", "default", "study", "paper")
MOST_TRAIN_JOBS = 20_000


class OwnSet(Reading):
    train: str | None = None
    test: str | None = None
    title: str | None = None

    @property
    def reading(self) -> Reading:
        return Reading(**self.model_dump(include=set(Reading.model_fields)))

    @model_validator(mode="after")
    def _has_a_file(self) -> Self:
        if not (self.train or self.test):
            raise ValueError("needs a `train` or a `test` file")
        return self


class Compute(Section):
    threads: Count = 1
    gpu: bool = False
    memory_gb: Positive | None = None
    checkpoint_seconds: Real = 60.0


class RunSettings(Section):
    """`Config` adds a key for each kind of experiment."""

    model_config = ConfigDict(serialize_by_alias=True)

    preset: Literal["quick", "default", "study", "paper"] = "default"
    run: Name = "default"
    seed: Seed = 0
    require_all: bool = False
    reuse: Name | None = None
    chosen: Annotated[list[str] | None, Field(alias="experiments", min_length=1)] = None
    plot: Plot = Plot()
    compute: Compute = Compute()
    embedded_mnist: bool = True
    svhn_pool: Amount = 5000
    datasets: dict[Name, OwnSet] = Field(default_factory=dict)
    ood_sets: dict[Name, list[Name]] = Field(default_factory=dict)

    def experiments(self) -> dict[str, Experiment]:
        """Those that the run has, by name, in the order of the report."""
        return {name: each for name, each in self._described().items() if name in (self.chosen or [name])}

    def _described(self) -> dict[str, Experiment]:
        titles = {name: entry.title for name, entry in CATALOGUE.items()}
        titles |= {name: own.title or name for name, own in self.datasets.items()}
        found = [Experiment(kind, key, entry, self._ood_of(entry), titles) for kind, key, entry in self._entries()]
        return {experiment.name: experiment for experiment in found}

    def _entries(self) -> Iterator[tuple[Kind, str, Entry]]:
        for kind in KINDS:
            section = getattr(self, kind.section)
            if not kind.is_toy:
                yield from ((kind, f"{kind.name}.{name}", entry) for name, entry in section.items())
            elif section:
                yield kind, kind.name, section

    def _ood_of(self, entry: Entry) -> list[str]:
        """An experiment's own list of OOD sets, or else that of its training set."""
        if not isinstance(entry, DetectionEntry):
            return []
        return self.ood_sets.get(entry.data.name, []) if entry.ood is None else entry.ood

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if taken := sorted(self.datasets.keys() & {*CATALOGUE, "train", "test", WEIGHTS}):
            raise ValueError(f"datasets.{taken[0]}: that name is taken, so choose another")
        for name, sets in self.ood_sets.items():
            self._check_sets(f"ood_sets.{name}", [name, *sets])
        described = self._described()
        for name in self.chosen or ():
            if name not in described:
                raise ValueError(f"experiments: there is no experiment {name!r}; {suggestion(name, described)}")
        experiments = self.experiments().values()
        for experiment in experiments:
            if experiment.data:
                self._check_data(experiment, experiment.data.name)
            _check_ensembles(experiment)
        _check_jobs(experiments)
        return self

    def _check_sets(self, key: str, names: list[str]) -> None:
        known = [*CATALOGUE, *self.datasets]
        for name in names:
            if name not in known:
                raise ValueError(f"{key}: there is no data set {name!r}; the nearest is {nearest(name, known)!r}")
        if len(set(names)) < len(names):
            raise ValueError(f"{key}: an OOD set is listed twice, or is the training set")

    def _check_data(self, experiment: Experiment, name: str) -> None:
        self._check_sets(experiment.key, [name, *experiment.ood])
        trainable = self.datasets[name].train if name in self.datasets else "train" in CATALOGUE[name].sizes
        if not trainable:
            raise ValueError(f"{experiment.key}.data.name: {name} has no training split")
        if isinstance(experiment.entry, DetectionEntry) and not experiment.ood:
            raise ValueError(f"{experiment.key}.ood: name at least one OOD set")


def _check_ensembles(experiment: Experiment) -> None:
    least = experiment.entry.least_members
    for name, ensemble in experiment.ensembles.items():
        place = experiment.place(name)
        if ensemble.members < least:
            raise ValueError(f"{place}.members: an interval that leaves one member out needs at least {least}")
        if experiment.entry.fits_slopes and len(ensemble.widths) < 2:
            raise ValueError(f"{place}.widths: a slope needs at least two widths")
        if experiment.kind.is_toy and ensemble.training.network.architecture.needs_images:
            raise ValueError(f"{place}.network.kind: points in the plane need an mlp")


def _check_jobs(experiments: Iterable[Experiment]) -> None:
    jobs = {
        experiment.trained_as: sum(
            each.replicates * len(each.widths) * -(-each.members // each.block)
            for each in experiment.ensembles.values()
        )
        for experiment in experiments
    }
    if sum(jobs.values()) > MOST_TRAIN_JOBS:
        raise ValueError(
            f"{max(jobs, key=jobs.__getitem__)}: the run would have {sum(jobs.values()):,} train jobs, over the limit "
            f"of {MOST_TRAIN_JOBS:,}: raise `block`, or lower `members` or `replicates`"
        )


def _field(kind: Kind) -> Any:
    """The type and default of a kind's key: one optional section for a toy, and else named entries."""
    section: Any = kind.settings
    return (section | None, None) if kind.is_toy else (dict[Name, section], {})


if TYPE_CHECKING:
    Config = RunSettings
else:
    Config = create_model(
        "Config", __base__=RunSettings, **{kind.name: _field(kind) for kind in KINDS if not kind.reuses}
    )


def types_at(place: Sequence[str], annotation: Any = Config) -> Iterator[Any]:
    """The types that the schema allows at a path of keys and list positions."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (dict, list, tuple) and place:
        yield from types_at(place[1:], arguments[1] if origin is dict else arguments[0])
    elif origin not in (None, dict, list, tuple):
        for option in arguments:
            yield from types_at(place, option)
    elif not place:
        yield annotation
    elif is_section(annotation) and place[0] in keys_of(annotation):
        yield from types_at(place[1:], keys_of(annotation)[place[0]])


def keys_of(section: type[Section]) -> dict[str, Any]:
    """A section's keys as a config file spells them, with their types."""
    return {field.alias or name: field.annotation for name, field in section.model_fields.items()}


def is_section(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Section)
