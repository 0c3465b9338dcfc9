"""An ensemble that is trained by full-batch gradient descent, with its linear twins."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from jaxtyping import Float

from predvar.analysis.predictions import Model, labelled, stacked
from predvar.choices.constructions import FUNCTIONAL, KERNEL, PLAIN, Construction
from predvar.ensembles.descent import DescentOptions, NetworkDescent
from predvar.ensembles.monitor import Monitor, Supervisor
from predvar.ensembles.reference import Kernels, ReferenceKernel
from predvar.ensembles.span import Projected, Span
from predvar.ensembles.twins import PairedMember
from predvar.kernels import infinite
from predvar.models.networks import Network

if TYPE_CHECKING:
    import xarray as xr


class TrainedMember(NamedTuple):
    """One member's trained `weights`, loss curves and `twins`' coefficients, each by the name of its model."""

    number: int
    weights: dict[str, Any]
    losses: dict[str, np.ndarray]
    twins: dict[str, np.ndarray]


class DescentEnsemble:
    """Members of a built-in network, each trained under several constructions on the squared error.

    Args:
        net: an `MLP` or `CNN`, with as many outputs as `y` has columns.
        x: the standardised training inputs.
        y: the targets, N x C.
        constructions: entries of `CONSTRUCTIONS`.
        options: the method of descent, and the loss to reach.
        seed: with a member's number, it decides that member's initial weights.
        shared_draws: the members that share a kernel take turns among so many kernels.
        kernels: the function that computes infinite-width kernels.

    Example:
        >>> import numpy as np
        >>> from predvar.ensembles.by_descent import DescentEnsemble
        >>> from predvar.models.networks import MLP
        >>> x = np.random.default_rng(0).normal(size=(30, 3))
        >>> ensemble = DescentEnsemble(MLP(width=64), x[:10], np.sin(x[:10, :1]))
        >>> predictions = ensemble.predict([ensemble.train(member) for member in range(3)], x[10:])
        >>> predictions["prediction"].sel(model="gd_c").shape
        (3, 20, 1)
    """

    def __init__(
        self,
        net: Network,
        x: np.ndarray,
        y: Float[np.ndarray, "N C"],
        constructions: Sequence[Construction] = (PLAIN, FUNCTIONAL, KERNEL),
        options: DescentOptions | None = None,
        seed: int = 0,
        shared_draws: int = 1,
        kernels: Kernels = infinite.kernels,
    ) -> None:
        self.net, self.x, self.y, self.constructions = net, x, y, constructions
        self.options, self.seed, self.shared_draws = options or DescentOptions(), seed, shared_draws
        self.span = Span(x) if Span.saves_work(net, x) else None
        self._kernels = kernels
        self._descents: dict[DescentOptions, NetworkDescent] = {}
        self._latest: tuple[int, PairedMember] | None = None

    @cached_property
    def reference(self) -> ReferenceKernel:
        return ReferenceKernel(self.net, self.x, self.y, kernels=self._kernels)

    def untrained(self, member: int) -> PairedMember:
        """A member's initial draws. The latest member is kept, since the next one has the same shared draw."""
        number, latest = self._latest or (None, None)
        if latest is None or number != member:
            latest = PairedMember(
                self.net, self.x, self.seed, member, self.constructions, self.span, latest, self.shared_draws
            )
            self._latest = member, latest
        return latest

    def descend(
        self, member: int, construction: Construction, options: DescentOptions, monitor: Monitor
    ) -> dict[str, Any]:
        """Train one construction of a member, and return its `weights`, `losses` and `final_loss`."""
        if options not in self._descents:
            inputs = self.span.x if self.span else self.x
            self._descents[options] = NetworkDescent(self.net, inputs, options, self.reference.ntk)
        weights, losses = self.untrained(member).train(construction, self._descents[options], self.y, monitor)
        return {"weights": weights, "losses": losses, "final_loss": losses[-1]}

    def train(self, member: int, supervisor: Supervisor | None = None) -> TrainedMember:
        """Train every construction of a member, and solve for their twins."""
        supervisor, weights, losses = supervisor or Supervisor(), {}, {}
        for construction in self.constructions:
            name = construction.model("gd")
            fit = supervisor.train(name, partial(self.descend, member, construction, self.options))
            weights[name], losses[name] = fit["weights"], fit["losses"]
        return TrainedMember(member, weights, losses, self.untrained(member).fit_twins(self.y, self.reference.inverse))

    def projected(self, x: np.ndarray) -> np.ndarray | Projected:
        """Points in the form that `PairedMember` takes."""
        return self.span.project(x) if self.span else x

    def predict(self, members: Iterable[TrainedMember], x: np.ndarray) -> "xr.Dataset":
        """The labelled predictions of trained members, and of their twins, at the points `x`."""
        points, numbers, values, losses = self.projected(x), [], [], []
        models = [Model.of("gd", construction) for construction in self.constructions]
        for member in members:
            numbers.append(member.number)
            values.append(self.untrained(member.number).predict(member.weights, member.twins, points))
            losses.append({model: member.losses[model.name][-1] for model in models})
        final_loss = stacked(losses)
        unconverged = {model: loss >= self.options.tolerance for model, loss in final_loss.items()}
        return labelled(stacked(values), numbers, final_loss=final_loss, unconverged=unconverged)
