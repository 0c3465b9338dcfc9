"""What rounding can do to a result, and so what `verify` and `compare` can ask of it on another processor.

Solving a linear system repeats to about seven digits anywhere. Training in steps may amplify the last bit until only
the statistics of its members repeat, but its first steps always do.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from predvar.store import curves
from predvar.store.records import Record
from predvar.trees import flatten

Losses = Mapping[str, np.ndarray]
"""One member's losses by model, at the steps that a record keeps."""


class Precision(NamedTuple):
    """`tolerance` is the relative difference that rounding leaves unless it is amplified.

    `nudge` is a relative change of the training inputs that stands for other rounding, and far exceeds it.
    """

    tolerance: float
    nudge: float


FLOAT64, FLOAT32 = Precision(tolerance=1e-6, nudge=1e-13), Precision(tolerance=1e-4, nudge=1e-5)
FLOAT64_SGD = Precision(tolerance=1e-5, nudge=1e-5)
"""Optax computes a scheduled learning rate in float32, so a step's length differs by 1e-7 between processors."""
MARGIN = 100
"""Another processor may move a member this many times as far as a nudge does, since the drift itself is random."""


def precision(record: Record) -> Precision:
    """The lowest precision behind a job's members. A pretrained network computes its features in float32."""
    settings = flatten(record.settings).items()
    in_float32 = any(key.endswith(".precision") and value == "float32" for key, value in settings)
    if in_float32 or reads_features(record):
        return FLOAT32
    return FLOAT64_SGD if record.settings.get("training", {}).get("trainer") == "sgd" else FLOAT64


def reads_features(record: Record) -> bool:
    return any(key.startswith("features/") for key in record.inputs)


def trains_in_steps(record: Record) -> bool:
    return record.stage == "train" and record.settings["training"]["trainer"] in ("gd", "sgd")


def arithmetic(record: Record) -> str:
    """All that a record says of how its job's numbers were rounded."""
    ran = record.execution
    assert ran
    return repr([ran.device, ran.processor, ran.threads, record.xla_flags, record.code.packages])


def recorded_losses(record: Record) -> curves.Curves:
    """The losses in a train job's record or, for a few blocks of the published study, those replayed afterwards."""
    return record.losses or _replayed().get(next(iter(record.outputs.values())), {})


@cache
def _replayed() -> dict[str | None, curves.Curves]:
    """By the sha256 of a block. `tests/released/first_steps.py` wrote the file, with the release of that study."""
    return json.loads(Path(__file__).with_name("first_steps.json").read_text())


def loss_gaps(a: Losses, b: Losses) -> np.ndarray:
    """At each kept step that all curves have: the largest relative difference of any model's loss, up to that step."""
    if not a or not a.keys() <= b.keys():
        return np.array([np.inf])
    length = min(len(losses[model]) for losses in (a, b) for model in a)
    first, second = (np.array([losses[model][:length] for model in a]) for losses in (a, b))
    gaps = np.abs(first - second) / np.maximum(np.maximum(first, second), np.finfo(float).tiny)
    return np.maximum.accumulate(gaps.max(axis=0))
