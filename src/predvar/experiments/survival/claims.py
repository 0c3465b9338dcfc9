"""Training barely moves the kernel, so kernel noise survives it."""

from collections.abc import Iterator, Sequence

from predvar.analysis.orders import fitted_over, near
from predvar.experiments.kind import Test
from predvar.experiments.sections import Ensemble
from predvar.specs.networks import Network
from predvar.specs.present import Claim, Target

KERNEL_DRIFT = Claim(name="kernel_drift", text="Training moves the kernel by O(1/h)", target=near(-1), position=40)
LINEAR_GAP = Claim(name="linear_gap", text="gd_c stays within O(1/h) of its linear twin", target=near(-1), position=41)
SURVIVAL = Claim(name="survival", text="Kernel noise survives training", target=Target(high=0.15), position=42)


def tests(ensemble: Ensemble, ood: Sequence[str]) -> Iterator[Test]:
    network = ensemble.training.network
    # The argument needs a smooth activation, so ReLU is only a control.
    if isinstance(network, Network) and network.activation != "relu":
        yield Test(KERNEL_DRIFT, f"slope of the kernel drift {fitted_over(ensemble.widths)}")
        yield Test(LINEAR_GAP, f"slope of |gd_c - lin_c| {fitted_over(ensemble.widths)}")
        yield Test(SURVIVAL, f"twin error at h = {ensemble.widths[-1]}")
