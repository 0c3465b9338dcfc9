"""Size limits. Each is checked before the work that it bounds."""

from pathlib import Path

from predvar.errors import PredvarError

TABLE_BYTES = 500_000_000
TABLE_CELLS = 50_000_000
ARRAY_VALUES = 1_000_000_000
IMAGES = 200_000
IMAGE_PIXELS = 250_000_000
CLASSES = 1_000


def check(where: Path | str, amount: int, limit: int, unit: str) -> None:
    """Refuse an amount above its limit."""
    if amount > limit:
        raise PredvarError(f"{where}: {amount:,} {unit} is over the limit of {limit:,}")
