"""How long jobs will take: from their costs at first, and then from the pace of those that have finished."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from predvar.pipeline.config.schema import Compute
from predvar.pipeline.costs import GPU_THREADS, Cost, resources
from predvar.pipeline.job import Job

TRUST_SECONDS = 30
"""A first guess counts for as much as this many seconds of finished jobs."""


class Work(NamedTuple):
    """One job's expected `seconds` on its `threads`. Jobs of one `sort` tend to miss that by the same factor."""

    sort: str
    seconds: float
    threads: int = 1


def work(job: Job, cost: Cost, compute: Compute, cores: int) -> Work:
    asked = resources(job, cost, compute)
    threads = min(asked.threads, cores)
    sort = f"{job.stage} by {job.variant}" if job.uses_jax else job.stage
    return Work(sort, cost.at(GPU_THREADS if asked.gpu else threads), threads)


def wall_seconds(jobs: Collection[Work], cores: int) -> float:
    """The jobs share the cores, but none ends sooner for that."""
    longest = max((job.seconds for job in jobs), default=0)
    return max(sum(job.seconds * job.threads for job in jobs) / cores, longest)


class Forecast:
    """The jobs of one build, by any names. Times are seconds on one clock."""

    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.unfinished: dict[str, Work] = {}
        self.started: dict[str, float] = {}
        self.finished = 0
        self._expected: dict[str, float] = defaultdict(float)
        self._taken: dict[str, float] = defaultdict(float)

    @property
    def total(self) -> int:
        return self.finished + len(self.unfinished)

    def plan(self, unfinished: Mapping[str, Work]) -> None:
        """A job that is running stays in the plan."""
        self.unfinished = {name: self.unfinished[name] for name in self.started} | dict(unfinished)

    def finish(self, name: str, now: float) -> None:
        job, start = self.unfinished.pop(name), self.started.pop(name)
        self._expected[job.sort] += job.seconds
        self._taken[job.sort] += now - start
        self.finished += 1

    def _paces(self) -> dict[str, float]:
        """The time taken over the time expected. A sort of which little has run goes at the pace of all."""
        overall = (sum(self._taken.values()) + TRUST_SECONDS) / (sum(self._expected.values()) + TRUST_SECONDS)
        return {
            sort: (self._taken[sort] + overall * TRUST_SECONDS) / (self._expected[sort] + TRUST_SECONDS)
            for sort in {job.sort for job in self.unfinished.values()}
        }

    def seconds_left(self, now: float) -> float:
        left, paces = [], self._paces()
        for name, job in self.unfinished.items():
            whole = job.seconds * paces[job.sort]
            spent = now - self.started.get(name, now)
            # A job that has overrun is not about to end.
            left.append(job._replace(seconds=max(whole - spent, spent / 4)))
        return wall_seconds(left, self.cores)
