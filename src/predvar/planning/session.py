"""What the Snakefile's rules read: the settings at once, and the schedule once Snakemake knows its targets."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from predvar import runs
from predvar.errors import PredvarError
from predvar.folders import PACKAGE, RunFolder
from predvar.planning import summary
from predvar.planning.experiments import experiments
from predvar.planning.schedule import Schedule, schedule, submitted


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

    @_stopping_on_bad_input()
    def __init__(self, workflow: Any) -> None:
        self.workflow = workflow
        self.config = runs.resolve(workflow.config, from_file=bool(workflow.config_settings.configfiles))
        self.experiments = experiments(self.config)
        if workflow.is_main_process and (notice := summary.opening(self.config, RunFolder(self.config.run))):
            print(notice, file=sys.stderr)

    @cached_property
    def schedule(self) -> Schedule:
        workflow = self.workflow
        if not workflow.is_main_process:
            return submitted()
        live = workflow.execution_settings is not None and not workflow.dryrun
        with _stopping_on_bad_input():
            return schedule(self.config, self._named(), live, workflow.local_exec)

    def _named(self) -> list[str] | None:
        """The experiments that the targets name, so that no other data is fetched; None for the whole run."""

        def names(target: str) -> set[str]:
            return {*Path(target).parts[2:], Path(target).stem} & self.experiments.keys()

        settings = self.workflow.dag_settings
        if not settings.targets or not all(map(names, settings.targets)):
            return None
        return sorted(set().union(*map(names, [*settings.targets, *settings.forcerun, *settings.until])))

    def path(self, key: str) -> str:
        return str(RunFolder(self.config.run).path(key))

    def stage(self, pattern: str) -> "Stage":
        """The jobs whose key matches a pattern of Snakemake wildcards."""
        return Stage(self, pattern)


class Stage:
    """What one rule needs. The methods are Snakemake's functions of the wildcards."""

    def __init__(self, session: Session, pattern: str) -> None:
        self.session, self.pattern, self.output = session, pattern, session.path(pattern)
        python = shlex.quote(sys.executable)
        if PACKAGE.parent.name == "src":
            python = f"PYTHONPATH={shlex.quote(str(PACKAGE.parent))} {python}"
        self.command = python.replace("{", "{{").replace("}", "}}") + " -P -m predvar.runner {params.key:q} {threads}"

    def key(self, wildcards: Any) -> str:
        key = self.pattern.format(**wildcards)
        if key not in self.session.schedule.jobs:
            raise PredvarError(f"the settings and data of this run do not lead to {self.session.path(key)}")
        return key

    def inputs(self, wildcards: Any) -> list[Any]:
        key, planned = self.key(wildcards), self.session.schedule
        inputs = [self.session.path(name) for name in planned.jobs[key].inputs]
        if key not in planned.out_of_date:
            return [ancient(path) for path in inputs]
        return [*inputs, str(planned.markers[key])] if key in planned.markers else inputs

    def threads(self, wildcards: Any) -> int:
        return self.session.schedule.resources[self.key(wildcards)]["threads"]

    @property
    def resources(self) -> dict[str, Any]:
        def lookup(name: str) -> Any:
            return lambda wildcards: self.session.schedule.resources[self.key(wildcards)][name]

        return {name: lookup(name) for name in ("mem_mb", "runtime", "gpu")}
