"""A run's tables as `compare` reads them, and which of them may repeat only on the machine that trained them."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from predvar.audit import rounding
from predvar.store import curves, records
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Record
from predvar.store.run import CLAIMS, CONCLUSIONS, StoredRun
from predvar.trees import flatten


class Damaged(Exception):
    """A table that is not the one that its run made."""


@dataclass(frozen=True)
class RecordedTable:
    """`labels` are the columns that say what a row is. Rows of claims that were not run are kept apart."""

    run: str
    key: str
    record: Record
    labels: list[str]
    cells: pd.DataFrame
    not_run: pd.DataFrame

    @property
    def request(self) -> dict[str, Any]:
        """What decides its rows: the release, and all settings but the sets that were there and the blocks' sizes."""
        settings = flatten(self.record.settings | {"format": self.record.format}).items()
        return {
            key: value
            for key, value in settings
            if not (key.startswith(("predictions.", "sets")) or key.endswith(".blocks"))
        }

    def had_no_data_for(self, rows: pd.DataFrame) -> np.ndarray:
        """For rows of another run's table: whether this run lacked the set that each is about."""
        if self.key == CLAIMS:
            return rows["setting"].isin(self.not_run["setting"]).to_numpy()
        if "set" in rows:
            return ~rows["set"].isin(self.record.settings["sets"]).to_numpy()
        return np.zeros(len(rows), bool)


@dataclass
class SensitiveTraining:
    """The arithmetic of an ensemble's jobs, and the recorded losses of its members, by their folder and number."""

    machines: set[str] = field(default_factory=set)
    losses: dict[str, rounding.Losses] = field(default_factory=dict)
    tolerance: float = 0.0

    def add(self, key: str, record: Record) -> None:
        self.machines.add(rounding.arithmetic(record))
        self.tolerance = max(self.tolerance, rounding.precision(record).tolerance)
        recorded = rounding.recorded_losses(record)
        for member in recorded:
            self.losses[f"{PurePosixPath(key).parent}, member {member}"] = curves.of_member(recorded, int(member))


class RunTables:
    """`keys` are those of the tables that are there, and of those that a record says once were."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        found = records.RunRecords(folder)
        self._records = found.by_output
        files = [*folder.results.glob("tables/[!.]*.csv"), *folder.results.glob("*.csv")]
        known = {path.relative_to(folder.results).as_posix() for path in files} | self._records.keys()
        known |= found.inputs
        self.keys = {key for key in known if key in (CLAIMS, CONCLUSIONS) or PurePosixPath(key).match("tables/*.csv")}

    def read(self, key: str) -> RecordedTable:
        path, record = self.folder.path(key), self._records.get(key)
        if not path.is_file():
            raise Damaged(f"{path}: the file is missing")
        if record is None:
            raise Damaged(f"{path}: its record is missing or corrupt")
        if Hashes()(path) != record.outputs[key]:
            raise Damaged(f"{path}: the file differs from its record")
        try:
            cells = StoredRun(self.folder).cells(key)
            columns = list(cells.columns)
            labels = columns[: columns.index({CLAIMS: "estimate", CONCLUSIONS: "rows"}.get(key, "value"))]
        except ValueError as error:
            raise Damaged(f"{path}: is not a table that predvar wrote: {error}") from error
        if labels and cells.duplicated(labels).any():
            raise Damaged(f"{path}: a row appears twice")
        not_run = cells["verdict"] == "not run" if key == CLAIMS else np.zeros(len(cells), bool)
        return RecordedTable(self.folder.name, key, record, labels, cells[~not_run], cells[not_run])

    def sensitive_training(self) -> dict[str, SensitiveTraining]:
        """Each `experiment/ensemble` whose numbers may depend on the processor, beyond their last digits."""
        ensembles: dict[str, SensitiveTraining] = defaultdict(SensitiveTraining)
        for key in self.keys - {CLAIMS, CONCLUSIONS}:
            if table := self._records.get(key):
                groups = table.settings["groups"].items()
                labels = {part: name for name, group in groups for parts in group["replicates"] for part in parts}
                for output, record in self._ancestors(table).items():
                    if rounding.trains_in_steps(record) or rounding.reads_features(record):
                        # The keys are train/<experiment>/<part>/h<width>/... and scores/<experiment>/<part>.npz.
                        part = output.split("/")[2].removesuffix(".npz")
                        for label in [labels[part]] if part in labels else labels.values():
                            ensembles[f"{PurePosixPath(key).stem}/{label}"].add(output, record)
        return ensembles

    def _ancestors(self, record: Record) -> dict[str, Record]:
        """The records that led to this one, as far as they are there."""
        parents = {key: self._records[key] for key in record.inputs if key in self._records}
        return parents | {key: older for parent in parents.values() for key, older in self._ancestors(parent).items()}
