"""One linear ensemble, from a user's arguments to its decomposition. The library and the command share it."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr
from jaxtyping import Float
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from predvar.analysis.decomposition import FIRST_ORDER, MODELS, TERMS, Shares, Signals, shares
from predvar.analysis.estimates import RunningMean
from predvar.analysis.fit import Z95
from predvar.api import inputs, standard_units
from predvar.api.cautions import Cautions, clashing_rows
from predvar.api.families import FIRST_ORDER_ENTRIES, BuiltIn, Sampled, refuse_bound
from predvar.api.inputs import whole_number
from predvar.api.order import Order
from predvar.ensembles import linear
from predvar.ensembles.first_order import Expansion
from predvar.errors import PredvarError
from predvar.kernels.ridge import (
    RidgedKernel,
    Spectrum,
    best_ridge,
    left_out_errors,
    originals,
    plus_diagonal,
    sampled_spectrum,
)
from predvar.kernels.solvers import EmpiricalKernel, PseudoInverse
from predvar.models.networks import architecture_of

PROGRESS_AFTER = 3.0
"""Seconds of work before a progress bar appears."""

MOST_DRAWS = 10_000_000
"""More members or reference draws than this are a slip of the finger."""

KEPT_VALUES = 2**24
"""Members' coefficients are kept for later ranges of points up to this many values, and else solved again."""

SPECTRUM_POINTS = 4000
"""For the first-order terms, no kernel of more points is diagonalised: that would take longer than all members."""

Ridge = float | Literal["auto"]
Observer = Callable[[int, slice, Shares], None]


class Outcome(NamedTuple):
    result: xr.Dataset
    left_out_errors: Float[np.ndarray, "N C"]
    """In the targets' own units, as the result is."""
    cautions: Cautions


class Reference(NamedTuple):
    """The reference kernel on the training set, with its ridge."""

    inverse: PseudoInverse
    ridge: float
    rho: float
    left_out_errors: Float[np.ndarray, "N C"]
    set_by_cutoff: bool


class LinearEnsemble:
    """Building one checks the arguments of `predvar.decompose`, before any long work.

    If `standardise_targets` is None, targets are standardised unless they are classes.
    """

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
        first_order: bool = False,
        standardise_targets: bool | None = None,
    ) -> None:
        whole_number("members", members, 2, MOST_DRAWS)
        whole_number("seed", seed, 0)
        whole_number("reference_draws", reference_draws, 1, MOST_DRAWS)
        is_number = isinstance(ridge, Real) and not isinstance(ridge, bool)
        if not (0 <= float(ridge) < math.inf if is_number else isinstance(ridge, str) and ridge == "auto"):
            raise PredvarError(f"ridge must be 'auto' or a number of at least 0, not {ridge!r}")
        self.members, self.seed, self.ridge, self.first_order = members, seed, ridge, first_order
        order = Order()
        order.matched("x_train", x_train, "training")
        y_train = order.matched("y_train", y_train, "training")
        train, self.points = inputs.matching(("x_train", "x_eval"), x_train, x_eval)
        whole = train.dtype.kind in "iu" and self.points.dtype.kind in "iu"
        self.train, y = train.astype(np.float64), inputs.points("y_train", y_train).astype(np.float64)
        self.family: BuiltIn | Sampled
        inputs.refuse_torch(net, "write it in Flax, or compare its trained ensembles with `predvar.differences`")
        refuse_bound(net)
        if architecture := architecture_of(net):
            self.family = BuiltIn(net, architecture, self.train, seed, first_order)
        else:
            self.family = Sampled(net, self.train, self.points, seed, reference_draws, whole)
        outputs = math.prod(self.family.output_shape)
        shape = (len(train), *self.family.output_shape)
        if y.shape not in (shape, (len(train), outputs)):
            raise PredvarError(
                f"y_train has shape {np.shape(y_train)}, but the model's output on x_train has shape {shape}"
            )
        standardise = not standard_units.are_classes(y) if standardise_targets is None else standardise_targets
        self.y, self.units = standard_units.fitted_targets(y.reshape(len(y), outputs), standardise)
        self.original = originals(self.train, self.y)
        self._kept: dict[int, linear.Member] = {}
        self._deficient: set[int] = set()

    def decompose(self, progress: bool = True, observe: Observer | None = None) -> Outcome:
        """`observe` is handed each member's index, a range of points, and its shares there in standard units."""
        ranges = self._ranges()
        work = len(ranges) * (self.members + self.family.draws) + self.family.draws
        hidden = None if progress else True  # None hides it unless there is a terminal or a notebook
        with tqdm(total=work, unit="network", delay=PROGRESS_AFTER, leave=False, disable=hidden) as bar:
            reference = self._reference(bar.update)
            parts = [self._totals(part, reference, bar.update, observe) for part in ranges]
        errors = reference.left_out_errors * self.units.spread
        remainder = _remainder(parts)
        attributes = {
            "members": self.members,
            "seed": self.seed,
            "rank_deficient_members": len(self._deficient),
            "ridge": reference.ridge,
            "noise_variance": float(np.mean(errors**2)),
            "remainder": remainder,
        }
        names = FIRST_ORDER if self.first_order else (*MODELS, *TERMS)
        result = _dataset(parts, names, attributes)
        result["mean"] += self.units.centre
        variance = np.concatenate([part["by_output"].mean for part in parts]) + np.mean(errors**2, axis=0)
        result["half_width"] = ("point", "output"), Z95 * np.sqrt(variance)
        if isinstance(self.family, BuiltIn):
            limit = self.family.functional_noise(self.points, reference.inverse)
            result["limit"] = "point", limit * np.mean(self.units.spread**2)
        return Outcome(result, errors, self._cautions(reference, remainder))

    def _ranges(self) -> list[slice]:
        if not self.first_order:
            return linear.chunks(len(self.points), self.family.entries_per_point)
        size = max(1, FIRST_ORDER_ENTRIES // self.family.entries_per_point)
        return [slice(start, start + size) for start in range(0, len(self.points), size)]

    def _reference(self, tick: Callable[[], object]) -> Reference:
        matrix, mean_output = self.family.reference(self.train, tick)
        y, large = self.y - mean_output, self.first_order and len(self.y) > SPECTRUM_POINTS
        spectrum = None if large else Spectrum(matrix, y, self.original)
        if self.ridge == "auto":
            ridge = best_ridge(spectrum or sampled_spectrum(matrix, y, self.original, SPECTRUM_POINTS))
        else:
            ridge = float(self.ridge)
        rho = ridge * float(matrix.diagonal().mean())
        inverse = PseudoInverse(plus_diagonal(matrix, rho), overwrite=True)
        if large and inverse.factor is not None:
            return Reference(inverse, ridge, rho, left_out_errors(inverse, y, self.original), False)
        spectrum = spectrum or Spectrum(matrix, y, self.original)
        return Reference(inverse, ridge, rho, spectrum.left_out_errors(rho), spectrum.set_by_cutoff(rho))

    def _kernel(self, index: int, reference: Reference) -> EmpiricalKernel:
        kernel = self.family.kernel(index)
        return RidgedKernel(kernel, reference.rho) if reference.rho else kernel

    def _expanded(self, x: np.ndarray, reference: Reference, tick: Callable[[], object]) -> Iterator[Signals]:
        expansion = Expansion(reference.inverse, self.family.reference(x, tick)[0], self.y, x, reference.rho)
        for index in range(self.members):
            signals = expansion.signals(self.family.kernel(index), self.family.symmetric)
            tick()
            # By symmetry a0 has a mean of zero.
            yield {**signals, "mean": expansion.mean + (0 if self.family.symmetric else signals["a0"])}

    def _solved(self, x: np.ndarray, reference: Reference, tick: Callable[[], object]) -> Iterator[Signals]:
        cross, _ = self.family.reference(x, tick)
        for index in range(self.members):
            kernel = self._kernel(index, reference)
            member = self._kept.get(index) or linear.fit(kernel, reference.inverse, self.y, expand=True)
            if len(x) < len(self.points) and (index + 1) * (member.own.size + member.shared.size) <= KEPT_VALUES:
                self._kept[index] = member
            if member.deficient:
                self._deficient.add(index)
            tick()
            signals = linear.predict(kernel, member, x, cross)
            # By symmetry E[lin] = E[lin_c], which is the less noisy of the two.
            yield {**signals, "mean": signals["lin_c" if self.family.symmetric else "lin"]}

    def _totals(
        self, part: slice, reference: Reference, tick: Callable[[], object], observe: Observer | None
    ) -> dict[str, RunningMean]:
        """Means over the members at one range of points."""
        totals: dict[str, RunningMean] = defaultdict(RunningMean)
        spread = self.units.spread

        def by_output(signals: Signals) -> Signals:
            """`shares` averages over the last axis, so one more axis keeps the outputs apart."""
            totals["mean"].add(spread * signals["mean"])
            totals["next_order"].add(np.mean((spread * signals["second_f"]) ** 2, axis=-1))
            return {name: values[..., None] for name, values in signals.items()}

        members = self._expanded if self.first_order else self._solved
        stream = map(by_output, members(self.points[part].astype(np.float64), reference, tick))
        for index, share in enumerate(shares(stream, self.members, self.family.symmetric)):
            totals["by_output"].add(spread**2 * share["v_a" if self.first_order else "lin"])
            for name, values in share.items():
                totals[name].add(np.mean(spread**2 * values, axis=-1))
            if observe:
                observe(index, part, {name: values.mean(axis=-1) for name, values in share.items()})
        return totals

    def _cautions(self, reference: Reference, remainder: float) -> Cautions:
        set_by_cutoff = reference.set_by_cutoff
        if self._deficient and not set_by_cutoff:
            gram = self._kernel(min(self._deficient), reference).gram()
            set_by_cutoff = Spectrum(gram, self.y, self.original).set_by_cutoff()
        # Two tokens are no more alike for having neighbouring indices.
        clash = None if self.family.takes_indices else clashing_rows(self.train, self.y, reference.ridge)
        return Cautions(clash, set_by_cutoff, len(self._deficient), self.members, remainder, self.first_order)


def _remainder(parts: list[dict[str, RunningMean]]) -> float:
    """What the first-order terms leave out, as a share of the variance, over all points.

    v_res has either sign, so its size is taken at each point. Without it, the square of the next term of lin_i
    stands in.
    """

    def total(name: str) -> float:
        return sum(float(np.abs(part[name].mean).sum()) for part in parts)

    if "v_res" in parts[0]:
        left_out, variance = total("v_res"), total("lin")
    else:
        left_out, variance = total("next_order"), total("v_a") + total("v_c") + total("v_i")
    # At the training points of an exact fit, both are rounding errors.
    rounding = 1e-12 * sum(float(np.mean(part["mean"].mean ** 2, axis=-1).sum()) for part in parts)
    return left_out / ((variance + rounding) or 1.0)


def _dataset(parts: list[dict[str, RunningMean]], names: tuple[str, ...], attributes: dict[str, float]) -> xr.Dataset:
    variables: dict[str, Any] = {}
    for name in ("mean", *names):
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
