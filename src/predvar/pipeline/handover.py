"""The plan as a file: the planner writes it, and each job's process reads it."""

from typing import Self

from pydantic import BaseModel

from predvar.pipeline.job import Job
from predvar.store.folders import PLAN, SCRATCH, write_text

COMPILED = SCRATCH / "compiled"
"""The programs that JAX has compiled during this call of the workflow. The next call starts with none."""


class Resources(BaseModel):
    """What a job asks of Snakemake. `runtime` is in minutes."""

    threads: int
    mem_mb: int
    runtime: int
    gpu: int


class Handover(BaseModel):
    """`scheduler` is the process number of the Snakemake that planned it."""

    run: str
    scheduler: int
    checkpoint_seconds: float
    xla_flags: str
    jobs: dict[str, Job]
    resources: dict[str, Resources]
    local: bool = True
    """Whether the jobs run on the machine that planned them."""
    downloads: list[tuple[str, str]] = []
    """The set and split of each download that runs beside the jobs."""

    def write(self) -> None:
        write_text(PLAN, self.model_dump_json())

    @classmethod
    def read(cls) -> Self:
        return cls.model_validate_json(PLAN.read_bytes())
