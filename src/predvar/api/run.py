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
from predvar.store.run import CLAIMS, CONCLUSIONS, StoredRun
from predvar.wording import suggestion

if TYPE_CHECKING:
    import xarray as xr
    from matplotlib.figure import Figure


def open_run(name: str | None = None, directory: str | PathLike[str] = ".") -> "Run":
    """Open the run `results/<name>` of a folder. It is only read, and may be stale or made by an earlier version.

    Args:
        name: The run. Without a name it is `default`, or else your only run, or else `reference-study`.
        directory: The folder that holds `results/`.

    Returns:
        An object with the run's `experiments`, `claims` and `conclusions`, and with the methods `table`, `figure`,
        `scores` and `predictions`.

    Example:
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

        Returns:
            The name of each experiment that has a table.

        Example:
            >>> import predvar
            >>> [name for name in predvar.open_run("reference").experiments if name.startswith("ood_sgd")]
            ['ood_sgd_cifar10', 'ood_sgd_mnist', 'ood_sgd_rate']
        """
        return figures.names(self._folder)

    @property
    def claims(self) -> pd.DataFrame:
        """The verdicts of `claims.csv`.

        Returns:
            A row for each claim and setting, with its estimate, its interval and its `verdict`.

        Example:
            >>> import predvar
            >>> claims = predvar.open_run("reference").claims
            >>> verdicts = claims.groupby("claim")["verdict"].value_counts()
            >>> "removal_helps" in verdicts
            True
        """
        self._require(CLAIMS)
        self._intact(CLAIMS)
        return StoredRun(self._folder).claims()

    @property
    def conclusions(self) -> pd.DataFrame:
        """The summary of the claims in `conclusions.csv`.

        Returns:
            A row for each claim and way of training, with one `conclusion` from all of its settings.

        Example:
            >>> import predvar
            >>> conclusions = predvar.open_run("reference-study").conclusions
            >>> "removal_helps" in conclusions["claim"].values
            True
        """
        self._require(CONCLUSIONS)
        self._intact(CONCLUSIONS)
        return StoredRun(self._folder).conclusions()

    def table(self, name: str) -> pd.DataFrame:
        """The numbers that an experiment's figure shows.

        Args:
            name: One of `experiments`.

        Returns:
            The file `tables/<name>.csv`.

        Example:
            >>> import predvar
            >>> table = predvar.open_run("reference").table("ood_sgd_mnist")
            >>> bool(table.query("metric == 'auroc' and set == 'kmnist'")["value"].between(0, 1).all())
            True
        """
        self._table(name)
        return StoredRun(self._folder).table(name)

    def figure(self, name: str) -> "Figure":
        """An experiment's figure, drawn afresh from its table.

        Args:
            name: One of `experiments`.

        Returns:
            A Matplotlib figure, to edit or save.

        Example:
            >>> import predvar
            >>> figure = predvar.open_run("reference").figure("width_scaling_mnist")
            >>> figure.axes[0].get_xscale()
            'log'
        """
        self._table(name)
        return figures.figure(self._folder, name)

    def predictions(self, name: str, points: str = "test") -> "xr.Dataset":
        """Every member's predictions on `test` or on an OOD set. A published run has none.

        Args:
            name: One of `experiments`.
            points: "test", or the name of one of the experiment's OOD sets.

        Returns:
            A variable for each model, over `member`, `point` and `output`, after whichever of `ensemble`, `replicate`
            and `width` the experiment has several of. Each point has its `row` in its source file and, if known,
            its `target`.

        Example:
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

        Args:
            name: One of the `experiments` that has OOD sets.

        Returns:
            A variable for each model and baseline, over `replicate`, `set` and `point`, with `ensemble` and `width`
            if there are several. Smaller sets are padded with NaN.

        Example:
            >>> import predvar
            >>> scores = predvar.open_run("reference").scores("ood_trained_mnist")["gd_c"].sel(ensemble="mlp")
            >>> table = predvar.detection(scores.sel(set="test"), scores.sel(set="kmnist"))
            >>> bool(table.loc["auroc", "low"] > 0.5)
            True
        """
        from predvar.api.predictions import read_scores

        self._table(name)
        return read_scores(self._folder, name)

    def _require(self, key: str) -> None:
        if not self._folder.path(key).exists():
            raise PredvarError(
                f"the run {self._folder.name!r} has no {Path(key).stem} yet: build it without naming a target"
            )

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
