"""A prepared set of format 1, which does not say where each example stands in its source."""

import warnings
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import numpy as np

from predvar.settings.data import PrepareSpec
from predvar.store import raw
from predvar.store.prepared import PreparedSet


def with_rows(examples: PreparedSet, spec: PrepareSpec, root: Path) -> PreparedSet:
    """The set with each example's row, which is looked up in the raw data by content."""
    if spec.path:
        spec = spec.model_copy(update={"path": str(root / Path(spec.path).expanduser())})
    places = defaultdict(list)
    if source := raw.locate(spec):
        whole = import_module(spec.module).examples(spec, source.files, examples.layout if spec.like else None)
        for example, target, row in zip(whole.x, whole.y, whole.rows, strict=True):
            places[example.tobytes(), target.tobytes()].append(row)
    try:
        rows = [places[x.tobytes(), y.tobytes()].pop(0) for x, y in zip(examples.x, examples.y, strict=True)]
    except IndexError:
        warnings.warn(f"The points have no `row`: the raw data of {spec.name} is missing or has changed.", stacklevel=1)
        return examples
    return examples._replace(rows=np.array(rows))
