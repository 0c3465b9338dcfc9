"""Settings and fixtures that all tests share."""

import os
from pathlib import Path

import numpy as np
import pytest

# No test may download, or read data from outside its own folder.
os.environ["PREDVAR_OFFLINE"] = "1"
os.environ.pop("PREDVAR_DATA", None)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("PJRT_NPROC", "1")


@pytest.fixture(autouse=True, scope="session")
def empty_cache(tmp_path_factory):
    os.environ["PREDVAR_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def oracles():
    return {path.stem: dict(np.load(path)) for path in (Path(__file__).parent / "oracles").glob("*.npz")}


@pytest.fixture
def rng():
    return np.random.default_rng(0)
