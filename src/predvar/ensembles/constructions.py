"""The ways to build a member, for any trainer. theta_m is a member's own draw, and theta_s the draw that all share."""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

from predvar.models.networks import SHARED

T = TypeVar("T")

FIRST_PRIOR, FURTHER_SHARED = 2**31, 2**32
"""Far beyond the index of any member."""


class Draw(StrEnum):
    """One set of initial weights. Its value is the name that files store it under."""

    MEMBER = "member"
    SHARED = "shared"
    PRIOR = "prior"

    def index_for(self, member: int, shared_draws: int = 1) -> int:
        """Which of the seed's draws it is. Members take turns among the `shared_draws`."""
        shared = FURTHER_SHARED + member % shared_draws if member % shared_draws else SHARED
        return {Draw.MEMBER: member, Draw.SHARED: shared, Draw.PRIOR: FIRST_PRIOR + member}[self]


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


def draws(
    make: Callable[[int], T], member: int, constructions: Iterable[Construction], shared_draws: int = 1
) -> dict[Draw, T]:
    """`make(index)` for each draw that the given constructions of one member involve."""
    used = {draw for each in constructions for draw in (each.start, *(copy.draw for copy in each.frozen))}
    return {draw: make(draw.index_for(member, shared_draws)) for draw in Draw if draw in used}


PLAIN = Construction("plain", start=Draw.MEMBER)
"""The ordinary ensemble, with both noise sources.

g = f(x, theta), trained from theta_m
"""


FUNCTIONAL = Construction("a", start=Draw.SHARED, frozen=(Frozen(Draw.SHARED, -1), Frozen(Draw.MEMBER, 1)))
"""Functional noise alone: members share their kernel, and each starts as its own function.

g = f(x, theta) - f(x, theta_s) + f(x, theta_m), trained from theta_s
"""


KERNEL = Construction("c", start=Draw.MEMBER, frozen=(Frozen(Draw.MEMBER, -1),))
"""Kernel noise alone: members all start as the zero function, and each has its own kernel.

g = f(x, theta) - f(x, theta_m), trained from theta_m
"""


PRIOR = Construction("prior", start=Draw.MEMBER, frozen=(Frozen(Draw.PRIOR, 1),))
"""The randomised-prior ensemble: both noise sources, and more functional noise from a second draw theta_p.

g = f(x, theta) + f(x, theta_p), trained from theta_m
"""


CONSTRUCTIONS = {construction.name: construction for construction in (PLAIN, FUNCTIONAL, KERNEL, PRIOR)}
