"""The variances of the four linear models, and the five terms of V[lin].

Each quantity is written as a mean over members of one share per member. Its standard error is then that
of a mean, for a point or an average of points, and members can stream past in constant memory.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from jaxtyping import Float

MODELS = ("lin", "lin_a", "lin_c", "lin_i")
SOURCES = ("v_a", "v_c", "v_i")
"""The terms that are variances, and so can score a point."""
FIRST_ORDER = (*SOURCES, "v_cor")
TERMS = (*FIRST_ORDER, "v_res")

Signals = Mapping[str, Float[np.ndarray, "n C"]]
Shares = dict[str, Float[np.ndarray, " n"]]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.mean(a * b, axis=-1)


def centred(members: Iterable[Signals], count: int) -> Iterator[tuple[Signals, Signals]]:
    """Each member's signals, and the same with the mean taken out.

    These are Helmert's residuals, from the mean of the earlier members: they are uncorrelated, and the
    mean of their products is exactly the unbiased sample covariance.
    """
    means: dict[str, np.ndarray] = {}
    for seen, signals in enumerate(members):
        steps = {name: value - means.get(name, 0.0) for name, value in signals.items()}
        means = {name: means.get(name, 0.0) + step / (seen + 1) for name, step in steps.items()}
        scale = np.sqrt(seen / (seen + 1) * count / (count - 1))
        yield signals, {name: scale * step for name, step in steps.items()}


def variance_shares(predictions: Float[np.ndarray, "M n C"]) -> Float[np.ndarray, "M n"]:
    """Each member's share of the plain sample variance."""
    pairs = centred(({"f": member} for member in predictions), len(predictions))
    return np.stack([_dot(residual["f"], residual["f"]) for _, residual in pairs])


def shares(members: Iterable[Signals], count: int, symmetric: bool = True) -> Iterator[Shares]:
    """Each member's share of the models' variances if it was solved, and of the terms if it was expanded.

    `symmetric` says that negating the readout negates f and leaves the kernel alone. Then whatever is odd
    in f has mean zero and is uncorrelated with what is even, which makes for less noisy estimates.
    Otherwise every signal is centred and every covariance kept.
    """
    for raw, even in centred(members, count):
        odd = raw if symmetric else even
        terms = _terms(odd, even, symmetric) if "first_y" in raw else {}
        if "lin_i" not in raw:
            yield terms
            continue
        a0, interaction, kernel = odd["a0"], odd["lin_i"], even["lin_c"]
        share = {"lin_a": _dot(a0, a0), "lin_c": _dot(kernel, kernel), "lin_i": _dot(interaction, interaction)}
        # V[lin] - v_a, summed without v_a so that small terms keep their digits.
        rest = share["lin_c"] + share["lin_i"] + 2 * _dot(a0, interaction)
        if not symmetric:
            rest += 2 * _dot(kernel, a0 + interaction)
        share["lin"] = np.maximum(share["lin_a"] + rest, 0)
        if terms:
            share |= terms | {"v_res": rest - terms["v_c"] - terms["v_i"] - terms["v_cor"]}
        yield share


def _terms(odd: Signals, even: Signals, symmetric: bool) -> Shares:
    a0, d_y, d_f = odd["a0"], even["first_y"], odd["first_f"]
    v_cor = -2 * _dot(a0, d_f - odd["second_f"])
    if not symmetric:
        v_cor += 2 * _dot(a0, d_y - even["second_y"]) - 2 * _dot(d_y, d_f)
    return {"v_a": _dot(a0, a0), "v_c": _dot(d_y, d_y), "v_i": _dot(d_f, d_f), "v_cor": v_cor}


def stacked_shares(signals: Mapping[str, Float[np.ndarray, "M n C"]]) -> dict[str, Float[np.ndarray, "M n"]]:
    """`shares` for a symmetric ensemble that is held in memory."""
    count = len(signals["a0"])
    rows = list(shares(({name: values[m] for name, values in signals.items()} for m in range(count)), count))
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}
