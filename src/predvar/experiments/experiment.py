"""One experiment of a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from predvar.data.catalogue import CATALOGUE
from predvar.experiments import sweep
from predvar.experiments.kind import Kind
from predvar.experiments.sections import Data, DataEntry, DetectionEntry, Ensemble, Entry
from predvar.specs.data import Groups

EVEN_AGAINST_ODD = ([0, 2, 4, 6, 8], [1, 3, 5, 7, 9])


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
        if isinstance(self.entry, DetectionEntry) and self.entry.sweep:
            return dict(sweep.ensembles(self.entry, self.entry.sweep, self.key))
        return self.entry.resolve()

    def place(self, ensemble: str) -> str:
        """Where an ensemble stands in the config."""
        named = [name for name in getattr(self.entry, "ensembles", ()) if f"{ensemble}-".startswith(f"{name}-")]
        return f"{self.key}.ensembles.{max(named, key=len)}" if named else self.key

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
        if self.entry.typeset and not self.kind.reuses:
            outputs += [f"tables/{self.name}.md", f"tables/{self.name}.tex"]
        return outputs
