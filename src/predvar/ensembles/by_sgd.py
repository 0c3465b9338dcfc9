"""An ensemble that is trained by minibatch SGD."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float
from scipy.special import softmax

from predvar.analysis.predictions import CENTRED_LOGITS, OUTPUTS, PLAIN_LOGITS, PROBABILITIES, Model, labelled, stacked
from predvar.choices.constructions import FUNCTIONAL, KERNEL, PLAIN, Construction, Draw, draws
from predvar.choices.losses import LOSSES
from predvar.ensembles import sgd
from predvar.ensembles.monitor import Monitor, Supervisor
from predvar.ensembles.optimisers import Recipe, with_rate
from predvar.ensembles.span import Span
from predvar.models.classifiers import NtkNetwork, Trainable

if TYPE_CHECKING:
    import xarray as xr


class TrainedMember(NamedTuple):
    """One member. `fits` has, by the name of each model, its `params`, `statistics`, `losses` and `final_loss`."""

    number: int
    fits: dict[str, dict[str, Any]]


class SgdEnsemble:
    """Members of a classifier, each trained under several constructions.

    Args:
        model: a network of `models/classifiers.py`, with as many outputs as `y` has columns.
        x: the standardised training inputs.
        y: the targets, N x C. Classes are one-hot.
        constructions: entries of `CONSTRUCTIONS`.
        recipe: the loss, the optimiser and when to stop.
        seed: decides the batches and, with a member's number, that member's initial weights.

    Example:
        >>> import numpy as np
        >>> from predvar.ensembles.by_sgd import SgdEnsemble
        >>> from predvar.models.classifiers import DenseClassifier
        >>> x = np.random.default_rng(0).normal(size=(30, 3))
        >>> ensemble = SgdEnsemble(DenseClassifier(width=16, depth=1, classes=3), x[:10], np.eye(3)[x[:10].argmax(1)])
        >>> predictions = ensemble.predict([ensemble.train(member) for member in range(3)], x[10:])
        >>> predictions["prediction"].sel(model="sgd_c").shape
        (3, 20, 3)
    """

    def __init__(
        self,
        model: Trainable,
        x: np.ndarray,
        y: Float[np.ndarray, "N C"],
        constructions: Sequence[Construction] = (PLAIN, FUNCTIONAL, KERNEL),
        recipe: Recipe | None = None,
        seed: int = 0,
    ) -> None:
        self.recipe = recipe = recipe or Recipe()
        self.model, self.x, self.y = model, x.astype(recipe.precision, copy=False), y
        self.constructions, self.seed = constructions, seed
        self.form = PROBABILITIES if LOSSES[recipe.loss].probabilities else OUTPUTS
        stays_in_span = recipe.optimiser == "sgd" and not (recipe.weight_decay or recipe.augments)
        reduces = isinstance(model, NtkNetwork) and stays_in_span and Span.saves_work(model.net, x)
        self.span = Span(self.x.astype(np.float64)) if reduces else None
        self._shared_outputs: dict[int, np.ndarray] = {}

    @cached_property
    def recipe_with_rate(self) -> Recipe:
        return with_rate(self.recipe, self.model, self.x)

    def _draw(self, index: int) -> dict[str, Any]:
        return self.model.draw(self.x.shape[1:], self.seed, index)

    def _draw_for_training(self, index: int) -> dict[str, Any]:
        drawn = self._draw(index)
        if self.span:
            drawn["params"] = self.span.reduce({name: w.astype(np.float64) for name, w in drawn["params"].items()})
        return drawn

    def fit(self, member: int, construction: Construction, memory: sgd.Memory, monitor: Monitor) -> dict[str, Any]:
        """Train one construction of a member."""
        initial, recipe = draws(self._draw_for_training, member, [construction]), self.recipe_with_rate
        x = self.span.x.astype(recipe.precision) if self.span else self.x
        fit = sgd.train(self.model, construction, initial, x, self.y, recipe, self.seed, member, monitor, memory)
        # Weights are most of what a run writes. Rounding them moves a prediction by about 1e-7 of its size.
        params = jax.tree.map(lambda w: w.astype(np.float32), fit.learned.params)
        return fit.learned._replace(params=params)._asdict() | {"losses": fit.losses, "final_loss": fit.loss}

    def train(self, member: int, supervisor: Supervisor | None = None) -> TrainedMember:
        """Train every construction of a member."""
        supervisor, fits = supervisor or Supervisor(), {}
        memory: sgd.Memory = {
            Draw.MEMBER: {},
            Draw.PRIOR: {},
            Draw.SHARED: self._shared_outputs if self.recipe.shared_batches else {},
        }
        for construction in self.constructions:
            name = construction.model("sgd")
            fits[name] = supervisor.train(name, partial(self.fit, member, construction, memory))
        return TrainedMember(member, fits)

    def predict(self, members: Iterable[TrainedMember], x: np.ndarray, centred_logits: bool = False) -> "xr.Dataset":
        """The labelled predictions of trained members at the points `x`.

        Under the cross-entropy these are probabilities, with the plain ensemble's logits. `centred_logits` adds every
        construction's logits, less their mean over the classes.
        """
        x, numbers, values, losses = x.astype(self.x.dtype, copy=False), [], [], []
        frozen_outputs: dict[str, np.ndarray] = {}
        for member in members:
            initial = draws(self._draw, member.number, self.constructions)
            frozen_outputs = {draw: each for draw, each in frozen_outputs.items() if draw == Draw.SHARED}
            numbers.append(member.number)
            values.append(dict[Model, np.ndarray]())
            losses.append(dict[Model, float]())
            for construction in self.constructions:
                fit = member.fits[construction.model("sgd")]
                untrained, frozen = sgd.start(construction, initial)
                params = self.span.restore(untrained.params, fit["params"]) if self.span else fit["params"]
                # A file holds no statistics for a model without batch norm.
                learned = sgd.Learned(params, fit.get("statistics", untrained.statistics))
                outputs = sgd.logits(self.model, construction, learned, frozen, x, frozen_outputs)
                forms = self._forms(construction, outputs.astype(np.float64), centred_logits)
                values[-1] |= forms
                losses[-1] |= dict.fromkeys(forms, fit["final_loss"])
        final_loss = stacked(losses)
        unconverged = {model: loss >= (self.recipe.tolerance or np.inf) for model, loss in final_loss.items()}
        return labelled(stacked(values), numbers, final_loss=final_loss, unconverged=unconverged)

    def _forms(self, construction: Construction, outputs: np.ndarray, centred_logits: bool) -> dict[Model, np.ndarray]:
        if self.form == OUTPUTS:
            return {Model.of("sgd", construction): outputs}
        logits = sgd.two_sided(outputs)
        forms = {Model.of("sgd", construction, PROBABILITIES): softmax(logits, axis=-1)}
        if centred_logits:
            forms[Model.of("sgd", construction, CENTRED_LOGITS)] = logits - logits.mean(axis=-1, keepdims=True)
        if construction.name == PLAIN.name:
            forms[PLAIN_LOGITS] = logits
        return forms
