"""The words that figures and claims use for an experiment's settings."""

from typing import Any

from predvar.config import TOYS, Config
from predvar.folders import WORKFLOW
from predvar.planning.experiments import Experiment

ACTIVATIONS = {"relu": "ReLU", "softplus": "softplus", "erf": "erf"}


def network(ensemble: Any) -> str:
    """For example "softplus MLP, depth 2"."""
    net = ensemble.network
    if net.kind == "wrn":
        return f"WRN-{net.depth}-{ensemble.width}"
    return f"{ACTIVATIONS[getattr(net, 'activation', 'relu')]} {net.kind.upper()}, depth {net.depth}"


def data(config: Config, experiment: Experiment) -> str:
    """For example "MNIST, even against odd"."""
    if experiment.kind in TOYS:
        return "One point (N = 1) and the star (N = 12)" if experiment.kind == "toy_theory" else "The star, N = 12"
    title, groups = config.title(experiment.entry.data.name), experiment.groups(config)
    if groups is None:
        return title
    sides = " against ".join(", ".join(map(str, group)) for group in groups)
    return f"{title}, " + (
        "even against odd classes" if sides == "0, 2, 4, 6, 8 against 1, 3, 5, 7, 9" else f"class {sides}"
    )


def line(config: Config, experiment: Experiment) -> str:
    """The line under a figure: data, N, network and members."""
    parts = [data(config, experiment)]
    for name, ensemble in experiment.ensembles.items():
        size = "" if experiment.kind in TOYS else f"N = {experiment.train_size(name)}, "
        size = size.replace("N = all", "whole training set")
        width = f"h = {ensemble.widths[0]}, " if len(ensemble.widths) == 1 and ensemble.network.kind != "wrn" else ""
        parts.append(f"{network(ensemble)}: {size}{width}{ensemble.members} members")
    if experiment.kind not in TOYS:
        points = experiment.entry.data.test
        parts.append("whole test sets" if points == "all" else f"{points} test points{' a set' * bool(experiment.ood)}")
    return "; ".join(dict.fromkeys(parts)) + "."


def caption(kind: str) -> str:
    """The caption that both reports print."""
    return " ".join((WORKFLOW / f"workflow/report/{kind}.rst").read_text("utf-8").split())
