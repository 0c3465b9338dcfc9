"""What a kind of experiment provides. Its folder holds:

settings.py    `Settings`: its section of the config, and the ensembles that this asks for. If it has claims,
               also those, and `tests(ensemble, ood)`, which gives their rows
table.py       `tabulate(spec, results)`, which gives the `Table`
figure.py      `draw(table, labels)`, which gives the figure
caption.rst    the figure's caption

The planner imports the first, so that imports neither JAX nor Matplotlib.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from predvar.experiments.sections import Ensemble, Entry, ToyEntry
from predvar.settings.present import Test


@dataclass(frozen=True)
class Kind:
    """`name` is that of its folder, and its key in the config.

    A kind that `reuses` another has no settings or key. It makes a further figure from each of that kind's experiments.
    `claims`, `table` and `figure` name a module that several kinds share, in place of a file in the kind's folder.
    """

    name: str
    reuses: str | None = None
    claims: str | None = None
    table: str | None = None
    figure: str | None = None

    @property
    def section(self) -> str:
        """The key in the config that describes its members."""
        return self.reuses or self.name

    def module(self, part: str) -> str:
        """The module of its `settings`, `table` or `figure`."""
        shared = {"table": self.table, "figure": self.figure}
        return shared.get(part) or f"predvar.experiments.{self.name}.{part}"

    @property
    def settings(self) -> type[Entry]:
        return import_module(Kind(self.section).module("settings")).Settings

    @property
    def is_toy(self) -> bool:
        return issubclass(self.settings, ToyEntry)

    @property
    def typeset(self) -> bool:
        """Whether a build also writes its table as Markdown and LaTeX."""
        return self.settings.typeset and not self.reuses

    @property
    def caption_file(self) -> Path:
        return Path(__file__).with_name(self.name) / "caption.rst"

    @property
    def caption(self) -> str:
        return " ".join(self.caption_file.read_text("utf-8").split())

    def tests(self, ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
        """The rows of the kind's claims. They follow from the settings alone, before any result is seen."""
        if not self.reuses and (tests := getattr(import_module(self.claims or self.module("settings")), "tests", None)):
            yield from tests(ensemble, ood)


REMOVAL = {
    "claims": "predvar.experiments.shared.removal",
    "table": "predvar.experiments.shared.detection",
    "figure": "predvar.plots.removal",
}

KINDS = [
    Kind("toy_variance"),
    Kind("toy_theory"),
    Kind("toy_trained"),
    Kind("toy_gap"),
    Kind("width_scaling"),
    Kind("ood_width"),
    Kind("ood_size"),
    Kind("survival"),
    Kind("erasure"),
    Kind("ood_trained", **REMOVAL),
    Kind("ensemble_size", reuses="ood_trained"),
    Kind("ood_sgd", **REMOVAL),
    Kind("ladder"),
]
"""Every kind of experiment, in the order of the report."""


def kind_named(name: str) -> Kind:
    return next(kind for kind in KINDS if kind.name == name)
