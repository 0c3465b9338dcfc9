"""Fingerprints: two numbers that stand for one member's predictions, so that `predvar verify` can check the member.

The first is their root mean square. The second is their sum under fixed random weights, which moves by about as much
as a typical prediction does. Unlike a hash, neither is upset by rounding.
"""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from jaxtyping import Float
from pydantic import BaseModel, TypeAdapter

from predvar.data import toy
from predvar.settings.data import Grid, Points

ByModel = Mapping[str, np.ndarray]


class Fingerprints(BaseModel):
    """The fingerprints of one ensemble at one width, on one set.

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


def fingerprinted(predictions: ByModel, points: Points) -> ByModel:
    """The cuts through a map are left out, so that they can change while the members keep their fingerprints."""
    count = toy.points_before_cuts(points) if isinstance(points, Grid) else None
    return {model: values[..., :count, :] for model, values in predictions.items()}
