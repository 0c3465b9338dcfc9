"""An experiment's evidence: the estimates that its claims are judged by, and the fingerprints of its members."""

import math
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel

from predvar.analysis.claims import AND
from predvar.analysis.estimates import Estimate
from predvar.store.fingerprints import Fingerprints


class Finding(NamedTuple):
    """An estimate, with what else its verdict depends on.

    For a difference of AUROCs, `detection` is the lower end of the higher one's interval. Without `cautions` of its
    own, it has those of its whole ensemble.
    """

    estimate: Estimate
    detection: float | None = None
    cautions: list[str] | None = None


class StoredEstimate(BaseModel):
    """A finding as JSON can hold it. An `se` of None is an error that cannot be bounded."""

    value: float
    se: float | None
    dof: float
    floor: float = 0.0
    detection: float | None = None
    cautions: list[str] | None = None

    @classmethod
    def of(cls, found: Estimate | Finding) -> Self:
        (value, se, dof, floor), detection, cautions = found if isinstance(found, Finding) else Finding(found)
        bounded = se if math.isfinite(se) else None
        return cls(value=value, se=bounded, dof=dof, floor=floor, detection=detection, cautions=cautions)

    def estimate(self) -> Estimate:
        return Estimate(self.value, math.inf if self.se is None else self.se, self.dof, self.floor)


class Evidence(BaseModel):
    """`includes` names the ensembles with members that a verdict must not include in silence."""

    format: int = 1
    estimates: dict[str, StoredEstimate]
    includes: dict[str, str]
    fingerprints: list[Fingerprints] = []

    def finding(self, key: str, ensemble: str) -> Finding | None:
        if (stored := self.estimates.get(key)) is None:
            return None
        of_ensemble = self.includes[ensemble].split(AND) if ensemble in self.includes else []
        return Finding(stored.estimate(), stored.detection, of_ensemble if stored.cautions is None else stored.cautions)

    def write(self, path: Path) -> None:
        path.write_text(self.model_dump_json(indent=1) + "\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls.model_validate_json(path.read_bytes())
