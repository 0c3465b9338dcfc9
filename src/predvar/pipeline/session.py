"""The bridge to Snakemake: the settings at once, and the schedule once Snakemake knows its targets."""

import fnmatch
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from snakemake.io import ancient
from snakemake.logging import logger

from predvar.errors import PredvarError
from predvar.pipeline import summary
from predvar.pipeline.config import reading, runs
from predvar.pipeline.config.reading import refuse_repeated_options
from predvar.pipeline.job import Job, JobFile, Resources
from predvar.pipeline.schedule import Schedule
from predvar.store import machine
from predvar.store.folders import PACKAGE, RunFolder
from predvar.wording import suggestion

WHOLE_RUN_RULES = {"all": "report.html", "html_report": "report.html", "claims": "claims.csv"}


@contextmanager
def _stopping_on_bad_input() -> Iterator[None]:
    try:
        yield
    except (PredvarError, OSError) as error:
        print(f"predvar: {error}", file=sys.stderr, flush=True)
        # Snakemake would bury any exception under a traceback. No job has started yet.
        os._exit(1)


class Session:
    """One call of the workflow."""

    latest: ClassVar["Session | None"] = None
    """The Snakefile makes it, and `predvar run` finds it here."""

    @_stopping_on_bad_input()
    def __init__(self, workflow: Any) -> None:
        self.workflow, self.root, given = workflow, Path.cwd(), workflow.config_settings
        refuse_repeated_options(sys.argv[1:])
        # A `configfile:` in a Snakefile ranks below those on the command line.
        files = [*map(Path, workflow.configfiles[len(given.configfiles) :]), *given.configfiles]
        self.config = runs.resolve(reading.read_overrides(files, given.config_args), from_file=bool(given.configfiles))
        self.folder, self.experiments = RunFolder(self.config.run), self.config.experiments()
        if workflow.is_main_process and (notice := summary.opening(self.config, self.folder)):
            print(notice, file=sys.stderr)
        logger.addFilter(self._name_nearest_target)
        Session.latest = self

    def _name_nearest_target(self, record: Any) -> bool:
        """Reword Snakemake's error for a target that no rule makes."""
        if getattr(record, "exception", None) == "MissingRuleException":
            known = {rule.name for rule in self.workflow.rules}
            unknown = [name for name in self.workflow.dag_settings.targets if name not in known and "/" not in name]
            for name in (name for name in unknown if "." not in name):
                choices = [*self.experiments, *WHOLE_RUN_RULES]
                record.msg = f"predvar: the run {self.config.run!r} has no figure {name!r}; {suggestion(name, choices)}"
        return True

    def path(self, key: str) -> str:
        return str(self.folder.path(key))

    def jobs(self, pattern: str) -> "Jobs":
        """The jobs whose key matches a pattern of Snakemake wildcards."""
        return Jobs(self, pattern)

    @cached_property
    def schedule(self) -> Schedule | None:
        """None in a cluster's job. That parses the Snakefile again, and reads the job file that submitted it."""
        workflow = self.workflow
        self._keep_outputs_of_failed_jobs()
        if not workflow.is_main_process:
            return None
        live = workflow.execution_settings is not None and not workflow.dryrun
        schedule = Schedule(self.config, live, workflow.local_exec, self._is_forced)
        # The targets come first and together, so that one that is refused stops all of them.
        schedule.include(key for target in workflow.dag_settings.targets if (key := self._key_of(target)))
        if live and schedule.local:
            self._cap_resources()
            self._lift_rate_limit()
        return schedule

    def _lift_rate_limit(self) -> None:
        """Drop Snakemake's default of 100 jobs a second, which no local build comes near.

        With any limit, each finished job leaves a timer that wakes the scheduler every second until the build ends.
        """
        settings = self.workflow.scheduling_settings
        if (limit := settings.max_jobs_per_timespan) and (limit.max_jobs, limit.timespan) == (100, 1):
            settings.max_jobs_per_timespan = None

    def _keep_outputs_of_failed_jobs(self) -> None:
        """Have Snakemake leave this run's outputs alone. A job replaces them whole or not at all, so none is corrupt.

        Snakemake deletes a failed job's outputs unless it can restore a backup of them. On a cluster there is none:
        a refused job has made no backup, and a failed one has used it up on its node.
        """
        files = self.workflow.persistence
        back_up, restore = files.backup_output, files.restore_output
        files.backup_output = lambda path: None if self.folder.key(path) else back_up(path)
        files.restore_output = lambda path: path.exists() if self.folder.key(path) else restore(path)

    def _cap_resources(self) -> None:
        """Keep a local run within the machine's memory and GPUs, unless `--resources` has set those."""
        for name, amount in {"mem_mb": machine.machine_bytes() // 10**6, "gpu": len(machine.gpus())}.items():
            if amount and name not in self.workflow.global_resources:
                self.workflow.register_resource(name, amount)

    def default_resource(self, name: str) -> str | None:
        """A name under `default-resources`."""
        given = (self.workflow.resource_settings.default_resources or {}).get(name)
        return None if given is None or given.raw is None else str(given.raw).strip("'\"")

    @_stopping_on_bad_input()
    def download(self, _: Any) -> list[str]:
        """An input function that fetches the run's sets, and gives no input."""
        if self.schedule:
            self.schedule.download()
        return []

    def job(self, key: str) -> Job:
        with _stopping_on_bad_input():
            if (schedule := self.schedule) is None:
                return JobFile.read(self.folder.job_file(key)).job
            if key not in schedule.jobs:
                schedule.include([key])
            if key in schedule.jobs:
                schedule.require_raw_data(schedule.jobs[key])
                return schedule.jobs[key]
        raise PredvarError(f"the settings and data of this run do not lead to {self.path(key)}")

    def _key_of(self, target: str) -> str | None:
        """The file of this run that a target stands for, if any."""
        if target in self.experiments:
            return self.experiments[target].figure_outputs[0]
        if target in WHOLE_RUN_RULES:
            return WHOLE_RUN_RULES[target]
        return self.folder.key(Path(target))

    @cached_property
    def _forced(self) -> set[str]:
        """The rules and keys after -R or, with -f, among the targets."""
        settings = self.workflow.dag_settings
        named = [*settings.forcerun, *(settings.targets if settings.forcetargets else ())]
        return {self._key_of(name) or name for name in map(str, named) if name != "all"}

    def _is_forced(self, job: Job) -> bool:
        rule = {job.stage} & {"prepare", "features", "train", "predict", "score", "decompose"}
        return self.workflow.dag_settings.forceall or not self._forced.isdisjoint({*rule, *job.outputs})


class Jobs:
    """What one rule needs to know of its jobs. The methods are Snakemake's functions of the wildcards."""

    def __init__(self, session: Session, pattern: str) -> None:
        self.session, self.pattern = session, pattern
        self.output, self.log = session.path(pattern), str(session.folder.log(pattern))

    def key(self, wildcards: Any) -> str:
        return self.session.job(self.pattern.format(**wildcards)).key

    def settings(self, wildcards: Any) -> Any:
        """A job's file of settings. It is newer than the job's outputs if their record no longer holds."""
        key, schedule = self.key(wildcards), self.session.schedule
        with _stopping_on_bad_input():
            path = str(schedule.job_file(key) if schedule else self.session.folder.job_file(key))
        return path if schedule and key in schedule.out_of_date else ancient(path)

    def reads(self, *patterns: str) -> Callable[[Any], list[Any]]:
        """A job's inputs whose keys match any of the patterns, in which `*` stands for any text."""

        def inputs(wildcards: Any) -> list[Any]:
            job, schedule = self.session.job(self.pattern.format(**wildcards)), self.session.schedule
            paths = {key: self.session.path(key) for pattern in patterns for key in fnmatch.filter(job.inputs, pattern)}
            # A file that a reused run does not keep is asked for only by a job that has to run.
            if schedule and job.key in schedule.out_of_date:
                return [path for key, path in paths.items() if key in schedule.to_make or Path(path).exists()]
            return [ancient(path) for path in paths.values() if Path(path).exists()]

        return inputs

    def priority(self, wildcards: Any) -> int:
        """Train last, and in the plan's order, so that a stopped build has finished whole replicates and figures."""
        key, schedule = self.key(wildcards), self.session.schedule
        if schedule is None:
            return 0
        planned = schedule.jobs
        return len(planned) - list(planned).index(key) - 1 if planned[key].stage == "train" else len(planned)

    def _asked(self, wildcards: Any) -> Resources:
        key, schedule = self.key(wildcards), self.session.schedule
        return schedule.resources[key] if schedule else JobFile.read(self.session.folder.job_file(key)).resources

    def threads(self, wildcards: Any) -> int:
        return self._asked(wildcards).threads

    @property
    def resources(self) -> dict[str, Any]:
        asked = {
            "mem_mb": lambda wildcards: self._asked(wildcards).mem_mb,
            # A job that was cut off may have no checkpoint, so a retry asks for twice the time. More than that
            # could pass the partition's limit, and Slurm would refuse the job.
            "runtime": lambda wildcards, attempt: min(attempt, 2) * self._asked(wildcards).runtime,
            "gpu": lambda wildcards: self._asked(wildcards).gpu,
        }
        for_gpus, for_others = map(self.session.default_resource, ("gpu_partition", "slurm_partition"))
        if for_gpus is None:
            return asked
        return asked | {"slurm_partition": lambda wildcards: for_gpus if self._asked(wildcards).gpu else for_others}


def job_command() -> str:
    """`predvar-job` in this interpreter, as any shell can start it. A checkout uses the source beside the Snakefile."""
    python = f"{shlex.quote(sys.executable)} -P -m predvar.pipeline.launch"
    return f"PYTHONPATH={shlex.quote(str(PACKAGE.parent))} {python}" if PACKAGE.parent.name == "src" else python
