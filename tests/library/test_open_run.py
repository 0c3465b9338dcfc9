"""`predvar.open_run`, on a new run, on the published one, and on one made by a released version."""

import shutil
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from in_process import build, configure
from numpy.testing import assert_allclose, assert_array_equal
from project import ROOT
from releases import FORMAT_1
from sklearn.datasets import load_digits

import predvar
from predvar.store import arrays

OLD = FORMAT_1
TREES = {"name": "trees", "train": 9, "test": "all"}
SETTINGS = {
    "datasets": {
        "trees": {"train": "train.csv", "test": "test.csv", "target": "kind"},
        "far": {"test": "far.csv"},
        # Tested on its own training points, which the members fit exactly.
        "prices": {"train": "prices.csv", "test": "prices.csv", "target": "price"},
        "odd": {"test": "odd.csv"},
    },
    "ood_sgd": {
        "trees": {
            "data": TREES,
            "ood": ["far"],
            "network": {"kind": "mlp", "depth": 1},
            "width": 8,
            "members": 3,
            "constructions": ["plain", "c"],
            "sgd": {"epochs": 40, "batch": 9},
            "replicates": 2,
            "fresh_data": True,
            "sweep": {"data.standardise": ["none", "channel"]},
        }
    },
    "ood_width": {
        "prices": {
            "data": {"name": "prices", "train": "all", "test": "all"},
            "ood": ["odd"],
            "ridge": 0,
            "ensembles": {"mlp": {"network": {"depth": 1}, "widths": [32, 128], "members": 3}},
        },
        "pairs": {
            "data": TREES | {"train": 6},
            "ood": ["far"],
            "ensembles": {"mlp": {"network": {"depth": 1}, "widths": [32], "members": 3}},
            "sweep": {"data.classes": [[[0], [1]], [[0], [1, 2]]]},
        },
    },
}
SETTINGS["ood_width"]["ridged"] = SETTINGS["ood_width"]["prices"] | {
    "ridge": None,
    "ensembles": {"mlp": {"network": {"depth": 1}, "widths": [32], "members": 3}},
}
SETTINGS["ood_width"]["scored"] = SETTINGS["ood_width"]["ridged"] | {"keep_predictions": False}


def at_rows(file, rows):
    """A file's records by their line numbers. Line 1 is the header."""
    return pd.read_csv(file).iloc[np.asarray(rows, int) - 2]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("run")
    for file in OLD.glob("*.csv"):
        shutil.copy(file, root)
    inputs = pd.read_csv(OLD / "train.csv").drop(columns="kind").head(6)
    inputs.assign(price=5000.5 + 300 * inputs["a"]).to_csv(root / "prices.csv", index=False)
    (3 * inputs).to_csv(root / "odd.csv", index=False)
    build(root, configure(**SETTINGS))
    return root


@pytest.mark.long
def test_a_new_run(root, subtests, tmp_path):
    """One test, so that one worker builds the run."""
    run = predvar.open_run("mine", root)

    with subtests.test("replicates and sweeps are dimensions, which give the table's numbers"):
        test, far = run.predictions("ood_sgd_trees"), run.predictions("ood_sgd_trees", "far")
        assert far["sgd_c"].dims == ("ensemble", "replicate", "member", "point", "output")
        assert far["data.standardise"].values.tolist() == ["none", "channel"]
        assert "target" not in far.coords
        rows = run.table("ood_sgd_trees").query("metric == 'auroc' and model in ('sgd', 'sgd_c')")
        assert len(rows) == 4
        for row in rows.itertuples():
            pairs = zip(*(each[row.model].sel(ensemble=row.ensemble) for each in (test, far)), strict=True)
            aurocs = [predvar.detection(*pair).loc["auroc", "value"] for pair in pairs]
            assert np.mean(aurocs) == pytest.approx(row.value)
        assert_array_equal(test["target"], at_rows(root / "test.csv", test["row"])["kind"])

    with subtests.test("regression is in the targets' own units"):
        prices = run.predictions("ood_width_prices")
        assert prices["lin"].dims == ("width", "member", "point", "output")
        assert prices["width"].values.tolist() == [32, 128]
        source = at_rows(root / "prices.csv", prices["row"])["price"].to_numpy()
        assert_allclose(prices["target"][:, 0], source)
        for model in ("lin", "lin_a", "lin_c"):
            assert_allclose(prices[model], np.broadcast_to(source[:, None], prices[model].shape), rtol=1e-6)
        assert_allclose(prices["lin_i"], 0, atol=1e-3)

    with subtests.test("ensembles that are tested on different points have their own rows"):
        pairs = run.predictions("ood_width_pairs")
        for index, kinds in enumerate([{"elm", "oak"}, {"elm", "oak", "yew"}]):
            own = pairs.isel(ensemble=index).dropna("output", how="all").dropna("point")
            assert set(own["target"].values) == kinds
            assert_array_equal(own["target"], at_rows(root / "test.csv", own["row"])["kind"])

    with subtests.test("an own set gets the ridge that the library chooses, unless it is set"):
        assert set(run.table("ood_width_prices")["ridge"]) == {0}
        ridged = run.predictions("ood_width_ridged")
        table = at_rows(root / "prices.csv", ridged["row"])
        x, y = ((part - part.mean()) / part.std(ddof=0) for part in (table.drop(columns="price"), table["price"]))
        expected = predvar.decompose(predvar.MLP(32, 1), x[sorted(x)], y, x[sorted(x)], members=3, ridge="auto")
        assert run.table("ood_width_ridged")["ridge"].unique().tolist() == pytest.approx([expected.ridge])
        found = ridged["lin_c"].var("member", ddof=1)[:, 0] / table["price"].var(ddof=0)
        assert_allclose(found, expected["lin_c"], rtol=1e-4)

    with subtests.test("keeping the predictions after all trains nothing"):
        with pytest.raises(predvar.PredvarError, match="`keep_predictions: true`"):
            run.predictions("ood_width_scored")
        keeping = deepcopy(SETTINGS)
        keeping["ood_width"]["scored"]["keep_predictions"] = True
        assert build(root, configure(**keeping)) == ["scores/ood_width_scored/mlp.npz", "tables/ood_width_scored.csv"]
        assert run.predictions("ood_width_scored").equals(ridged)

    with subtests.test("a table that the workflow has not drawn has a figure, but no claims"):
        assert run.figure("ood_sgd_trees").axes
        with pytest.raises(predvar.PredvarError, match="no claims yet"):
            _ = run.claims


@pytest.mark.parametrize(
    ("name", "models"),
    [("ood_sgd_trees", ["sgd", "sgd_a", "sgd_c"]), ("ood_trained_trees", ["gd", "gd_a", "gd_c"])],
)
def test_a_released_run_has_labelled_predictions_that_give_its_table(name, models):
    run = predvar.open_run("old", OLD)
    test, far = run.predictions(name), run.predictions(name, "far")
    table = run.table(name).set_index(["model", "set", "metric"])["value"]
    assert_array_equal(test["target"], at_rows(OLD / "test.csv", test["row"])["kind"])
    stored = arrays.load(OLD / "results/old/data/far.test.like-trees.npz")["x"]
    assert_array_equal(at_rows(OLD / "far.csv", far["row"]).drop(columns="kind"), stored)
    for model in models:
        assert test[model].dims == ("member", "point", "output")
        found = predvar.detection(test[model], far[model]).loc[["auroc", "fpr95"], "value"]
        assert_allclose(found, [table[model, "far", "auroc"], table[model, "far", "fpr95"]])
        right = test[model].mean("member").idxmax("output") == test["target"]
        assert right.mean() == pytest.approx(table[model, "test", "accuracy"])
        compared = predvar.differences(dict.fromkeys("ab", (test[model], far[model])), test["target"])
        assert compared.loc[("a", "accuracy"), "value"] == pytest.approx(table[model, "test", "accuracy"])


def test_a_released_toy_has_its_places_in_the_plane():
    run = predvar.open_run("old", OLD)
    predictions = run.predictions("toy_variance")
    variance = predictions["lin_c"].var("member", ddof=1).mean("output").to_dataframe()
    rows = run.table("toy_variance").query("model == 'lin_c'")
    both = rows.round({"x1": 6, "x2": 6}).merge(variance.round({"x1": 6, "x2": 6}), on=["x1", "x2"])
    assert len(both) == 25
    assert_allclose(both["lin_c"], both["value"], rtol=1e-6)


@pytest.mark.long
def test_a_released_run_has_claims_and_figures():
    run = predvar.open_run("old", str(OLD))
    stored = pd.read_csv(OLD / "results/old/claims.csv")
    assert run.claims[stored.columns].equals(stored)
    assert len(run.experiments) == 4
    for name in run.experiments:
        assert run.figure(name).axes


def test_without_its_raw_data_a_released_run_lacks_only_the_rows(tmp_path):
    folder = shutil.copytree(OLD, tmp_path / "copy")
    (folder / "test.csv").unlink()
    with pytest.warns(UserWarning, match="no `row`"):
        predictions = predvar.open_run("old", folder).predictions("ood_width_trees")
    assert "row" not in predictions.coords and "target" in predictions.coords


@pytest.mark.parametrize(
    "key", ["tables/ood_sgd_trees.csv", "predict/ood_sgd_trees/test.npz", "data/trees.test.like-trees.npz"]
)
def test_a_changed_file_is_refused(tmp_path, key):
    folder = shutil.copytree(OLD, tmp_path / "copy")
    with (folder / "results/old" / key).open("ab") as file:
        file.write(b"\n")
    with pytest.raises(predvar.PredvarError, match=f"{key}: .*predvar audit"):
        predvar.open_run("old", folder).predictions("ood_sgd_trees")


def test_the_published_run_has_every_table_and_says_why_it_has_no_predictions():
    run = predvar.open_run("reference", ROOT)
    for name in run.experiments:
        assert run.table(name)["value"].dtype == float
    for name in ("ood_sgd_mnist", "toy_trained"):
        with pytest.raises(predvar.PredvarError, match="keeps no predictions"):
            run.predictions(name)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: predvar.open_run("olde", OLD), "the nearest is 'old'"),
        (lambda: predvar.open_run("old", OLD / "figures"), "there is no run 'old'"),
        (lambda: predvar.open_run("old", OLD).table("toy_varience"), "the nearest is 'toy_variance'"),
        (lambda: predvar.open_run("old", OLD).figure("sgd"), "the nearest is 'ood_sgd_trees'"),
        (lambda: predvar.open_run("old", OLD).predictions("ood_sgd_trees", "fat"), "the nearest is 'far'"),
    ],
)
def test_a_wrong_name_is_met_with_the_nearest(call, message):
    with pytest.raises(predvar.PredvarError, match=message):
        call()


def test_built_in_sets_have_their_indices_and_labels(built):
    run = predvar.open_run("quick", built.root)
    digits = run.predictions("ood_trained_mnist", "digits")
    assert digits["gd"].dims[0] == "ensemble" and "width" not in digits.dims
    assert_array_equal(digits["target"], load_digits().target[digits["row"]])

    # With one replicate, `detection` gives the pipeline's intervals too.
    test, digits = (run.predictions("ood_sgd_mnist", points)["sgd_c"] for points in ("test", "digits"))
    table = run.table("ood_sgd_mnist").query("model == 'sgd_c' and set == 'digits'").set_index("metric")
    found = predvar.detection(test, digits).loc[["auroc", "fpr95"]]
    assert_allclose(found, table.loc[found.index, found.columns], atol=1e-3)

    for name in run.experiments:
        predictions = run.predictions(name)
        assert all(values.dims[-3:] == ("member", "point", "output") for values in predictions.values())


def test_the_conclusions_sum_up_the_claims_and_a_changed_file_is_refused(tmp_path):
    shutil.copytree(ROOT / "results/reference-study", tmp_path / "results/copy", ignore=shutil.ignore_patterns("*.npz"))
    run = predvar.open_run("copy", tmp_path)
    helps = run.conclusions.query("claim == 'removal_helps'")
    assert helps["rows"].sum() == run.claims["claim"].eq("removal_helps").sum() > 0
    with (tmp_path / "results/copy/conclusions.csv").open("a") as file:
        file.write("\n")
    with pytest.raises(predvar.PredvarError, match="differs from its record"):
        run.conclusions  # noqa: B018
