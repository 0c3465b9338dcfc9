"""Replace some images of a prepared set by the features of a pretrained network."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from predvar.settings.data import FeaturesSpec
from predvar.stages.files import Inputs, Workspace
from predvar.store import arrays, prepared


def run(spec: FeaturesSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    images = prepared.load(inputs[spec.file]).subset(spec.count, spec.groups, spec.skip)
    x = workspace.variant.features(arrays.load(inputs[spec.weights]), images.x)
    prepared.save(outputs[0], images._replace(x=x, layout=replace(images.layout, shape=x.shape[1:])))
