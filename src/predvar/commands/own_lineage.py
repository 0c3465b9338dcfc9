"""What `predvar decompose` read and how it was set, in the form that `predvar trace` prints."""

import platform
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from predvar.data.filenames import printable
from predvar.settings.data import PrepareSpec
from predvar.store import code, raw, records
from predvar.store.hashing import Hashes
from predvar.store.lineage import Lineage, Step


def of_command(options: Namespace, chosen: dict[str, Any]) -> Lineage:
    """A step for the command, whose outputs are still to come, and one for each input.

    `chosen` holds the values that the command took for options that were left to it.
    """
    digest, hashes = code.digest(["predvar.commands.own_data"]), Hashes()
    common: dict[str, Any] = {"git": records.git_state(), "python": platform.python_version()}
    common |= {"code": digest.digest, "packages": digest.packages}
    steps = []
    for path in dict.fromkeys([options.train, *options.eval, *options.ood]):
        name = _plain(path)
        spec = PrepareSpec.model_construct(name=name, split="", path=str(path.absolute()))
        if source := raw.locate(spec):
            data = replace(raw.describe(spec, source, hashes), published=[name])
            outputs: dict[str, str | None] = {name: hashes(path) or data.sha256}
            steps.append(Step(stage="read", outputs=outputs, inputs={}, raw=data, settings={}, **common))
    settings = {key: _plain(value) for key, value in vars(options).items() if key not in ("main", "directory", "out")}
    settings["chosen"], inputs = chosen, {name: sha for step in steps for name, sha in step.outputs.items()}
    return Lineage(
        steps=[Step(stage="decompose", outputs={}, inputs=inputs, raw=None, settings=settings, **common), *steps]
    )


def with_outputs(lineage: Lineage, outputs: dict[str, str | None]) -> Lineage:
    command, *read = lineage.steps
    return Lineage(steps=[command.model_copy(update={"outputs": outputs}), *read])


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    return printable(str(value)) if isinstance(value, Path | str) else value
