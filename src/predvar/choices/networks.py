"""The built-in networks. An entry names its Flax module, so that settings can be checked and priced without JAX."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Outline(NamedTuple):
    """The stride and channels of each 3 x 3 convolution, then the size of each dense hidden layer."""

    convolutions: Sequence[tuple[int, int]] = ()
    dense: Sequence[int] = ()
    pooled: bool = False


def guessed_outline(width: int, depth: int, stride: int) -> Outline:
    """What the planner assumes of a network that states no outline, such as a user's own."""
    return Outline(dense=[1024, 1024])


class Architecture(NamedTuple):
    """A kind of network. `title` may hold `{depth}`, `{width}` and `{activation}`."""

    title: str
    module: str
    """The Flax module's class, as `package.module:Class`."""
    needs_images: bool = False
    outline: Callable[[int, int, int], Outline] = guessed_outline
    """The layers for a width, depth and stride. The planner estimates time and memory from them."""


def _dense(width: int, depth: int, stride: int) -> Outline:
    return Outline(dense=[width] * depth)


def _wide_resnet(width: int, depth: int, stride: int) -> Outline:
    convolutions = [(1, 16)]
    for group in range(3):
        strides = [2 if group > 0 and layer == 0 else 1 for layer in range((depth - 4) // 3)]
        convolutions += [(each, 16 * width * 2**group) for each in strides]
    return Outline(convolutions, pooled=True)


NETWORKS = {
    "mlp": Architecture(
        title="ReLU MLP, depth {depth}", module="predvar.models.classifiers:DenseClassifier", outline=_dense
    ),
    "cnn": Architecture(
        title="ReLU CNN, depth {depth}",
        module="predvar.models.classifiers:SmallCNN",
        needs_images=True,
        outline=lambda width, depth, _: Outline([(2, width * 2**layer) for layer in range(depth)], [8 * width]),
    ),
    "wrn": Architecture(
        title="WRN-{depth}-{width}",
        module="predvar.models.classifiers:WideResNet",
        needs_images=True,
        outline=_wide_resnet,
    ),
}
"""The networks in the standard parametrisation, which SGD trains."""

NTK_NETWORKS = {
    "mlp": Architecture(title="{activation} MLP, depth {depth}", module="predvar.models.networks:MLP", outline=_dense),
    "cnn": Architecture(
        title="{activation} CNN, depth {depth}",
        module="predvar.models.networks:CNN",
        needs_images=True,
        outline=lambda width, depth, stride: Outline([(stride, width)] * depth),
    ),
}
"""The networks in the NTK parametrisation. `kernels/` knows their finite and infinite-width kernels."""
