"""ResNet-18 without its classifier, in the layout of timm's weights."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import unflatten_dict
from jaxtyping import Array, Float

SIDE = 128
"""Each image is resized to this many pixels a side."""
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""Of ImageNet's red, green and blue, on a scale from 0 to 1."""
BATCH = 8
"""The last batch is padded to this size, so that an image's features do not depend on the images beside it."""

STATISTICS = {"running_mean": "mean", "running_var": "var"}


def _convolution(name: str, channels: int, side: int, stride: int) -> nn.Conv:
    return nn.Conv(channels, (side, side), stride, padding=side // 2, use_bias=False, name=name)


def _normalisation(name: str) -> nn.BatchNorm:
    return nn.BatchNorm(use_running_average=True, epsilon=1e-5, name=name)


class Block(nn.Module):
    """Two convolutions, and a shortcut around them."""

    channels: int
    stride: int

    @nn.compact
    def __call__(self, x: Array) -> Array:
        y = nn.relu(_normalisation("bn1")(_convolution("conv1", self.channels, 3, self.stride)(x)))
        y = _normalisation("bn2")(_convolution("conv2", self.channels, 3, 1)(y))
        if self.stride > 1:
            x = _normalisation("downsample.1")(_convolution("downsample.0", self.channels, 1, self.stride)(x))
        return nn.relu(x + y)


class ResNet18(nn.Module):
    """From images with values between 0 and 255, in colour or grey, to the mean of each final channel."""

    @nn.compact
    def __call__(self, images: Float[Array, "n H W c"]) -> Float[Array, "n 512"]:
        x = jax.image.resize(images / 255, (len(images), SIDE, SIDE, images.shape[-1]), "cubic").clip(0, 1)
        x = (x - jnp.array(MEAN, x.dtype)) / jnp.array(DEVIATION, x.dtype)
        x = nn.relu(_normalisation("bn1")(_convolution("conv1", 64, 7, 2)(x)))
        x = nn.max_pool(x, (3, 3), (2, 2), padding=((1, 1), (1, 1)))
        for layer, channels in enumerate((64, 128, 256, 512), 1):
            x = Block(channels, 2 if layer > 1 else 1, name=f"layer{layer}.0")(x)
            x = Block(channels, 1, name=f"layer{layer}.1")(x)
        return x.mean(axis=(1, 2))


def from_tensors(tensors: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """The variables of `ResNet18`, from tensors with PyTorch's names and axes, such as `layer1.0.conv1.weight`."""
    variables = {}
    for name, tensor in tensors.items():
        module, _, leaf = name.rpartition(".")
        parts = module.split(".")
        path = [".".join(parts[:2]), ".".join(parts[2:])] if len(parts) > 1 else parts
        if module == "fc" or leaf == "num_batches_tracked":
            continue
        if leaf in STATISTICS:
            variables["batch_stats", *path, STATISTICS[leaf]] = tensor
        elif tensor.ndim == 4:
            variables["params", *path, "kernel"] = tensor.transpose(2, 3, 1, 0)
        else:
            variables["params", *path, "scale" if leaf == "weight" else "bias"] = tensor
    return unflatten_dict(variables)


def features(tensors: Mapping[str, np.ndarray], images: np.ndarray) -> Float[np.ndarray, "n 512"]:
    """The pooled features of 8-bit images, in float32."""
    variables, apply = jax.device_put(from_tensors(tensors)), jax.jit(ResNet18().apply)
    padded = np.concatenate([images, np.zeros((-len(images) % BATCH, *images.shape[1:]), images.dtype)])
    batches = np.split(padded, len(padded) // BATCH)
    return np.concatenate([apply(variables, batch.astype(np.float32)) for batch in batches])[: len(images)]
