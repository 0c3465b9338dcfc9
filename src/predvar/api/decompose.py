"""The public functions: they check their arguments, then join kernels, ensembles and analysis."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from tqdm.auto import tqdm

from predvar.analysis.decomposition import MODELS, TERMS, Shares, Signals, shares
from predvar.analysis.estimates import RunningMean
from predvar.api import inputs
from predvar.ensembles import linear
from predvar.errors import PredvarError
from predvar.kernels import infinite
from predvar.kernels.empirical import EmpiricalKernel
from predvar.kernels.layerwise import LayerwiseKernel
from predvar.kernels.solvers import PseudoInverse
from predvar.models.networks import spec_of
from predvar.models.networks.base import Network, weight_shapes
from predvar.models.sizes import linear_member_bytes, network_size
from predvar.models.weights import draw
from predvar.specs import networks as specs
from predvar.store.machine import require_memory

PROGRESS_AFTER = 3.0
"""Seconds of work before a progress bar appears."""


def infinite_kernels(net: Network, x1: ArrayLike, x2: ArrayLike | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The NNGP kernel and the NTK of one output of `net` at infinite width, each of shape (n1, n2)."""
    if spec_of(net) is None:
        raise PredvarError("infinite-width kernels are known for predvar.MLP and predvar.CNN only")
    left, right = inputs.matching(("x1", "x2"), x1, x1 if x2 is None else x2)
    weight_shapes(net, left.shape[1:])
    return infinite.kernels(net, left, right)


def decompose(
    net: Any,
    x_train: ArrayLike,
    y_train: ArrayLike,
    x_eval: ArrayLike,
    members: int = 256,
    seed: int = 0,
    *,
    reference_draws: int = 64,
    progress: bool = True,
) -> xr.Dataset:
    """Split the predictive variance of a linearly trained ensemble at each evaluation point.

    `net` is a `predvar.MLP` or `predvar.CNN`, any other Linen module, or a function from `nnx.Rngs` to an
    NNX module. For the last two the reference kernel is the mean of `reference_draws` separate draws, and
    no symmetry is assumed. Work that takes more than a few seconds shows a bar, unless `progress` is false.

    The result holds `mean`, the variances `lin`, `lin_a`, `lin_c` and `lin_i`, the terms `v_a`, `v_c`, `v_i`,
    `v_cor` and `v_res`, and a standard error `<name>_se` for each. Variances are means over the outputs.
    """
    return decompose_observed(net, x_train, y_train, x_eval, members, seed, reference_draws, progress)


def decompose_observed(
    net: Any,
    x_train: ArrayLike,
    y_train: ArrayLike,
    x_eval: ArrayLike,
    members: int,
    seed: int,
    reference_draws: int = 1,
    progress: bool = True,
    observe: Callable[[int, slice, Shares], None] | None = None,
) -> xr.Dataset:
    """`decompose`, which also hands `observe` each member's index, a range of points, and its shares there."""
    for name, value, least in (("members", members, 2), ("seed", seed, 0), ("reference_draws", reference_draws, 1)):
        if not isinstance(value, Integral) or value < least:
            raise PredvarError(f"{name} must be a whole number of at least {least}, not {value!r}")
    train, points = inputs.matching(("x_train", "x_eval"), x_train, x_eval)
    integers = train.dtype.kind in "iu" and points.dtype.kind in "iu"
    train, y = train.astype(np.float64), inputs.points("y_train", y_train).astype(np.float64)
    spec = spec_of(net)
    built_in = spec is not None
    family = _BuiltIn(net, spec, train, seed) if spec else _Sampled(net, train, seed, reference_draws, integers)
    if y.shape != (len(train), family.outputs):
        raise PredvarError(
            f"y_train has shape {np.shape(y_train)}, but {len(train)} training points and a model with "
            f"{family.outputs} output(s) need ({len(train)}, {family.outputs})"
        )

    ranges = linear.chunks(len(points), family.entries_per_point)
    work = len(ranges) * (members + family.draws) + family.draws
    with tqdm(total=work, unit="network", delay=PROGRESS_AFTER, leave=False, disable=not progress) as bar:
        reference = PseudoInverse(family.reference(train, bar.update))
        deficient: set[int] = set()

        def stream(x: np.ndarray, mean: RunningMean) -> Iterator[Signals]:
            cross = family.reference(x, bar.update)
            for index in range(members):
                kernel = family.kernel(index)
                member = linear.fit(kernel, reference, y, expand=True)
                if member.deficient:
                    deficient.add(index)
                signals = linear.predict(kernel, member, x, cross)
                # By symmetry E[lin] = E[lin_c], which is the less noisy of the two.
                mean.add(signals["lin_c" if built_in else "lin"])
                bar.update()
                yield signals

        parts = []
        for part in ranges:
            totals: dict[str, RunningMean] = defaultdict(RunningMean)
            signals = stream(points[part].astype(np.float64), totals["mean"])
            for index, share in enumerate(shares(signals, members, built_in)):
                if observe:
                    observe(index, part, share)
                for name, values in share.items():
                    totals[name].add(values)
            parts.append(totals)
    if deficient:
        warnings.warn(
            f"{len(deficient)} of {members} members have a kernel of lower rank than the reference kernel. "
            "v_c, v_i and v_cor do not hold for them; a wider network avoids this.",
            stacklevel=3,
        )
    return _dataset(parts, {"members": members, "seed": seed, "rank_deficient_members": len(deficient)})


def _dataset(parts: list[dict[str, RunningMean]], attributes: dict[str, int]) -> xr.Dataset:
    variables: dict[str, Any] = {}
    for name in ("mean", *MODELS, *TERMS):
        dimensions = ("point", "output") if name == "mean" else ("point",)
        values = np.concatenate([part[name].mean for part in parts])
        errors = np.concatenate([part[name].se for part in parts])
        if not np.isfinite(errors).all():
            raise PredvarError(f"{name} is not finite: the model overflows on these inputs, so standardise them")
        variables |= {name: (dimensions, values), f"{name}_se": (dimensions, errors)}
    return xr.Dataset(variables, attrs=attributes)


class _BuiltIn:
    """Draws of the MLP or CNN, with the infinite-width NTK as their reference."""

    draws = 0

    def __init__(self, net: Network, spec: specs.Network, train: np.ndarray, seed: int) -> None:
        self.net, self.train, self.seed = net, train, seed
        self.outputs, self.entries_per_point = net.outputs, max(len(train), 64 * net.outputs)
        weight_shapes(net, train.shape[1:])
        size = network_size(spec, net.width, train.shape[1:], net.outputs)
        need = linear_member_bytes(size, len(train), net.outputs)
        require_memory(need, "one member", "the width or the number of training points")

    def kernel(self, index: int) -> EmpiricalKernel:
        return LayerwiseKernel(self.net, draw(self.net, self.train.shape[1:], self.seed, index), self.train)

    def reference(self, x: np.ndarray, tick: Callable[[], object]) -> np.ndarray:
        return infinite.kernels(self.net, x, self.train)[1]


class _Sampled:
    """Draws of any other model, with the mean kernel of separate draws as their reference."""

    def __init__(self, model: Any, train: np.ndarray, seed: int, draws: int, integers: bool) -> None:
        from predvar.ensembles.custom import CustomModel  # NNX is slow to import

        self.model, self.draws = CustomModel(model, train, seed, integers), draws
        self.kernel, self.outputs = self.model.kernel, self.model.outputs
        self.entries_per_point = max(len(train) * self.outputs, 64) * self.outputs
        size = len(train) * self.outputs
        require_memory(
            8 * (6 * size**2 + (4 * self.outputs + 16) * self.model.size) + 2**30,
            f"a model with {self.model.size:,} parameters and a {size:,} x {size:,} kernel",
            "the size of the model or the number of training points",
        )
        self.model.check()

    def reference(self, x: np.ndarray, tick: Callable[[], object]) -> np.ndarray:
        from predvar.ensembles.custom import REFERENCES

        total = np.zeros(())
        for index in range(self.draws):
            total = total + self.model.kernel(index, REFERENCES).cross(x)
            tick()
        return total / self.draws
