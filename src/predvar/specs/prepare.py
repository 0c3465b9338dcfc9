"""What the prepare stage is told."""

from typing import Literal

from predvar.specs.fields import Count, Section


class Reading(Section):
    """How a user's own file is read. Evaluation files take their target, task and header from the training file."""

    target: str | None = None
    task: Literal["auto", "classify", "regress"] = "auto"
    ignore: list[str] = []  # noqa: RUF012 (pydantic copies it)
    size: Count | None = None
    no_header: bool = False
    drop_missing: bool = False
    encoding: str | None = None


class PrepareSpec(Section):
    """One split of a built-in set or, with a `path`, of a user's own."""

    name: str
    split: str
    first: int | None = None
    """Only this many examples from the start of the file."""
    path: str | None = None
    options: Reading | None = None
    hold_out: bool | None = None
    """Whether the training file gives the test split too."""
    like: str | None = None
    """The prepared training set whose form this one takes."""
    labelled: bool | None = None
