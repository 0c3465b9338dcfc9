"""Real-valued targets are fitted in standard units, since the initial function has a size of about 1."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from predvar.data import subsets
from predvar.errors import PredvarError


class Units(NamedTuple):
    """An output in the target's own units is `centre + spread * output`."""

    centre: Float[np.ndarray, " C"]
    spread: Float[np.ndarray, " C"]


def are_classes(y: np.ndarray) -> bool:
    """Whether the targets are 0 and 1, as one-hot ones are, or -1 and +1."""
    return bool(np.isin(y, (0, 1)).all() or np.isin(y, (-1, 1)).all())


def fitted_targets(y: Float[np.ndarray, "N C"], standardise: bool) -> tuple[Float[np.ndarray, "N C"], Units]:
    """What members are trained on. An output whose target is constant has no spread, and so no variance."""
    if not standardise:
        return y, Units(np.zeros(y.shape[1]), np.ones(y.shape[1]))
    varies = ~subsets.is_constant(y, 0)[0]
    if not varies.any():
        raise PredvarError(
            "every target is the same, so they have no standard unit: pass standardise_targets=False to fit them"
        )
    return subsets.standardiser(y, "channel")(y), Units(y.mean(axis=0), y.std(axis=0) * varies)
