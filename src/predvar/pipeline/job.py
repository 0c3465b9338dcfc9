"""One unit of work, as the planner, the runner and the audit all see it."""

from typing import Any, Literal

from pydantic import SerializeAsAny, ValidationInfo, field_validator

from predvar.specs.fields import Section
from predvar.specs.members import PredictSpec, TableSpec, TrainSpec
from predvar.specs.prepare import PrepareSpec
from predvar.specs.present import ClaimsSpec, PlotSpec, ReportSpec

Stage = Literal["prepare", "train", "predict", "decompose", "plot", "claims", "report"]
SPECS: dict[str, type[Section]] = {
    "prepare": PrepareSpec,
    "train": TrainSpec,
    "predict": PredictSpec,
    "decompose": TableSpec,
    "plot": PlotSpec,
    "claims": ClaimsSpec,
    "report": ReportSpec,
}
JAX_STAGES = ("train", "predict")


class Job(Section):
    """`module` runs it, with `variant` as its trainer, table or figure. Outputs and inputs are keys of the run."""

    stage: Stage
    module: str
    variant: str | None = None
    files: tuple[str, ...] = ()
    """Templates in the package, and Python files of the user's."""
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
        if self.uses_jax:
            roots.append("predvar.stages.environment")
        return roots

    @property
    def raw_data(self) -> PrepareSpec | None:
        """What it reads from outside the run, if anything."""
        return self.spec if isinstance(self.spec, PrepareSpec) else None
