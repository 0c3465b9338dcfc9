"""The constructions: the ways to build an ensemble's member from a trained network and frozen copies of it.

theta_m is a member's own draw of the weights, theta_s the draw that all members share, and theta_p a second draw of
the member's own. s is the setting `scale`.
"""

from collections.abc import Callable, Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")

SHARED = -1
"""The index of the draw that all members share. Member m's own draw has the index m."""
FIRST_PRIOR, FURTHER_SHARED = 2**31, 2**32
"""The indices of further draws start far beyond that of any member."""


class Draw(StrEnum):
    """One set of initial weights. Files store a draw under its value."""

    MEMBER = "member"
    SHARED = "shared"
    PRIOR = "prior"

    def index_for(self, member: int, shared_draws: int = 1) -> int:
        """The index of this draw among those of a seed. Members take turns among the `shared_draws`."""
        shared = FURTHER_SHARED + member % shared_draws if member % shared_draws else SHARED
        return {Draw.MEMBER: member, Draw.SHARED: shared, Draw.PRIOR: FIRST_PRIOR + member}[self]


class Frozen(NamedTuple):
    """An untrained copy of the network, whose output is multiplied by `factor` and added to the member's."""

    draw: Draw
    factor: float


class Construction(NamedTuple):
    """The draw that training starts from, and the frozen copies that are added to the trained network."""

    name: str
    title: str
    """What figures and tables call the ensemble."""
    start: Draw
    frozen: tuple[Frozen, ...] = ()
    removes_noise: bool = False
    """Whether the paper's claims about removing a noise source are tested on this construction."""
    is_control: bool = False
    """Whether it removes nothing, and shows what a frozen copy does by itself."""
    has_twin: bool = True
    """Whether gradient descent also solves the linearised ensemble."""
    drawn: bool = True
    """Whether figures show the ensemble without being asked to. Tables always list it."""

    def model(self, trainer: str) -> str:
        """The ensemble's name in tables and files, such as `gd` or `gd_c`."""
        return trainer if self.name == "plain" else f"{trainer}_{self.name}"

    def scaled(self, scale: float) -> "Construction":
        """The construction with its added function multiplied by `scale`. A copy that is subtracted stays as it is."""
        frozen = (Frozen(draw, factor * scale if factor > 0 else factor) for draw, factor in self.frozen)
        return self._replace(frozen=tuple(frozen))

    def output(self, trained: Any, frozen: Mapping[Any, Any]) -> Any:
        """The member's output g, from the output of the trained network and that of each frozen draw."""
        for draw, factor in self.frozen:
            trained = trained + factor * frozen[draw]
        return trained


CONSTRUCTIONS = {
    construction.name: construction
    for construction in (
        # g = f(x, theta), from theta_m: the ordinary ensemble.
        Construction("plain", title="both noises", start=Draw.MEMBER),
        # g = f(x, theta) - f(x, theta_s) + s f(x, theta_m), from theta_s: one kernel, and a function for each member.
        Construction(
            "a",
            title="functional noise only",
            start=Draw.SHARED,
            frozen=(Frozen(Draw.SHARED, -1), Frozen(Draw.MEMBER, 1)),
            removes_noise=True,
        ),
        # g = f(x, theta) - f(x, theta_m), from theta_m: the zero function, and a kernel for each member.
        Construction(
            "c", title="kernel noise only", start=Draw.MEMBER, frozen=(Frozen(Draw.MEMBER, -1),), removes_noise=True
        ),
        # g = f(x, theta) - f(x, theta_m) + s f(x, theta_p), from theta_m: both noise sources, by way of frozen copies.
        Construction(
            "unpaired",
            title="control (removes nothing)",
            start=Draw.MEMBER,
            frozen=(Frozen(Draw.MEMBER, -1), Frozen(Draw.PRIOR, 1)),
            is_control=True,
        ),
        # g = f(x, theta) + s f(x, theta_p), from theta_m: both noise sources, and more functional noise.
        Construction(
            "prior",
            title="random prior",
            start=Draw.MEMBER,
            frozen=(Frozen(Draw.PRIOR, 1),),
            has_twin=False,
            drawn=False,
        ),
    )
}
PLAIN, FUNCTIONAL, KERNEL, UNPAIRED, PRIOR = (CONSTRUCTIONS[name] for name in ("plain", "a", "c", "unpaired", "prior"))


def draws(
    make: Callable[[int], T], member: int, constructions: Iterable[Construction], shared_draws: int = 1
) -> dict[Draw, T]:
    """Call `make(index)` for each draw that these constructions of one member use."""
    used = {draw for each in constructions for draw in (each.start, *(copy.draw for copy in each.frozen))}
    return {draw: make(draw.index_for(member, shared_draws)) for draw in Draw if draw in used}
