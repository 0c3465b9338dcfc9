"""Remove one noise source from the ensemble of your own CNN, and compare it with a control and two baselines.

Run `python own_model.py`. It trains on the digits 0 to 5, and takes 6 to 9 as unfamiliar.
"""

from typing import Any

import flax.linen as nn
import jax
import numpy as np
import optax
import pandas as pd
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.metrics.pairwise import cosine_distances

import predvar

CLASSES, MEMBERS, STEPS, BATCH = 6, 5, 100, 32


class CNN(nn.Module):
    classes: int

    @nn.compact
    def __call__(self, x: jax.Array, train: bool = False) -> jax.Array:
        x = nn.Conv(16, (3, 3), strides=2)(x)
        x = nn.relu(nn.BatchNorm(use_running_average=not train, momentum=0.9)(x))
        x = nn.relu(nn.Dense(64)(x.reshape(len(x), -1)))
        return nn.Dense(self.classes)(nn.Dropout(0.1, deterministic=not train)(x))


def train_ensemble(net: nn.Module, x: np.ndarray, labels: np.ndarray) -> list[dict[str, Any]]:
    """Each member's variables, from an ordinary Optax loop that knows nothing of predvar."""
    optimiser = optax.adamw(3e-3, weight_decay=1e-2)

    @jax.jit
    def step(params: Any, state: Any, moments: Any, x: jax.Array, labels: jax.Array, number: int) -> Any:
        def loss(params: Any) -> Any:
            rngs = {"dropout": jax.random.key(number)}
            logits, changed = net.apply({"params": params, **state}, x, train=True, rngs=rngs, mutable="batch_stats")
            return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean(), changed

        gradient, changed = jax.grad(loss, has_aux=True)(params)
        updates, moments = optimiser.update(gradient, moments, params)
        return optax.apply_updates(params, updates), state | changed, moments

    # All members see the same batches and dropout masks, so they differ only by their initial draws.
    batches, members = np.random.default_rng(0).integers(len(x), size=(STEPS, BATCH)), []
    for member in range(MEMBERS):
        state = dict(net.init(jax.random.key(member), x[:1]))
        params = state.pop("params")
        moments = optimiser.init(params)
        for number, batch in enumerate(batches):
            params, state, moments = step(params, state, moments, x[batch], labels[batch], number)
        members.append({"params": params, **state})
    return members


def main() -> pd.DataFrame:
    digits = load_digits()
    images, known = digits.images[..., None].astype(np.float32) / 8 - 1, digits.target < CLASSES
    x, labels, unfamiliar = images[known], digits.target[known], images[~known]
    x_train, labels_train, x_test, labels_test = x[::2], labels[::2], x[1::2], labels[1::2]

    ensembles = {}
    # The control "unpaired" has frozen copies too, but removes nothing. A removal has to beat it.
    for keep, scale in (("both", 1), ("kernel", 1), ("function", 0.3), ("unpaired", 0.3)):
        net = predvar.isolate(CNN(CLASSES), keep=keep, scale=scale)
        members = train_ensemble(net, x_train, labels_train)
        on_test = np.array([softmax(net.apply(variables, x_test), axis=-1) for variables in members])
        on_unfamiliar = np.array([softmax(net.apply(variables, unfamiliar), axis=-1) for variables in members])
        ensembles[keep] = on_test, on_unfamiliar

    def nearest(points: np.ndarray) -> np.ndarray:
        return cosine_distances(points.reshape(len(points), -1), x_train.reshape(len(x_train), -1)).min(axis=1)

    baselines = {"largest probability": ensembles["both"], "nearest input": (nearest(x_test), nearest(unfamiliar))}
    return predvar.differences(ensembles | baselines, labels_test, score={"largest probability": "max_probability"})


if __name__ == "__main__":
    print(main().round(3).to_string())
