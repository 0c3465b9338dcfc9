"""A run's tables as `compare` reads them, and which of them can repeat only on the machine that trained them."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from predvar.settings.members import split_replicate
from predvar.store import records, upgrade
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Record
from predvar.wording import flatten

CLAIMS, CONCLUSIONS = "claims.csv", "conclusions.csv"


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
        """The settings that decide its rows: all but the sets that were there, and how members were batched."""
        settings = flatten(self.record.settings).items()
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
            return ~rows["set"].isin(upgrade.sets_of(self.record)).to_numpy()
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
            cells = pd.read_csv(path, dtype=str, keep_default_na=False)
            if key == CLAIMS:
                cells = upgrade.claims(cells, self.folder)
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
        found = defaultdict(set)
        waiting = [key for key in self.keys if key.startswith("tables/")]
        seen = set(waiting)
        for key in waiting:
            if record := self._records.get(key):
                waiting += record.inputs.keys() - seen
                seen.update(record.inputs)
                if trains_in_float32(record):
                    _, experiment, ensemble, *_ = key.split("/")
                    found[f"{experiment}/{split_replicate(ensemble)[0]}"].add(arithmetic(record))
        return found


def trains_in_float32(record: Record) -> bool:
    settings = flatten(upgrade.training(record)) if record.stage == "train" else {}
    return any(key.endswith(".precision") and value == "float32" for key, value in settings.items())


def arithmetic(record: Record) -> str:
    """All that a record says of how its job's numbers were rounded."""
    ran = record.execution
    assert ran
    return repr([ran.device, ran.processor, ran.threads, record.xla_flags, record.code.packages])
