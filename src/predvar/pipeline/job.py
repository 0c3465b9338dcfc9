"""One unit of work, as the planner, the runner and the audit all see it, and the file of settings that describes it."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, SerializeAsAny, ValidationError, ValidationInfo, field_validator

from predvar.errors import PredvarError
from predvar.settings.data import WEIGHTS, FeaturesSpec, PrepareSpec
from predvar.settings.fields import Section
from predvar.settings.members import PredictSpec, ScoreSpec, TableSpec, TrainSpec
from predvar.settings.present import ClaimsSpec, PlotSpec, ReportSpec
from predvar.store import code
from predvar.store.folders import SCRATCH, write_text

Stage = Literal["prepare", "features", "train", "predict", "score", "decompose", "plot", "claims", "report"]
SPECS: dict[str, type[Section]] = {
    "prepare": PrepareSpec,
    "features": FeaturesSpec,
    "train": TrainSpec,
    "predict": PredictSpec,
    "score": ScoreSpec,
    "decompose": TableSpec,
    "plot": PlotSpec,
    "claims": ClaimsSpec,
    "report": ReportSpec,
}
JAX_STAGES = ("features", "train", "predict", "score")


class Job(Section):
    """`module` runs a job, with `variant` as its trainer, network, table or figure. Files are keys of the run."""

    stage: Stage
    module: str
    variant: str | None = None
    networks: tuple[str, ...] = ()
    """The modules that define its networks, which are imported by name."""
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

    def digest(self) -> code.Digest:
        """The digest of the code that it runs. A job that writes only numbers does not depend on messages or titles."""
        roots = [self.module, *self.networks, *self.files]
        if self.variant:
            roots.append(self.variant)
        if self.raw_data and not self.raw_data.path and self.raw_data.split != WEIGHTS:
            roots.append(code.SET + self.raw_data.name)
        if self.uses_jax:
            roots.append("predvar.stages.environment")
        return code.digest(roots, words=self.stage not in ("prepare", *JAX_STAGES))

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


SCHEDULER = "PREDVAR_SCHEDULER"
"""The environment variable with the process number of the Snakemake that starts a job."""


class JobFile(BaseModel):
    """All that a job's command needs beside its input and output files."""

    out_of_date: str | None = None
    """When the planner decided that the job has to run, and why."""
    run: str
    job: Job
    resources: Resources = Resources(threads=1, mem_mb=0, runtime=0, gpu=0)
    checkpoint_seconds: float = 600
    xla_flags: str = ""
    local: bool = True
    """Whether the job runs on the machine that planned it."""

    def write(self, path: Path) -> None:
        write_text(path, self.model_dump_json(indent=1) + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise PredvarError(f"{path}: is not a job's file of settings, as the workflow writes one") from error
