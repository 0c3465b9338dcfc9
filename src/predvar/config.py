"""The settings of a run. docs/configuration.md describes each key."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from predvar.data.catalogue import CATALOGUE
from predvar.wording import nearest

PRESETS = ("quick", "default", "paper")
TOYS = ("toy_variance", "toy_theory", "toy_trained")
FAMILIES = ("width_scaling", "ood_width", "survival", "ood_trained", "ood_sgd")


def _no_bool(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def _ascending(values: list[int]) -> list[int]:
    if values != sorted(set(values)):
        raise ValueError("should ascend, without repeats")
    return values


Whole = Annotated[int, BeforeValidator(_no_bool), Field(ge=0)]
Count = Annotated[Whole, Field(ge=1)]
Real = Annotated[float, BeforeValidator(_no_bool), Field(ge=0, allow_inf_nan=False)]
Positive = Annotated[Real, Field(gt=0)]
Fraction = Annotated[Real, Field(lt=1)]
Amount = Count | Literal["all"]
Widths = Annotated[list[Count], Field(min_length=1), AfterValidator(_ascending)]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]
Group = Annotated[list[Whole], Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Network(Section):
    kind: Literal["mlp", "cnn"] = "mlp"
    depth: Count = 2
    activation: Literal["relu", "softplus", "erf"] = "relu"
    stride: Count = 2
    sigma_w: Positive = 2**0.5
    sigma_b: Real = 1.0


class Classifier(Section):
    kind: Literal["mlp", "cnn", "wrn"] = "cnn"
    depth: Count = 3
    dropout: Fraction = 0.0

    @model_validator(mode="after")
    def _whole_blocks(self) -> Self:
        if self.kind == "wrn" and (self.depth < 10 or self.depth % 6 != 4):
            raise ValueError(f"the depth of a wide ResNet is 10, 16, 22, 28 and so on, not {self.depth}")
        return self


class Data(Section):
    name: Name
    train: Amount
    test: Amount = 64
    classes: Literal["auto", "all"] | tuple[Group, Group] = "auto"
    standardise: Literal["channel", "image", "none"] = "channel"

    @model_validator(mode="after")
    def _disjoint(self) -> Self:
        if isinstance(self.classes, tuple) and set(self.classes[0]) & set(self.classes[1]):
            raise ValueError("the two groups in `classes` overlap")
        return self


class Descent(Section):
    tolerance: Positive = 1e-4
    max_steps: Count = 20_000
    step_size: Positive = 1.0
    momentum: Fraction = 0.97
    precision: Literal["float32", "float64"] = "float64"


class CloseDescent(Descent):
    """The gap to a twin is small, so it needs a closer fit."""

    tolerance: Positive = 1e-6


class Sgd(Section):
    epochs: Count = 10
    batch: Count = 64
    learning_rate: Positive = 0.02
    momentum: Fraction = 0.9
    weight_decay: Real = 5e-4
    crop: Whole = 0
    flip: bool = False
    shared_batches: bool = True


class Members(Section):
    members: Annotated[Whole, Field(ge=2)]
    block: Count = 256


class Sweep(Members):
    """Ensembles of one network at several widths."""

    network: Network = Network()
    widths: Widths


class Single(Members):
    """An ensemble at one width."""

    width: Count

    @property
    def widths(self) -> list[int]:
        return [self.width]


class Ensemble(Single):
    network: Network = Network()


class TrainedEnsemble(Ensemble):
    train: Amount | None = None


class Map(Section):
    grid: Annotated[Whole, Field(ge=2)] = 41
    extent: Positive = 6.0


class ToyVariance(Map):
    ensembles: Annotated[dict[Name, Ensemble], Field(min_length=1)]


class ToyTheory(Single):
    probes: Annotated[Whole, Field(ge=2)] = 13
    radius: Positive = 4.0


class ToyTrained(Map, Ensemble):
    descent: Descent = Descent()


class WidthScaling(Sweep):
    data: Data


class Survival(Section):
    data: Data
    ensembles: Annotated[dict[Name, Sweep], Field(min_length=1)]
    descent: CloseDescent = CloseDescent()


class Detection(Section):
    data: Data
    ood: list[Name] | None = None


class OodWidth(Detection):
    ensembles: Annotated[dict[Name, Sweep], Field(min_length=1)]


class OodTrained(Detection):
    ensembles: Annotated[dict[Name, TrainedEnsemble], Field(min_length=1)]
    descent: Descent = Descent()


class OodSgd(Detection, Single):
    network: Classifier = Classifier()
    sgd: Sgd = Sgd()


class OwnSet(Section):
    train: str | None = None
    test: str | None = None
    title: str | None = None
    target: str | None = None
    task: Literal["auto", "classify", "regress"] = "auto"
    ignore: list[str] = []
    size: Count | None = None

    @model_validator(mode="after")
    def _has_a_file(self) -> Self:
        if not (self.train or self.test):
            raise ValueError("needs a `train` or a `test` file")
        return self


class Plot(Section):
    dpi: Annotated[Whole, Field(ge=30, le=1200)] = 200
    font_size: Annotated[Real, Field(ge=4, le=14)] = 8.0


class Compute(Section):
    threads: Count = 1
    gpu: bool = False
    memory_gb: Positive | None = None
    checkpoint_seconds: Real = 60.0


class Config(Section):
    format: Literal[1] = 1
    preset: Literal["quick", "default", "paper"] = "default"
    run: Name = "default"
    seed: Whole = 0
    require_all: bool = False
    plot: Plot = Plot()
    compute: Compute = Compute()
    embedded_mnist: bool = True
    svhn_pool: Amount = 5000
    datasets: dict[Name, OwnSet] = {}
    ood_sets: dict[Name, list[Name]] = {}
    toy_variance: ToyVariance | None = None
    toy_theory: ToyTheory | None = None
    toy_trained: ToyTrained | None = None
    width_scaling: dict[Name, WidthScaling] = {}
    ood_width: dict[Name, OodWidth] = {}
    survival: dict[Name, Survival] = {}
    ood_trained: dict[Name, OodTrained] = {}
    ood_sgd: dict[Name, OodSgd] = {}

    def ood_of(self, experiment: Any) -> list[str]:
        """The OOD sets of an experiment: its own list, or else that of its training set."""
        if not isinstance(experiment, Detection):
            return []
        return self.ood_sets.get(experiment.data.name, []) if experiment.ood is None else experiment.ood

    def title(self, name: str) -> str:
        """What figures call a data set."""
        return (self.datasets[name].title or name) if name in self.datasets else CATALOGUE[name].title

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if taken := sorted(self.datasets.keys() & {*CATALOGUE, "train", "test"}):
            raise ValueError(f"datasets.{taken[0]}: that name is taken, so choose another")
        for name, sets in self.ood_sets.items():
            self._check_sets(f"ood_sets.{name}", [name, *sets])
        for kind in FAMILIES:
            for entry, experiment in getattr(self, kind).items():
                self._check_experiment(kind, f"{kind}.{entry}", experiment)
        maps: dict[str, Ensemble | None] = {"toy_trained": self.toy_trained}
        if self.toy_variance:
            maps |= {f"toy_variance.ensembles.{name}": e for name, e in self.toy_variance.ensembles.items()}
        for key, ensemble in maps.items():
            if ensemble and ensemble.network.kind == "cnn":
                raise ValueError(f"{key}.network.kind: points in the plane need an mlp")
        return self

    def _check_sets(self, key: str, names: list[str]) -> None:
        known = [*CATALOGUE, *self.datasets]
        for name in names:
            if name not in known:
                raise ValueError(f"{key}: there is no data set {name!r}; the nearest is {nearest(name, known)!r}")
        if len(set(names)) < len(names):
            raise ValueError(f"{key}: an OOD set is listed twice, or is the training set")

    def _check_experiment(self, kind: str, key: str, experiment: Any) -> None:
        name, detects = experiment.data.name, isinstance(experiment, Detection)
        self._check_sets(key, [name, *self.ood_of(experiment)])
        if not (self.datasets[name].train if name in self.datasets else "train" in CATALOGUE[name].sizes):
            raise ValueError(f"{key}.data.name: {name} has no training split")
        if detects and not self.ood_of(experiment):
            raise ValueError(f"{key}.ood: name at least one OOD set")
        ensembles = {f"{key}.ensembles.{n}": e for n, e in getattr(experiment, "ensembles", {}).items()}
        for place, ensemble in (ensembles or {key: experiment}).items():
            if (detects or kind == "survival") and ensemble.members < 3:
                raise ValueError(f"{place}.members: an interval that leaves one member out needs at least 3")
            if kind in ("width_scaling", "survival") and len(ensemble.widths) < 2:
                raise ValueError(f"{place}.widths: a slope needs at least two widths")
