"""Is each job's output still what the plan asks for? The audit reports this, and the workflow acts on it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import ValidationError

from predvar.pipeline.job import Job
from predvar.pipeline.reuse import offered
from predvar.settings.members import TrainSpec
from predvar.stages import environment
from predvar.store import code, raw, records
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Record
from predvar.trees import differences, flatten
from predvar.wording import duration, some

DAMAGED, STALE, UNCHECKABLE, UNBUILT = "damaged", "stale", "not checkable", "not built"


class Finding(NamedTuple):
    """`state` is one of the four above."""

    state: str
    path: str
    reason: str

    @property
    def is_fault(self) -> bool:
        return self.state in (DAMAGED, STALE)


class Status:
    """Compares jobs with their records and files. Time stamps play no part.

    A result that was taken from the run `reuse` stands as it was made, whatever has changed in predvar since. With
    `taking`, a job that is not current counts as such if that run has its result, and `to_take` gets the record.
    """

    def __init__(self, folder: RunFolder, hashes: Hashes, reuse: str | None = None, taking: bool = False) -> None:
        self.folder, self.hashes, self.reuse, self.taking = folder, hashes, reuse, taking
        self.to_take: dict[str, Record] = {}
        self._findings: dict[str, list[Finding]] = {}
        self._records: dict[str, Record] = {}
        """By each output."""
        self._settled: set[str] = set()
        """The outputs of current jobs whose inputs are settled too."""

    def findings(self, job: Job) -> list[Finding]:
        """What is wrong with this job itself. Ask about a job's inputs before the job."""
        if job.key not in self._findings:
            found, follows_settled = list(self._examine(job)), self._settled.issuperset(job.inputs)
            if follows_settled and not _stands(found) and (offer := self._offer(job)):
                self._records |= dict.fromkeys(offer.outputs, offer)
                self.to_take[job.key], found = offer, []
            if follows_settled and _stands(found):
                self._settled.update(job.outputs)
            self._findings[job.key] = found
        return self._findings[job.key]

    def is_current(self, job: Job) -> bool:
        return _stands(self.findings(job))

    def has_file(self, key: str) -> bool:
        """Whether a current job's first output is in the run already."""
        return key not in self.to_take and self.folder.path(key).exists()

    def out_of_date(self, jobs: Mapping[str, Job], forced: Callable[[Job], bool] = lambda job: False) -> set[str]:
        """The keys of the jobs that have to run: those that are forced or not current, and all that follow.

        So does a reused job whose file one of those needs, if that file was not kept or is of no use to today's code.
        """
        keys, outputs = set(), set[str]()
        for job in jobs.values():
            if not self.is_current(job) or forced(job) or not outputs.isdisjoint(job.inputs):
                keys.add(job.key)
                outputs.update(job.outputs)
        needed: set[str] = set()
        for job in reversed(list(jobs.values())):
            if job.key in keys or (not needed.isdisjoint(job.outputs) and not self._can_serve(job, needed)):
                keys.add(job.key)
                needed.update(job.inputs)
        return keys

    def _can_serve(self, job: Job, needed: set[str]) -> bool:
        """Whether a job that runs today can read a current job's files.

        Stored members are evaluated with initial weights that are drawn again, so they need the code and the
        packages that trained them.
        """
        record, spec = self._records[job.key], job.spec
        if not needed.isdisjoint(record.absent):
            return False
        is_evaluated_later = isinstance(spec, TrainSpec) and spec.evaluate is None
        return not (record.reused and is_evaluated_later and record.code != job.digest())

    def reuse_in_words(self, jobs: Mapping[str, Job], out_of_date: Collection[str]) -> str | None:
        """How much of the training and scoring comes from the run `reuse`. If none does, why not."""
        costly = [job for job in jobs.values() if job.uses_jax]
        if not self.reuse or not costly:
            return None
        standing = [self._records[job.key] for job in costly if job.key not in out_of_date]
        if reused := [record for record in standing if record.reused]:
            seconds = sum(record.execution.seconds * record.execution.threads for record in reused if record.execution)
            return (
                f"Reused from {self.reuse!r}: {len(reused):,} of the {len(costly):,} jobs that train or evaluate "
                f"members, which took {duration(seconds)} of one core."
            )
        if len(standing) == len(costly):
            return None
        return f"Nothing can be reused from {self.reuse!r}: {self._obstacle_to_reuse(jobs, out_of_date)}."

    def _obstacle_to_reuse(self, jobs: Mapping[str, Job], out_of_date: Collection[str]) -> str:
        source = RunFolder(self.reuse or "", self.folder.root)
        if not source.results.is_dir():
            return "that run is no longer in this folder"
        due = [job for job in jobs.values() if job.key in out_of_date]
        offers = [(job, record) for job in due if (record := offered(source, job, self.hashes))]
        for job, record in offers:
            if changes := [finding.reason for finding in self._changes(job, record) if finding.is_fault]:
                return f"for {job.key}, {changes[0]}"
            if job.stage == "train":
                return "this run needs its members' weights, which it does not keep, or which other code trained"
        return f"it has no intact result such as {next(job.key for job in due if job.uses_jax)}"

    def _offer(self, job: Job) -> Record | None:
        if not (self.reuse and self.taking):
            return None
        record = offered(RunFolder(self.reuse, self.folder.root), job, self.hashes)
        return record if record and _stands(list(self._changes(job, record))) else None

    def _examine(self, job: Job) -> Iterator[Finding]:
        where, place = str(self.folder.path(job.key)), self.folder.record(job.key)
        try:
            record = records.read(place)
        except records.CorruptRecord:
            yield Finding(DAMAGED, where, f"its record is corrupt ({place})")
            return
        if record is None:
            if any(self.folder.path(key).exists() for key in job.outputs):
                yield Finding(DAMAGED, where, f"its record is missing ({place})")
            else:
                yield Finding(UNBUILT, where, "")
            return
        self._records |= dict.fromkeys(record.outputs, record)
        yield from self._outputs(job, record)
        yield from self._changes(job, record)

    def _changes(self, job: Job, record: Record) -> Iterator[Finding]:
        """How the job that was recorded differs from this one."""
        where = str(self.folder.path(job.key))
        if record.reused and record.reused.run != self.reuse:
            yield Finding(STALE, where, f"it was taken from the run {record.reused.run!r}, which `reuse` does not name")
            return
        if record.format < records.FORMAT and not (job.raw_data or record.reused):
            yield Finding(STALE, where, "it was made by an earlier version of predvar")
            return
        before, now = _recorded_settings(job, record), job.spec.plain()
        if record.absent:
            # Its predictions were not kept, whatever was asked then or is now.
            before = before | {key: now[key] for key in now.keys() & {"keep_predictions"}}
        if changed := _changes(before, now):
            yield Finding(STALE, where, f"a setting changed: {changed}")
        if spec := job.raw_data:
            source = raw.locate(spec)
            if source is None:
                # Without its raw data a prepared set cannot be made again, so it stands as it is.
                yield Finding(UNCHECKABLE, where, "its raw data is not on this machine")
                return
            assert record.raw
            if raw.describe(spec, source, self.hashes).sha256 != record.raw.sha256:
                yield Finding(STALE, where, f"its raw data changed: {spec.path or some(map(str, source.files))}")
        yield from (Finding(STALE, where, reason) for reason in self._changed_around(job, record))

    def _changed_around(self, job: Job, record: Record) -> Iterator[str]:
        """What differs in its code, packages, flags and inputs. Of a reused job's code, only the user's own counts."""
        try:
            now = job.digest()
        except code.UnreadableUserCode as error:
            yield f"its code cannot be read: {error}"
            return
        modules = differences(record.code.modules, now.modules)
        if modules := [name for name in modules if code.is_users(name) or not record.reused]:
            yield f"code changed: {some(modules)}"
        if not record.reused and (packages := _changes(record.code.packages, now.packages)):
            yield f"a package changed: {packages}"
        if not record.reused and job.uses_jax and record.xla_flags != environment.xla_flags():
            yield f"XLA_FLAGS changed: {record.xla_flags!r} -> {environment.xla_flags()!r}"
        known = self._records
        made = {key: known[key].outputs[key] if key in known else record.inputs.get(key) for key in job.inputs}
        if inputs := sorted({*differences(record.inputs, made), *made.keys() - record.inputs.keys()}):
            yield f"an input changed: {some(inputs)}"

    def _outputs(self, job: Job, record: Record) -> Iterator[Finding]:
        for key in job.outputs:
            path = self.folder.path(key)
            found = self.hashes(path)
            if key not in record.outputs:
                yield Finding(STALE, str(path), "the job now makes this file too")
            elif found is None and key in record.absent:
                yield Finding(UNCHECKABLE, str(path), "the run that it was taken from does not keep it")
            elif found is None:
                yield Finding(DAMAGED, str(path), "the file is missing")
            elif found != record.outputs[key]:
                yield Finding(DAMAGED, str(path), "the file differs from its record")


def _stands(findings: list[Finding]) -> bool:
    return all(finding.state == UNCHECKABLE for finding in findings)


def _recorded_settings(job: Job, record: Record) -> dict[str, Any]:
    """A record's settings, with the defaults of any keys that the spec has gained since."""
    with suppress(ValidationError):
        return type(job.spec).model_validate(record.settings).plain()
    return record.settings


def _changes(before: Any, after: Any) -> str:
    """The first few keys at which two mappings differ, with their values if those are short."""
    old, new = flatten(before), flatten(after)
    texts = {key: f"{key} ({old.get(key)} -> {new.get(key)})" for key in differences(before, after)}
    return some(text if len(text) < 70 else key for key, text in texts.items())
