"""Members trained by gradient descent, with their linear twins."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from predvar.analysis.predictions import FINER, Model, labelled, stacked, with_twin_signals
from predvar.choices.constructions import CONSTRUCTIONS, PLAIN, Draw
from predvar.ensembles import linear
from predvar.ensembles.by_descent import DescentEnsemble, TrainedMember
from predvar.ensembles.descent import DescentOptions
from predvar.ensembles.monitor import Monitor
from predvar.ensembles.reference import Kernels
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.settings.data import Points
from predvar.settings.gd import GdTraining
from predvar.settings.members import EnsembleSpec, TrainSpec
from predvar.stages.files import Inputs, Workspace
from predvar.stages.problems import Problem
from predvar.stages.trainers import Kept
from predvar.stages.trainers.checkpoints import Goal, Trainings
from predvar.stages.trainers.networks import ntk_network
from predvar.store import arrays

if TYPE_CHECKING:
    import xarray as xr

Tree = dict[str, Any]


def _ensemble(training: GdTraining, problem: Problem, width: int, seed: int, kernels: Kernels) -> DescentEnsemble:
    net, options = ntk_network(training.network, width, problem.y.shape[1]), DescentOptions(**dict(training.descent))
    constructions = [CONSTRUCTIONS[name].scaled(training.scale or 1) for name in training.constructions]
    return DescentEnsemble(net, problem.x, problem.y, constructions, options, seed, training.shared_draws, kernels)


def _curves(losses: Mapping[str, np.ndarray], tolerances: Mapping[str, float]) -> Tree:
    """What every block keeps of a member's trainings, by model."""
    return {
        "losses": dict(losses),
        "final_loss": {model: curve[-1] for model, curve in losses.items()},
        "unconverged": {model: curve[-1] >= tolerances[model] for model, curve in losses.items()},
    }


def train(spec: TrainSpec, problem: Problem, kernels: Kernels, workspace: Workspace) -> Kept:
    """The block keeps its weights or, given points to evaluate, its predictions there."""
    training = spec.training
    assert isinstance(training, GdTraining)
    ensemble = _ensemble(training, problem, spec.width, spec.seed, kernels)
    goal = Goal(problem.y.var(axis=0).mean(), training.descent.tolerance, "descent.step_size", "descent.max_steps")
    trainings = Trainings(spec, workspace, goal)
    if spec.evaluate:
        return _train_and_predict(spec, ensemble, problem.inputs_at(spec.evaluate), kernels, trainings)

    def train_member(number: int) -> Tree:
        member = ensemble.train(number, trainings)
        # Weights are most of what a run writes. Rounding them moves a prediction by about 1e-7 of its size.
        weights = jax.tree.map(lambda w: w.astype(np.float32), member.weights)
        tolerances = dict.fromkeys(member.losses, ensemble.options.tolerance)
        return _curves(member.losses, tolerances) | {"weights": weights, "twins": member.twins}

    members = trainings.block(train_member)
    return Kept(members, losses={number: member["losses"] for number, member in members.items()})


def first_member(spec: TrainSpec, problem: Problem, kernels: Kernels) -> dict[str, Callable[[Monitor], Tree]]:
    assert isinstance(spec.training, GdTraining)
    ensemble = _ensemble(spec.training, problem, spec.width, spec.seed, kernels)
    return {
        construction.model("gd"): partial(ensemble.descend, spec.members[0], construction, ensemble.options)
        for construction in ensemble.constructions
    }


def _train_and_predict(
    spec: TrainSpec, ensemble: DescentEnsemble, x: np.ndarray, kernels: Kernels, trainings: Trainings
) -> Kept:
    from predvar.store.labelled import to_tree  # It imports xarray, which is slow to load.

    training, points = spec.training, ensemble.projected(x)
    assert isinstance(training, GdTraining)

    def train_member(number: int) -> Tree:
        member, untrained = ensemble.train(number, trainings), ensemble.untrained(number)
        values = {model.name: at_x for model, at_x in untrained.predict(member.weights, member.twins, points).items()}
        losses, tolerances = dict(member.losses), dict.fromkeys(member.losses, training.descent.tolerance)
        more: Tree = {}
        if training.finer:
            finer = DescentOptions(**dict(training.finer))
            fit = trainings.train(FINER.name, partial(ensemble.descend, number, PLAIN, finer))
            losses[FINER.name], tolerances[FINER.name] = fit["losses"], finer.tolerance
            values[FINER.name] = untrained.initial[Draw.MEMBER].evaluate(fit["weights"], points)
        if training.drift:
            last = ensemble.constructions[-1]
            more["drift"] = untrained.kernel_drift(last, member.weights[last.model("gd")])
        if training.expand:
            kernel = LayerwiseKernel(ensemble.net, untrained.initial[Draw.MEMBER].drawn, ensemble.x)
            solved = linear.fit(kernel, ensemble.reference.inverse, ensemble.y, expand=True)
            more["signals"] = linear.predict(kernel, solved, x, kernels(ensemble.net, x, ensemble.x)[1])
            more["deficient"] = solved.deficient
        return _curves(losses, tolerances) | more | {"predictions": values}

    members = trainings.block(train_member)
    predictions = _labelled(list(members.values()), spec, ensemble).assign_coords(width=spec.width, set="test")
    curves = {number: {key: member[key] for key in ("losses", "final_loss")} for number, member in members.items()}
    losses = {number: member["losses"] for number, member in members.items()}
    return Kept(curves | {"predictions": to_tree(predictions)}, arrays.FORMAT, losses)


def _labelled(members: list[Tree], spec: TrainSpec, ensemble: DescentEnsemble) -> "xr.Dataset":
    training = spec.training
    assert isinstance(training, GdTraining)
    known = [Model.of(trainer, each) for trainer in ("gd", "lin") for each in ensemble.constructions]
    models = {model.name: model for model in (*known, FINER)}

    def of_all(key: str) -> dict[Model, np.ndarray]:
        return {models[name]: values for name, values in stacked([member[key] for member in members]).items()}

    predictions = labelled(
        of_all("predictions"),
        spec.indices,
        final_loss=of_all("final_loss"),
        unconverged=of_all("unconverged"),
        rank_deficient=np.array([member["deficient"] for member in members]) if training.expand else False,
    )
    if training.drift:
        predictions["kernel_drift"] = "member", np.array([member["drift"] for member in members])
    if training.expand:
        predictions = with_twin_signals(predictions, stacked([member["signals"] for member in members]))
    return predictions


def predict(
    ensemble: EnsembleSpec, problem: Problem, sets: Mapping[str, Points], kernels: Kernels, inputs: Inputs
) -> Iterator["xr.Dataset"]:
    training, (width,) = ensemble.training, ensemble.widths
    assert isinstance(training, GdTraining)
    descent = _ensemble(training, problem, width, ensemble.seed, kernels)

    def members() -> Iterator[TrainedMember]:
        for block in ensemble.blocks:
            for number in block.indices:
                stored = arrays.load(inputs[block.file], str(number))
                # A file has no branch for twins if no construction has one.
                yield TrainedMember(number, stored["weights"], stored["losses"], stored.get("twins", {}))

    for key, points in sets.items():
        yield descent.predict(members(), problem.inputs_at(points)).assign_coords(width=width, set=key)
