"""`predvar.open_run`."""

import warnings
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from predvar.errors import PredvarError
from predvar.pipeline import figures
from predvar.store import lineage
from predvar.store.folders import RunFolder, default_run, existing_run
from predvar.store.run import CLAIMS, StoredRun
from predvar.wording import suggestion

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


def open_run(name: str | None = None, directory: str | PathLike[str] = ".") -> "Run":
    """Open the run `results/<name>` of a folder. It is only read, and may be stale or made by an earlier version.

    Without a name it is `default`, or else your only run, or else `reference`.

    >>> import predvar
    >>> run = predvar.open_run("reference")
    >>> "toy_variance" in run.experiments
    True
    """
    root = Path(directory).expanduser().absolute()
    return Run(existing_run(default_run(root) if name is None else name, root))


class Run:
    """A run's results. A file that differs from its record is refused."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder

    def __repr__(self) -> str:
        return f"<predvar run {self._folder.name!r}: {', '.join(self.experiments)}>"

    @property
    def experiments(self) -> list[str]:
        """The names that `table`, `figure`, `scores` and `predictions` take.

        >>> import predvar
        >>> [name for name in predvar.open_run("reference").experiments if name.startswith("ood_sgd")]
        ['ood_sgd_cifar10', 'ood_sgd_mnist']
        """
        return figures.names(self._folder)

    @property
    def claims(self) -> pd.DataFrame:
        """`claims.csv`: a row per claim and setting, with its verdict.

        >>> import predvar
        >>> claims = predvar.open_run("reference").claims
        >>> verdicts = claims.groupby("claim")["verdict"].value_counts()
        >>> "removal_helps" in verdicts
        True
        """
        if not self._folder.path(CLAIMS).exists():
            raise PredvarError(f"the run {self._folder.name!r} has no claims yet: build it without naming a target")
        self._intact(CLAIMS)
        return StoredRun(self._folder).claims()

    def table(self, name: str) -> pd.DataFrame:
        """The numbers that an experiment's figure shows.

        >>> import predvar
        >>> table = predvar.open_run("reference").table("ood_sgd_mnist")
        >>> bool(table.query("metric == 'auroc' and set == 'kmnist'")["value"].between(0, 1).all())
        True
        """
        self._table(name)
        return StoredRun(self._folder).table(name)

    def figure(self, name: str) -> "Figure":
        """An experiment's figure, drawn afresh from its table.

        >>> import predvar
        >>> figure = predvar.open_run("reference").figure("width_scaling_mnist")
        >>> figure.axes[0].get_xscale()
        'log'
        """
        self._table(name)
        return figures.figure(self._folder, name)

    def predictions(self, name: str, points: str = "test") -> "xr.Dataset":
        """Every member's predictions on `test` or on an OOD set, with a variable per model.

        The dimensions are `member`, `point` and `output`, after whichever of `ensemble`, `replicate` and `width`
        the experiment has several of. Each point has its `row` in its source file and, if known, its `target`.

        >>> import predvar
        >>> predictions = predvar.open_run("quick").predictions("ood_sgd_mnist", "digits")
        >>> variance = predictions["sgd_c"].var("member", ddof=1).mean("output")
        >>> variance.dims[-1], "row" in variance.coords
        ('point', True)
        """
        from predvar.api.predictions import read

        self._table(name)
        return read(self._folder, name, points)

    def scores(self, name: str) -> "xr.Dataset":
        """Each point's score in an OOD experiment, by model and baseline. A published run has them too.

        The dimensions are `replicate`, `set` and `point`, with `ensemble` and `width` if there are several.

        >>> import predvar
        >>> from sklearn.metrics import roc_curve
        >>> scores = predvar.open_run("reference").scores("ood_trained_mnist")["gd_c"].sel(ensemble="mlp", replicate=0)
        >>> pair = scores.sel(set=["test", "kmnist"]).to_series().dropna()
        >>> false, true, _ = roc_curve(pair.index.get_level_values("set") == "kmnist", pair)
        >>> bool(true.mean() > false.mean())
        True
        """
        from predvar.api.predictions import read_scores

        self._table(name)
        return read_scores(self._folder, name)

    def _table(self, name: str) -> Path:
        if name not in self.experiments:
            raise PredvarError(
                f"the run {self._folder.name!r} has not built {name!r}; {suggestion(name, self.experiments)}"
            )
        return self._intact(f"tables/{name}.csv")

    def _intact(self, key: str) -> Path:
        record = lineage.matching_record(self._folder, key)
        try:
            lineage.ancestry(self._folder, record)
        except PredvarError as error:
            # It is whole, and a stale run may be read, but not as if it belonged with the files beside it.
            warnings.warn(str(error), stacklevel=3)
        return self._folder.path(key)
