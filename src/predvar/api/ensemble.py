"""One linear ensemble, from a user's arguments to its decomposition. The library and the command share it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import tee
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr
from jaxtyping import Float
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from predvar.analysis.decomposition import MODELS, TERMS, Shares, Signals, shares
from predvar.analysis.estimates import RunningMean
from predvar.api import inputs
from predvar.api.cautions import Cautions, clashing_rows
from predvar.api.families import BuiltIn, Sampled, refuse_bound
from predvar.api.inputs import whole_number
from predvar.ensembles import linear
from predvar.errors import PredvarError
from predvar.kernels.ridge import RidgedKernel, Spectrum, best_ridge, plus_diagonal
from predvar.kernels.solvers import EmpiricalKernel, PseudoInverse
from predvar.models.networks import spec_of

PROGRESS_AFTER = 3.0
"""Seconds of work before a progress bar appears."""

KEPT_VALUES = 2**24
"""Members' coefficients are kept for later ranges of points up to this many values, and else solved again."""

Ridge = float | Literal["auto"]
Observer = Callable[[int, slice, Shares], None]


class Outcome(NamedTuple):
    result: xr.Dataset
    left_out_errors: Float[np.ndarray, "N C"]
    cautions: Cautions


class Reference(NamedTuple):
    """The reference kernel on the training set, with its ridge."""

    inverse: PseudoInverse
    ridge: float
    rho: float
    left_out_errors: Float[np.ndarray, "N C"]
    set_by_cutoff: bool


class LinearEnsemble:
    """Building one checks the arguments of `predvar.decompose`, before any long work."""

    def __init__(
        self,
        net: Any,
        x_train: ArrayLike,
        y_train: ArrayLike,
        x_eval: ArrayLike,
        members: int,
        seed: int,
        ridge: Ridge,
        reference_draws: int = 1,
    ) -> None:
        whole_number("members", members, 2)
        whole_number("seed", seed, 0)
        whole_number("reference_draws", reference_draws, 1)
        is_number = isinstance(ridge, Real) and not isinstance(ridge, bool)
        if not (0 <= float(ridge) < math.inf if is_number else isinstance(ridge, str) and ridge == "auto"):
            raise PredvarError(f"ridge must be 'auto' or a number of at least 0, not {ridge!r}")
        self.members, self.seed, self.ridge = members, seed, ridge
        train, self.points = inputs.matching(("x_train", "x_eval"), x_train, x_eval)
        whole = train.dtype.kind in "iu" and self.points.dtype.kind in "iu"
        self.train, y = train.astype(np.float64), inputs.points("y_train", y_train).astype(np.float64)
        self.family: BuiltIn | Sampled
        refuse_bound(net)
        if spec := spec_of(net):
            self.family = BuiltIn(net, spec, self.train, seed)
        else:
            self.family = Sampled(net, self.train, self.points, seed, reference_draws, whole)
        outputs = math.prod(self.family.output_shape)
        shape = (len(train), *self.family.output_shape)
        if y.shape not in (shape, (len(train), outputs)):
            raise PredvarError(
                f"y_train has shape {np.shape(y_train)}, but the model's output on x_train has shape {shape}"
            )
        self.y = y.reshape(len(y), outputs)
        self._kept: dict[int, linear.Member] = {}
        self._deficient: set[int] = set()

    def decompose(self, progress: bool = True, observe: Observer | None = None, units: ArrayLike = 1.0) -> Outcome:
        """In the outcome, each output is multiplied by its entry of `units`.

        `observe` is handed each member's index, a range of points, and its shares there without those units.
        """
        ranges = linear.chunks(len(self.points), self.family.entries_per_point)
        work = len(ranges) * (self.members + self.family.draws) + self.family.draws
        hidden = None if progress else True  # None hides it unless there is a terminal or a notebook
        with tqdm(total=work, unit="network", delay=PROGRESS_AFTER, leave=False, disable=hidden) as bar:
            reference = self._reference(bar.update)
            parts = [self._totals(part, reference, bar.update, observe, np.asarray(units)) for part in ranges]
        errors = reference.left_out_errors * units
        attributes = {
            "members": self.members,
            "seed": self.seed,
            "rank_deficient_members": len(self._deficient),
            "ridge": reference.ridge,
            "noise_variance": float(np.mean(errors**2)),
        }
        return Outcome(_dataset(parts, attributes), errors, self._cautions(reference))

    def _reference(self, tick: Callable[[], object]) -> Reference:
        matrix, mean_output = self.family.reference(self.train, tick)
        spectrum = Spectrum(matrix, self.y - mean_output)
        ridge = best_ridge(spectrum) if self.ridge == "auto" else float(self.ridge)
        rho = ridge * float(matrix.diagonal().mean())
        errors, set_by_cutoff = spectrum.left_out_errors(rho), spectrum.set_by_cutoff(rho)
        return Reference(PseudoInverse(plus_diagonal(matrix, rho)), ridge, rho, errors, set_by_cutoff)

    def _kernel(self, index: int, reference: Reference) -> EmpiricalKernel:
        kernel = self.family.kernel(index)
        return RidgedKernel(kernel, reference.rho) if reference.rho else kernel

    def _signals(self, x: np.ndarray, reference: Reference, tick: Callable[[], object]) -> Iterator[Signals]:
        cross, _ = self.family.reference(x, tick)
        for index in range(self.members):
            kernel = self._kernel(index, reference)
            member = self._kept.get(index) or linear.fit(kernel, reference.inverse, self.y, expand=True)
            if len(x) < len(self.points) and (index + 1) * (member.own.size + member.shared.size) <= KEPT_VALUES:
                self._kept[index] = member
            if member.deficient:
                self._deficient.add(index)
            tick()
            yield linear.predict(kernel, member, x, cross)

    def _totals(
        self, part: slice, reference: Reference, tick: Callable[[], object], observe: Observer | None, units: np.ndarray
    ) -> dict[str, RunningMean]:
        """Means over the members at one range of points."""
        totals: dict[str, RunningMean] = defaultdict(RunningMean)
        symmetric = self.family.symmetric

        def in_units(signals: Signals) -> Signals:
            # By symmetry E[lin] = E[lin_c], which is the less noisy of the two.
            totals["mean"].add(units * signals["lin_c" if symmetric else "lin"])
            return {name: units * values for name, values in signals.items()}

        streams = tee(self._signals(self.points[part].astype(np.float64), reference, tick))
        plain, scaled = (shares(stream, self.members, symmetric) for stream in (streams[0], map(in_units, streams[1])))
        for index, (observed, share) in enumerate(zip(plain, scaled, strict=True)):
            for name, values in share.items():
                totals[name].add(values)
            if observe:
                observe(index, part, observed)
        return totals

    def _cautions(self, reference: Reference) -> Cautions:
        set_by_cutoff = reference.set_by_cutoff
        if self._deficient and not set_by_cutoff:
            set_by_cutoff = Spectrum(self._kernel(min(self._deficient), reference).gram(), self.y).set_by_cutoff()
        # Two tokens are no more alike for having neighbouring indices.
        clash = None if self.family.takes_indices else clashing_rows(self.train, self.y, reference.ridge)
        return Cautions(clash, set_by_cutoff, len(self._deficient), self.members)


def _dataset(parts: list[dict[str, RunningMean]], attributes: dict[str, float]) -> xr.Dataset:
    variables: dict[str, Any] = {}
    for name in ("mean", *MODELS, *TERMS):
        dimensions = ("point", "output") if name == "mean" else ("point",)
        values = np.concatenate([part[name].mean for part in parts])
        errors = np.concatenate([part[name].se for part in parts])
        if not np.isfinite(errors).all():
            row = np.argwhere(~np.isfinite(errors))[0, 0]
            raise PredvarError(
                f"{name} is not finite at evaluation point {row}: the model overflows, so standardise the inputs"
            )
        variables |= {name: (dimensions, values), f"{name}_se": (dimensions, errors)}
    return xr.Dataset(variables, attrs=attributes)
