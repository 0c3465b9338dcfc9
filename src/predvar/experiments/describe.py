"""The words that figures and claims use for an experiment's settings."""

from collections.abc import Iterator

from predvar.analysis.claims import evidence_key
from predvar.experiments.experiment import EVEN_AGAINST_ODD, Experiment
from predvar.experiments.sections import Data, Ensemble, ToyEntry
from predvar.specs.present import Claim, ClaimRow


def line(experiment: Experiment) -> str:
    """The line under a figure: data, N, network and members."""
    parts = [_task(experiment), *(_sizes(each) for each in experiment.ensembles.values() if each.drawn)]
    if data := experiment.data:
        if data.test == "all":
            parts.append("whole test sets")
        else:
            parts.append(f"{data.test} test points a set" if experiment.ood else f"{data.test} test points")
    return "; ".join(dict.fromkeys(parts)) + "."


def _task(experiment: Experiment) -> str:
    """For example "MNIST, even against odd classes"."""
    if isinstance(experiment.entry, ToyEntry):
        return experiment.entry.data_title()
    assert experiment.data
    title, groups = experiment.titles[experiment.data.name], experiment.groups(experiment.data)
    if groups is None:
        return title
    if groups == EVEN_AGAINST_ODD:
        return f"{title}, even against odd classes"
    return f"{title}, class " + " against ".join(", ".join(map(str, group)) for group in groups)


def _sizes(ensemble: Ensemble) -> str:
    sizes = []
    if isinstance(ensemble.data, Data):
        sizes.append("whole training set" if ensemble.data.train == "all" else f"N = {ensemble.data.train}")
    network = ensemble.training.network
    # A wide ResNet's title holds its width, and a user's own network may have none.
    if len(ensemble.widths) == 1 and network.title(ensemble.widths[0]) == network.title(0) and not network.file:
        sizes.append(f"h = {ensemble.widths[0]}")
    if ensemble.replicates == 1:
        sizes.append(f"{ensemble.members} members")
    else:
        data = "fresh data" if ensemble.fresh_data else "the same data"
        sizes.append(f"{ensemble.replicates} replicates of {ensemble.members} members on {data}")
    return f"{ensemble.title}: {', '.join(sizes)}"


def claim_rows(experiment: Experiment) -> Iterator[tuple[Claim, ClaimRow]]:
    """Each row's claim, setting and statistic, and where its evidence will be."""
    for name, ensemble in experiment.ensembles.items():
        # The name tells apart ensembles that differ in what the description leaves out.
        label = f"{experiment.name}/{name}" if len(experiment.ensembles) > 1 else experiment.name
        data = ensemble.data
        trained_on = experiment.titles[data.name] if isinstance(data, Data) else data.title
        for test in experiment.kind.tests(ensemble, experiment.ood):
            against = f" against {experiment.titles[test.ood]}" if test.ood else ""
            row = ClaimRow(
                claim=test.claim.name,
                setting=f"{label}: {trained_on}{against}; {ensemble.title}",
                statistic=test.statistic,
                file=f"evidence/{experiment.name}.json",
                ensemble=name,
                key=evidence_key(test.claim, name, test.subject, test.ood),
                replicates=ensemble.replicates,
            )
            yield test.claim, row
