"""Scores of how unfamiliar each point is. A higher score means more unfamiliar."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.special import entr, logsumexp

GROUPS = 32
MOST_PRODUCTS = 2**22
ROUNDING = 1e-12
"""A copy of a training input has the distance 0, and not the rounding error of a difference of products."""


class Score(NamedTuple):
    """A value per point, and the same with each member left out. A baseline has no members."""

    value: Float[np.ndarray, " n"]
    left_out: Float[np.ndarray, "M n"]

    def plus(self, other: "Score") -> "Score":
        return Score(self.value + other.value, self.left_out + other.left_out)


def fixed(value: np.ndarray) -> Score:
    """A score that no member has a part in."""
    return Score(value, np.empty((0, len(value))))


def _disagree(predictions: Float[np.ndarray, "M n C"]) -> np.ndarray:
    """Where members agree, their spread is 0, and not the rounding error of their mean."""
    return (predictions != predictions[0]).any(axis=(0, 2))


def variance(predictions: Float[np.ndarray, "M n C"]) -> Score:
    """The sample variance over members, averaged over outputs."""
    count = len(predictions)
    squares = np.mean((predictions - predictions.mean(axis=0)) ** 2, axis=-1) * _disagree(predictions)
    total = squares.sum(axis=0)
    return Score(total / (count - 1), (total - squares * count / (count - 1)) / (count - 2))


class StreamedScore:
    """A score that is the mean of one share per member, from members that stream past.

    The jackknife leaves out up to `GROUPS` groups of members in turn, so memory does not grow with them.
    """

    def __init__(self, members: int, points: int) -> None:
        self.sizes = np.bincount(np.arange(members) % GROUPS)
        self.sums = np.zeros((len(self.sizes), points))

    def add(self, member: int, points: slice, share: np.ndarray) -> None:
        self.sums[member % GROUPS, points] += share

    def at(self, points: np.ndarray) -> Score:
        sums, count = self.sums[:, points], self.sizes.sum()
        total = sums.sum(axis=0)
        return Score(total / count, (total - sums) / (count - self.sizes)[:, None])


def of_mean(function: Callable[[np.ndarray], np.ndarray], predictions: Float[np.ndarray, "M n C"]) -> Score:
    """A function of the ensemble's mean, which takes away the axis of outputs."""
    total, count = predictions.sum(axis=0), len(predictions)
    return Score(function(total / count), function((total - predictions) / (count - 1)))


def mean_square(predictions: Float[np.ndarray, "M n C"]) -> Score:
    """The variance of predictions whose mean is known to be zero."""
    return of_mean(lambda squares: squares.mean(axis=-1), predictions**2)


def _entropy(probabilities: np.ndarray) -> np.ndarray:
    return entr(np.maximum(probabilities, 0)).sum(axis=-1)


def entropy(probabilities: Float[np.ndarray, "M n C"]) -> Score:
    """The entropy of the mean prediction."""
    return of_mean(_entropy, probabilities)


def mutual_information(probabilities: Float[np.ndarray, "M n C"]) -> Score:
    """The entropy of the mean prediction, less the mean of the members' own."""
    # It is a small difference of two entropies, which float32 would round away.
    p = probabilities.astype(np.float64)
    own = of_mean(lambda mean: mean, _entropy(p))
    return Score(*(np.maximum(whole - part, 0) * _disagree(p) for whole, part in zip(entropy(p), own, strict=True)))


def max_probability(probabilities: Float[np.ndarray, "M n C"]) -> Score:
    """One minus the largest probability of the mean prediction."""
    return of_mean(lambda p: np.maximum(1 - p.max(axis=-1), 0), probabilities.astype(np.float64))


def max_output(outputs: Float[np.ndarray, "M n C"]) -> Score:
    """Minus the largest output of the mean prediction. A single output stands for two classes, by its sign."""
    single = outputs.shape[-1] == 1
    return of_mean(lambda mean: -(np.abs(mean) if single else mean).max(axis=-1), outputs.astype(np.float64))


def energy(logits: Float[np.ndarray, "M n C"]) -> Score:
    """Minus the log-sum-exp of the mean logits. A single logit is the difference of two, which add up to zero."""
    both = logits * np.array([-0.5, 0.5]) if logits.shape[-1] == 1 else logits.astype(np.float64)
    return of_mean(lambda mean: -logsumexp(mean, axis=-1), both)


def log_loss(probabilities: Float[np.ndarray, "M n C"], labels: np.ndarray) -> Score:
    """Minus the logarithm of the label's mean probability, which counts as at least the rounding error."""
    given = probabilities[:, np.arange(len(labels)), labels]
    return of_mean(lambda p: -np.log(np.maximum(p, np.finfo(float).eps)), given)


def squared_error(predictions: Float[np.ndarray, "M n C"], y: Float[np.ndarray, "n C"]) -> Score:
    """Of the ensemble's mean, averaged over outputs."""
    return of_mean(lambda f: np.mean((f - y) ** 2, axis=-1), predictions)


def is_right(outputs: Float[np.ndarray, "... n C"], labels: np.ndarray) -> Float[np.ndarray, "... n"]:
    """1 where the outputs give the label. A single output means class 1 if it is positive."""
    return 1.0 * ((outputs[..., 0] > 0 if outputs.shape[-1] == 1 else outputs.argmax(axis=-1)) == labels)


def correct(predictions: Float[np.ndarray, "M n C"], labels: np.ndarray) -> Score:
    """Whether the ensemble's mean gives the label."""
    return of_mean(lambda mean: is_right(mean, labels), predictions)


def input_norm(x_train: np.ndarray, x: np.ndarray) -> Float[np.ndarray, " n"]:
    """The root mean square of each input."""
    # Rounded, so that inputs standardised to the same norm tie instead of being ranked by rounding error.
    return np.sqrt(np.mean(np.square(x.reshape(len(x), -1)), axis=1, dtype=np.float64)).round(5)


def _rows(x: np.ndarray) -> Float[np.ndarray, "n d"]:
    return x.reshape(len(x), -1).astype(np.float64, copy=False)


def _largest_product(train: np.ndarray, x: np.ndarray, offset: np.ndarray | float = 0.0) -> Float[np.ndarray, " n"]:
    """For each row of `x`: the largest of its products with the training rows, each plus its `offset`."""
    size = max(MOST_PRODUCTS // len(train), 1)
    return np.concatenate([(x[i : i + size] @ train.T + offset).max(axis=1) for i in range(0, len(x), size)])


def nearest(x_train: np.ndarray, x: np.ndarray) -> Float[np.ndarray, " n"]:
    """The Euclidean distance to the nearest training input."""
    train, points = _rows(x_train), _rows(x)
    lengths = np.einsum("nd,nd->n", points, points)
    squares = lengths - 2 * _largest_product(train, points, -np.einsum("nd,nd->n", train, train) / 2)
    return np.sqrt(np.where(squares > ROUNDING * lengths, squares, 0))


def nearest_cosine(x_train: np.ndarray, x: np.ndarray) -> Float[np.ndarray, " n"]:
    """One minus the largest cosine with a training input. A zero input is at right angles to all others."""

    def directions(rows: np.ndarray) -> np.ndarray:
        return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), np.finfo(float).tiny)

    distances = 1 - _largest_product(directions(_rows(x_train)), directions(_rows(x)))
    return np.where(distances > ROUNDING, distances, 0)


def roughness(x_train: np.ndarray, x: Float[np.ndarray, "n H W c"]) -> Float[np.ndarray, " n"]:
    """The mean squared difference between neighbouring pixels, over all vertical and horizontal pairs."""
    steps = [_rows(np.diff(x, axis=axis)) for axis in (1, 2)]
    squares = np.sum([np.einsum("nd,nd->n", each, each) for each in steps], axis=0)
    return squares / max(sum(each.shape[1] for each in steps), 1)


MOST_KERNEL_POINTS = 5000
"""SGD needs no kernel, and may train on far more points than one can be held for. Then it goes without such scores."""


class Scorer(NamedTuple):
    """A way to score points. `takes` says what `function` is given, and so which ensembles have the score:

    outputs         the members' predictions, M x n x C, unless those are probabilities. It returns a `Score`
    logits          under the cross-entropy, the members' outputs before the softmax. It returns a `Score`
    probabilities   under the cross-entropy, the softmax of those logits. It returns a `Score`
    inputs          the standardised training inputs, and those to score. It returns a value for each point
    kernel          an `ensembles.reference.ReferenceKernel`, and the inputs. It returns a value for each point
    """

    title: str
    function: Callable[..., Any]
    takes: Literal["outputs", "logits", "probabilities", "inputs", "kernel"]
    trainers: tuple[str, ...] = ("linear", "expansion", "gd", "sgd")
    """The trainers whose tables list the score. One that needs members is listed only for `gd` and `sgd`."""
    needs: Literal["classes", "images"] | None = None
    """What the data must have. Other data go without the score."""
    drawn: bool = True
    """Whether figures show the score without being asked to."""

    @property
    def needs_members(self) -> bool:
        return self.takes not in ("inputs", "kernel")


BASELINES = {
    "gp": Scorer(
        title="NTK-GP",
        function=lambda kernel, x: kernel.posterior_variance(x),
        takes="kernel",
        trainers=("gd",),
        drawn=False,
    ),
    "entropy": Scorer(title="entropy", function=entropy, takes="probabilities", drawn=False),
    "limit": Scorer(
        title="infinite width",
        function=lambda kernel, x: kernel.functional_noise(x),
        takes="kernel",
        drawn=False,
    ),
    "norm": Scorer(title="input norm", function=input_norm, takes="inputs", drawn=False),
    "mutual_information": Scorer(
        title="mutual information", function=mutual_information, takes="probabilities", drawn=False
    ),
    "max_probability": Scorer(title="largest probability", function=max_probability, takes="probabilities"),
    "max_output": Scorer(title="largest output", function=max_output, takes="outputs", needs="classes"),
    "nearest": Scorer(title="distance to nearest input", function=nearest, takes="inputs", drawn=False),
    "nearest_cosine": Scorer(title="cosine to nearest input", function=nearest_cosine, takes="inputs"),
    "roughness": Scorer(title="roughness", function=roughness, takes="inputs", needs="images", drawn=False),
}
"""The scores that tables list beside each ensemble's variance. Those that need members take the plain ensemble's."""
