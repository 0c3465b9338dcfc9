"""One experiment of a run, and the words that figures and claims use for its settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from predvar.analysis.claims import evidence_key
from predvar.analysis.statements import Claim
from predvar.choices.pretrained import PRETRAINED
from predvar.data.catalogue import CATALOGUE
from predvar.experiments import sweep
from predvar.experiments.kind import Kind
from predvar.experiments.sections import Data, DataEntry, Ensemble, Entry, ToyEntry
from predvar.settings.captions import settings_line, shared
from predvar.settings.data import Groups
from predvar.settings.present import About, ClaimRow, ClaimsSpec, Plot, PlotSpec
from predvar.settings.sgd import SgdTraining

EVEN_AGAINST_ODD = ([0, 2, 4, 6, 8], [1, 3, 5, 7, 9])
IN_NETWORK_TITLE = ("network.kind", "network.depth", "network.activation", "network.factory")


@dataclass(frozen=True)
class Experiment:
    """`key` is where `entry` stands in the config. `titles` has what figures call each data set."""

    kind: Kind
    key: str
    entry: Entry
    ood: list[str]
    titles: Mapping[str, str]

    @property
    def name(self) -> str:
        """Of its figure, its table and its target."""
        return self.key.replace(".", "_")

    @property
    def trained_as(self) -> str:
        """The key of the experiment that its members belong to: its own, unless its kind reuses another."""
        return self.kind.section + self.key.removeprefix(self.kind.name)

    @property
    def data(self) -> Data | None:
        """None for a toy."""
        return self.entry.data if isinstance(self.entry, DataEntry) else None

    @cached_property
    def ensembles(self) -> dict[str, Ensemble]:
        if isinstance(self.entry, DataEntry) and self.entry.sweep:
            return dict(sweep.ensembles(self.entry, self.entry.sweep, self.key))
        return self.entry.resolve()

    def title_of(self, data: Data) -> str:
        """For example "CIFAR-10 on ResNet-18 features"."""
        return self.titles[data.name] + (f" on {PRETRAINED[data.features].title} features" if data.features else "")

    def place(self, ensemble: str) -> str:
        """Where an ensemble stands in the config."""
        stem = self.ensembles[ensemble].stem or ensemble
        return f"{self.key}.ensembles.{stem}" if stem in getattr(self.entry, "ensembles", ()) else self.key

    def groups(self, data: Data) -> Groups | None:
        """The two groups of classes that the task tells apart; None keeps every class."""
        assert isinstance(self.entry, DataEntry)
        if isinstance(data.classes, tuple):
            return data.classes
        if data.classes == "all" or data.name not in CATALOGUE or self.entry.all_classes:
            return None
        return EVEN_AGAINST_ODD if data.name in ("mnist", "mnist_5k") else ([0], [1])

    @property
    def figure_outputs(self) -> list[str]:
        outputs = [f"figures/{self.name}.png", f"figures/{self.name}.pdf"]
        if self.kind.typeset:
            outputs += [f"tables/{self.name}.md", f"tables/{self.name}.tex"]
        return outputs


def _about(experiment: Experiment, axis: str | None) -> dict[str, About]:
    """The words for each ensemble that the figure shows. `axis` is the swept key that it is drawn against."""
    about = {}
    for name, ensemble in experiment.ensembles.items():
        if not ensemble.drawn:
            continue
        network, swept = ensemble.training.network, ensemble.swept
        settings = [sweep.phrase(key, text) for key, text in swept.items() if not key.endswith(IN_NETWORK_TITLE)]
        others = {key: text for key, text in swept.items() if key != axis}
        about[name] = About(
            title=[*network.title(ensemble.widths[0]).split(", "), *_features(ensemble), *settings],
            facts=[_task(experiment, ensemble), *_sizes(experiment, ensemble)],
            convolutional=network.architecture.needs_images,
            depth=network.depth,
            family=(ensemble.stem or name) + sweep.suffix_of(others),
            position=float(swept[axis]) if axis else None,
            swept=[sweep.phrase(key, text) for key, text in swept.items()],
        )
    return {name: _told_apart(name, about) for name in about}


def _features(ensemble: Ensemble) -> Iterator[str]:
    """The words for pretrained features, and for their standardisation, on which detection depends."""
    if isinstance(data := ensemble.data, Data) and data.features:
        yield f"on {PRETRAINED[data.features].title} features"
        if "data.standardise" not in ensemble.swept:
            yield sweep.phrase("standardise", data.standardise)


def _told_apart(name: str, about: Mapping[str, About]) -> About:
    """Ensembles of one network gain in their titles the sizes that differ, or else their names."""
    own = about[name]
    namesakes = [other.facts for other in about.values() if other.title == own.title]
    if len(namesakes) == 1:
        return own
    differing = [fact for fact in own.facts if fact not in shared(namesakes)]
    return own.model_copy(update={"title": own.title + (differing if namesakes.count(own.facts) == 1 else [name])})


def _task(experiment: Experiment, ensemble: Ensemble) -> str:
    """For example "MNIST, even against odd classes"."""
    if isinstance(experiment.entry, ToyEntry):
        return experiment.entry.data_title()
    assert isinstance(ensemble.data, Data)
    title, groups = experiment.titles[ensemble.data.name], experiment.groups(ensemble.data)
    if groups is None:
        return title
    if groups == EVEN_AGAINST_ODD:
        return f"{title}, even against odd classes"
    return f"{title}, class " + " against ".join(", ".join(map(str, group)) for group in groups)


def _sizes(experiment: Experiment, ensemble: Ensemble) -> Iterator[str]:
    data, network = ensemble.data, ensemble.training.network
    # The ladder's figure names the loss in its rungs.
    if isinstance(ensemble.training, SgdTraining) and experiment.kind.name != "ladder":
        yield sweep.phrase("loss", ensemble.training.sgd.loss)
    if isinstance(data, Data):
        yield sweep.phrase("train", data.train)
    # A wide ResNet's title holds its width, and a user's own network may have none.
    if len(ensemble.widths) == 1 and network.title(ensemble.widths[0]) == network.title(0) and not network.file:
        yield sweep.phrase("width", ensemble.widths[0])
    yield sweep.phrase("members", ensemble.members)
    if ensemble.replicates > 1:
        yield sweep.phrase("replicates", ensemble.replicates)
        yield "fresh data in each replicate" if ensemble.fresh_data else "the same data in each replicate"
    if isinstance(data, Data):
        points = f"{data.test} test points a set" if experiment.ood else f"{data.test} test points"
        yield "whole test sets" if data.test == "all" else points


def claim_rows(experiment: Experiment) -> Iterator[tuple[Claim, ClaimRow]]:
    """Each row's claim, setting and statistic, and where its evidence will be."""
    for name, ensemble in experiment.ensembles.items():
        # The name tells apart ensembles that differ in what the description leaves out.
        label = f"{experiment.name}/{name}" if len(experiment.ensembles) > 1 else experiment.name
        data = ensemble.data
        trained_on = experiment.title_of(data) if isinstance(data, Data) else data.title
        for test in experiment.kind.tests(ensemble, experiment.ood):
            against = f" against {experiment.titles[test.ood]}" if test.ood else ""
            row = ClaimRow(
                claim=test.claim.name,
                setting=f"{label}: {trained_on}{against}; {ensemble.title}",
                statistic=test.statistic,
                experiment=experiment.name,
                ensemble=name,
                training=ensemble.training.label,
                key=evidence_key(test.claim, name, test.subject, test.ood),
                subject=test.subject,
                ood=test.ood,
                replicates=ensemble.replicates,
            )
            yield test.claim, row


def plot_spec(experiment: Experiment, present: list[str], plot: Plot) -> PlotSpec:
    """`present` names the OOD sets that could be had."""
    titles, sets = experiment.titles, {}
    if present and experiment.data:
        sets = {"test": titles[experiment.data.name]} | {name: titles[name] for name in present}
    axis = sweep.axis([ensemble.swept for ensemble in experiment.ensembles.values()])
    about, tests = _about(experiment, axis), [(claim, row) for claim, row in claim_rows(experiment) if claim.holds_if]
    comparisons = ClaimsSpec(claims=list(dict.fromkeys(claim for claim, _ in tests)), rows=[row for _, row in tests])
    return PlotSpec(
        name=experiment.name,
        kind=experiment.kind.name,
        line=settings_line(about.values()),
        ensembles={name: ", ".join(words.title) for name, words in about.items()},
        sets=sets,
        lacks=[titles[name] for name in experiment.ood if name not in present],
        plot=plot,
        about=about,
        axis=sweep.noun(axis) if axis else None,
        axis_key=axis,
        comparisons=comparisons if tests else None,
    )
