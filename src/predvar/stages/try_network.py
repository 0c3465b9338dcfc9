"""Try a user's classifier without training it: `python -m predvar.stages.try_network TRAINING WIDTH CLASSES SHAPE...`.

The planner runs this in a process of its own, since it must not import JAX or the user's code.
"""

import sys
import traceback
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
from flax.errors import InvalidRngError, ModifyScopeVariableError

from predvar.choices.losses import LOSSES
from predvar.errors import PredvarError
from predvar.models.custom_classifier import load
from predvar.models.heads import normalised_head
from predvar.settings.sgd import SgdTraining

BATCH = 7


def fault(training: SgdTraining, width: int, classes: int, example: tuple[int, ...]) -> str | None:
    """One line that says why the model cannot be trained, if it cannot."""
    try:
        _trace(training, width, classes, example)
    except PredvarError as error:
        return str(error)
    except (InvalidRngError, ModifyScopeVariableError):
        return "the model draws or changes its state in evaluation too: give its `__call__` an argument `train`"
    except (Exception, SystemExit) as error:  # The user's code may raise anything.
        file = Path(training.network.file or "").expanduser().absolute()
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        place = f"line {lines[-1]}: " if lines else ""
        return f"{place}{type(error).__name__}: {' '.join(str(error).split())[:400]}"
    return None


def _trace(training: SgdTraining, width: int, classes: int, example: tuple[int, ...]) -> None:
    """Follow the shapes through an evaluation and a gradient, in the precision of training."""
    model, precision = load(training.network.factory or "", width, classes), training.sgd.precision
    drawn = model.form(example).flat()
    if not drawn["params"]:
        raise PredvarError("the model has no parameters")

    def total(params: Any, state: Any, train: bool) -> jax.Array:
        x, rngs = jnp.zeros((BATCH, *example), precision), {"dropout": jax.random.key(0)}
        logits, _ = model.apply({"params": params, "batch_stats": state}, x, train, rngs=rngs, mutable=True)
        if getattr(logits, "shape", None) != (BATCH, classes):
            returned = f"shape {logits.shape}" if hasattr(logits, "shape") else f"a {type(logits).__name__}"
            raise PredvarError(
                f"for {BATCH} inputs of shape {example} the model returns {returned}, but {classes} classes need "
                f"logits of shape {(BATCH, classes)}"
            )
        return logits.sum()

    def in_precision(leaf: jax.ShapeDtypeStruct) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(leaf.shape, precision if leaf.dtype.kind == "f" else leaf.dtype)

    with jax.enable_x64(precision == "float64"):
        variables = jax.tree.map(in_precision, (drawn["params"], drawn["batch_stats"]))
        jax.eval_shape(lambda params, state: total(params, state, train=False), *variables)
        jax.eval_shape(jax.grad(lambda params, state: total(params, state, train=True)), *variables)

        def evaluate(weights: Any, x: jax.Array) -> Any:
            return model.apply({"params": weights[0], "batch_stats": weights[1]}, x, False, rngs={}, mutable=False)[0]

        head = normalised_head(evaluate, variables, jax.ShapeDtypeStruct((BATCH, *example), precision))
    # The cross-entropy takes a softmax itself, for which log-probabilities are as good as logits.
    if head and not (head == "log_softmax" and LOSSES[training.sgd.loss].probabilities):
        raise PredvarError(f"the model ends in {head}, but must return its logits")


if __name__ == "__main__":
    size, count, *shape = map(int, sys.argv[2:])
    sys.exit(fault(SgdTraining.model_validate_json(sys.argv[1]), size, count, tuple(shape)))
