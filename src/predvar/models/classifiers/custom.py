"""A user's own Flax classifier, Linen or NNX, built by a function in a file of theirs."""

import inspect
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import nnx

from predvar.errors import PredvarError
from predvar.models.classifiers.base import Trainable
from predvar.models.weights import generator
from predvar.specs import networks as specs
from predvar.wording import nearest

STATE = nnx.All(nnx.Not(nnx.Param), nnx.Not(nnx.RngState))


class _Own:
    """Draws come from the model's own initialisers."""

    def __init__(self, width: int) -> None:
        self.width, self._initialise = width, jax.jit(self.initialise, static_argnums=1)

    def initialise(self, key: jax.Array, example: tuple[int, ...]) -> dict[str, Any]:
        raise NotImplementedError

    def draw(self, example: tuple[int, ...], seed: int, member: int) -> dict[str, Any]:
        with jax.enable_x64(False):
            words = generator(seed, self.width, member).integers(2**32, size=2, dtype="uint32")
            key = jax.random.wrap_key_data(jnp.asarray(words))
            return jax.device_get(self._initialise(key, example))


class _Linen(_Own):
    """`batch_stats` holds every collection but the parameters."""

    def __init__(self, module: nn.Module, width: int) -> None:
        super().__init__(width)
        self.module = module

    def initialise(self, key: jax.Array, example: tuple[int, ...]) -> dict[str, Any]:
        rngs = {"params": key, "dropout": key}
        variables = dict(self.module.init(rngs, jnp.zeros((1, *example)), **_mode(self.module, train=False)))
        return {"params": variables.pop("params", {}), "batch_stats": variables}

    def apply(self, variables: Any, x: jax.Array, train: bool, /, *, rngs: Any, mutable: Any) -> Any:
        state = variables["batch_stats"]
        logits, changed = self.module.apply(
            {"params": variables["params"], **state}, x, rngs=rngs, mutable=list(state), **_mode(self.module, train)
        )
        return logits, {"batch_stats": changed}


class _Nnx(_Own):
    """Each call builds the module and puts the variables in. XLA drops the draws that this overwrites."""

    def __init__(self, factory: Callable[..., Any], width: int) -> None:
        super().__init__(width)
        self.factory = factory

    def _build(self, key: jax.Array) -> Any:
        module = self.factory(rngs=nnx.Rngs(key))
        if not isinstance(module, nnx.Module):
            raise PredvarError(f"takes `rngs`, but returned {type(module).__name__} and not an NNX module")
        return module

    def initialise(self, key: jax.Array, example: tuple[int, ...]) -> dict[str, Any]:
        module = self._build(key)
        return {"params": _values(module, nnx.Param), "batch_stats": _values(module, STATE)}

    def apply(self, variables: Any, x: jax.Array, train: bool, /, *, rngs: Any, mutable: Any) -> Any:
        module = self._build(rngs["dropout"] if train else jax.random.key(0))
        values = variables["params"] | variables["batch_stats"]
        for name, variable in _variables(module, nnx.Not(nnx.RngState)).items():
            variable.set_value(values[name])
        if train:
            module.train()
        else:
            module.eval()
        logits = module(x, **_mode(module, train))
        return logits, {"batch_stats": _values(module, STATE)}


def _variables(module: nnx.Module, kind: Any) -> dict[str, nnx.Variable]:
    found = nnx.to_flat_state(nnx.state(module, kind))
    return {".".join(map(str, path)): variable for path, variable in found if isinstance(variable, nnx.Variable)}


def _values(module: nnx.Module, kind: Any) -> dict[str, jax.Array]:
    return {name: variable.get_value() for name, variable in _variables(module, kind).items()}


def _mode(module: Any, train: bool) -> dict[str, Any]:
    """The argument by which a module is told whether it trains, if it has one."""
    return _asked_for(module.__call__, {"train": train, "training": train, "deterministic": not train})


def _asked_for(function: Callable[..., Any], offered: dict[str, Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in offered.items() if name in parameters}


@cache
def _definitions(file: str) -> dict[str, Any]:
    """Run the user's file. As with a script, it can import the files beside it."""
    path = Path(file).expanduser().resolve()
    module = ModuleType(f"own_{path.stem}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    sys.path.append(str(path.parent))
    # From the source itself: cached bytecode can outlast an edit within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return vars(module)


def load(spec: specs.Classifier, width: int, classes: int) -> Trainable:
    """The factory is given whichever of the sizes it names among its parameters."""
    assert spec.factory
    file, _, name = spec.factory.rpartition(":")
    defined = {key: value for key, value in _definitions(file).items() if callable(value)}
    if name not in defined:
        hint = f"; the nearest is {nearest(name, defined)!r}" if defined else ""
        raise PredvarError(f"{file} defines no function or class {name!r}{hint}")
    function = defined[name]
    is_nnx_class = isinstance(function, type) and issubclass(function, nnx.Module)
    takes = function.__init__ if is_nnx_class else function
    factory = partial(function, **_asked_for(takes, {"classes": classes, "num_classes": classes, "width": width}))
    if "rngs" in inspect.signature(takes).parameters:
        return _Nnx(factory, width)
    module = factory()
    if not isinstance(module, nn.Module):
        raise PredvarError(f"returned {type(module).__name__}: it must return a Linen module, or take `rngs` for NNX")
    return _Linen(module, width)
