"""Small helpers for messages."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that is spelt most like `word`."""
    return difflib.get_close_matches(word.lower(), list(choices), n=1, cutoff=0)[0]


def some(items: Iterable[str], most: int = 3) -> str:
    """The first few items, and a count of the rest."""
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def printable(name: str) -> str:
    """A file's name, with an escape such as \\xe9 for each byte that is not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def flatten(tree: Any, prefix: str = "") -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    if not isinstance(tree, Mapping):
        return {prefix.removesuffix("."): tree}
    return {key: leaf for name, branch in tree.items() for key, leaf in flatten(branch, f"{prefix}{name}.").items()}


def differences(before: Any, after: Any) -> list[str]:
    """The dotted keys at which two nested mappings differ."""
    old, new = flatten(before), flatten(after)
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]
