"""Try a user's classifier without computing: `python -m predvar.stages.try_network SPEC WIDTH CLASSES SHAPE...`.

The planner runs this in a process of its own, since it must not import JAX or the user's code.
"""

import sys
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from predvar.errors import PredvarError
from predvar.models.classifiers.custom import load
from predvar.specs.networks import Classifier

BATCH = 7


def try_out(spec: Classifier, width: int, classes: int, example: tuple[int, ...]) -> None:
    model = load(spec, width, classes)
    variables = jax.eval_shape(lambda: model.draw(example, 0, 0))
    if not jax.tree.leaves(variables["params"]):
        raise PredvarError("the model has no parameters")

    def forward(own: Any, train: bool) -> Any:
        rngs = {"dropout": jax.random.key(0)} if train else {}
        return model.apply(own, jnp.zeros((BATCH, *example)), train, rngs=rngs, mutable=True)[0]

    for train in (True, False):
        logits = jax.eval_shape(partial(forward, train=train), variables)
        if getattr(logits, "shape", None) != (BATCH, classes):
            found = f"shape {logits.shape}" if hasattr(logits, "shape") else f"a {type(logits).__name__}"
            raise PredvarError(
                f"for {BATCH} inputs of shape {example} the model returns {found}, but {classes} classes need "
                f"logits of shape {(BATCH, classes)}"
            )


if __name__ == "__main__":
    network, (size, count, *shape) = Classifier.model_validate_json(sys.argv[1]), map(int, sys.argv[2:])
    try:
        try_out(network, size, count, tuple(shape))
    except PredvarError as error:
        sys.exit(str(error))
    except Exception as error:  # The user's code may raise anything.
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())[:400]}")
