"""Writes small generated data sets in the formats that their authors publish."""

import gzip
import io
import pickle
import struct
import tarfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import savemat

from predvar.data.catalogue import CATALOGUE

ODIN_FOLDERS = {
    "isun": "iSUN/iSUN_patches",
    "lsun": "LSUN_resize/LSUN_resize",
    "tiny_imagenet": "Imagenet_resize/Imagenet_resize",
}


def examples(name, count, seed=0):
    """Noisy copies of one blocky pattern per class. The labels take the classes in turn."""
    entry = CATALOGUE[name]
    height, width, channels = entry.shape
    patterns = np.random.default_rng(list(name.encode())).uniform(0, 128, (entry.classes, 4, 4, channels))
    patterns = patterns.repeat(height // 4, axis=1).repeat(width // 4, axis=2)
    labels = np.arange(count, dtype=np.int64) % entry.classes
    noise = np.random.default_rng([seed, *name.encode()]).uniform(0, 128, (count, *entry.shape))
    return (patterns[labels] + noise).astype(np.uint8), labels


def write(path, data):
    """Write bytes, gzipped if the name ends in .gz."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data, 1, mtime=0) if path.suffix == ".gz" else data)
    return path


def idx_bytes(array):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.astype("u1").tobytes()


def tar_bytes(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def picture_bytes(image, suffix="jpeg"):
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, suffix, quality=95, subsampling=0)
    return buffer.getvalue()


def write_idx(folder, split, images, labels, suffix=".gz"):
    """MNIST, Fashion-MNIST or KMNIST."""
    part = "train" if split == "train" else "t10k"
    return (
        write(folder / f"{part}-images-idx3-ubyte{suffix}", idx_bytes(images[..., 0])),
        write(folder / f"{part}-labels-idx1-ubyte{suffix}", idx_bytes(labels)),
    )


def write_emnist(folder, split, images, labels, zipped=False):
    """EMNIST letters: transposed and labelled from 1, as two files or inside gzip.zip."""
    members = {
        f"emnist-letters-{split}-images-idx3-ubyte.gz": idx_bytes(images[..., 0].transpose(0, 2, 1)),
        f"emnist-letters-{split}-labels-idx1-ubyte.gz": idx_bytes(labels + 1),
    }
    if not zipped:
        return tuple(write(folder / name, data) for name, data in members.items())
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / "gzip.zip", "a") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(f"gzip/{name}"), gzip.compress(data, mtime=0))
    return (folder / "gzip.zip",)


def cifar_members(name, train, test):
    """The files in the binary archive, not in order; `train` and `test` are (images, labels)."""

    def records(images, labels):
        return [
            bytes([label] if name == "cifar10" else [label // 5, label])
            + b"".join(image[..., channel].tobytes() for channel in range(3))
            for image, label in zip(images, labels.tolist(), strict=True)
        ]

    rows, test_bytes = records(*train), b"".join(records(*test))
    if name == "cifar100":
        return {"cifar-100-binary/test.bin": test_bytes, "cifar-100-binary/train.bin": b"".join(rows)}
    members = {"test_batch.bin": test_bytes, "batches.meta.txt": b"airplane\n"}
    for i in (4, 1, 3, 2, 5):
        members[f"data_batch_{i}.bin"] = b"".join(rows[(i - 1) * len(rows) // 5 : i * len(rows) // 5])
    return {f"cifar-10-batches-bin/{member}": data for member, data in members.items()}


def cifar_pickles(name, train, test):
    """The batches of the Python version by their names; `train` and `test` are (images, labels)."""

    def batch(images, labels):
        fields = {"labels": labels} if name == "cifar10" else {"fine_labels": labels, "coarse_labels": labels // 5}
        rows = images.transpose(0, 3, 1, 2).reshape(len(images), -1)
        return pickle.dumps({"data": rows} | {key: value.tolist() for key, value in fields.items()}, protocol=2)

    if name == "cifar100":
        return {"train": batch(*train), "test": batch(*test)}
    fifths = zip(*(np.array_split(array, 5) for array in train), strict=True)
    return {f"data_batch_{i}": batch(*fifth) for i, fifth in enumerate(fifths, 1)} | {"test_batch": batch(*test)}


def write_cifar(folder, name, train, test):
    archive = folder / f"cifar-{name.removeprefix('cifar')}-binary.tar.gz"
    return (write(archive, tar_bytes(cifar_members(name, train, test))),)


def write_svhn(folder, split, images, labels):
    """SVHN: the image axis comes last, and the digit 0 has label 10."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{split}_32x32.mat"
    y = np.where(labels == 0, 10, labels).astype(np.uint8)[:, None]
    savemat(path, {"X": images.transpose(1, 2, 3, 0), "y": y}, do_compression=True)
    return (path,)


def picture_members(name, images, suffix="jpeg"):
    """The files in one of ODIN's archives, not in order."""
    order = sorted(range(len(images)), key=str, reverse=True)
    return {f"{ODIN_FOLDERS[name]}/{i}.{suffix}": picture_bytes(images[i], suffix) for i in order}


def write_pictures(folder, name, images, suffix="jpeg"):
    archive = folder / f"{ODIN_FOLDERS[name].split('/')[0]}.tar.gz"
    return (write(archive, tar_bytes(picture_members(name, images, suffix))),)


def write_npz(folder, split, **arrays):
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(folder / f"{split}.npz", **arrays)
    return (folder / f"{split}.npz",)


def write_data_folder(folder, train=60, test=40, seed=0):
    """Lay out a PREDVAR_DATA folder with fashion_mnist, cifar10, cifar100, svhn and isun, and return it."""
    folder = Path(folder)

    def splits(name):
        return {"train": examples(name, train, 2 * seed), "test": examples(name, test, 2 * seed + 1)}

    for name, writer in (("fashion_mnist", write_idx), ("svhn", write_svhn)):
        for split, (images, labels) in splits(name).items():
            writer(folder / name, split, images, labels)
    for name in ("cifar10", "cifar100"):
        write_cifar(folder / name, name, **splits(name))
    write_pictures(folder / "isun", "isun", splits("isun")["test"][0])
    return folder
