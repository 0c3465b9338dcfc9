"""The experiments of a config, in one shape whatever their kind."""

from dataclasses import dataclass
from typing import Any

from predvar.config import FAMILIES, TOYS, Config, Ensemble, Network


@dataclass(frozen=True)
class Experiment:
    """`name` is the figure's and the target's. `entry` is the experiment's section of the config."""

    name: str
    kind: str
    entry: Any
    ood: list[str]

    @property
    def key(self) -> str:
        """Where it stands in the config."""
        return self.kind if self.kind in TOYS else f"{self.kind}.{self.name.removeprefix(self.kind + '_')}"

    @property
    def ensembles(self) -> dict[str, Any]:
        """Each has a `network`, `widths`, `members` and `block`."""
        if self.kind == "toy_theory":
            sizes = self.entry.model_dump(include={"width", "members", "block"})
            return dict.fromkeys(("point", "star"), Ensemble(network=Network(depth=1), **sizes))
        return getattr(self.entry, "ensembles", None) or {self.entry.network.kind: self.entry}

    def train_size(self, ensemble: str) -> int | str:
        return getattr(self.ensembles[ensemble], "train", None) or self.entry.data.train

    def groups(self, config: Config) -> list[list[int]] | None:
        """The two groups of classes that the task tells apart; None keeps every class."""
        data = self.entry.data
        if data.classes not in ("auto", "all"):
            return [list(group) for group in data.classes]
        if data.classes == "all" or data.name in config.datasets or self.kind in ("ood_trained", "ood_sgd"):
            return None
        return [[0, 2, 4, 6, 8], [1, 3, 5, 7, 9]] if data.name in ("mnist", "mnist_5k") else [[0], [1]]

    @property
    def figure_outputs(self) -> list[str]:
        typeset = ("md", "tex") if self.kind in ("ood_trained", "ood_sgd") else ()
        return [f"figures/{self.name}.png", f"figures/{self.name}.pdf", *(f"tables/{self.name}.{s}" for s in typeset)]


def experiments(config: Config) -> dict[str, Experiment]:
    """By name, in the order of the report."""
    entries = [(kind, kind, getattr(config, kind)) for kind in TOYS if getattr(config, kind)]
    entries += [(f"{kind}_{name}", kind, entry) for kind in FAMILIES for name, entry in getattr(config, kind).items()]
    return {name: Experiment(name, kind, entry, config.ood_of(entry)) for name, kind, entry in entries}
