"""Kept scores are found by construction, so a run that extends a published one trains only what is new."""

import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from in_process import build, configure, out_of_date
from project import ROOT
from releases import FORMAT_1

import predvar
from predvar.audit.publish import publish
from predvar.pipeline.config import runs
from predvar.store.folders import RunFolder

pytestmark = pytest.mark.long
TABLE = "tables/ood_trained_trees.csv"


def settings(constructions, baselines, **more):
    entry = {
        "data": {"name": "trees", "train": 6, "test": "all"},
        "ood": ["far"],
        "constructions": constructions,
        "baselines": baselines,
        "ensembles": {"mlp": {"network": {"depth": 1}, "width": 32, "members": 4}},
    }
    sets = {"trees": {"train": "train.csv", "test": "test.csv", "target": "kind"}, "far": {"test": "far.csv"}}
    return configure(
        plot={"dpi": 30}, datasets=sets, ood_trained={"trees": entry}, experiments=["ood_trained_trees"], **more
    )


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    root = tmp_path_factory.mktemp("published")
    for file in FORMAT_1.glob("*.csv"):
        shutil.copy(file, root)
    build(root, settings(["plain", "c"], ["norm"]), without=())
    with chdir(root):
        publish(RunFolder("mine"))
    shutil.rmtree(root / "results/mine")
    return root


def trainings(jobs):
    return [job.spec.training.constructions for job in jobs.values() if job.stage == "train"]


@pytest.mark.parametrize(
    ("constructions", "baselines", "trained"),
    [
        (["plain", "c", "unpaired"], ["norm"], [("unpaired",)]),
        (["plain", "c"], ["norm", "nearest", "limit"], []),
        (["plain", "c"], ["norm", "max_output"], [("plain",)]),
        (["plain"], [], []),
    ],
)
def test_an_extended_run_trains_only_what_is_new_and_gives_the_table_of_one_build(
    published, tmp_path, constructions, baselines, trained
):
    root = shutil.copytree(published, tmp_path / "clone")
    extended = settings(constructions, baselines, reuse="reference-mine")
    assert trainings(out_of_date(root, extended)) == trained
    build(root, extended)
    assert not out_of_date(root, extended)
    build(root, settings(constructions, baselines, run="whole"))
    tables = [pd.read_csv(root / "results" / run / TABLE) for run in ("mine", "whole")]
    pd.testing.assert_frame_equal(*(table.set_index(["model", "set", "metric"]).sort_index() for table in tables))


def test_the_variance_ratio_and_the_lead_over_the_control_follow_from_the_scores(published, tmp_path):
    root = shutil.copytree(published, tmp_path / "clone")
    build(root, settings(["plain", "c", "unpaired"], []), without=("plot", "report"))
    run = predvar.open_run("mine", root)
    scores, table = run.scores("ood_trained_trees"), run.table("ood_trained_trees").set_index(["model", "metric"])
    ratio = table.loc["gd_c", "variance_ratio"]
    on_test = scores.sel(set="test").mean()
    assert ratio["low"].item() < ratio["value"].item() < ratio["high"].item()
    assert ratio["value"].item() == pytest.approx(float(on_test["gd_c"] / on_test["gd"]))

    def auroc(model):
        near, far = (scores[model].sel(set=key).squeeze().dropna("point").values for key in ("test", "far"))
        return np.mean(far[:, None] > near)

    claims = run.claims.set_index("claim")
    assert claims.loc["beats_control", "estimate"] == pytest.approx(auroc("gd_c") - auroc("gd_unpaired"), abs=1e-4)
    assert claims["origin"].to_dict() == {
        "removal_helps": "paper",
        "accuracy_changes": "paper",
        "beats_control": "ours",
    }


@pytest.mark.parametrize(("added", "trained"), [([], set()), (["prior"], {("prior",)})])
def test_the_published_study_is_reused_whole_and_a_new_construction_is_trained_alone(tmp_path, added, trained):
    (tmp_path / "results").mkdir()
    (tmp_path / "results/reference-study").symlink_to(ROOT / "results/reference-study")
    study = runs.preset("study") | {"run": "mine", "reuse": "reference-study"}
    entry = study["ood_sgd"]["mnist"]
    study["ood_sgd"] = study["ood_sgd"] | {"mnist": entry | {"constructions": entry["constructions"] + added}}
    assert set(trainings(out_of_date(tmp_path, runs.validate(study)))) == trained
