"""A build as its user sees it: the plan, the progress and any failure. Snakemake's own output goes to a log.

Snakemake runs in this process, and its log records say what happens.
"""

import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent

from predvar.pipeline import forecast, progress
from predvar.pipeline.costs import Costs
from predvar.pipeline.job import SPECS
from predvar.pipeline.progress import Bar, Lines
from predvar.pipeline.schedule import Schedule
from predvar.pipeline.session import Session
from predvar.store.folders import SCRATCH
from predvar.wording import counted, duration, some

OWN_RULE = forecast.Work("a rule that is not in the plan", seconds=5)
SHOWN_FAILURES = 3
NOTHING_TO_DO = "Nothing to do: all that was asked for is current."


@contextmanager
def watching() -> Iterator["Watch"]:
    """Call Snakemake inside this. A call that builds nothing, such as `--dag`, prints what it always does."""
    with ExitStack() as cleanup:
        watch = Watch(cleanup)
        logger.addFilter(watch)
        cleanup.callback(logger.removeFilter, watch)
        yield watch


class Watch(logging.Filter):
    """A filter, since that sees each record before Snakemake's handlers print it."""

    def __init__(self, cleanup: ExitStack) -> None:
        super().__init__()
        self.cleanup, self.lock, self.began = cleanup, threading.RLock(), time.monotonic()
        self.log: Path | None = None
        self.display: Bar | Lines | None = None
        self.outputs: dict[int, str] = {}
        """The first output of each job that has started, by Snakemake's number."""
        self.failed: set[str] = set()
        self.errors: list[logging.LogRecord] = []
        """Kept as records, since the session may still reword one."""
        self.announced = self.interrupted = False

    @property
    def schedule(self) -> Schedule:
        assert self.session.schedule
        return self.session.schedule

    def filter(self, record: Any) -> bool:
        event = getattr(record, "event", None)
        with self.lock:
            if event == LogEvent.WORKFLOW_STARTED and Session.latest:
                self.session = Session.latest
                self.log = (SCRATCH / "logs" / f"{datetime.now():%Y-%m-%dT%H%M%S}-{os.getpid()}.log").resolve()
                self.terminal = self.cleanup.enter_context(progress.output_to(self.log))
            elif self.log:
                self._follow(event, record)
        # This one comes before the log is open, on every call.
        return not record.getMessage().startswith("Assuming unrestricted shared filesystem")

    def _follow(self, event: LogEvent | None, record: Any) -> None:
        if event == LogEvent.RUN_INFO and not self.announced:
            self._announce()
        elif event == LogEvent.JOB_INFO and self.display:
            self._start(record)
        elif event == LogEvent.JOB_FINISHED and self.display:
            self._finish(self.outputs.pop(record.job_id))
        elif event == LogEvent.JOB_ERROR:
            self._fail(record)
        elif record.levelno >= logging.ERROR:
            self.errors.append(record)
        elif record.getMessage().startswith(("Terminating processes", "Will exit after")):
            self.interrupted = True

    def _announce(self) -> None:
        workflow = self.session.workflow
        self.forecast = forecast.Forecast(workflow.cores if workflow.local_exec else 1)
        self._plan()
        self.announced = True
        print(self._plan_in_words(), file=self.terminal)
        if workflow.dryrun:
            return
        print(f"Log: {self.log}", file=self.terminal)
        self.began, has_bar = time.monotonic(), self.terminal.isatty() and os.environ.get("TERM") != "dumb"
        self.display = Bar(self.terminal) if has_bar else Lines(self.terminal)
        self.cleanup.callback(self.display.close)
        ended = threading.Event()
        ticker = threading.Thread(target=self._tick, args=(ended,), daemon=True)
        ticker.start()
        self.cleanup.callback(ticker.join)
        self.cleanup.callback(ended.set)

    def _plan(self) -> None:
        """Snakemake's unfinished jobs, each with the work that it is expected to be."""
        schedule, due = self.schedule, self.session.workflow.dag.needrun_jobs()
        names = [str(job.output[0]) if job.output else job.rule.name for job in due]
        planned = {self.session.path(key): job for key, job in schedule.jobs.items()}
        costs, compute = Costs(schedule.inventory.contents), schedule.config.compute
        work = {
            name: forecast.work(planned[name], costs(planned[name], schedule.jobs), compute, self.forecast.cores)
            for name in planned.keys() & names
        }
        self.forecast.plan({name: work.get(name, OWN_RULE) for name in names})

    def _plan_in_words(self) -> str:
        call, jobs = self.session, self.forecast
        drawn = [name for name, path in self._figures().items() if path in jobs.unfinished]
        what, needed = counted(jobs.total, "job"), duration(jobs.seconds_left(time.monotonic()))
        if drawn:
            what += f" for {some(drawn) if len(drawn) <= 3 else counted(len(drawn), 'figure')}"
        where = f"on {counted(jobs.cores, 'core')}" if call.workflow.local_exec else "if they ran one by one"
        return f"Run {call.config.run!r}: {what}, about {needed} {where}."

    def _figures(self) -> dict[str, str]:
        return {name: self.session.path(each.figure_outputs[0]) for name, each in self.session.experiments.items()}

    def _start(self, record: Any) -> None:
        self.outputs[record.jobid] = name = _name(record)
        self.forecast.unfinished.setdefault(name, OWN_RULE)
        self.forecast.started[name] = time.monotonic()

    def _finish(self, name: str) -> None:
        self.forecast.finish(name, time.monotonic())
        self.failed.discard(name)

    def _fail(self, record: Any) -> None:
        assert self.display
        name = _name(record)
        if name not in self.failed and len(self.failed) < SHOWN_FAILURES and not self.interrupted:
            reported = record.rule_msg or "".join(error.getMessage() for error in self.errors[-1:])
            self.display.say(progress.describe_failure(record.rule_name, name, record.log, reported))
            if self.session.workflow.execution_settings.retries:
                self.display.say("  It is tried again, as often as `retries` allows.")
        self.failed.add(name)
        self.forecast.started.pop(name, None)

    def _tick(self, ended: threading.Event) -> None:
        assert self.display
        while not ended.wait(1):
            with self.lock:
                now, running = time.monotonic(), list(self.forecast.started)
                # On a cluster the queue decides, which cannot be foreseen.
                left = self.forecast.seconds_left(now) if self.session.workflow.local_exec else None
                doing = running[0].removeprefix(f"{self.session.folder.results}/") if running else ""
                self.display.show(self.forecast.finished, self.forecast.total, now - self.began, left, doing)

    def closing(self, succeeded: bool) -> str | None:
        """What to say after the call. None if it was no build."""
        if not self.log:
            return None
        if not succeeded:
            return self._why_it_stopped()
        if self.session.workflow.dryrun:
            return self._jobs_by_stage() if self.announced else NOTHING_TO_DO
        targets = self.session.workflow.dag_settings.targets
        paths = [self.session.root / path for name, path in self._figures().items() if name in targets]
        said = NOTHING_TO_DO
        if self.display:
            said = f"Ran {counted(self.forecast.finished, 'job')} in {duration(time.monotonic() - self.began)}."
        return "\n".join([said, *(f"Figure: {path}" for path in paths)])

    def _jobs_by_stage(self) -> str:
        jobs = self.schedule.jobs.values()
        stages = Counter[str](job.stage for job in jobs if self.session.path(job.key) in self.forecast.unfinished)
        counts = ", ".join(f"{stages[stage]:,} {stage}" for stage in SPECS if stages[stage])
        return f"Jobs: {counts or 'none of the plan'}. This dry run has started none; with --verbose it lists each."

    def _why_it_stopped(self) -> str:
        again = "Finished jobs are kept, so the same command goes on from here."
        if self.interrupted:
            return f"Interrupted. {again}"
        if self.failed:
            return f"The build stopped: {counted(len(self.failed), 'job')} failed. {again}\nLog: {self.log}"
        lines = [line for error in self.errors for line in error.getMessage().strip().splitlines()]
        return "\n".join([*lines[:15], f"Log: {self.log}"])


def _name(record: Any) -> str:
    """A job goes by its first output."""
    return record.output[0].removesuffix(" (update)") if record.output else record.rule_name
