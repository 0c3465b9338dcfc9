"""What follows from the infinite-width kernel alone, computed once for the replicates that share their data."""

import hashlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from filelock import FileLock

from predvar.models.networks import Network
from predvar.stages.task import Task
from predvar.store import arrays
from predvar.store.folders import replacing


def once(task: Task, function: Callable[..., Any], net: Network, *inputs: np.ndarray) -> Any:
    """`function(net, *inputs)`, which must not depend on the width. It has the same bits whoever computed it."""
    if task.shared is None:
        return function(net, *inputs)
    about = function.__name__, net.clone(width=1), task.record.code, os.environ.get("OMP_NUM_THREADS")
    name = hashlib.sha256(repr((about, [x.shape for x in inputs])).encode())
    for x in inputs:
        name.update(np.ascontiguousarray(x).data)
    path = task.shared / name.hexdigest()
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            with replacing(path) as temporary:
                arrays.save(temporary, {"result": function(net, *inputs)})
    return arrays.load(path)["result"]
