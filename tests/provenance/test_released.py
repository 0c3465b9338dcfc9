"""What users made with a released version, and the programs that they wrote against it."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from in_process import build, out_of_date
from numpy.testing import assert_allclose
from project import ROOT
from releases import FORMAT_1, FORMAT_2, FORMAT_3

import predvar
from predvar.cli import main
from predvar.pipeline.config import runs
from predvar.pipeline.config.reading import read_overrides
from predvar.store import arrays, lineage, prepared
from predvar.store.folders import RunFolder
from predvar.store.packing import PRECISION

OLD, NEWER = FORMAT_1, FORMAT_2
COMMITS = {OLD: "0eaf85c", NEWER: "27613bd", FORMAT_3: "e3bdd93"}
each_release = pytest.mark.parametrize("root", COMMITS, ids=COMMITS.values())


@pytest.fixture
def short_training(monkeypatch):
    """Allows the old runs' trainings of a few steps, which end no better than a constant."""
    monkeypatch.setattr("predvar.stages.trainers.checkpoints.LEARNED", float("inf"))


def audit(capsys, folder, run="old"):
    main(["audit", "--json", "--run", run, "--directory", str(folder)])
    return json.loads(capsys.readouterr().out)


@each_release
def test_an_old_run_is_stale_and_not_damaged(capsys, root):
    states = {finding["path"]: finding["state"] for finding in audit(capsys, root)["findings"]}
    assert "damaged" not in states.values()
    assert {states[path.relative_to(root).as_posix()] for path in root.glob("figures/old/*.png")} == {"stale"}


@each_release
@pytest.mark.long
def test_an_old_run_opens_and_draws_whole(root, tmp_path):
    run = predvar.open_run("old", root)
    assert run.experiments == sorted(path.stem for path in root.glob("figures/old/*.png"))
    for name in run.experiments:
        assert len(run.table(name)) == len(pd.read_csv(root / f"results/old/tables/{name}.csv"))
        assert all(values.dims[-3:] == ("member", "point", "output") for values in run.predictions(name).values())
        assert main(["draw", name, "--out", str(tmp_path / "figure.png"), "--directory", str(root)]) == 0
        assert COMMITS[root] in lineage.describe(lineage.of_file(tmp_path / "figure.png"))


@pytest.mark.parametrize(("root", "others", "caution"), [(OLD, [], ""), (NEWER, ["flow"], "unconverged members")])
def test_old_claims_gain_the_columns_that_were_prose(root, others, caution):
    claims = predvar.open_run("old", root).claims
    assert claims["estimate"].equals(pd.read_csv(root / "results/old/claims.csv")["estimate"])
    row = claims.query("claim == 'removal_helps'").iloc[0]
    expected = ["AUROC of gd_a minus gd", "ood_trained_trees", "mlp", "momentum", caution]
    assert row[["statistic", "experiment", "ensemble", "training", "caution"]].tolist() == expected
    assert set(claims["training"]) == {"linear", "momentum", "sgd_cross_entropy", *others}


@pytest.mark.parametrize("root", [NEWER, FORMAT_3], ids=["27613bd", "e3bdd93"])
@pytest.mark.long
def test_an_old_publication_is_intact_and_verifies_and_draws(root, tmp_path, capsys):
    assert audit(capsys, root, "reference-old")["ok"]
    assert main(["verify", "--run", "reference-old", "--sample", "0", "--directory", str(root)]) == 0
    drawn = ["draw", "ood_trained_trees", "--out", str(tmp_path / "table.md")]
    assert main([*drawn, "--run", "reference-old", "--directory", str(root)]) == 0
    assert "`gd_c`" in (tmp_path / "table.md").read_text()


@pytest.mark.long
def test_old_scores_and_predictions_are_those_that_a_rebuild_gives(tmp_path, short_training):
    shutil.copytree(FORMAT_3, tmp_path, dirs_exist_ok=True)
    build(tmp_path, runs.stored(RunFolder("old", tmp_path)))
    old, new = (predvar.open_run("old", root) for root in (FORMAT_3, tmp_path))
    for name in old.experiments:
        # Trained weights are stored in float32.
        before = old.predictions(name)
        xr.testing.assert_allclose(new.predictions(name)[list(before)], before, rtol=1e-6, atol=1e-6)
        if name.startswith(("ood", "ladder")):
            xr.testing.assert_allclose(new.scores(name), old.scores(name), rtol=2 * PRECISION)
            labels = list(old.table(name).loc[:, :"value"])[:-1]
            assert len(old.table(name).merge(new.table(name), on=labels)) == len(old.table(name))


def test_stored_settings_keep_the_defaults_of_their_day(tmp_path):
    stored = OLD / "results/old/config.yaml"
    as_a_file = runs.resolve(read_overrides([stored], []), from_file=True, root=tmp_path)
    for config in (runs.stored(RunFolder("old", OLD)), as_a_file):
        assert config.toy_variance.data == "star"
        assert config.ood_trained["trees"].descent.method == "momentum"
        assert config.ood_sgd["trees"].sgd.precision == "float32"
    scaled = runs.stored(RunFolder("old", NEWER)).width_scaling["trees"].ensembles
    assert {name: each.network.depth for name, each in scaled.items()} == {"mlp": 1, "deep": 2}


def test_damage_to_an_old_run_is_still_found(tmp_path, capsys):
    folder = shutil.copytree(OLD, tmp_path / "copy")
    (folder / "results/old/claims.csv").write_text("edited")
    damaged = [finding["path"] for finding in audit(capsys, folder)["findings"] if finding["state"] == "damaged"]
    assert damaged == ["results/old/claims.csv"]


@pytest.mark.parametrize(
    "file", ["figures/old/ood_sgd_trees.png", "figures/old/ood_width_trees.pdf", "results/old/claims.csv"]
)
@each_release
def test_an_old_output_traces_to_its_raw_data(capsys, root, file):
    assert main(["trace", str(root / file), "--full"]) == 0
    output = capsys.readouterr().out
    assert f"commit {COMMITS[root]}" in output
    assert "train.csv  sha256" in output


def test_old_arrays_open():
    assert prepared.load(OLD / "results/old/data/trees.train.npz").layout.classes == ("elm", "oak", "yew")
    stored = arrays.load(OLD / "results/old/predict/ood_trained_trees/far.npz", "ensembles/mlp")
    assert stored["predictions"]["gd_c"].shape == (3, 12, 3)


@each_release
@pytest.mark.long
def test_an_old_run_rebuilds_from_its_stored_settings_to_the_same_values(root, tmp_path, short_training):
    shutil.copytree(root, tmp_path, dirs_exist_ok=True)
    config = runs.stored(RunFolder("old", tmp_path))
    tables = sorted(root.glob("results/old/tables/*.csv"))
    assert {f"tables/{path.name}" for path in tables} <= out_of_date(tmp_path, config).keys()
    build(tmp_path, config)
    for path in tables:
        old = pd.read_csv(path)
        both = old.merge(pd.read_csv(tmp_path / path.relative_to(root)), on=list(old.loc[:, :"value"])[:-1])
        assert len(both) == len(old)
        # A quantile of the scores has the precision of a stored score.
        rtol = np.where(both.get("metric", pd.Series("")).str.startswith("score_"), PRECISION, 1e-6)
        assert np.isclose(both["value_y"], both["value_x"], rtol=rtol, atol=1e-12).all(), path.name


@pytest.mark.long
def test_the_released_functions_give_the_released_numbers():
    from predvar import CNN, MLP, PredvarError, decompose, infinite_kernels

    released = np.load(OLD / "library.npz")
    x, y = released["x"], released["y"]
    for name, net in {"mlp": MLP(16, 2, 1, "erf", 1.2, 0.5), "cnn": CNN(width=8, stride=2)}.items():
        assert_allclose(infinite_kernels(net, x1=x, x2=x[:4]), released[f"{name}_kernels"])
        result = decompose(net, x[:4], y, x[4:], 5, 1, reference_draws=2, ridge=0, progress=False)
        for variable in ("mean", "lin", "lin_c_se", "v_res"):
            assert_allclose(result[variable], released[f"{name}_{variable}"], rtol=1e-7)
    assert predvar.PredvarError is PredvarError


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_clone_with_windows_line_ends_holds_the_recorded_bytes(tmp_path, capsys):
    subprocess.run(["git", "clone", "--quiet", "--config", "core.autocrlf=true", ROOT, tmp_path], check=True)
    findings = audit(capsys, tmp_path, "reference")["findings"]
    assert findings
    assert not [f for f in findings if f["state"] == "damaged"]
