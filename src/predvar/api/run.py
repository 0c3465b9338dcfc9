"""`predvar.open_run`."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from predvar.errors import PredvarError
from predvar.store import lineage
from predvar.store.folders import RunFolder, run_names
from predvar.wording import nearest

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


def open_run(name: str = "default", directory: str | PathLike[str] = ".") -> "Run":
    """Open the run `results/<name>` of a folder. It is only read, and may be stale or made by an earlier version.

    >>> import predvar
    >>> run = predvar.open_run("reference")
    >>> "toy_variance" in run.experiments, "verdict" in run.claims, "value" in run.table("ood_sgd_mnist")
    (True, True, True)
    """
    root = Path(directory).absolute()
    known = run_names(root)
    if name not in known:
        hint = f"the nearest is {nearest(name, known)!r}" if known else "nothing has been built there"
        raise PredvarError(f"there is no run {name!r} in {root}; {hint}")
    return Run(RunFolder(name, root))


class Run:
    """A run's results. A file that differs from its record is refused."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    def __repr__(self) -> str:
        return f"<predvar run {self._folder.name!r}: {', '.join(self.experiments)}>"

    @property
    def experiments(self) -> list[str]:
        """The names that `table`, `figure` and `predictions` take."""
        return sorted(path.stem for path in self._folder.results.glob("tables/*.csv"))

    @property
    def claims(self) -> pd.DataFrame:
        """`claims.csv`: a row per claim and setting, with its verdict."""
        if not self._folder.path("claims.csv").exists():
            raise PredvarError(f"the run {self._folder.name!r} has no claims yet: build it without naming a target")
        return pd.read_csv(self._intact("claims.csv"))

    def table(self, name: str) -> pd.DataFrame:
        """The numbers that an experiment's figure shows."""
        path = self._intact(f"tables/{self._known(name)}.csv")
        return pd.read_csv(path, keep_default_na=False, dtype={"ensemble": str, "set": str})

    def figure(self, name: str) -> "Figure":
        """An experiment's figure, drawn afresh from its table."""
        from predvar.pipeline.figures import figure

        return figure(self._folder, self._known(name))

    def predictions(self, name: str, points: str = "test") -> "xr.Dataset":
        """Every member's predictions on `test` or on an OOD set, with a variable per model.

        The dimensions are `member`, `point` and `output`, after whichever of `ensemble`, `replicate` and `width`
        the experiment has several of. Each point has its `row` in its source file and, if known, its `target`.
        """
        from predvar.api.predictions import read

        return read(self._folder, self._known(name), points)

    def _known(self, name: str) -> str:
        if name not in (known := self.experiments):
            hint = f"; the nearest is {nearest(name, known)!r}" if known else ""
            raise PredvarError(f"the run {self._folder.name!r} has not built {name!r}{hint}")
        return name

    def _intact(self, key: str) -> Path:
        lineage.matching_record(self._folder, key)
        return self._folder.path(key)
