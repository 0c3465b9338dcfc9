"""A number from the literature: Lee et al., Deep Neural Networks as Gaussian Processes (2018), Table 1."""

import numpy as np
import pytest

import predvar
from predvar.data import formats, sources, subsets


@pytest.mark.slow
def test_the_nngp_of_depth_20_has_its_published_accuracy_on_1000_mnist_images():
    splits = [formats.read("mnist_5k", split, sources.locate("mnist_5k", split).files) for split in ("train", "test")]
    images, labels = map(np.concatenate, zip(*splits, strict=True))
    order = subsets.content_order(images, labels)
    x, labels = subsets.standardiser(images, "image")(images[order]), labels[order]
    net = predvar.MLP(depth=20, sigma_w=1.45**0.5, sigma_b=0.28**0.5)
    nngp, _ = predvar.infinite_kernels(net, x, x[:1000])
    outputs = nngp[1000:] @ np.linalg.solve(nngp[:1000], np.eye(10)[labels[:1000]] - 0.1)
    accuracy = np.mean(outputs.argmax(axis=1) == labels[1000:])
    print(f"accuracy {accuracy:.4f}")
    # Three standard errors of the difference, on our 4,000 test images and their 10,000.
    assert accuracy == pytest.approx(0.9279, abs=3 * np.sqrt(0.9279 * 0.0721 * (1 / 4000 + 1 / 10_000)))
