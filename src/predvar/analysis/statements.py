"""A claim, as each kind of experiment states it. Jobs read this module before they import NumPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """The values between `low` and `high` or, with `outside`, all others. A bound of None is no bound."""

    low: float | None = None
    high: float | None = None
    outside: bool = False


@dataclass(frozen=True)
class Claim:
    """A statement that holds if its statistic lies in `target`."""

    name: str
    text: str
    target: Target
    holds_if: tuple[str, ...] = ()
    """For a comparison: the outcomes that reproduce the claim."""
    position: int = 100
    """Claims are listed in ascending order of their position."""
    ours: bool = False
    """Whether it is a check of our own. Such a claim never counts among the verdicts on the paper."""

    @property
    def origin(self) -> str:
        """The column `origin` of claims.csv and conclusions.csv."""
        return "ours" if self.ours else "paper"
