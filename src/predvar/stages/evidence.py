"""An experiment's evidence: the estimates that its claims are judged by, and the fingerprints of its members."""

import math
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from predvar.analysis.estimates import Estimate
from predvar.stages.fingerprints import Fingerprints


class Finding(BaseModel):
    """An estimate as JSON can hold it. An `se` of None is an error that cannot be bounded."""

    value: float
    se: float | None
    dof: float
    floor: float = 0.0

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        value, se, dof, floor = estimate
        return cls(value=value, se=se if math.isfinite(se) else None, dof=dof, floor=floor)

    def estimate(self) -> Estimate:
        return Estimate(self.value, math.inf if self.se is None else self.se, self.dof, self.floor)


class Evidence(BaseModel):
    """`includes` names the ensembles with members that a verdict must not include in silence."""

    format: int = 1
    estimates: dict[str, Finding]
    includes: dict[str, str]
    fingerprints: list[Fingerprints] = []

    def write(self, path: Path) -> None:
        path.write_text(self.model_dump_json(indent=1) + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())
