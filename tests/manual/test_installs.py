"""Slow checks that install the package afresh: `make test-all`. They need a package index."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest
from project import ROOT

pytestmark = pytest.mark.slow
UV = ROOT / ".tools/uv/bin/uv"
INSTALL = ("pip", "install", "--compile-bytecode")


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_builds_quick(predvar, folder):
    folder.mkdir()
    run(predvar, "run", "--config", "preset=quick", cwd=folder)
    drawn = {figure.stem for figure in folder.glob("figures/quick/*.png")}
    assert drawn == {table.stem for table in folder.glob("results/quick/tables/*.csv")} > {"toy_variance"}
    assert json.loads(run(predvar, "audit", "--json", cwd=folder))["intact"] > 50


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_builds_in_an_empty_folder(tmp_path, source):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(UV, "build", "--out-dir", tmp_path / "dist", cwd=ROOT)
        (requirement,) = tmp_path.glob("dist/*.whl")
    run(UV, "venv", "--python", ROOT / ".venv", "env", cwd=tmp_path)
    run(UV, *INSTALL, "--python", "env", requirement, cwd=tmp_path)
    assert_builds_quick(tmp_path / "env/bin/predvar", tmp_path / "empty folder")
    record = json.loads((tmp_path / "empty folder/results/quick/records/claims.csv.json").read_text())
    assert record["git"]["commit"] == (run("git", "rev-parse", "HEAD", cwd=ROOT).strip() if source == "git" else None)


def test_the_tests_pass_on_python_3_13_with_the_newest_jax_and_flax(tmp_path):
    run(UV, "venv", "--python", os.environ.get("PYTHON313", "3.13"), "env", cwd=tmp_path)
    run(UV, *INSTALL, "--no-config", "--python", "env", "-e", ROOT, "pytest", "pytest-xdist", cwd=tmp_path)
    python = tmp_path / "env/bin/python"
    print(run(python, "-c", "import jax, flax; print(jax.__version__, flax.__version__)", cwd=tmp_path))
    print(run(python, "-m", "pytest", "-q", "-n", "2", f"--basetemp={tmp_path / 'tests'}", cwd=ROOT)[-100:])

    digests = (
        "from predvar.store.code import PACKAGE, _parse;"
        "print([_parse(file, words)[0] for file in sorted(PACKAGE.rglob('*.py')) for words in (True, False)])"
    )
    assert run(python, "-c", digests, cwd=tmp_path) == run(ROOT / ".venv/bin/python", "-c", digests, cwd=tmp_path)


def test_the_fast_tests_pass_at_the_lowest_versions(tmp_path):
    """Each bound is pinned, since uv's `lowest-direct` passes in silence over one that other packages rule out."""
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert all(">=" in requirement for requirement in needed)
    lowest = [requirement.replace(">=", "==") for requirement in needed]
    run(UV, "venv", "--python", ROOT / ".venv", "env", cwd=tmp_path)
    run(UV, *INSTALL, "--no-config", "--python", "env", "-e", ROOT, *lowest, "pytest", "pytest-xdist", cwd=tmp_path)
    pytest_there = (tmp_path / "env/bin/python", "-m", "pytest", "-q", f"--basetemp={tmp_path / 'tests'}")
    print(run(*pytest_there, "-n", "2", "-m", "not (slow or workflow or long)", cwd=ROOT)[-100:])
    # The fast tests never start Snakemake.
    assert_builds_quick(tmp_path / "env/bin/predvar", tmp_path / "work")


def test_the_conda_environments_follow_the_lock():
    code = "import generate; print(*map(generate.environment, generate.EXTRAS), sep='', end='')"
    expected = run(ROOT / ".venv/bin/python", "-c", code, cwd=ROOT / "envs")
    assert expected == "".join((ROOT / f"envs/{name}.yaml").read_text() for name in ("cpu", "cuda"))


def test_the_conda_environment_runs_quick(tmp_path):
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda is None:
        pytest.skip("needs micromamba, mamba or conda")
    run(conda, "env", "create", "--yes", "--prefix", tmp_path / "env", "--file", "envs/cpu.yaml", cwd=ROOT)
    assert_builds_quick(tmp_path / "env/bin/predvar", tmp_path / "work")
