"""Check a published run against its own records. Today's code and settings have no say in whether it is intact."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from predvar.pipeline.status import DAMAGED, UNCHECKABLE, Finding
from predvar.store import code, records
from predvar.store.folders import SEAL, RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Git, Record

REPORT = "report.html"


@dataclass(frozen=True)
class Origin:
    """What made a run's jobs, the commonest first, and those of its modules that read differently today."""

    commits: list[Git]
    processors: list[str]
    changed: list[str]

    @classmethod
    def of(cls, found: Mapping[str, Record]) -> Self:
        """`found` has each record by each of its outputs."""
        jobs = [record for key, record in found.items() if key == next(iter(record.outputs))]
        commits = Counter(record.git for record in jobs)
        processors = Counter(record.execution.processor for record in jobs if record.execution)
        used = {module for record in jobs for module in record.code.modules.items()}
        changed = {name for name, digest in used if not code.is_unchanged(name, digest)}
        return cls(
            [git for git, _ in commits.most_common()], [name for name, _ in processors.most_common()], sorted(changed)
        )


def is_kept(key: str, record: Record) -> bool:
    """Whether a published run holds this output of a job."""
    if key.startswith("evidence/"):
        return "fingerprints" not in record.lacks
    if key == REPORT:
        return "published_report" not in record.lacks
    return key.startswith(("tables/", "scores/")) or key.endswith((".png", "claims.csv", "conclusions.csv", SEAL))


class Publication:
    """The records of a published run, by each of their outputs."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.hashes = folder, Hashes()
        found = records.RunRecords(folder)
        self.records, self._corrupt, self._read = found.by_output, found.corrupt, found.inputs

    def findings(self) -> list[Finding]:
        return list(dict.fromkeys([*self._of_records(), *self._of_files()]))

    def _finding(self, state: str, key: str, reason: str) -> Finding:
        return Finding(state, str(self.folder.path(key)), reason)

    def _of_records(self) -> Iterator[Finding]:
        """Each record that another one names is there, and describes the very file that the other read."""
        needed = self._read | {REPORT}
        if any("seal" not in record.lacks for record in self.records.values()):
            needed.add(SEAL)
        elif not self.folder.config.exists():
            yield self._finding(DAMAGED, SEAL, "the file is missing")
        for key in sorted(self._corrupt):
            yield self._finding(DAMAGED, key, f"its record is corrupt ({self.folder.record(key)})")
        for key in sorted(needed - self.records.keys() - self._corrupt):
            yield self._finding(DAMAGED, key, "its record is missing")
        for record in self.records.values():
            for key, read in record.inputs.items():
                if key in self.records and self.records[key].outputs[key] != read:
                    yield self._finding(DAMAGED, key, "its record is not of the file that the run went on with")

    def _of_files(self) -> Iterator[Finding]:
        for key, record in self.records.items():
            found = self.hashes(self.folder.path(key))
            if found is None and not is_kept(key, record):
                yield self._finding(UNCHECKABLE, key, "a published run does not keep it")
            elif found is None:
                yield self._finding(DAMAGED, key, "the file is missing")
            elif found != record.outputs[key]:
                yield self._finding(DAMAGED, key, "the file differs from its record")
        recorded = {self.folder.path(key) for key in self.records}
        for path in sorted([*self.folder.figures.glob("[!.]*"), *self.folder.results.glob("tables/[!.]*")]):
            if path not in recorded:
                yield Finding(UNCHECKABLE, str(path), "no record of the run describes it")
