"""A stored run's tables and prepared sets, in today's form whichever release wrote them."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from predvar.settings.data import PrepareSpec
from predvar.store import prepared, records
from predvar.store.folders import RunFolder
from predvar.store.migrate import prepared as migrate_prepared
from predvar.store.migrate import tables as migrate_tables
from predvar.store.prepared import PreparedSet

CLAIMS, CONCLUSIONS = "claims.csv", "conclusions.csv"


def read_table(path: Path) -> pd.DataFrame:
    """A table of today's format. Names stay text, even `NA` or `1`."""
    return pd.read_csv(path, keep_default_na=False, dtype=dict.fromkeys(("ensemble", "set"), str))


def read_cells(path: Path) -> pd.DataFrame:
    """Every cell as the text that the file holds."""
    return pd.read_csv(path, dtype=str, keep_default_na=False)


class StoredRun:
    """Reads the files of the run in `folder`. Whether they match their records is for the caller to check."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder

    def table(self, name: str) -> pd.DataFrame:
        return self._migrated(key := f"tables/{name}.csv", read_table(self.folder.path(key)))

    def claims(self) -> pd.DataFrame:
        return self._migrated(CLAIMS, pd.read_csv(self.folder.path(CLAIMS), dtype={"ensemble": str}))

    def conclusions(self) -> pd.DataFrame:
        return self._migrated(CONCLUSIONS, pd.read_csv(self.folder.path(CONCLUSIONS)))

    def cells(self, key: str) -> pd.DataFrame:
        """A table, the claims or the conclusions, as text."""
        return self._migrated(key, read_cells(self.folder.path(key))).astype(str)

    def prepared(self, key: str, spec: PrepareSpec) -> PreparedSet:
        examples = prepared.load(self.folder.path(key))
        return migrate_prepared.with_rows(examples, spec, self.folder.root) if examples.rows is None else examples

    def _migrated(self, key: str, rows: pd.DataFrame) -> pd.DataFrame:
        record = None
        with suppress(records.CorruptRecord):
            record = records.read(self.folder.record(CLAIMS if key == CONCLUSIONS else key))
        if record is None or record.format == records.FORMAT:
            return rows
        if key not in (CLAIMS, CONCLUSIONS):
            return migrate_tables.table(rows, Path(key).stem, record)
        if key == CLAIMS and "experiment" not in rows:
            rows = migrate_tables.claims(rows, records.RunRecords(self.folder).by_output)
        return migrate_tables.verdicts(rows)
