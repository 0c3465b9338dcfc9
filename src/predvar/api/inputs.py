"""Check the arrays and numbers that a user hands to the library."""

import math
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr

from predvar.api.order import Order
from predvar.errors import PredvarError
from predvar.wording import some


def points(name: str, values: Any) -> np.ndarray:
    """Finite real numbers, with a first axis over at least one point. A number alone is a point of one value."""
    array = numbers(name, values.transpose("point", ...) if "point" in getattr(values, "dims", ()) else values)
    return array[:, None] if array.ndim == 1 else array


def numbers(name: str, values: Any) -> np.ndarray:
    """An array of finite real numbers that is not empty."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "fiub":
            # A data frame whose columns differ in type becomes an array of objects.
            array = array.astype(np.float64, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError, RuntimeError) as error:
        raise PredvarError(f"{name} must be an array of real numbers: {error}") from error
    if array.ndim == 0 or array.size == 0:
        raise PredvarError(f"{name} needs at least one point, but has shape {array.shape}")
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), np.nan, array)
    if not np.isfinite([array.min(), array.max()]).all():
        raise PredvarError(f"{name} has a missing or infinite value in row {np.argwhere(~np.isfinite(array))[0, 0]}")
    return array


def matching(names: tuple[str, str], first: Any, second: Any) -> tuple[np.ndarray, np.ndarray]:
    """Two sets of points of one shape. The features of data frames and of `xarray` arrays are matched by name."""
    if isinstance(first, xr.DataArray) and isinstance(second, xr.DataArray):
        order, second = Order(), second.transpose(*first.dims) if set(first.dims) == set(second.dims) else second
        first, second = order.matched(names[0], first, "first"), order.matched(names[1], second, "second")
    if hasattr(first, "columns") and hasattr(second, "columns") and list(first.columns) != list(second.columns):
        if odd := set(first.columns) ^ set(second.columns):
            raise PredvarError(f"only one of {' and '.join(names)} has the column {some(sorted(map(repr, odd)))}")
        second = second[list(first.columns)]
    a, b = points(names[0], first), points(names[1], second)
    if a.shape[1:] != b.shape[1:]:
        raise PredvarError(f"the points of {names[1]} have shape {b.shape[1:]}, but should have {a.shape[1:]}")
    return a, b


def refuse_torch(model: Any, instead: str) -> None:
    """A PyTorch module can be called, so it would pass for a function that builds an NNX module."""
    kind = model if isinstance(model, type) else type(model)
    if any(base.__module__.startswith("torch.") for base in kind.__mro__):
        raise PredvarError(f"{kind.__name__} is a PyTorch module, but only Flax models can be used here: {instead}")


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> None:
    if not isinstance(value, Integral) or value < least:
        raise PredvarError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise PredvarError(f"{name} must be at most {most:,}, not {value:,}")
