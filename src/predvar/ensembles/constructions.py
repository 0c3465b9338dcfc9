"""The three ways to build a member, for any trainer.

With theta_m a member's own draw and theta_s the draw that all members share:

    plain   g = f(x, theta)                                      from theta_m    both noises
    _a      g = f(x, theta) - f(x, theta_s) + f(x, theta_m)      from theta_s    functional noise
    _c      g = f(x, theta) - f(x, theta_m)                      from theta_m    kernel noise
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from predvar.models.weights import SHARED

T = TypeVar("T")


class Construction(NamedTuple):
    """Which draw training starts from, and the frozen draws that are added, with their signs."""

    start: str
    frozen: tuple[tuple[str, int], ...] = ()

    def output(self, trained: Any, frozen: Mapping[str, Any]) -> Any:
        """g, from the output of the trained network and of each frozen draw."""
        for draw, sign in self.frozen:
            trained = trained + sign * frozen[draw]
        return trained


CONSTRUCTIONS = {
    "": Construction("member"),
    "_a": Construction("shared", (("shared", -1), ("member", 1))),
    "_c": Construction("member", (("member", -1),)),
}
"""By the suffix of a model's name."""


def draws(make: Callable[[int], T], member: int, suffixes: list[str]) -> dict[str, T]:
    """`make(index)` for each draw that the given constructions of one member involve."""
    used = {CONSTRUCTIONS[s].start for s in suffixes} | {draw for s in suffixes for draw, _ in CONSTRUCTIONS[s].frozen}
    return {draw: make(index) for draw, index in (("member", member), ("shared", SHARED)) if draw in used}
