"""What one call of the workflow will do: its jobs, their resources, and which of them must run again.

Snakemake cannot see an edit to an imported module, a hand-edited output, or new content under an old time
stamp. So the records decide what is out of date. The inputs of a current job are marked `ancient`, so their time
stamps do not count. An out-of-date job gets one more input, a marker newer than its outputs.
"""

import atexit
import json
import os
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from predvar import runs
from predvar.config import Config
from predvar.errors import PredvarError
from predvar.folders import PARTIAL, PLAN, SCRATCH, RunFolder, write_text
from predvar.job import Job
from predvar.locks import hold
from predvar.planning import summary
from predvar.planning.costs import Cost, Costs, resources
from predvar.planning.inventory import Inventory
from predvar.planning.plan import Plan
from predvar.planning.sets import how_to_supply
from predvar.provenance import raw
from predvar.provenance.hashing import Hashes
from predvar.provenance.status import Status
from predvar.sizes import require_memory


@dataclass(frozen=True)
class Schedule:
    """`markers` gives the extra input of each out-of-date job that has an output."""

    jobs: dict[str, Job]
    resources: dict[str, dict[str, int]]
    out_of_date: set[str] = field(default_factory=set)
    markers: dict[str, Path] = field(default_factory=dict)


def submitted() -> Schedule:
    """For a cluster job, which parses the Snakefile again and must see the plan that submitted it."""
    plan = json.loads(PLAN.read_text())
    return Schedule({key: Job(**job) for key, job in plan["jobs"].items()}, plan["resources"])


def schedule(config: Config, named: list[str] | None, live: bool, local: bool) -> Schedule:
    """Plan the named experiments, or the whole run. Only a `live` call downloads, or writes to the run."""
    if live:
        lock = hold(SCRATCH / "lock", "another run is under way in this folder; wait for it, or stop it")
        atexit.register(lock.close)
    folder, hashes = RunFolder(config.run), Hashes(SCRATCH / "hashes.json")
    status = Status(folder, hashes)
    inventory = Inventory(config, status, may_download=live)
    plan = Plan(config, folder, inventory.have)
    jobs = plan.jobs(named)
    if inventory.missing and ((live and config.require_all) or (named and plan.left_out)):
        raise PredvarError("this cannot be built without its data.\n" + summary.missing(inventory.missing))
    for name in named or plan.experiments:
        if name not in plan.left_out:
            inventory.check(plan.experiments[name])

    out_of_date, estimate, asked = status.out_of_date(jobs), Costs(inventory.contents), {}
    for key, job in jobs.items():
        cost = estimate(job, jobs)
        if key in out_of_date:
            _require_memory(key, cost, config.compute.memory_gb, here=live and local)
            if live and job.stage == "prepare" and not raw.locate(job.settings):
                raise PredvarError(f"{key} has to be made again, so {how_to_supply(job.settings)}")
        asked[key] = resources(job, cost, config.compute)._asdict()
    markers = _mark(folder, [jobs[key] for key in out_of_date], live)
    if live:
        _start(config, folder, {"jobs": {key: asdict(job) for key, job in jobs.items()}, "resources": asked})
        hashes.save()
    # Snakemake's own handlers are skipped when there is nothing to do.
    atexit.register(summary.show, folder, jobs if live else {}, hashes, plan.left_out, inventory.missing, config)
    return Schedule(jobs, asked, out_of_date, markers)


def _require_memory(key: str, cost: Cost, limit_gb: float | None, here: bool) -> None:
    lower = "the width, `block`, or `train` and `test` under `data`, in that experiment"
    if limit_gb:
        require_memory(cost.bytes, key, f"{lower}; or raise compute.memory_gb", limit_gb * 1e9)
    if here or not limit_gb:
        require_memory(cost.bytes, key, lower)


def _mark(folder: RunFolder, out_of_date: list[Job], live: bool) -> dict[str, Path]:
    """A job with no output yet needs no marker."""
    marker = SCRATCH / ("out-of-date" if live else "would-be-out-of-date")
    built = [(job.key, folder.path(key)) for job in out_of_date for key in job.outputs if folder.path(key).exists()]
    if built:
        # New content too, since Snakemake ignores a newer input whose checksum it knows.
        write_text(marker, f"{time.time_ns()}\nRun `predvar audit` to learn why a job is out of date.\n")
    for _, path in built:
        if live and path.stat().st_mtime_ns >= marker.stat().st_mtime_ns:
            os.utime(path, (1, 1))
    return {key: marker for key, _ in built}


def _start(config: Config, folder: RunFolder, plan: dict[str, Any]) -> None:
    for place in (folder.results, folder.figures, SCRATCH):
        for leftover in place.rglob(f".*{PARTIAL}"):
            leftover.unlink(missing_ok=True)
    runs.store(config, folder)
    about = {"run": config.run, "scheduler": os.getpid(), "checkpoint_seconds": config.compute.checkpoint_seconds}
    write_text(PLAN, json.dumps(about | plan))
