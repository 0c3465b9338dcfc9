"""Nested mappings, such as settings, as flat ones with dotted keys."""

from collections.abc import Mapping
from typing import Any


def flatten(tree: Any, prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    if not isinstance(tree, Mapping):
        return {prefix.removesuffix("."): tree}
    return {key: leaf for name, branch in tree.items() for key, leaf in flatten(branch, f"{prefix}{name}.").items()}


def differences(before: Any, after: Any) -> list[str]:
    """The dotted keys at which two nested mappings differ."""
    old, new = flatten(before), flatten(after)
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]
