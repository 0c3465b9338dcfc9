"""When and where Snakemake starts a job: within the machine's limits, after its downloads, in its partition."""

from collections.abc import Callable
from typing import Any

from predvar.pipeline import allotment
from predvar.pipeline.schedule import Schedule
from predvar.pipeline.session import Jobs, Session
from predvar.store import machine


class Dispatch:
    """`after_downloads()` makes the input function that calls it wait for the checkpoint that downloads."""

    def __init__(self, session: Session, after_downloads: Callable[[], Any]) -> None:
        self.session, self.after_downloads = session, after_downloads
        self._capped = False

    def jobs(self, pattern: str) -> "DispatchedJobs":
        return DispatchedJobs(self, pattern)

    def stale(self, wildcards: Any) -> list[str]:
        """The marker that makes Snakemake try the downloads, even if a run without those sets has finished."""
        planned = self.session.planned
        if not isinstance(planned, Schedule):
            return []
        if not planned.jobs:
            # The rule is itself the target, and then fetches what the whole run needs.
            self.session.job("report.html")
        return sorted(set(map(str, planned.markers.values())))

    def cap(self) -> None:
        """Keep a local run within the machine's memory and GPUs, unless `--resources` has set those."""
        planned, workflow = self.session.planned, self.session.workflow
        if self._capped or not (isinstance(planned, Schedule) and planned.live and planned.local):
            return
        self._capped = True
        for name, amount in {"mem_mb": machine.machine_bytes() // 10**6, "gpu": len(machine.gpus())}.items():
            if amount and name not in workflow.global_resources:
                workflow.register_resource(name, amount)

    def default(self, resource: str) -> str | None:
        """A name under `default-resources`."""
        given = (self.session.workflow.resource_settings.default_resources or {}).get(resource)
        return None if given is None else str(given.raw).strip("'\"")


class DispatchedJobs(Jobs):
    """A job that waits for downloads first asks only for what can be built meanwhile."""

    def __init__(self, dispatch: Dispatch, pattern: str) -> None:
        super().__init__(dispatch.session, pattern)
        self.dispatch = dispatch
        self.command = allotment.EXPORT + self.command

    def _meanwhile(self, wildcards: Any) -> list[str] | None:
        """None unless the job waits."""
        key, planned = self.key(wildcards), self.session.planned
        if not isinstance(planned, Schedule):
            return None
        # Snakemake chooses its executor after it has read the Snakefile, so this is the first chance.
        self.dispatch.cap()
        planned.take_downloads()
        return [self.session.path(file) for file in planned.meanwhile(key)] if key in planned.waiting else None

    def reads(self, prefix: str) -> Callable[[Any], list[Any]]:
        usual = super().reads(prefix)

        def inputs(wildcards: Any) -> list[Any]:
            ready = self._meanwhile(wildcards)
            return usual(wildcards) if ready is None else ready

        return inputs

    def stale(self, wildcards: Any) -> list[str]:
        if self._meanwhile(wildcards) is not None:
            self.dispatch.after_downloads()
        return super().stale(wildcards)

    @property
    def resources(self) -> dict[str, Any]:
        usual, for_gpus = super().resources, self.dispatch.default("gpu_partition")
        if for_gpus is None:
            return usual
        for_others = self.dispatch.default("slurm_partition")
        return usual | {"slurm_partition": lambda wildcards: for_gpus if usual["gpu"](wildcards) else for_others}
