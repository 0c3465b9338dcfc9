"""What one call of the workflow will do: its jobs, their resources, and which of them must run again.

Snakemake cannot see an edit to an imported module, a hand-edited output, or new content under an old time
stamp. So the records decide what is out of date. The inputs of a current job are marked `ancient`, so their time
stamps do not count. An out-of-date job has its file of settings written anew, which makes that input newer than its
outputs.

The schedule grows as Snakemake asks for files, so no data is looked for unless a target needs it.

A set that is missing is downloaded then, before any job starts.
"""

import atexit
import os
import shutil
import sys
from collections.abc import Callable, Iterable
from contextlib import chdir
from datetime import datetime
from pathlib import Path

from predvar.errors import PredvarError
from predvar.pipeline import checks, devices, reuse, summary, warm
from predvar.pipeline.config import runs
from predvar.pipeline.config.schema import Config
from predvar.pipeline.costs import Costs, resources
from predvar.pipeline.inventory import Inventory, prepare_jobs
from predvar.pipeline.job import COMPILED, SCHEDULER, SHARED, Job, JobFile, Resources
from predvar.pipeline.plan import Plan
from predvar.pipeline.status import Status
from predvar.stages import environment
from predvar.store import locks, raw
from predvar.store.folders import PARTIAL, SCRATCH, RunFolder
from predvar.store.hashing import Hashes
from predvar.store.machine import require_memory

WHOLE_RUN = ("claims.csv", "report.html")


class Schedule:
    """Only a `live` call downloads, or writes to the run. `forced(job)` says whether the user asked to rerun it."""

    def __init__(
        self, config: Config, live: bool, local: bool, forced: Callable[[Job], bool] = lambda job: False
    ) -> None:
        self.config, self.live, self.local, self.forced = config, live, local, forced
        if live and local and config.compute.gpu:
            devices.require_gpus()
        if live:
            atexit.register(locks.hold_directory().release)
        self.folder, self.hashes = RunFolder(config.run), Hashes(SCRATCH / "hashes.json")
        self._look_afresh()
        self.jobs: dict[str, Job] = {}
        self.resources: dict[str, Resources] = {}
        self.out_of_date: set[str] = set()
        self.to_make: set[str] = set()
        """The outputs of those jobs."""
        self._written: dict[str, Path] = {}
        self._started = False

    def _look_afresh(self) -> None:
        self.status = Status(self.folder, self.hashes, self.config.reuse, taking=True)
        self.inventory = Inventory(self.config, self.status, may_download=self.live)
        self.plan = Plan(self.config, self.folder, self.inventory.have)

    def include(self, keys: Iterable[str]) -> None:
        """Plan whatever leads to these files. Nothing is written unless all of that can be done."""
        keys = [key for key in keys if key not in self.jobs]
        whole = not set(WHOLE_RUN).isdisjoint(keys)
        names = [name for name in self.plan.experiments if whole or any(self._needs(name, key) for key in keys)]
        jobs = self.plan.jobs() if whole else {}
        for name in names:
            jobs |= self.plan.of_experiment(name)
        lacking = not whole and not set(names).isdisjoint(self.plan.left_out)
        for job in self._prepare_jobs(keys):
            lacking |= not self.inventory.have(job)
            jobs[job.key] = job
        if not self._started and self._downloads_for_reuse(jobs):
            # What has come may not be the data that the reused results were made from.
            self._look_afresh()
            self.include(keys)
            return
        if self.inventory.missing and (lacking or (self.live and self.config.require_all)):
            raise PredvarError("this cannot be built without its data.\n" + summary.missing(self.inventory.missing))
        for name in names:
            if name not in self.plan.left_out:
                checks.check(self.plan.experiments[name], self.inventory)
        if new := {key: job for key, job in jobs.items() if key not in self.jobs}:
            self._add(new)

    def _needs(self, name: str, key: str) -> bool:
        """Whether a file is an experiment's own, such as `tables/<name>.csv`, or holds features that it reads."""
        stage, *rest = key.split("/")
        if stage == "features":
            data = self.plan.experiments[name].data
            return bool(data and data.features) and key in self.plan.of_experiment(name)
        return stage != "data" and bool(rest) and rest[0].partition(".")[0] == name

    def _downloads_for_reuse(self, jobs: dict[str, Job]) -> bool:
        """Fetch the reused sets that new work needs, and say whether any came."""
        if not self.config.reuse:
            return False
        due = [jobs[key].raw_data for key in self.status.out_of_date(jobs, self.forced)]
        wanted = [spec for spec in due if spec and not spec.path and not raw.locate(spec)]
        return sum(map(self.inventory.download, wanted)) > 0

    def download(self) -> None:
        """Fetch every set that the whole run needs, and name those that cannot be had."""
        for experiment in self.plan.experiments.values():
            for job in prepare_jobs(self.config, experiment).values():
                self.inventory.have(job)
        summary.show(self.config, self.folder, False, [], self.inventory.missing)

    def require_raw_data(self, job: Job) -> None:
        """Fail early if a data set must be rebuilt and its raw files are missing."""
        if self.live and job.raw_data and job.key in self.out_of_date and not raw.locate(job.raw_data):
            raise PredvarError(f"{job.key} has to be made again, so {raw.how_to_supply(job.raw_data)}")

    def _prepare_jobs(self, keys: list[str]) -> list[Job]:
        """The prepare jobs that make any of these files, each after the training set whose form it takes."""
        if not any(key.startswith("data/") for key in keys):
            return []
        experiments = self.plan.experiments.values()
        known = {job.key: job for each in experiments for job in prepare_jobs(self.config, each).values()}
        return [known[name] for key in keys if key in known for name in (*known[key].inputs, key)]

    def _add(self, new: dict[str, Job]) -> None:
        jobs, estimate = self.jobs | new, Costs(self.inventory.contents)
        self.out_of_date = self.status.out_of_date(jobs, self.forced)
        for key, job in new.items():
            self.resources[key] = resources(job, estimate(job, jobs), self.config.compute)
            if key in self.out_of_date:
                self._require_memory(key, self.resources[key].mem_mb * 1e6)
        if not self._started:
            self._start()
            if notice := self.status.reuse_in_words(jobs, self.out_of_date):
                print(notice, file=sys.stderr)
        self.jobs = jobs
        self.to_make = {output for key in self.out_of_date for output in jobs[key].outputs}
        if self.live:
            for key in [key for key in new if key in self.status.to_take]:
                reuse.take(self.status.to_take.pop(key), self.folder)
            self.hashes.save()

    def _require_memory(self, key: str, need: float) -> None:
        lower = "the width, `block`, or `train` and `test` under `data`, in that experiment"
        limit_gb = self.config.compute.memory_gb
        if limit_gb:
            require_memory(need, key, f"{lower}; or raise compute.memory_gb", limit_gb * 1e9)
        # A cluster's job checks what it is given when it starts.
        if self.local and (self.live or not limit_gb):
            require_memory(need, key, lower)

    def job_file(self, key: str) -> Path:
        """Write a job's file of settings, once in each call. A dry run writes it outside the run."""
        if key not in self._written:
            job, folder = self.jobs[key], self.folder if self.live else RunFolder(self.config.run, SCRATCH / "dry-run")
            path = self._written[key] = folder.job_file(key)
            JobFile(
                # The time makes the content new too, since Snakemake ignores a newer input whose checksum it knows.
                out_of_date=f"{datetime.now().isoformat()}: {self._reason(job)}" if key in self.out_of_date else None,
                run=self.config.run,
                job=job,
                resources=self.resources[key],
                checkpoint_seconds=self.config.compute.checkpoint_seconds,
                xla_flags=environment.xla_flags(),
                local=self.local,
            ).write(path)
            for output in map(self.folder.path, job.outputs) if self.live and key in self.out_of_date else ():
                # An output may carry a time in the future, as after a copy from another machine.
                if output.exists() and output.stat().st_mtime_ns >= path.stat().st_mtime_ns:
                    os.utime(output, (1, 1))
        return self._written[key]

    def _reason(self, job: Job) -> str:
        if not self.status.is_current(job):
            return "; ".join(finding.reason or finding.state for finding in self.status.findings(job))
        if self.forced(job):
            return "it was forced"
        return "a later job needs its output" if self.to_make.isdisjoint(job.inputs) else "an input is made again"

    def _start(self) -> None:
        self._started = True
        # Snakemake's own handlers are skipped when there is nothing to do. By the exit it has left `--directory`.
        atexit.register(self._finish, Path.cwd())
        if self.live:
            for scratch in (COMPILED, SHARED):
                shutil.rmtree(scratch, ignore_errors=True)
            for place in (self.folder.results, self.folder.figures, SCRATCH):
                for leftover in place.rglob(f".*{PARTIAL}"):
                    leftover.unlink(missing_ok=True)
            runs.store(self.config, self.folder)
            os.environ[SCHEDULER] = str(os.getpid())
            if self.local and len(self.out_of_date) >= warm.FEWEST_JOBS:
                warm.start()

    def _finish(self, root: Path) -> None:
        with chdir(root):
            whole = self.live and "report.html" in self.jobs
            complete = whole and not Status(self.folder, self.hashes, self.config.reuse).out_of_date(self.jobs)
            if complete:
                shutil.rmtree(SHARED, ignore_errors=True)
            summary.show(self.config, self.folder, complete, self.plan.left_out, self.inventory.missing)
