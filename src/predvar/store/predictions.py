"""Files of labelled predictions. `analysis/predictions.py` describes the labels."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import xarray as xr

from predvar.analysis.predictions import joined
from predvar.store import arrays, labelled
from predvar.store.migrate import predictions as migrate


def save(path: Path, groups: Mapping[str, Iterable[xr.Dataset]]) -> None:
    """Each group, such as `ensembles/mlp` or `sets/test`, holds one ensemble's predictions at each of its widths."""
    trees = {
        f"{group}/{int(predictions['width'])}": labelled.to_tree(predictions)
        for group, by_width in groups.items()
        for predictions in by_width
    }
    arrays.save(path, trees, version=arrays.FORMAT)


def load(path: Path, group: str, widths: Sequence[int]) -> list[xr.Dataset]:
    """One group's predictions at these widths. The list is empty if the file lacks the group."""
    if not (tree := arrays.load(path, group)):
        return []
    if arrays.version(path) < arrays.FORMAT:
        return migrate.of_ensemble(tree, widths)
    return [labelled.from_tree(tree[str(width)]) for width in widths]


def of_blocks(paths: Iterable[Path], width: int) -> xr.Dataset:
    """The predictions that the train jobs of one width made themselves."""

    def of_block(path: Path) -> xr.Dataset:
        if arrays.version(path) < arrays.FORMAT:
            return migrate.of_block(arrays.load(path), width)
        return labelled.from_tree(arrays.load(path, "predictions"))

    return joined([of_block(path) for path in paths])
