"""Subsets by content, and standardisation."""

import hashlib

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from predvar.data import subsets


def test_classes_take_turns_in_hash_order_whatever_the_file_s_order(rng):
    x, labels = rng.integers(256, size=(9, 2, 2, 1), dtype=np.uint8), np.array([2, 2, 2, 2, 0, 0, 1, 1, 1])
    order = subsets.content_order(x, labels)
    assert labels[order].tolist() == [0, 1, 2, 0, 1, 2, 1, 2, 2]
    digests = [hashlib.sha256(x[index].tobytes()).digest() for index in order if labels[index] == 2]
    assert digests == sorted(digests)
    shuffle = rng.permutation(9)
    assert_array_equal(x[shuffle][subsets.content_order(x[shuffle], labels[shuffle])], x[order])


def test_standardisation_uses_the_training_subset_or_each_image(rng):
    train, other = rng.integers(256, size=(2, 5, 4, 4, 3), dtype=np.uint8)
    train[..., 2] = 7
    expected = (other - train.mean(axis=(0, 1, 2))) / [*train.std(axis=(0, 1, 2))[:2], 1]
    assert_allclose(subsets.standardiser(train, "channel")(other), expected)
    assert_allclose(subsets.standardiser(train, "image")(other)[3], (other[3] - other[3].mean()) / other[3].std())
    assert_array_equal(subsets.standardiser(train, "image")(np.full_like(other, 9)), 0)
