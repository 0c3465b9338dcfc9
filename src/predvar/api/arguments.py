"""Checks of the public functions' plain arguments."""

from numbers import Integral
from typing import Any

from predvar.errors import PredvarError


def whole_number(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or value < least:
        raise PredvarError(f"{name} must be a whole number of at least {least}, not {value!r}")
