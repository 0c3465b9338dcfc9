"""What every reader returns."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np


@dataclass(frozen=True)
class Layout:
    """The form of a training set, which evaluation data has to match."""

    shape: tuple[int, ...]  # one example: (d,) or (H, W, C)
    columns: tuple[str, ...] = ()  # feature names, for tables
    classes: tuple[str, ...] = ()  # class names in label order; empty for regression
    target: str | None = None  # the target column, for tables
    categories: dict[str, list[str]] = field(default_factory=dict)  # for each text column, its one-hot order
    unnamed: int = 0  # how many columns a table without a header has
    decimal_comma: bool = field(default=False, compare=False)  # then 1.234 is in doubt in the other files
    skipped: tuple[int, ...] = ()  # the columns of an array that are left out
    dates: dict[str, str] = field(default_factory=dict)  # for each column of dates, its format
    kept: tuple[str, ...] = ()  # the columns whose values are real, however much they look like codes

    def to_json(self) -> str:
        """The fields from `categories` on are written only if they are set, so that other data keeps its bytes."""
        optional = ("categories", "unnamed", "decimal_comma", "skipped", "dates", "kept")
        return json.dumps({key: value for key, value in asdict(self).items() if value or key not in optional})

    @classmethod
    def from_json(cls, text: str) -> "Layout":
        data = json.loads(text)
        tuples = ("shape", "columns", "classes", "skipped", "kept")
        return cls(**data | {key: tuple(data.get(key, ())) for key in tuples})


@dataclass(frozen=True)
class Examples:
    """Inputs and targets, with the place that each one came from."""

    x: np.ndarray  # (N, *shape): uint8 for 8-bit images, float32 from 0 to 255 for 16-bit ones, else finite float64
    y: np.ndarray | None  # int64 (N,) indexing layout.classes, or float64 (N, C) for regression
    rows: tuple[str, ...]  # line number, array index or relative image path
    layout: Layout
    ignored: tuple[tuple[str, Sequence[str]], ...] = ()  # a table's ignored columns: name and cells
    notes: tuple[str, ...] = ()  # what the user must be told, such as dropped rows and unseen categories
