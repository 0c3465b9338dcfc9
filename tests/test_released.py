"""What users made with a released version, and the programs that they wrote against it."""

import json
import shlex
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from project import ROOT

import predvar
from predvar.cli import main
from predvar.stages import pools
from predvar.store import arrays

OLD = ROOT / "tests/released/format-1"


def audit(capsys, folder, run="old"):
    main(["audit", "--json", "--run", run, "--directory", str(folder)])
    return json.loads(capsys.readouterr().out)


def test_an_old_run_is_stale_and_not_damaged(capsys):
    findings = audit(capsys, OLD)["findings"]
    assert {finding["state"] for finding in findings} == {"stale"}
    assert "earlier version" in {f["path"]: f["reason"] for f in findings}["figures/old/toy_variance.png"]


def test_damage_to_an_old_run_is_still_found(tmp_path, capsys):
    folder = shutil.copytree(OLD, tmp_path / "copy")
    (folder / "results/old/claims.csv").write_text("edited")
    damaged = [finding["path"] for finding in audit(capsys, folder)["findings"] if finding["state"] == "damaged"]
    assert damaged == ["results/old/claims.csv"]


@pytest.mark.parametrize(
    "file", ["figures/old/ood_sgd_trees.png", "figures/old/ood_width_trees.pdf", "results/old/claims.csv"]
)
def test_an_old_output_traces_to_its_raw_data(capsys, file):
    assert main(["trace", str(OLD / file)]) == 0
    output = capsys.readouterr().out
    assert "commit 0eaf85c" in output
    assert "train.csv  sha256" in output


def test_old_arrays_open():
    assert pools.load(OLD / "results/old/data/trees.train.npz").layout.classes == ("elm", "oak", "yew")
    stored = arrays.load(OLD / "results/old/predict/ood_trained_trees/far.npz", "ensembles/mlp")
    assert stored["predictions"]["gd_c"].shape == (3, 12, 3)


def test_an_old_run_rebuilds_to_the_same_values(fresh):
    shutil.copytree(OLD, fresh.root, dirs_exist_ok=True)
    assert "tables/ood_sgd_trees.csv" in fresh.scheduled("--configfile", "old.yaml")
    fresh.run(*shlex.split(fresh.audit()["mend"]))
    assert fresh.audit()["ok"]
    block = "results/old/train/ood_trained_trees/mlp/h32/members-0-2.npz"
    before, after = (np.load(root / block) for root in (OLD, fresh.root))
    assert {name: before[name].shape for name in before} == {name: after[name].shape for name in after}
    for path in OLD.glob("results/old/tables/*.csv"):
        old = pd.read_csv(path)
        names = list(old.columns[: old.columns.get_loc("value")])
        both = old.merge(fresh.table(path.stem, "old"), on=names)
        assert len(both) == len(old)
        assert_allclose(both["value_y"], both["value_x"], rtol=1e-6, atol=1e-12)


@pytest.mark.long
def test_the_released_functions_give_the_released_numbers():
    from predvar import CNN, MLP, PredvarError, decompose, infinite_kernels

    released = np.load(OLD / "library.npz")
    x, y = released["x"], released["y"]
    for name, net in {"mlp": MLP(16, 2, 1, "erf", 1.2, 0.5), "cnn": CNN(width=8, stride=2)}.items():
        assert_allclose(infinite_kernels(net, x1=x, x2=x[:4]), released[f"{name}_kernels"])
        result = decompose(net, x[:4], y, x[4:], 5, 1, reference_draws=2, progress=False)
        for variable in ("mean", "lin", "lin_c_se", "v_res"):
            assert_allclose(result[variable], released[f"{name}_{variable}"], rtol=1e-7)
    assert predvar.PredvarError is PredvarError


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_clone_with_windows_line_ends_holds_the_recorded_bytes(tmp_path, capsys):
    subprocess.run(["git", "clone", "--quiet", "--config", "core.autocrlf=true", ROOT, tmp_path], check=True)
    for folder, run in ((tmp_path, "reference"), (tmp_path / OLD.relative_to(ROOT), "old")):
        findings = audit(capsys, folder, run)["findings"]
        assert findings
        assert not [f for f in findings if f["state"] == "damaged" or "raw data changed" in f["reason"]]
