"""The points of a loss curve that a train job's record keeps: the loss before step 0, 1, 2, 4, 8 and so on.

Long training can amplify the last bit until a member's predictions differ between processors. Its first steps still
repeat everywhere, so `predvar verify` can check the training code on them.
"""

from collections.abc import Mapping

import numpy as np

Curves = dict[str, dict[str, str]]
"""By member and model: the kept losses, with spaces between them."""


def kept_steps(length: int) -> list[int]:
    """The steps that are kept of a curve with so many losses."""
    return [0, *(2**power for power in range((length - 1).bit_length()))]


def thinned(losses: np.ndarray) -> np.ndarray:
    return np.asarray(losses, np.float64)[kept_steps(len(losses))]


def of_block(losses: Mapping[str, Mapping[str, np.ndarray]]) -> Curves:
    """The recorded form of whole curves, which are by member and model too."""
    return {
        member: {model: " ".join(f"{loss:.9g}" for loss in thinned(curve)) for model, curve in by_model.items()}
        for member, by_model in losses.items()
    }


def of_member(curves: Curves, member: int) -> dict[str, np.ndarray]:
    """One member's kept losses by model. The mapping is empty if the record has none."""
    return {model: np.array(text.split(), np.float64) for model, text in curves.get(str(member), {}).items()}
