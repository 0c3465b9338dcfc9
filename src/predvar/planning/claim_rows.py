"""The rows of claims.csv. They follow from the settings alone, so they are fixed before any result is seen."""

from collections.abc import Iterator
from typing import Any

from predvar.analysis.claims import FITTED_WIDTHS, ORDERS, evidence_key
from predvar.config import TOYS, Config
from predvar.planning import describe
from predvar.planning.experiments import Experiment


def rows(config: Config, experiment: Experiment) -> Iterator[dict[str, str]]:
    """Each row's claim, setting and statistic, and where its evidence will be."""
    for name, ensemble in experiment.ensembles.items():
        data = f"the {name if experiment.kind == 'toy_theory' else 'star'}"
        if experiment.kind not in TOYS:
            data = config.title(experiment.entry.data.name)
        # The name tells apart ensembles that differ in what the description leaves out.
        label = f"{experiment.name}/{name}" if len(experiment.ensembles) > 1 else experiment.name
        for claim, statistic, subject, ood in _tests(experiment, ensemble):
            against = f" against {config.title(ood)}" if ood else ""
            yield {
                "claim": claim,
                "setting": f"{label}: {data}{against}; {describe.network(ensemble)}",
                "statistic": statistic,
                "file": f"evidence/{experiment.name}.json",
                "ensemble": name,
                "key": evidence_key(claim, name, subject, ood),
            }


def _tests(experiment: Experiment, ensemble: Any) -> Iterator[tuple[str, str, str, str]]:
    """Claim, statistic, the term or model that it is about, and the OOD set."""
    kind, widest = experiment.kind, ensemble.widths[-1]
    fitted = f"over h = {', '.join(map(str, ensemble.widths[-FITTED_WIDTHS:]))}"
    if kind == "toy_variance":
        yield "geometry_a", "log2 V(r=6)/V(r=3) on the arms, lin_a minus lin_c", "", ""
        yield "geometry_c", "ln V(between arms)/V(on arms) at r=6, lin_c minus lin_a", "", ""
    elif kind == "toy_theory":
        for term in ("v_a", "v_c", "v_i"):
            yield "one_layer", f"sampled over predicted {term}", term, ""
    elif kind == "width_scaling":
        for term in ORDERS:
            yield f"order_{term[2:]}", f"slope of {term} {fitted}", "", ""
    elif kind == "survival" and ensemble.network.activation != "relu":
        yield "kernel_drift", f"slope of the kernel drift {fitted}", "", ""
        yield "linear_gap", f"slope of |gd_c - lin_c| {fitted}", "", ""
        yield "survival", f"twin error at h = {widest}", "", ""
    for ood in experiment.ood:
        if kind == "ood_width":
            yield "sources_differ", f"AUROC of lin_c minus lin_a at h = {widest}", "", ood
        else:
            plain = "gd" if kind == "ood_trained" else "sgd"
            for model in (f"{plain}_a", f"{plain}_c"):
                yield "removal_helps", f"AUROC of {model} minus {plain}", model, ood
