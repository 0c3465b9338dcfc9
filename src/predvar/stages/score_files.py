"""What a run keeps of one replicate of an OOD experiment: each point's scores, and all else that its tables need.

A score takes two bytes, as a step on a logarithmic grid, and a sign. Tables use these stored values, so they can be
computed again from the file alone. What needs the members themselves is kept as its result: each metric with each
member left out, and the predictions at a few points, on which `predvar verify` checks the formulas of the scores.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Float

from predvar.analysis import scoring
from predvar.analysis.metrics import METRICS
from predvar.analysis.scoring import Score
from predvar.settings.members import Training
from predvar.stages.results import ByModel
from predvar.store import arrays

LEAST_MEMBERS = 3
"""An interval that leaves one member out needs this many."""
OCTAVES, STEPS = 60, 2**16 - 4
"""A grid has up to this many steps, over at most this many doublings. A score below them counts as 0."""
FINEST_STEP = 2.0**-30
"""Scores that are closer than this differ only by rounding, and tie."""
PRECISION = 4e-4
"""No stored score is further from its true value than this share of it."""


class Column(NamedTuple):
    """A model's or a rival's score, from the first `members` members. One that needs none has 0, and the width 0."""

    model: str
    width: int = 0
    members: int = 0


MEAN = Column("mean")
"""The prediction at infinite width. It has an accuracy, and no score."""


def sizes(least: int, most: int) -> list[int]:
    """From `least` by doubling, and then `most`."""
    doubled = [least * 2**power for power in range(most.bit_length())]
    return [size for size in doubled if size < most] + [most]


def of_members(predictions: ByModel, width: int, training: Training) -> dict[Column, Score]:
    """Every score that one ensemble's members give at some points."""
    count = len(next(iter(predictions.values())))
    if training.trainer in ("linear", "expansion"):
        scores = _by_symmetry(predictions) if training.trainer == "linear" else _terms(predictions)
        return {Column(model, width, count): score for model, score in scores.items()}
    found = {}
    for model, members in predictions.items():
        # `ensemble_size` shows how the score of gradient descent depends on the number of members.
        for size in sizes(LEAST_MEMBERS, count) if model.startswith("gd") else [count]:
            found[Column(model, width, size)] = scoring.variance(members[:size])
    for name, rival in scoring.RIVALS.items():
        if rival.of_members and (getattr(training, "gives_probabilities", False) or not rival.needs_probabilities):
            found[Column(name, width, count)] = rival.of_members(predictions[training.trainer])
    return found


def _by_symmetry(signals: ByModel) -> dict[str, Score]:
    """The variances of the linear models, by the estimators that use the readout's symmetry."""
    kernel_noise = scoring.variance(signals["lin_c"])
    return {
        "lin": kernel_noise.plus(scoring.mean_square(signals["a0"] + signals["lin_i"])),
        "lin_a": scoring.mean_square(signals["a0"]),
        "lin_c": kernel_noise,
        "lin_i": scoring.mean_square(signals["lin_i"]),
    }


def _terms(signals: ByModel) -> dict[str, Score]:
    """The first-order terms, as in `analysis/decomposition.py`. `v_cor` has either sign."""
    products = -2 * signals["a0"] * (signals["first_f"] - signals["second_f"])
    return {
        "v_a": scoring.mean_square(signals["a0"]),
        "v_c": scoring.variance(signals["first_y"]),
        "v_i": scoring.mean_square(signals["first_f"]),
        "v_cor": scoring.of_mean(lambda mean: mean.mean(axis=-1), products),
    }


def encode(values: Float[np.ndarray, " n"]) -> tuple[np.ndarray, tuple[float, float]]:
    """Each score's place on a grid, where 0 stands for 0, and that grid's start and step in powers of two.

    The step is a power of two and the start a multiple of it, so rounding on another processor gives the same scores.
    """
    kept = values > max(values.max(), 0) * 2.0**-OCTAVES
    powers = np.log2(values[kept])
    codes, span = np.zeros(len(values), np.uint16), np.ptp(powers) if kept.any() else 0
    step = 2.0 ** math.ceil(math.log2(max(span / STEPS, FINEST_STEP)))
    start = step * math.floor(powers.min() / step) if kept.any() else 0.0
    codes[kept] = 1 + np.rint((powers - start) / step)
    return codes, (start, step)


def decode(codes: np.ndarray, grid: tuple[float, float]) -> Float[np.ndarray, " n"]:
    start, step = grid
    return np.where(codes > 0, 2.0 ** (start + step * (codes - 1.0)), 0.0)


@dataclass(frozen=True)
class ReplicateScores:
    """`values` and `left_out` are by set and column; the latter first by metric. `accuracy` is on `test`."""

    values: dict[str, dict[Column, Float[np.ndarray, " n"]]]
    left_out: dict[str, dict[str, dict[Column, Float[np.ndarray, " M"]]]]
    correct: dict[Column, np.ndarray]
    """Whether each model's mean gives the label of each test point. Regression has none."""
    members: dict[str, ByModel]
    """`unconverged` and `loss` by model, and `rank_deficient` by width: a value for each member."""
    sample: dict[int, ByModel]
    """By width: the members' predictions at the first few test points."""
    fingerprints: str
    """As JSON."""
    ridge: float = 0.0

    @property
    def columns(self) -> list[Column]:
        return list(self.values["test"])

    def whole(self, width: int, members: int) -> dict[str, Column]:
        """By model or rival: its score from all members at this width."""
        return {column.model: column for column in self.columns if column[1:] in ((width, members), (0, 0))}

    @classmethod
    def of(cls, scores: Mapping[str, Mapping[Column, Score]], correct: Mapping[Column, Score], **rest: Any) -> Self:
        left_out: dict[str, dict[str, dict[Column, np.ndarray]]] = {
            name: {key: dict(_left_out(name, scores["test"], own)) for key, own in scores.items() if key != "test"}
            for name in METRICS
        }
        left_out["accuracy"] = {"test": {column: score.left_out.mean(axis=1) for column, score in correct.items()}}
        values = {key: {column: score.value for column, score in own.items()} for key, own in scores.items()}
        return cls(values, left_out, {column: score.value > 0 for column, score in correct.items()}, **rest)

    def save(self, path: Path) -> None:
        """Columns are stacked, since an array of its own for each would double the size."""
        columns, tree = self.columns, dict[str, object]()
        for key, own in self.values.items():
            values = np.stack([own[column] for column in columns])
            codes, grids = zip(*map(encode, np.abs(values)), strict=True)
            # The high bytes apart from the low ones, which deflate cannot shorten.
            tree[f"sets/{key}"] = {"high": np.uint8(np.stack(codes) >> 8), "low": np.uint8(np.stack(codes) & 255)}
            tree[f"grids/{key}"], tree[f"negative/{key}"] = grids, values < 0
        for metric, sets in self.left_out.items():
            for key, own in sets.items():
                tree[f"left_out/{metric}/{key}"] = np.concatenate([np.empty(0), *own.values()])
        tree["columns"] = json.dumps(columns).encode()
        tree["classified"] = json.dumps(list(self.correct)).encode()
        tree["correct"] = np.array(list(self.correct.values()), bool)
        tree["sample"] = {str(width): sample for width, sample in self.sample.items()}
        rest = {"members": self.members, "fingerprints": self.fingerprints.encode(), "ridge": self.ridge}
        arrays.save(path, tree | rest, compressed=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        tree = arrays.load(path)
        columns, classified = (
            [Column(*each) for each in json.loads(tree[key].item())] for key in ("columns", "classified")
        )
        values = {}
        for key, own in tree["sets"].items():
            magnitudes = np.stack(list(map(decode, 256.0 * own["high"] + own["low"], tree["grids"][key])))
            values[key] = dict(zip(columns, np.where(tree["negative"][key], -magnitudes, magnitudes), strict=True))
        left_out = {
            metric: {key: _split(flat, classified if metric == "accuracy" else columns) for key, flat in sets.items()}
            for metric, sets in tree["left_out"].items()
        }
        return cls(
            values=values,
            left_out=left_out,
            correct=dict(zip(classified, tree["correct"], strict=True)),
            members=tree.get("members", {}),
            sample={int(width): sample for width, sample in tree["sample"].items()},
            fingerprints=tree["fingerprints"].item().decode(),
            ridge=float(tree["ridge"]),
        )


def _left_out(
    metric: str, familiar: Mapping[Column, Score], unfamiliar: Mapping[Column, Score]
) -> Iterator[tuple[Column, np.ndarray]]:
    for column, score in familiar.items():
        yield column, np.array(list(map(METRICS[metric], score.left_out, unfamiliar[column].left_out)), float)


def _split(flat: np.ndarray, columns: list[Column]) -> dict[Column, np.ndarray]:
    ends = np.cumsum([column.members for column in columns], dtype=int)
    return {column: flat[end - column.members : end] for column, end in zip(columns, ends, strict=True)}
