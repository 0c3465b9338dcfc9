"""The section `ladder` of the config, and its claims.

SGD on the squared error behaves like gradient flow.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from predvar.analysis.claims import NEGLIGIBLE
from predvar.analysis.statements import Claim, Target
from predvar.choices.losses import LOSSES
from predvar.experiments.sections import DetectionEntry, Ensemble, NetworkAtWidth
from predvar.experiments.shared import removal
from predvar.settings.fields import Count, Fraction, Positive, Real, Section, Whole
from predvar.settings.gd import Descent, GdTraining
from predvar.settings.members import Training
from predvar.settings.present import Test
from predvar.settings.sgd import Classifier, Sgd, SgdTraining


class Flow(Section):
    step_size: Positive = 2.0
    max_steps: Count = 20_000


class Minibatches(Section):
    epochs: Count = 2000
    batch: Count = 100
    learning_rate: Positive | Literal["auto"] = "auto"
    momentum: Fraction = 0.95
    precision: Literal["float32", "float64"] = "float64"


class Recipe(Section):
    """What the last rung adds."""

    weight_decay: Real = 5e-4
    crop: Annotated[Whole, Field(le=4_096)] = 0
    flip: bool = False


class Settings(DetectionEntry, NetworkAtWidth):
    all_classes = True

    constructions: removal.Constructions = ("plain", "a", "c")
    tolerance: Positive = LOSSES["squared_error"].tolerance
    """For the squared error, under flow and SGD alike."""
    descent: Flow = Flow()
    sgd: Minibatches = Minibatches()
    recipe: Recipe = Recipe()

    def resolve(self) -> dict[str, Ensemble]:
        """The rung `linear` is made of the twins of `flow`."""
        descent = Descent(tolerance=self.tolerance, **dict(self.descent))
        trainings: dict[str, Training] = {
            "flow": GdTraining(network=self.network, descent=descent, constructions=self.constructions)
        }
        changes: dict[str, dict[str, Any]] = {
            "sgd": dict(self.sgd) | {"loss": "squared_error", "tolerance": self.tolerance, "weight_decay": 0},
            "batches": {"shared_batches": False},
            "cross_entropy": {"loss": "cross_entropy", "tolerance": "auto"},
            "recipe": dict(self.recipe),
        }
        network, so_far = Classifier(parametrisation="ntk", **dict(self.network)), dict[str, Any]()
        for rung, change in changes.items():
            so_far |= change
            trainings[rung] = SgdTraining(
                network=network, sgd=Sgd(**so_far), constructions=self.constructions, logits=True
            )
        return {rung: self.replicated(self.ensemble(self.data, training)) for rung, training in trainings.items()}


FOLLOWS_FLOW = Claim(
    name="follows_flow",
    text="Under SGD on the squared error, removing a noise source does what it does under gradient flow",
    target=Target(low=-NEGLIGIBLE, high=NEGLIGIBLE),
    position=53,
)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    """The rungs `flow` and `sgd` have the paper's conditions, and so carry the claims."""
    training = ensemble.training
    if isinstance(training, SgdTraining) and not training.sgd.shared_batches:
        return
    yield from removal.tests(ensemble, ood)
    if not isinstance(training, SgdTraining):
        return
    for name in ood:
        for construction in removal.removals(training):
            model, under_flow = construction.model("sgd"), construction.model("gd")
            yield Test(FOLLOWS_FLOW, f"AUROC of ({model} minus sgd) minus ({under_flow} minus gd)", model, name)
