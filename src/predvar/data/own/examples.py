"""What every reader returns."""

import json
from dataclasses import asdict, dataclass

import numpy as np


@dataclass(frozen=True)
class Layout:
    """The form of a training set, which evaluation data has to match."""

    shape: tuple[int, ...]  # one example: (d,) or (H, W, C)
    columns: tuple[str, ...] = ()  # feature names, for tables
    classes: tuple[str, ...] = ()  # class names in label order; empty for regression
    target: str | None = None  # the target column, for tables

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> "Layout":
        data = json.loads(text)
        return cls(tuple(data["shape"]), tuple(data["columns"]), tuple(data["classes"]), data["target"])


@dataclass(frozen=True)
class Examples:
    """Inputs and targets, with the place that each one came from."""

    x: np.ndarray  # (N, *shape): uint8 for images from folders or uint8 arrays, else finite float64
    y: np.ndarray | None  # int64 (N,) indexing layout.classes, or float64 (N, C) for regression
    rows: tuple[str, ...]  # line number, array index or relative image path
    layout: Layout
