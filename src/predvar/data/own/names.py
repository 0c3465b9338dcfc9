"""Comparing column and class names, and quoting them in messages."""

import difflib
import re
import unicodedata
from collections.abc import Sequence

SPREADSHEET_ERROR = re.compile(r"#\S+[!?]|#N/?[ABDV]|#GETTING_DATA|(Err|Fehler):\d{3}", re.IGNORECASE)
"""What Excel and LibreOffice write for a formula that failed, in any language: #DIV/0!, #NV, #WERT!, Err:502."""


def tidy(name: str) -> str:
    """A name with single spaces, composed accents and no invisible marks."""
    visible = name.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def fold(name: str) -> str:
    """The form in which two names are compared."""
    return tidy(name).casefold()


def quote(text: str) -> str:
    """Text made fit for a one-line message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: Sequence[str], most: int = 30) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quote, names[:most])) + more


def suggestion(name: str, names: Sequence[str]) -> str:
    """A hint at the nearest of `names`, or nothing if none is near."""
    folded = {fold(other): other for other in names}
    near = difflib.get_close_matches(fold(name), folded, n=1)
    return f" (did you mean {quote(folded[near[0]])}?)" if near else ""
