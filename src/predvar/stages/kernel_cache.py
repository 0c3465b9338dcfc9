"""Infinite-width kernels, computed once for a job, or once for all replicates that share their data."""

import hashlib
import os

import numpy as np
from filelock import FileLock

from predvar.kernels import infinite
from predvar.models.networks import Network
from predvar.stages.files import Workspace
from predvar.store import arrays
from predvar.store.folders import replacing

Pair = tuple[np.ndarray, np.ndarray]

MOST_BYTES = 2**27
"""A job keeps at most this much in memory."""


class KernelCache:
    """A stand-in for `infinite.kernels`, whose results have the same bits whoever computed them."""

    def __init__(self, workspace: Workspace) -> None:
        self.folder, self.code = workspace.shared, workspace.record.code
        self._kept: dict[str, Pair] = {}

    def __call__(self, net: Network, a: np.ndarray, b: np.ndarray) -> Pair:
        name = self._name(net, a, b)
        both = self._kept[name] if name in self._kept else self._computed(name, net, a, b)
        if sum(2 * ntk.nbytes for _, ntk in (*self._kept.values(), both)) <= MOST_BYTES:
            self._kept[name] = both
        return both

    def _name(self, net: Network, *inputs: np.ndarray) -> str:
        """The kernels do not depend on the width."""
        about = net.clone(width=1), self.code, os.environ.get("OMP_NUM_THREADS"), [x.shape for x in inputs]
        digest = hashlib.sha256(repr(about).encode())
        for x in inputs:
            digest.update(np.ascontiguousarray(x).data)
        return digest.hexdigest()

    def _computed(self, name: str, net: Network, a: np.ndarray, b: np.ndarray) -> Pair:
        if self.folder is None:
            return infinite.kernels(net, a, b)
        path = self.folder / name
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with replacing(path) as temporary:
                    arrays.save(temporary, {"kernels": infinite.kernels(net, a, b)})
        nngp, ntk = arrays.load(path)["kernels"]
        return nngp, ntk
