"""Does today's code, with a run's stored settings, still give the members that the run recorded?"""

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from predvar.audit.retrain import RecordedMember, Retrainer
from predvar.audit.tables import arithmetic, trains_in_float32
from predvar.errors import PredvarError
from predvar.pipeline.config import runs
from predvar.pipeline.job import Job
from predvar.pipeline.plan import Plan
from predvar.settings.data import SetPoints, Subset
from predvar.settings.members import PredictSpec, ScoreSpec, TableSpec
from predvar.stages import environment
from predvar.store import lineage, machine, raw, records
from predvar.store.evidence import Evidence
from predvar.store.fingerprints import Fingerprints
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Record

TOLERANCE = 1e-6
BUDGET_SECONDS = 180
"""What the default sample may cost by the run's own timings, which leaves room for a slower machine."""
START_SECONDS = 5
"""Compiling, which the members of a block shared."""


class Candidate(NamedTuple):
    """A member that can be checked, and how long that should take."""

    experiment: str
    member: RecordedMember
    recorded: dict[str, Fingerprints]
    """By set."""
    seconds: float

    @property
    def label(self) -> str:
        width = self.recorded["test"].width
        return f"{self.experiment}/{self.member.ensemble}, width {width}, member {self.member.number}"


class Verification:
    """`left_out` maps each reason for not checking something to what it applies to. `damaged` lists faulty files."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.hashes = folder, Hashes()
        self.left_out: dict[str, list[str]] = defaultdict(list)
        self.damaged: list[str] = []
        self.members = 0
        """How many have a fingerprint."""
        self._jobs: dict[str, Job] = {}
        self._candidates: dict[str, list[Candidate]] = {}
        found = {name: self._fingerprints(name) for name in self._experiments()}
        if not any(found.values()) and not self.damaged:
            raise PredvarError(
                f"the run {folder.name!r} has no fingerprints: it was made by an earlier version of predvar, or has "
                "no finished experiment. Build it again, or build a run of your own and use `predvar compare`"
            )
        plan = Plan(runs.stored(folder), folder, lambda job: True)
        for name, recorded in found.items():
            if name not in plan.experiments:
                self._leave_out(name, "the run's settings no longer ask for it")
            elif recorded and not plan.experiments[name].kind.reuses:
                self.members += sum(len(each.numbers()) for each in recorded if each.points == "test")
                self._jobs |= plan.of_experiment(name)
                if candidates := list(self._of_experiment(name, recorded)):
                    self._candidates[name] = candidates

    def sample(self, seed: int, size: int | None) -> list[Candidate]:
        """Members at random, from each experiment in turn. Without a `size`: one from each, within the budget."""
        rng = random.Random(seed)
        shuffled = [rng.sample(each, len(each)) for each in self._candidates.values()]
        rng.shuffle(shuffled)
        if size is not None:
            in_turn = (each for turn in itertools.zip_longest(*shuffled) for each in turn if each)
            return list(itertools.islice(in_turn, size))
        chosen: list[Candidate] = []
        for first, *_ in shuffled:
            if sum(each.seconds for each in [*chosen, first]) <= BUDGET_SECONDS:
                chosen.append(first)
            else:
                self._leave_out(first.experiment, "it would take too long this time; --sample lifts the limit")
        return chosen

    def distances(self, sample: list[Candidate]) -> Iterator[float]:
        """How far each member is from its fingerprint, once it has been trained again."""
        with TemporaryDirectory(prefix="predvar-") as scratch:
            retrainer = Retrainer(self.folder, self._jobs, Path(scratch))
            for each in sample:
                found = retrainer.predictions(each.member, list(each.recorded))
                apart = [prints.distance(each.member.number, found[key]) for key, prints in each.recorded.items()]
                yield math.inf if any(map(math.isnan, apart)) else max(apart)

    def other_raw_data(self, candidate: Candidate) -> list[str]:
        """The sets of a member whose raw files here are not the recorded ones."""
        changed = []
        for key in self._sets(candidate.member, candidate.recorded):
            spec, record = self._jobs[key].raw_data, self._record(key)
            assert spec
            source = raw.locate(spec)
            if source and record and record.raw and raw.describe(spec, source, self.hashes).sha256 != record.raw.sha256:
                changed.append(spec.name)
        return list(dict.fromkeys(changed))

    def _leave_out(self, name: str, reason: str) -> None:
        if name not in self.left_out[reason]:
            self.left_out[reason].append(name)

    def _experiments(self) -> list[str]:
        paths = [*self.folder.records.glob("tables/[!.]*.csv.json"), *self.folder.results.glob("tables/[!.]*.csv")]
        return sorted({path.name.partition(".")[0] for path in paths})

    def _record(self, key: str) -> Record | None:
        with suppress(records.CorruptRecord):
            if record := records.read(self.folder.record(key)):
                return record
        self.damaged.append(f"{self.folder.record(key)}: the record is missing or corrupt")
        return None

    def _fingerprints(self, name: str) -> list[Fingerprints]:
        key, record = f"evidence/{name}.json", self._record(f"tables/{name}.csv")
        if record is None:
            return []
        has_fingerprints = "fingerprints" not in record.lacks
        if has_fingerprints and self.hashes(self.folder.path(key)) != record.outputs[key]:
            self.damaged.append(f"{self.folder.path(key)}: the file is missing, or differs from its record")
            return []
        found = Evidence.read(self.folder.path(key)).fingerprints if has_fingerprints else []
        if not found:
            self._leave_out(name, "it has no fingerprints")
        return found

    def _of_experiment(self, name: str, recorded: list[Fingerprints]) -> Iterator[Candidate]:
        table = self._jobs[f"tables/{name}.csv"].spec
        assert isinstance(table, TableSpec)
        for prints in (each for each in recorded if each.points == "test"):
            key = table.scores.get(prints.ensemble) or table.predictions.get("test")
            predict = self._jobs[key] if key else None
            on_sets, evaluating = self._on_sets(name, prints, recorded, predict), self._seconds_a_member(predict)
            ensemble, count = table.ensembles.get(prints.ensemble), len(prints.numbers())
            blocks = ensemble.blocks_at(prints.width) if ensemble else []
            if ensemble and predict and not ensemble.blocks:
                yield from self._untrained(name, prints, on_sets, predict)
            elif not blocks:
                self._leave_out(f"{name}/{prints.ensemble}", "the run's settings no longer ask for it")
            for block in blocks:
                indices = range(block.members[0], min(block.members[1] + 1, count))
                if not indices:
                    continue
                if not self.folder.record(block.file).exists():
                    self._leave_out(name, "some members have no record; see `predvar audit`")
                elif record := self._record(block.file):
                    member = RecordedMember(prints.ensemble, 0, self._jobs[block.file], predict, record)
                    seconds = START_SECONDS + _seconds(record) / len(block.indices) + evaluating
                    if reason := self._obstacle(member):
                        self._leave_out(name, reason)
                    else:
                        yield from (Candidate(name, member._replace(number=i), on_sets, seconds) for i in indices)

    def _untrained(
        self, name: str, prints: Fingerprints, on_sets: dict[str, Fingerprints], job: Job
    ) -> Iterator[Candidate]:
        """Members that have no train job. Each costs about as much as the job that scores them all."""
        if record := self._record(job.key):
            member = RecordedMember(prints.ensemble, 0, None, job, record)
            if reason := self._obstacle(member):
                self._leave_out(name, reason)
                return
            for number in range(len(prints.numbers())):
                yield Candidate(name, member._replace(number=number), on_sets, _seconds(record))

    def _on_sets(
        self, name: str, test: Fingerprints, recorded: list[Fingerprints], predict: Job | None
    ) -> dict[str, Fingerprints]:
        """The same members' fingerprints on each set that can be had here."""
        found, sets = {"test": test}, getattr(predict.spec, "sets", {}) if predict else {}
        for each in recorded:
            if (each.ensemble, each.width) == (test.ensemble, test.width) and each.points in sets.keys() - {"test"}:
                if reason := self._lacks(sets[each.points].file):
                    self._leave_out(f"{name} on {each.points}", reason)
                else:
                    found[each.points] = each
        return found

    def _seconds_a_member(self, predict: Job | None) -> float:
        if predict is None or not self.folder.record(predict.key).exists() or not (record := self._record(predict.key)):
            return 0
        spec = predict.spec
        assert isinstance(spec, PredictSpec | ScoreSpec)
        ensembles = [spec.ensemble] if isinstance(spec, ScoreSpec) else spec.ensembles.values()
        return _seconds(record) / sum(each.members * len(each.widths) for each in ensembles)

    def _sets(self, member: RecordedMember, names: Iterable[str] = ("test",)) -> list[str]:
        """The prepared sets that it is trained on, and that are evaluated under these names."""
        read = member.predict.inputs if member.predict else []
        if member.predict and isinstance(spec := member.predict.spec, ScoreSpec):
            read = [
                each.file
                for each in (spec.ensemble.data, *map(spec.sets.get, names))
                if isinstance(each, Subset | SetPoints)
            ]
        trained_on = member.train.inputs if member.train else []
        return [key for key in dict.fromkeys([*trained_on, *read]) if self._jobs[key].raw_data]

    def _lacks(self, key: str) -> str | None:
        """What to say of a prepared set that cannot be had here."""
        spec = self._jobs[key].raw_data
        assert spec
        if raw.locate(spec) or self._is_prepared(key):
            return None
        return f"its data is not on this machine; {raw.how_to_supply(spec)}"

    def _obstacle(self, member: RecordedMember) -> str | None:
        """Why the members of a block cannot be checked here."""
        if reason := next(filter(None, map(self._lacks, self._sets(member))), None):
            return reason
        if trains_in_float32(member.record) and arithmetic(member.record) != arithmetic(_as_if_here(member)):
            return "float32 training repeats only with the same processor, threads, XLA flags and packages"
        return None

    def _is_prepared(self, key: str) -> bool:
        with suppress(PredvarError):
            return bool(lineage.matching_record(self.folder, key))
        return False


def _seconds(record: Record) -> float:
    """On one thread."""
    return record.execution.seconds * record.execution.threads if record.execution else 0


def _as_if_here(member: RecordedMember) -> Record:
    """The record of a member's block, had it been trained by this process: on one thread of the CPU."""
    assert member.record.execution and member.train
    here = replace(member.record.execution, device="cpu", processor=machine.processor(), threads=1)
    now = member.train.digest()
    return replace(member.record, execution=here, xla_flags=environment.xla_flags(), code=now)
