"""Training barely moves the kernel, so both noise sources survive it."""

from collections.abc import Iterator, Sequence

from predvar.analysis.orders import fitted_over, near
from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.present import Claim, Target
from predvar.specs.training import GdTraining

KERNEL_DRIFT = Claim(name="kernel_drift", text="Training moves the kernel by O(1/h)", target=near(-1), position=40)
LINEAR_GAP = Claim(
    name="linear_gap", text="A trained member stays within O(1/h) of its linear twin", target=near(-1), position=41
)
SURVIVAL = Claim(name="survival", text="Each noise source survives training", target=Target(high=0.15), position=42)

PAIRS = {"plain": ("gd", "lin"), "a": ("gd_a", "lin_a"), "c": ("gd_c", "lin_c")}
"""Each construction's trained model, and its twin."""


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    training = ensemble.training
    assert isinstance(training, GdTraining)
    # The argument needs a smooth activation, so ReLU is only a control.
    if training.network.activation == "relu":
        return
    pairs = [PAIRS[name] for name in training.constructions]
    yield Test(KERNEL_DRIFT, f"slope of the kernel drift {fitted_over(ensemble.widths)}", pairs[-1][0])
    for model, twin in pairs:
        # Its interval covers the members, and not the draw that they share.
        given = ", given the shared draw" if model == "gd_a" else ""
        yield Test(LINEAR_GAP, f"slope of |{model} - {twin}| {fitted_over(ensemble.widths)}{given}", model)
        yield Test(SURVIVAL, f"twin error of {model} at h = {ensemble.widths[-1]}{given}", model)
