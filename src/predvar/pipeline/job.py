"""One unit of work, as the planner, the runner and the audit all see it, and the file that hands the jobs over."""

from typing import Any, Literal, Self

from pydantic import BaseModel, SerializeAsAny, ValidationInfo, field_validator

from predvar.settings.data import PrepareSpec
from predvar.settings.fields import Section
from predvar.settings.members import PredictSpec, ScoreSpec, TableSpec, TrainSpec
from predvar.settings.present import ClaimsSpec, PlotSpec, ReportSpec
from predvar.store.code import SET
from predvar.store.folders import PLAN, SCRATCH, write_text

Stage = Literal["prepare", "train", "predict", "score", "decompose", "plot", "claims", "report"]
SPECS: dict[str, type[Section]] = {
    "prepare": PrepareSpec,
    "train": TrainSpec,
    "predict": PredictSpec,
    "score": ScoreSpec,
    "decompose": TableSpec,
    "plot": PlotSpec,
    "claims": ClaimsSpec,
    "report": ReportSpec,
}
JAX_STAGES = ("train", "predict", "score")


class Job(Section):
    """`module` runs it, with `variant` as its trainer, table or figure. Outputs and inputs are keys of the run."""

    stage: Stage
    module: str
    variant: str | None = None
    files: tuple[str, ...] = ()
    """Templates in the package, and files of the user's."""
    shares_data: bool = False
    """Whether other replicates have its training set, and so its reference kernel."""
    outputs: list[str]
    inputs: list[str]
    spec: SerializeAsAny[Section]

    @field_validator("spec", mode="before")
    @classmethod
    def _of_its_stage(cls, spec: Any, info: ValidationInfo) -> Section:
        return SPECS[info.data["stage"]].model_validate(spec)

    @property
    def key(self) -> str:
        return self.outputs[0]

    @property
    def uses_jax(self) -> bool:
        return self.stage in JAX_STAGES

    @property
    def code(self) -> list[str]:
        """Where its code digest starts. Imports are found from there."""
        roots = [self.module, *self.files]
        if self.variant:
            roots.append(self.variant)
        if self.raw_data and not self.raw_data.path:
            roots.append(SET + self.raw_data.name)
        if self.uses_jax:
            roots.append("predvar.stages.environment")
        return roots

    @property
    def raw_data(self) -> PrepareSpec | None:
        """What it reads from outside the run, if anything."""
        return self.spec if isinstance(self.spec, PrepareSpec) else None


COMPILED = SCRATCH / "compiled"
"""The programs that JAX has compiled during this call of the workflow. The next call starts with none."""
SHARED = SCRATCH / "shared"
"""The reference kernels that replicates share during this call."""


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

    def write(self) -> None:
        write_text(PLAN, self.model_dump_json())

    @classmethod
    def read(cls) -> Self:
        return cls.model_validate_json(PLAN.read_bytes())
