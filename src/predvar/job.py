"""One unit of work, as the planner, the runner and the audit all see it."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Job:
    """`outputs` and `inputs` are keys of the run's folder. `settings` is plain JSON.

    `code` names the stage's module and then whatever it loads by name; imports are found from there.
    """

    stage: str
    code: list[str]
    outputs: list[str]
    inputs: list[str]
    settings: dict[str, Any]

    @property
    def key(self) -> str:
        return self.outputs[0]
