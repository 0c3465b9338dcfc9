"""Networks trained by SGD. Their weights are kept, and under the cross-entropy they predict class probabilities."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from predvar.choices.constructions import CONSTRUCTIONS
from predvar.ensembles.by_sgd import SgdEnsemble, TrainedMember
from predvar.ensembles.monitor import Monitor
from predvar.ensembles.optimisers import Recipe
from predvar.ensembles.reference import Kernels
from predvar.ensembles.sgd import loss_of_constant
from predvar.models import classifiers
from predvar.settings.data import Points
from predvar.settings.members import EnsembleSpec, TrainSpec
from predvar.settings.sgd import Classifier, SgdTraining
from predvar.stages.files import Inputs, Workspace
from predvar.stages.problems import Problem
from predvar.stages.trainers import Kept
from predvar.stages.trainers.checkpoints import Goal, Trainings
from predvar.stages.trainers.networks import ntk_network
from predvar.store import arrays

if TYPE_CHECKING:
    import xarray as xr


def classifier(network: Classifier, width: int, outputs: int) -> classifiers.Trainable:
    if network.factory:
        from predvar.models.custom_classifier import load  # NNX is slow to import.

        return load(network.factory, width, outputs)
    if network.ntk:
        return classifiers.NtkNetwork(ntk_network(network.ntk, width, outputs))
    return classifiers.build(network.kind, width, network.depth, outputs, network.dropout)


def recipe(training: SgdTraining, points: int) -> Recipe:
    sgd = training.sgd
    return Recipe(
        tolerance=sgd.stops_at, epochs=sgd.epochs_on(points), **sgd.model_dump(exclude={"tolerance", "epochs"})
    )


def ensemble_of(training: SgdTraining, problem: Problem, width: int, seed: int) -> SgdEnsemble:
    # A network in the NTK parametrisation has one output for two classes, as under gradient descent.
    y = np.eye(problem.classes)[problem.labels] if problem.classes and not training.network.ntk else problem.y
    constructions = [CONSTRUCTIONS[name].scaled(training.scale or 1) for name in training.constructions]
    model = classifier(training.network, width, y.shape[1])
    return SgdEnsemble(model, problem.x, y, constructions, recipe(training, len(y)), seed)


def train(spec: TrainSpec, problem: Problem, kernels: Kernels, workspace: Workspace) -> Kept:
    assert isinstance(spec.training, SgdTraining)
    ensemble = ensemble_of(spec.training, problem, spec.width, spec.seed)
    of_constant = loss_of_constant(ensemble.recipe.loss, ensemble.y)
    trainings = Trainings(
        spec, workspace, Goal(of_constant, ensemble.recipe.tolerance, "sgd.learning_rate", "sgd.epochs")
    )
    members = trainings.block(lambda number: ensemble.train(number, trainings).fits)
    losses = {number: {model: fit["losses"] for model, fit in fits.items()} for number, fits in members.items()}
    return Kept(members, losses=losses)


def first_member(spec: TrainSpec, problem: Problem, kernels: Kernels) -> dict[str, Callable[[Monitor], dict[str, Any]]]:
    assert isinstance(spec.training, SgdTraining)
    ensemble = ensemble_of(spec.training, problem, spec.width, spec.seed)
    return {
        construction.model("sgd"): partial(ensemble.fit, spec.members[0], construction, {})
        for construction in ensemble.constructions
    }


def predict(
    ensemble: EnsembleSpec, problem: Problem, sets: Mapping[str, Points], kernels: Kernels, inputs: Inputs
) -> Iterator["xr.Dataset"]:
    training, (width,) = ensemble.training, ensemble.widths
    assert isinstance(training, SgdTraining)
    trained = ensemble_of(training, problem, width, ensemble.seed)
    for key, points in sets.items():
        members = (
            TrainedMember(number, arrays.load(inputs[block.file], str(number)))
            for block in ensemble.blocks
            for number in block.indices
        )
        yield trained.predict(members, problem.inputs_at(points), training.logits).assign_coords(width=width, set=key)
