"""Every format gives back the values that were written, and every kind of damage gives one clear line."""

import gzip
import hashlib

import numpy as np
import official_files as official
import pytest
from official_files import examples
from scipy.io import savemat

from predvar.data.catalogue import CATALOGUE
from predvar.data.formats import read
from predvar.data.sources import locate
from predvar.errors import PredvarError
from predvar.settings.data import PrepareSpec
from predvar.stages import prepare

# Layout: the set, and a function that writes its test split.
LAYOUTS = {
    "idx.gz": ("mnist", lambda to, x, y: official.write_idx(to, "test", x, y)),
    "idx": ("kmnist", lambda to, x, y: official.write_idx(to, "test", x, y, suffix="")),
    "emnist": ("emnist_letters", lambda to, x, y: official.write_emnist(to, "test", x, y)),
    "emnist.zip": ("emnist_letters", lambda to, x, y: official.write_emnist(to, "test", x, y, zipped=True)),
    "cifar10": ("cifar10", lambda to, x, y: official.write_cifar(to, "cifar10", (x, y), (x, y))),
    "cifar100": ("cifar100", lambda to, x, y: official.write_cifar(to, "cifar100", (x, y), (x, y))),
    "svhn": ("svhn", lambda to, x, y: official.write_svhn(to, "test", x, y)),
    "pictures": ("lsun", lambda to, x, y: official.write_pictures(to, "lsun", x, "png")),
    "npz": ("cifar10", lambda to, x, y: official.write_npz(to, "test", images=x, labels=y)),
    "grey npz": ("emnist_letters", lambda to, x, y: official.write_npz(to, "test", images=x[..., 0], labels=y)),
}


@pytest.fixture(autouse=True)
def no_data_folder(monkeypatch):
    monkeypatch.delenv("PREDVAR_DATA", raising=False)


def assert_same(found, expected):
    assert (found[0].dtype, found[1].dtype) == (np.uint8, np.int64)
    np.testing.assert_array_equal(found[0], expected[0], strict=True)
    np.testing.assert_array_equal(found[1], expected[1], strict=True)


def assert_refused(name, files, cause, culprit=0):
    with pytest.raises(PredvarError) as caught:
        read(name, "test", files)
    path, _, reason = str(caught.value).partition(": ")
    assert path == str(files[culprit])
    assert cause in reason
    assert "\n" not in reason


def embedded(name, split="test"):
    return read(name, split, locate(name, split).files)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_reads_what_was_written(layout, tmp_path):
    name, write = LAYOUTS[layout]
    written = examples(name, 30)
    files = write(tmp_path, *written)
    assert_same(read(name, "test", files), written)
    assert set(tmp_path.iterdir()) == set(files)


@pytest.mark.parametrize("name", ["cifar10", "cifar100"])
def test_cifar_keeps_its_splits_apart_and_its_batches_in_order(name, tmp_path):
    train, test = examples(name, 100), examples(name, 7, seed=1)
    files = official.write_cifar(tmp_path, name, train, test)
    assert_same(read(name, "train", files), train)
    assert_same(read(name, "test", files), test)


def test_cifar_record_is_label_then_planes_row_by_row(tmp_path):
    record = bytearray(3074)
    record[0], record[1], record[2 + 1024 + 32 * 3 + 5] = 4, 77, 200
    images, labels = read("cifar100", "test", [official.write(tmp_path / "test.bin", bytes(record))])
    assert np.argwhere(images).tolist() == [[0, 3, 5, 1]]
    assert labels.tolist() == [77]


def test_jpegs_come_in_order_of_number_and_other_members_are_skipped(tmp_path):
    grey = {f"iSUN/iSUN_patches/{i}.jpeg": np.full((32, 32), 10 * i, np.uint8) for i in (10, 2, 1)}
    members = {name: official.picture_bytes(image) for name, image in grey.items()}
    members |= {"iSUN/iSUN_patches/._1.jpeg": b"resource fork", "iSUN/readme.txt": b"text"}
    images, _ = read("isun", "test", [official.write(tmp_path / "iSUN.tar.gz", official.tar_bytes(members))])
    assert images[:, 0, 0].tolist() == [[10] * 3, [20] * 3, [100] * 3]


def test_npz_of_an_unlabelled_set_needs_no_labels(tmp_path):
    written = examples("isun", 3)
    assert_same(read("isun", "test", official.write_npz(tmp_path, "test", images=written[0])), written)


def test_content_not_name_decides_on_decompression(tmp_path):
    written = examples("mnist", 3)
    files = official.write_idx(tmp_path, "test", *written)
    files[0].write_bytes(gzip.decompress(files[0].read_bytes()))
    assert_same(read("mnist", "test", files), written)


DAMAGE = {
    "empty": (lambda data: b"", "empty"),
    "html": (lambda data: b"\n<!DOCTYPE html>\n<html>Sign in</html>", "HTML"),
    "half": (lambda data: data[: len(data) // 2], "truncated"),
    "last bytes": (lambda data: data[:-6], "truncated"),
    "first bytes": (lambda data: data[:10], "truncated"),
    "hole": (lambda data: data[:2000] + data[2100:], "corrupt"),
    "other file": (lambda data: b"something else\n" * 100, ""),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_damaged_file(layout, damage, tmp_path):
    name, write = LAYOUTS[layout]
    change, cause = DAMAGE[damage]
    files = write(tmp_path, *examples(name, 10))
    files[0].write_bytes(change(files[0].read_bytes()))
    assert_refused(name, files, cause)


@pytest.mark.parametrize("layout", [layout for layout in LAYOUTS if layout != "pictures"])
def test_label_out_of_range(layout, tmp_path):
    name, write = LAYOUTS[layout]
    images, labels = examples(name, 10)
    labels[3] = CATALOGUE[name].classes + (name == "svhn")
    assert_refused(name, write(tmp_path, images, labels), "outside", culprit=-1)


@pytest.mark.parametrize("layout", ["idx.gz", "emnist.zip", "svhn", "npz"])
def test_labels_of_another_count(layout, tmp_path):
    name, write = LAYOUTS[layout]
    images, labels = examples(name, 10)
    assert_refused(name, write(tmp_path, images, labels[:9]), "9 labels for 10 images", culprit=-1)


@pytest.mark.parametrize("layout", ["idx.gz", "emnist", "svhn", "pictures", "npz", "grey npz"])
def test_wrong_shape(layout, tmp_path):
    name, write = LAYOUTS[layout]
    images, labels = examples(name, 10)
    assert_refused(name, write(tmp_path, images[:, :24], labels), "24")


@pytest.mark.parametrize("layout", ["idx.gz", "cifar10", "pictures", "npz"])
def test_no_images(layout, tmp_path):
    name, write = LAYOUTS[layout]
    assert_refused(name, write(tmp_path, *examples(name, 0)), "no images")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda x, y: {"images": x / 255, "labels": y}, "float64, not uint8"),
        (lambda x, y: {"images": x}, "no array named 'labels'"),
        (lambda x, y: {"x": x, "y": y}, "no array named 'images'"),
        (lambda x, y: {"images": x, "labels": y + 0.5}, "whole numbers"),
        (lambda x, y: {"images": x, "labels": y - 1}, "outside 0 to 9"),
        (lambda x, y: {"images": x, "labels": np.eye(10)[y]}, "one number per image"),
        (lambda x, y: {"images": x, "labels": y.astype(object)}, "pickled"),
    ],
)
def test_npz_with_the_wrong_content(change, cause, tmp_path):
    assert_refused("svhn", official.write_npz(tmp_path, "test", **change(*examples("svhn", 4))), cause)


def test_files_that_hold_something_else(tmp_path):
    files = official.write_idx(tmp_path, "test", *examples("mnist", 4))
    assert_refused("mnist", files[::-1], "not an IDX file of images")
    assert_refused("mnist", files[:1], "label file")
    assert_refused("mnist", [tmp_path / "gone", files[1]], "cannot be read")
    pickled = official.tar_bytes({"cifar-10-batches-py/test_batch": b"x"})
    assert_refused("cifar10", [official.write(tmp_path / "c.tar.gz", pickled)], "binary version")
    assert_refused("cifar10", [official.write(tmp_path / "test_batch.bin", bytes(3074))], "3073-byte")
    savemat(tmp_path / "s.mat", {"digitStruct": [1]})
    assert_refused("svhn", [tmp_path / "s.mat"], "cropped digits")
    other_split = official.write_emnist(tmp_path, "train", *examples("emnist_letters", 4), zipped=True)
    assert_refused("emnist_letters", other_split, "holds no emnist-letters-test-images")


def test_damage_inside_a_picture_archive(tmp_path):
    picture = official.picture_bytes(examples("isun", 1)[0][0])
    whole = official.tar_bytes({"0.jpg": picture, "1.jpg": picture})
    for data, cause in [
        (whole[: whole.index(b"1.jpg")], "no end marker"),
        (official.tar_bytes({"0.jpg": picture[:-200]}), "0.jpg cannot be decoded"),
        (official.tar_bytes({"a/0.jpg": picture, "b/0.jpg": picture}), "0.jpg twice"),
    ]:
        assert_refused("isun", [official.write(tmp_path / "iSUN.tar", data)], cause)


def test_mnist_5k_is_split_by_content():
    train, test = embedded("mnist_5k", "train"), embedded("mnist_5k")
    assert train[0].shape == (4000, 28, 28, 1)
    assert np.bincount(train[1]).tolist() == [400] * 10
    assert np.bincount(test[1]).tolist() == [100] * 10
    assert train[0].mean() / 255 == pytest.approx(0.131, abs=0.002)
    for label in range(10):
        first, last = ([hashlib.sha256(i.tobytes()).digest() for i in x[y == label]] for x, y in (train, test))
        assert max(first) < min(last)


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_prepared_row_of_mnist_5k_is_its_row_in_the_file(split):
    (file,) = locate("mnist_5k", split).files
    pool = prepare.examples(PrepareSpec(name="mnist_5k", split=split), [file]).ordered()
    lines = gzip.decompress(file.read_bytes()).decode().splitlines()
    for image, label, row in zip(pool.x[:50], pool.y, pool.rows, strict=False):
        assert list(map(int, lines[row].split(","))) == [*image.ravel(), label]


def test_digits_are_framed_like_mnist():
    images, labels = embedded("digits")
    assert images.shape == (CATALOGUE["digits"].sizes["test"], 28, 28, 1)
    assert labels[:10].tolist() == list(range(10))
    assert images.max() == 255
    for ink in (images.sum(axis=(1, 3)), images.sum(axis=(2, 3))):
        assert (ink > 0).sum(axis=1).max() <= 20
        assert np.abs(ink @ np.arange(28) / ink.sum(axis=1) - 14).mean() < 0.3


def test_photo_patches_are_distinct_and_lie_on_a_grid():
    images, labels = embedded("photo_patches")
    assert images.shape == (CATALOGUE["photo_patches"].sizes["test"], 28, 28, 1)
    assert not labels.any()
    assert len({image.tobytes() for image in images}) == len(images) >= 1000
    np.testing.assert_array_equal(images[0, :, 20:], images[1, :, :8])


def test_damaged_package_file(tmp_path):
    assert_refused("mnist_5k", [official.write(tmp_path / "a.csv.gz", b"1,2,3\n")], "3 numbers, not 785")
