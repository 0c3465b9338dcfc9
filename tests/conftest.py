"""Settings and fixtures that all tests share."""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from filelock import FileLock
from official_files import write_data_folder
from project import QUICK, Project

# No test may download, or read data from outside its own folder.
os.environ["PREDVAR_OFFLINE"] = "1"
os.environ.pop("PREDVAR_DATA", None)
os.environ["HF_HUB_CACHE"] = str(Path(__file__).with_name("no weights"))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("PJRT_NPROC", "1")
# Hundreds of jobs import the package, and would each compile it.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_collection_modifyitems(items):
    for item in items:
        if {"built", "fresh"} & set(item.fixturenames):
            item.add_marker(pytest.mark.workflow)


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, worker_id):
    """A folder for all workers."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(autouse=True, scope="session")
def empty_cache(tmp_path_factory, common_folder):
    # Many tests' jobs compile the same programs.
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(common_folder / "compiled")
    os.environ["PREDVAR_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["KERAS_HOME"] = str(tmp_path_factory.mktemp("keras"))


@pytest.fixture(scope="session")
def oracles():
    return {path.stem: dict(np.load(path)) for path in (Path(__file__).parent / "oracles").glob("*.npz")}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def built(common_folder):
    """The quick preset, built once for all workers on small generated files in the official formats."""
    with FileLock(common_folder / "built.lock"):
        project = Project(common_folder / "built")
        if not project.root.exists():
            project.create()
            write_data_folder(project.data, train=400, test=300)
            (common_folder / "built.log").write_text(project.snakemake(*QUICK, check=False).stdout)
    project.log = (common_folder / "built.log").read_text()
    assert project.path("report.html").exists(), project.log
    return project


@pytest.fixture
def copy(built, tmp_path):
    """A copy of that build to change, in a folder with a space in its name and without `.snakemake/`."""
    return built.copy(tmp_path / "my copy")


@pytest.fixture
def fresh(tmp_path):
    """A checkout with nothing built, and no data but the embedded sets."""
    return Project(tmp_path / "fresh").create()


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """Empty folders in each place where data is looked for."""
    data, cache = tmp_path / "data", tmp_path / "cache"
    data.mkdir()
    monkeypatch.setenv("PREDVAR_DATA", str(data))
    monkeypatch.setenv("PREDVAR_CACHE", str(cache))
    monkeypatch.setenv("PREDVAR_OFFLINE", "1")
    monkeypatch.setenv("KERAS_HOME", str(tmp_path / "keras"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return SimpleNamespace(data=data, cache=cache, keras=tmp_path / "keras/datasets", here=tmp_path / "work/data")
