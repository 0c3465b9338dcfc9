"""Is each job's output still what the plan asks for? The audit reports this, and the workflow acts on it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from predvar.folders import REFERENCE, RunFolder
from predvar.job import Job
from predvar.provenance import code, raw, records
from predvar.provenance.hashing import Hashes
from predvar.wording import differences, flatten, some

DAMAGED, STALE, UNCHECKABLE, UNBUILT = "damaged", "stale", "not checkable", "not built"


class Finding(NamedTuple):
    """`state` is one of the four above."""

    state: str
    path: str
    reason: str

    @property
    def is_fault(self) -> bool:
        return self.state in (DAMAGED, STALE)


def published(key: str) -> bool:
    """Whether the reference run keeps this output."""
    return key.startswith("tables/") or key.endswith((".png", "claims.csv"))


class Status:
    """Compares jobs with their records and files. Time stamps play no part."""

    def __init__(self, folder: RunFolder, hashes: Hashes) -> None:
        self.folder, self.hashes = folder, hashes
        self._findings: dict[str, list[Finding]] = {}
        self._made: dict[str, str] = {}

    def findings(self, job: Job) -> list[Finding]:
        """What is wrong with this job itself. Ask about a job's inputs before the job."""
        if job.key not in self._findings:
            self._findings[job.key] = list(self._examine(job))
        return self._findings[job.key]

    def is_current(self, job: Job) -> bool:
        return all(finding.state == UNCHECKABLE for finding in self.findings(job))

    def out_of_date(self, jobs: Mapping[str, Job]) -> set[str]:
        """The keys of the jobs that have to run: those that are not current, and all that follow from them."""
        keys, outputs = set(), set[str]()
        for job in jobs.values():
            if not self.is_current(job) or not outputs.isdisjoint(job.inputs):
                keys.add(job.key)
                outputs.update(job.outputs)
        return keys

    def _examine(self, job: Job) -> Iterator[Finding]:
        where, place = str(self.folder.path(job.key)), self.folder.record(job.key)
        try:
            record = records.read(place)
        except records.CorruptRecord:
            yield Finding(DAMAGED, where, f"its record is corrupt ({place})")
            return
        if record is None:
            built = any(self.folder.path(key).exists() for key in job.outputs)
            yield Finding(DAMAGED, where, f"its record is missing ({place})") if built else Finding(UNBUILT, where, "")
            return
        self._made |= record["outputs"]
        yield from self._outputs(job, record)
        if changed := differences(record["settings"], job.settings):
            yield Finding(STALE, where, f"a setting changed: {_changes(changed, record['settings'], job.settings)}")
        if job.stage == "prepare":
            source = raw.locate(job.settings)
            if source is None:
                # Without its raw data a prepared set cannot be made again, so it stands as it is.
                yield Finding(UNCHECKABLE, where, "its raw data is not on this machine")
                return
            here = raw.describe(job.settings, source, self.hashes)
            if self.folder.name == REFERENCE and here["files"].keys() != record["raw"]["files"].keys():
                yield Finding(UNCHECKABLE, where, "this machine has its raw data in another form")
            elif here["sha256"] != record["raw"]["sha256"]:
                yield Finding(
                    STALE, where, f"its raw data changed: {job.settings.get('path') or some(map(str, source.files))}"
                )
        now = code.fingerprint(job.code)
        if changed := differences(record["code"]["modules"], now["modules"]):
            yield Finding(STALE, where, f"code changed: {some(changed)}")
        if changed := differences(record["code"]["packages"], now["packages"]):
            yield Finding(
                STALE, where, f"a package changed: {_changes(changed, record['code']['packages'], now['packages'])}"
            )
        made = {key: self._made.get(key, record["inputs"].get(key)) for key in job.inputs}
        if changed := sorted({*differences(record["inputs"], made), *made.keys() - record["inputs"].keys()}):
            yield Finding(STALE, where, f"an input changed: {some(changed)}")

    def _outputs(self, job: Job, record: records.Record) -> Iterator[Finding]:
        for key in job.outputs:
            path = self.folder.path(key)
            found = self.hashes(path)
            if found is None and self.folder.name == REFERENCE and not published(key):
                yield Finding(UNCHECKABLE, str(path), "the reference run does not keep it")
            elif found is None:
                yield Finding(DAMAGED, str(path), "the file is missing")
            elif found != record["outputs"].get(key):
                yield Finding(DAMAGED, str(path), "the file differs from its record")


def _changes(keys: list[str], before: Any, after: Any) -> str:
    old, new = flatten(before), flatten(after)
    texts = {key: f"{key} ({old.get(key)} -> {new.get(key)})" for key in keys}
    return some(text if len(text) < 70 else key for key, text in texts.items())
