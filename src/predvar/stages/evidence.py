"""An experiment's evidence: the estimates that its claims are judged by, and the fingerprints of its members.

A fingerprint is two numbers that stand for one member's predictions, so that `predvar verify` can check it. The
first is their root mean square. The second is their sum under fixed random weights, which moves by about as much as
a typical prediction does. Unlike a hash, neither is upset by rounding.
"""

import base64
import hashlib
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from pydantic import BaseModel, TypeAdapter

from predvar.analysis.claims import AND
from predvar.analysis.estimates import Estimate
from predvar.data import toy
from predvar.settings.data import Grid, Points
from predvar.settings.members import EnsembleSpec, TableSpec
from predvar.stages.results import ByModel, LinearPredictions, Tree
from predvar.stages.task import Task
from predvar.store import arrays


class Fingerprints(BaseModel):
    """Those of one ensemble at one width, on one set.

    `members` is base64 of two little-endian float32 numbers for each.
    """

    ensemble: str
    width: int
    models: list[str]
    members: str
    points: str = "test"

    @classmethod
    def of(cls, ensemble: str, width: int, predictions: ByModel, points: str = "test") -> Self:
        models = sorted(predictions)
        packed = base64.b64encode(_numbers(predictions, models).astype("<f4").tobytes()).decode()
        return cls(ensemble=ensemble, width=width, models=models, members=packed, points=points)

    def numbers(self) -> Float[np.ndarray, "M 2"]:
        return np.frombuffer(base64.b64decode(self.members), "<f4").reshape(-1, 2).astype(np.float64)

    def distance(self, member: int, predictions: ByModel) -> float:
        """How far one member's predictions are from those recorded, over their size. Further models do not count."""
        if not predictions.keys() >= set(self.models):
            return np.inf
        recorded = self.numbers()[member]
        found = _numbers({model: predictions[model][np.newaxis] for model in self.models}, self.models)[0]
        return float(np.abs(found - recorded).max() / (recorded[0] or 1))


FINGERPRINTS = TypeAdapter(list[Fingerprints])


def _numbers(predictions: Mapping[str, Float[np.ndarray, "M n C"]], models: Sequence[str]) -> Float[np.ndarray, "M 2"]:
    count, sums = 0, np.zeros((2, len(predictions[models[0]])))
    for model in models:
        values = np.asarray(predictions[model], np.float64).reshape(sums.shape[1], -1)
        count += values.shape[1]
        sums += [np.einsum("mi,mi->m", values, values), values @ _weights(model, values.shape[1])]
    return np.stack([np.sqrt(sums[0] / count), sums[1] / np.sqrt(count)], axis=1)


def _weights(model: str, count: int) -> np.ndarray:
    """Uniform, with a variance of 1. They come from a hash, since NumPy's random streams may change."""
    drawn = np.frombuffer(hashlib.shake_128(model.encode()).digest(2 * count), "<u2")
    return np.sqrt(12) * (drawn / 65535 - 0.5)


def predicted(tree: Tree, width: int) -> ByModel:
    """The members at one width, from what a trainer's `predict` gave."""
    if "predictions" in tree:
        return tree["predictions"]
    widths = {name: dict(branch) if isinstance(branch, dict) else branch for name, branch in tree.items()}
    return LinearPredictions.from_tree(widths).widths[width].signals


def fingerprinted(predictions: ByModel, points: Points) -> ByModel:
    """The cuts through a map are left out, so that they can change while the members keep their fingerprints."""
    count = toy.points_before_cuts(points) if isinstance(points, Grid) else None
    return {model: values[..., :count, :] for model, values in predictions.items()}


def _of_ensemble(spec: TableSpec, task: Task, name: str, ensemble: EnsembleSpec) -> Iterator[tuple[int, ByModel]]:
    if spec.predictions:
        tree = arrays.load(task.input(spec.predictions["test"]), f"ensembles/{name}")
        yield from ((width, predicted(tree, width)) for width in ensemble.widths)
        return
    for width in ensemble.widths:
        members = []
        for block in ensemble.blocks_at(width):
            stored = arrays.load(task.input(block.file))
            members += [stored[str(member)]["predictions"] for member in block.indices]
        yield width, arrays.stack(members)


def of_experiment(spec: TableSpec, task: Task) -> list[Fingerprints]:
    if spec.scores:
        return [
            each.model_copy(update={"ensemble": name})
            for name, file in spec.scores.items()
            for each in FINGERPRINTS.validate_json(arrays.load(task.input(file))["fingerprints"].item())
        ]
    return [
        Fingerprints.of(name, width, fingerprinted(predictions, spec.evaluate))
        for name, ensemble in spec.ensembles.items()
        for width, predictions in _of_ensemble(spec, task, name, ensemble)
    ]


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
