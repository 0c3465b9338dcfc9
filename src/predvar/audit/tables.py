"""A run's tables as `compare` reads them, and which of them can repeat only on the machine that trained them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from predvar.store import records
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

    def float32_training(self) -> dict[str, set[str]]:
        """For each `experiment/ensemble` whose table rests on float32 training: the arithmetic that it had."""
        machines = defaultdict(set)
        for key in self.keys - {CLAIMS, CONCLUSIONS}:
            if table := self._records.get(key):
                groups = table.settings["groups"].items()
                ensembles = {part: name for name, group in groups for parts in group["replicates"] for part in parts}
                for block, record in self._ancestors(table).items():
                    if trains_in_float32(record):
                        # A block's key is train/<experiment>/<part>/...
                        machines[f"{PurePosixPath(key).stem}/{ensembles[block.split('/')[2]]}"].add(arithmetic(record))
        return machines

    def _ancestors(self, record: Record) -> dict[str, Record]:
        """The records that led to this one, as far as they are there."""
        parents = {key: self._records[key] for key in record.inputs if key in self._records}
        return parents | {key: older for parent in parents.values() for key, older in self._ancestors(parent).items()}


def trains_in_float32(record: Record) -> bool:
    settings = flatten(record.settings["training"]) if record.stage == "train" else {}
    return any(key.endswith(".precision") and value == "float32" for key, value in settings.items())


def arithmetic(record: Record) -> str:
    """All that a record says of how its job's numbers were rounded."""
    ran = record.execution
    assert ran
    return repr([ran.device, ran.processor, ran.threads, record.xla_flags, record.code.packages])
