"""What a construction is. theta_m is a member's own draw, and theta_s the draw that all members share."""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from predvar.models.weights import SHARED

T = TypeVar("T")

FIRST_PRIOR = 2**31
"""Far beyond the index of any member."""


class Draw(StrEnum):
    """One set of initial weights. Its value is the name that files store it under."""

    MEMBER = "member"
    SHARED = "shared"
    PRIOR = "prior"

    def index_for(self, member: int) -> int:
        """Which of the seed's draws it is."""
        return {Draw.MEMBER: member, Draw.SHARED: SHARED, Draw.PRIOR: FIRST_PRIOR + member}[self]


class Frozen(NamedTuple):
    """An untrained copy of the network, whose output is added with this sign."""

    draw: Draw
    sign: int


class Construction(NamedTuple):
    """Which draw training starts from, and the frozen copies that are added to the trained network."""

    name: str
    start: Draw
    frozen: tuple[Frozen, ...] = ()

    def model(self, trainer: str) -> str:
        """What tables and files call its ensemble, such as `gd` or `gd_c`."""
        return trainer if self.name == "plain" else f"{trainer}_{self.name}"

    def output(self, trained: Any, frozen: Mapping[Any, Any]) -> Any:
        """g, from the output of the trained network and of each frozen draw."""
        for draw, sign in self.frozen:
            trained = trained + sign * frozen[draw]
        return trained


def draws(make: Callable[[int], T], member: int, constructions: Iterable[Construction]) -> dict[Draw, T]:
    """`make(index)` for each draw that the given constructions of one member involve."""
    used = {draw for each in constructions for draw in (each.start, *(copy.draw for copy in each.frozen))}
    return {draw: make(draw.index_for(member)) for draw in Draw if draw in used}
