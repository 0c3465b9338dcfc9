"""The losses of SGD."""

from typing import NamedTuple


class Loss(NamedTuple):
    """A loss. `function` names a function of outputs and targets, whose mean is the training loss.

    A step follows the gradient of `weight` times the function's sum for one example, averaged over the batch. With
    `probabilities` the outputs are logits, and a member predicts their softmax. `tolerance` and `ntk_rate` are what
    `auto` stands for; the second is in units of N / lambda_max of the infinite-width NTK.
    """

    title: str
    function: str
    weight: float
    probabilities: bool
    tolerance: float
    ntk_rate: float


LOSSES = {
    "cross_entropy": Loss(
        title="cross-entropy",
        function="optax:softmax_cross_entropy",
        weight=1.0,
        probabilities=True,
        tolerance=1e-2,
        ntk_rate=8.0,
    ),
    "squared_error": Loss(
        title="squared error",
        function="optax:squared_error",
        weight=0.5,
        probabilities=False,
        tolerance=2e-3,
        ntk_rate=1.5,
    ),
}
