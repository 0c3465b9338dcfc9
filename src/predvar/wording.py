"""Helpers for messages. No stored number may depend on them, since the code digests of trainings leave them out."""

import difflib
from collections.abc import Iterable


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice that is spelt most like `word`."""
    return difflib.get_close_matches(word.lower(), list(choices), n=1, cutoff=0)[0]


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Up to three choices that are spelt like `word` or hold it, as the end of a message."""
    spelling = {choice.lower(): choice for choice in choices}
    if not spelling:
        return "there is none"
    holding = [choice for choice in spelling if word.lower() in choice]
    close = holding[:3] or difflib.get_close_matches(word.lower(), spelling, cutoff=0.7)
    names = [repr(spelling[choice]) for choice in close or [nearest(word, spelling)]]
    if len(names) == 1:
        return f"the nearest is {names[0]}"
    return f"the nearest are {', '.join(names[:-1])} and {names[-1]}"


def some(items: Iterable[str], most: int = 3) -> str:
    """The first few items, and a count of the rest."""
    items = list(items)
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def duration(seconds: float) -> str:
    """In the one unit that suits it."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"
