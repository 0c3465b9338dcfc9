"""How members are trained by full-batch gradient descent."""

from typing import ClassVar, Literal

from predvar.settings.fields import Count, Fraction, Positive, Section
from predvar.settings.networks import NetworkSettings

Method = Literal["momentum", "flow"]


class Descent(Section):
    method: Method = "flow"
    tolerance: Positive = 1e-4
    max_steps: Count = 20_000
    step_size: Positive = 1.0
    momentum: Fraction = 0.97
    precision: Literal["float32", "float64"] = "float64"


class GdTraining(Section):
    gives_probabilities: ClassVar[bool] = False
    ridge: ClassVar[float] = 0.0
    input_precision: ClassVar[str] = "float64"

    trainer: Literal["gd"] = "gd"
    network: NetworkSettings
    descent: Descent
    constructions: tuple[str, ...] = ("plain", "a", "c")
    scale: float | None = None
    """The factor of the added function, unless that is 1."""
    shared_draws: int = 1
    """The members of `gd_a` take turns among so many."""
    drift: bool = False
    """Also measure how far training moves the kernel of the last construction."""
    expand: bool = False
    """Also keep the signals from which the five terms of the plain member's twin follow."""
    finer: Descent | None = None
    """Also train the plain member a second time, in this way."""

    @property
    def label(self) -> str:
        """What claims.csv calls this kind of training."""
        return self.descent.method
