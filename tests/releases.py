"""The runs that released versions made, unpacked from their archives once in each process."""

import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

_folder = TemporaryDirectory(prefix="predvar-released-")


def _unpacked(version):
    for path in Path(__file__).parent.glob(f"released/format-{version}*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(_folder.name, filter="data")
    return Path(_folder.name).resolve() / f"format-{version}"


FORMAT_1, FORMAT_2, FORMAT_3 = map(_unpacked, (1, 2, 3))
