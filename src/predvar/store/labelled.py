"""An `xarray.Dataset` as a tree of arrays: one array for each variable, and one JSON text for all of its labels."""

import json
from collections.abc import Mapping
from typing import Any

import xarray as xr

LABELS = "labels"


def to_tree(dataset: xr.Dataset) -> dict[str, Any]:
    labels = {
        "dims": {name: variable.dims for name, variable in dataset.data_vars.items()},
        "coords": {name: (coordinate.dims, coordinate.values.tolist()) for name, coordinate in dataset.coords.items()},
    }
    return {str(name): dataset[name].values for name in dataset.data_vars} | {LABELS: json.dumps(labels).encode()}


def from_tree(tree: Mapping[str, Any]) -> xr.Dataset:
    labels = json.loads(tree[LABELS].item())
    variables = {name: (dims, tree[name]) for name, dims in labels["dims"].items()}
    return xr.Dataset(variables, {name: tuple(coordinate) for name, coordinate in labels["coords"].items()})
