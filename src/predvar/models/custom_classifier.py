"""A user's own Flax classifier, Linen or NNX, built by a function in a file of theirs.

Its variables may be any tree, and files hold only mappings of arrays. So they are kept flat, by name, and each call
puts them back into a tree of the model's own form.
"""

import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from predvar.errors import PredvarError
from predvar.models.adapters import is_nnx
from predvar.models.networks import generator
from predvar.wording import suggestion


class Parts(NamedTuple):
    """A model's variables, as trees of its own form."""

    params: Any
    state: Any

    def flat(self) -> dict[str, Any]:
        return {"params": _flat(self.params), "batch_stats": _flat(self.state)}

    def filled(self, flat: dict[str, Any]) -> "Parts":
        """The same trees with other values."""
        return Parts(_filled(self.params, flat["params"]), _filled(self.state, flat["batch_stats"]))


class CustomClassifier(ABC):
    """Draws come from the model's own initialisers. `batch_stats` holds all of its state but the parameters."""

    has_modes = True

    def __init__(self, width: int) -> None:
        self.width = width

    @abstractmethod
    def initialise(self, key: jax.Array, example: tuple[int, ...]) -> Parts:
        """One draw."""

    @abstractmethod
    def form(self, example: tuple[int, ...]) -> Parts:
        """Trees with the shapes and types of a draw."""

    @abstractmethod
    def apply(self, variables: Any, x: jax.Array, train: bool, /, *, rngs: Any, mutable: Any) -> Any:
        """As for `classifiers.Trainable`."""

    def draw(self, example: tuple[int, ...], seed: int, member: int) -> dict[str, Any]:
        with jax.enable_x64(False):
            words = generator(seed, self.width, member).integers(2**32, size=2, dtype="uint32")
            return jax.device_get(self.initialise(jax.random.wrap_key_data(jnp.asarray(words)), example).flat())


class _Linen(CustomClassifier):
    def __init__(self, module: nn.Module, width: int) -> None:
        super().__init__(width)
        self.module = module

    @partial(jax.jit, static_argnums=(0, 2))
    def initialise(self, key: jax.Array, example: tuple[int, ...]) -> Parts:
        state = dict(self.module.init(key, jnp.zeros((1, *example)), **mode_arguments(self.module, train=False)))
        return Parts(state.pop("params", {}), state)

    def form(self, example: tuple[int, ...]) -> Parts:
        return jax.eval_shape(lambda: self.initialise(jax.random.key(0), example))

    def apply(self, variables: Any, x: jax.Array, train: bool, /, *, rngs: Any, mutable: Any) -> Any:
        params, state = self.form(x.shape[1:]).filled(variables)
        streams, changing = ({"params": rngs["dropout"]}, list(state)) if train else ({}, [])
        with nn.intercept_methods(_with_every_stream) if train else nullcontext():
            logits, changed = self.module.apply(
                {"params": params, **state}, x, rngs=streams, mutable=changing, **mode_arguments(self.module, train)
            )
        return logits, {"batch_stats": updated(variables["batch_stats"], changed)}


def _with_every_stream(method: Callable[..., Any], args: Any, kwargs: Any, context: Any) -> Any:
    """Linen draws a random stream of any name from the `params` key, but `has_rng` would deny that it has one."""
    if context.module.scope is not None:  # A bound layer is a copy, made for this call.
        object.__setattr__(context.module, "has_rng", lambda name: True)
    return method(*args, **kwargs)


def _name(path: jax.tree_util.KeyPath) -> str:
    """In a file, a slash would start a branch."""
    return jax.tree_util.keystr(path, simple=True, separator=".").replace("/", ".")


def _flat(tree: Any) -> dict[str, Any]:
    return {_name(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def _filled(form: Any, values: dict[str, Any]) -> Any:
    return jax.tree.map_with_path(lambda path, _: values[_name(path)], form)


def updated(values: dict[str, Any], changed: Any) -> dict[str, Any]:
    """What a call adds to the state, as `sow` does, is dropped."""
    new = _flat(changed)
    return {name: new.get(name, value) for name, value in values.items()}


def mode_arguments(module: Any, train: bool) -> dict[str, Any]:
    """The arguments by which a module is told whether it trains, if it has any."""
    offered = dict.fromkeys(("train", "training", "is_training"), train)
    offered |= dict.fromkeys(("deterministic", "use_running_average"), not train)
    return {name: offered[name] for name in inspect.signature(module.__call__).parameters if name in offered}


@cache
def _definitions(file: Path) -> dict[str, Any]:
    """Run the user's file. As with a script, it can import the files beside it."""
    module = ModuleType(f"own_{file.stem}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    sys.path.insert(0, str(file.parent))
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), vars(module))
    return vars(module)


def _parameters(function: Any) -> set[str]:
    """The names that a function or class takes. An NNX class hides them behind its metaclass."""
    if isinstance(function, partial):
        return _parameters(function.func) - function.keywords.keys()
    return set(inspect.signature(function.__init__ if is_nnx(function) else function).parameters)


def load(factory_name: str, width: int, classes: int) -> CustomClassifier:
    """The model that `file.py:function` builds, from whichever sizes that takes. A width of 0 stands for none."""
    file, _, name = factory_name.rpartition(":")
    definitions = _definitions(Path(file).expanduser().absolute())
    defined = {key: value for key, value in definitions.items() if callable(value)}
    if name not in defined:
        raise PredvarError(f"{file} defines no function or class {name!r}; {suggestion(name, defined)}")
    if isinstance(defined[name], nn.Module) or is_nnx(type(defined[name])):
        raise PredvarError(f"{name} is a module already: name its class, or a function that builds it")
    takes, sizes = _parameters(defined[name]), {"classes": classes, "num_classes": classes, "width": width}
    factory = partial(defined[name], **{key: size for key, size in sizes.items() if size and key in takes})
    if "rngs" in takes:
        from predvar.models.nnx_classifier import NnxClassifier  # a Linen model needs no NNX

        return NnxClassifier(factory, width)
    module = factory()
    if not isinstance(module, nn.Module):
        raise PredvarError(f"returned {type(module).__name__}: it must return a Linen module, or take `rngs` for NNX")
    return _Linen(module, width)
