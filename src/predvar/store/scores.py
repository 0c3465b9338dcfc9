"""What a run keeps of one replicate of an OOD experiment: each point's scores, and all else that its tables need.

Tables use the stored scores, so they can be computed again from the file alone. What needs the members themselves is
kept as its result: each metric with each member left out, and the predictions at a few points, on which
`predvar verify` checks the formulas of the scores.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr

from predvar.analysis import detectors
from predvar.settings.members import Group
from predvar.store import arrays, labelled, packing
from predvar.store.fingerprints import FINGERPRINTS, Fingerprints
from predvar.store.migrate import scores as migrate


class ScoreFile(NamedTuple):
    """`scores` has the form that `analysis/detectors.py` describes."""

    scores: xr.Dataset
    sample: list[xr.Dataset]
    """At each width: the members' predictions at the first few test points."""
    fingerprints: list[Fingerprints]


def save(path: Path, file: ScoreFile) -> None:
    tree = {
        "scores": labelled.to_tree(file.scores.drop_vars("score")),
        "packed": packing.pack(file.scores["score"].values),
        "sample": {str(index): labelled.to_tree(sample) for index, sample in enumerate(file.sample)},
        "fingerprints": FINGERPRINTS.dump_json(file.fingerprints),
    }
    arrays.save(path, tree, compressed=True, version=arrays.FORMAT)


def load(path: Path) -> ScoreFile:
    tree = arrays.load(path)
    fingerprints = FINGERPRINTS.validate_json(tree["fingerprints"].item())
    if arrays.version(path) < arrays.FORMAT:
        return ScoreFile(*migrate.of_replicate(tree), fingerprints)
    scores = labelled.from_tree(tree["scores"])
    scores["score"] = ("detector", "point"), packing.unpack(tree["packed"])
    return ScoreFile(scores, list(map(labelled.from_tree, tree.get("sample", {}).values())), fingerprints)


def of_replicate(paths: Iterable[Path], group: Group) -> xr.Dataset:
    """One replicate's scores from all of its files, with the constructions and baselines that are asked for."""
    # A part is empty if the data lack what its baselines need.
    parts = [part for path in paths if (part := load(path).scores).sizes["detector"]]
    # A file of an earlier release lists its sets in alphabetical order.
    parts = [_in_order(part, list(dict.fromkeys(parts[-1]["set"].values))) for part in parts]
    return detectors.selected(detectors.merged(parts), group.constructions, group.baselines)


def _in_order(scores: xr.Dataset, sets: list[str]) -> xr.Dataset:
    points = np.concatenate([np.flatnonzero(scores["set"].values == name) for name in sets])
    return scores.isel(point=points).sel(against=[name for name in sets if name != "test"])
