"""Which members of a run `predvar verify` can train again, and a sample of them.

Each member's settings come from the records of its own jobs. The run's config.yaml may be that of a later build.
"""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from predvar.audit import judge, rounding
from predvar.audit.recompute import kind_of
from predvar.audit.retrain import RecordedMember, Retrainer
from predvar.errors import PredvarError
from predvar.settings.data import Points, PrepareSpec, SetPoints
from predvar.settings.members import ScoreSpec, TableSpec
from predvar.store import lineage, raw, records
from predvar.store.evidence import Evidence
from predvar.store.fingerprints import Fingerprints
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.records import Record

BUDGET_SECONDS = 180
"""What the default sample may cost by the run's own timings, which leaves room for a slower machine."""
START_SECONDS = 5
"""Compiling, which the members of a block shared."""
FIRST_STEPS_SHARE = {"gd": 0.25, "sgd": 0.05}
"""About how much of a long training's time its first steps take."""


class Candidate(NamedTuple):
    """A member that can be checked, and how long that should take.

    `witness` is the member itself if its losses were recorded, or else another of its ensemble whose losses were.
    """

    experiment: str
    member: RecordedMember
    recorded: dict[str, Fingerprints]
    """By set."""
    seconds: float
    witness: RecordedMember | None = None
    only_first_steps: bool = False

    @property
    def label(self) -> str:
        width = self.member.record.settings.get("width") or self.recorded["test"].width
        return f"{self.experiment}/{self.member.name}, width {width}, member {self.member.number}"

    def shortened(self) -> "Candidate | None":
        """The check of the witness's first steps alone."""
        if self.witness is None:
            return None
        share = FIRST_STEPS_SHARE[self.witness.ensemble.training.trainer]
        return self._replace(member=self.witness, seconds=START_SECONDS + share * self.seconds, only_first_steps=True)


class Verification:
    """`left_out` maps each reason for not checking something to what it applies to. `damaged` lists faulty files."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder, self.hashes, self.records = folder, Hashes(), records.RunRecords(folder).by_output
        self.left_out: dict[str, list[str]] = defaultdict(list)
        self.damaged: list[str] = []
        self.members = 0
        """How many have a fingerprint."""
        self._candidates: dict[str, list[Candidate]] = {}
        fingerprints = {name: self._fingerprints(name) for name in self._experiments()}
        if not any(fingerprints.values()) and not self.damaged:
            raise PredvarError(
                f"the run {folder.name!r} has no fingerprints: it was made by an earlier version of predvar, or has "
                "no finished experiment. Build it again, or build a run of your own and use `predvar compare`"
            )
        for name, recorded in fingerprints.items():
            if recorded and not kind_of(name).reuses:
                self.members += sum(len(prints.numbers()) for prints in recorded if prints.points == "test")
                if candidates := list(self._of_experiment(name, recorded)):
                    self._candidates[name] = candidates

    def sample(self, seed: int, size: int | None) -> list[Candidate]:
        """Members at random, from each experiment in turn.

        Without a `size`, each experiment gives one within the budget, and a slow one only takes its first steps.
        """
        rng = random.Random(seed)
        shuffled = [rng.sample(candidates, len(candidates)) for candidates in self._candidates.values()]
        rng.shuffle(shuffled)
        if size is not None:
            in_turn = (candidate for turn in itertools.zip_longest(*shuffled) for candidate in turn if candidate)
            return list(itertools.islice(in_turn, size))
        chosen, left = [], float(BUDGET_SECONDS)
        # The quickest come first, and leave most of the time, so that the slow experiments get their turn.
        pairs = [(first, first.shortened() or first) for first, *_ in shuffled]
        for whole, short in sorted(pairs, key=lambda pair: pair[1].seconds):
            check = whole if whole.seconds <= left / 8 else short
            if check.seconds <= left:
                chosen.append(check)
                left -= check.seconds
            else:
                self._leave_out(whole.experiment, "it would take too long this time; --sample lifts the limit")
        return chosen

    def outcomes(self, sample: list[Candidate]) -> Iterator[judge.Outcome]:
        """Train each member again, and judge it."""
        with TemporaryDirectory(prefix="predvar-") as scratch:
            retrainer = Retrainer(self.folder, self.records, Path(scratch))
            for candidate in sample:
                if candidate.only_first_steps:
                    yield judge.first_steps(retrainer, candidate.member)
                else:
                    yield judge.whole_training(retrainer, candidate.member, candidate.recorded, candidate.witness)

    def other_raw_data(self, candidate: Candidate) -> list[str]:
        """The sets of a member whose raw files here are not the recorded ones."""
        changed = []
        for _, spec, record in self._prepared(candidate.member.files):
            source = raw.locate(spec)
            if source and record.raw and raw.describe(spec, source, self.hashes).sha256 != record.raw.sha256:
                changed.append(spec.name)
        return list(dict.fromkeys(changed))

    def _leave_out(self, name: str, reason: str) -> None:
        if name not in self.left_out[reason]:
            self.left_out[reason].append(name)

    def _experiments(self) -> list[str]:
        paths = [*self.folder.records.glob("tables/[!.]*.csv.json"), *self.folder.results.glob("tables/[!.]*.csv")]
        return sorted({path.name.partition(".")[0] for path in paths})

    def _fingerprints(self, name: str) -> list[Fingerprints]:
        table, key = f"tables/{name}.csv", f"evidence/{name}.json"
        if (record := self.records.get(table)) is None:
            self.damaged.append(f"{self.folder.record(table)}: the record is missing or corrupt")
            return []
        has_fingerprints = "fingerprints" not in record.lacks
        if has_fingerprints and self.hashes(self.folder.path(key)) != record.outputs[key]:
            self.damaged.append(f"{self.folder.path(key)}: the file is missing, or differs from its record")
            return []
        fingerprints = Evidence.read(self.folder.path(key)).fingerprints if has_fingerprints else []
        if not fingerprints:
            self._leave_out(name, "it has no fingerprints")
        return fingerprints

    def _of_experiment(self, name: str, recorded: list[Fingerprints]) -> Iterator[Candidate]:
        try:
            lineage.ancestry(self.folder, self.records[f"tables/{name}.csv"])
        except PredvarError:
            self._leave_out(name, "some of its jobs have been run again since, or lack a record; see `predvar audit`")
            return
        table = TableSpec.model_validate(self.records[f"tables/{name}.csv"].settings)
        for test in (prints for prints in recorded if prints.points == "test"):
            ensemble, count = table.ensembles[test.ensemble], len(test.numbers())
            scoring = self.records.get(table.scores.get(test.ensemble) or table.predictions.get("test", ""))
            points, on_sets = self._on_sets(name, table, test, recorded, scoring)
            evaluating = _seconds(scoring) / _members_evaluated(table, test.ensemble) if scoring else 0
            # Members to first order have no train job, and each costs about as much as scoring them all.
            jobs = [(self.records[block.file], block.indices) for block in ensemble.blocks_at(test.width)]
            for record, numbers in jobs or [(self.records[table.scores[test.ensemble]], range(count))]:
                member = RecordedMember(test.ensemble, 0, ensemble, points, record)
                if reason := self._lacks(member.files):
                    self._leave_out(name, reason)
                    continue
                seconds = _seconds(record) / len(numbers) + evaluating if jobs else _seconds(record)
                seconds += START_SECONDS + sum(_seconds(self.records[key]) for key in member.files)
                witness = None if record.losses else self._witness(table, member)
                for number in (number for number in numbers if number < count):
                    member = member._replace(number=number)
                    yield Candidate(name, member, on_sets, seconds, member if record.losses else witness)

    def _witness(self, table: TableSpec, member: RecordedMember) -> RecordedMember | None:
        """A member of the same ensemble, in any replicate, whose losses are known."""
        groups = ([part for parts in group.replicates for part in parts] for group in table.groups.values())
        for part in next(parts for parts in groups if member.name in parts):
            ensemble = table.ensembles[part]
            for record in (self.records[block.file] for block in ensemble.blocks):
                if losses := rounding.recorded_losses(record):
                    return RecordedMember(part, int(next(iter(losses))), ensemble, {}, record)
        return None

    def _on_sets(
        self, name: str, table: TableSpec, test: Fingerprints, recorded: list[Fingerprints], scoring: Record | None
    ) -> tuple[dict[str, Points], dict[str, Fingerprints]]:
        """The points of each set that can be had here, and the same members' fingerprints on it."""
        points, fingerprints = {"test": table.evaluate}, {"test": test}
        sets: dict[str, SetPoints] = ScoreSpec.model_validate(scoring.settings).sets if table.scores and scoring else {}
        for prints in recorded:
            if (prints.ensemble, prints.width) == (test.ensemble, test.width) and prints.points in sets.keys() - {
                "test"
            }:
                if reason := self._lacks([sets[prints.points].file]):
                    self._leave_out(f"{name} on {prints.points}", reason)
                else:
                    points[prints.points], fingerprints[prints.points] = sets[prints.points], prints
        return points, fingerprints

    def _prepared(self, keys: Iterable[str]) -> Iterator[tuple[str, PrepareSpec, Record]]:
        """The prepared sets among these files, and those behind any features."""
        for key in keys:
            if (record := self.records[key]).stage == "features":
                yield from self._prepared(record.inputs)
            else:
                yield key, PrepareSpec.model_validate(record.settings), record

    def _lacks(self, keys: Iterable[str]) -> str | None:
        """What to say if one of these sets cannot be had here."""
        for key, spec, _ in self._prepared(keys):
            if not (raw.locate(spec) or self._is_intact(key)):
                return f"its data is not on this machine; {raw.how_to_supply(spec)}"
        return None

    def _is_intact(self, key: str) -> bool:
        with suppress(PredvarError):
            return bool(lineage.matching_record(self.folder, key))
        return False


def _seconds(record: Record) -> float:
    """On one thread."""
    return record.execution.seconds * record.execution.threads if record.execution else 0


def _members_evaluated(table: TableSpec, name: str) -> int:
    """By the job that evaluates the ensemble `name`."""
    ensembles = [table.ensembles[name]] if table.scores else table.ensembles.values()
    return sum(ensemble.members * len(ensemble.widths) for ensemble in ensembles)
