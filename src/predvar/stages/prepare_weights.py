"""Check a pretrained network's weights, and copy them into the run."""

from collections.abc import Sequence
from pathlib import Path

from safetensors.numpy import load_file

from predvar.choices.pretrained import PRETRAINED
from predvar.data.pretrained import how_to_supply
from predvar.errors import PredvarError
from predvar.settings.data import PrepareSpec
from predvar.stages.files import Inputs, Workspace
from predvar.store import arrays
from predvar.store.hashing import Hashes


def run(spec: PrepareSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    (file,), network = inputs.raw, PRETRAINED[spec.name]
    if Hashes()(file) != network.sha256:
        raise PredvarError(
            f"{file}: is damaged, or holds other weights, since its sha256 is not {network.sha256}; "
            + how_to_supply(spec.name)
        )
    arrays.save(outputs[0], load_file(file))
