"""Replicates, sweeps, rivals and ensemble sizes: their plans, and the quick preset's tables against its predictions."""

import re

import numpy as np
import pandas as pd
import pytest
from project import QUICK
from sklearn.metrics import roc_auc_score

import predvar
from predvar.analysis.predictions import by_name
from predvar.errors import PredvarError
from predvar.experiments.ensemble_size.table import pooled
from predvar.pipeline.config import runs
from predvar.pipeline.plan import Plan
from predvar.store import predictions
from predvar.store.folders import RunFolder
from predvar.store.packing import PRECISION

TIES = 1 / 50**2 + 1e-12
"""Storing scores in two bytes may tie a pair or two of the 50 x 50. Two ties reach the bound, up to rounding."""


def trainings(folder, **settings):
    config = runs.resolve({"preset": "quick", "run": "mine", "ood_sgd": {"mnist": settings}})
    jobs = Plan(config, RunFolder("mine", folder), lambda job: True).of_experiment("ood_sgd_mnist")
    return {key.split("/")[2]: job.spec for key, job in jobs.items() if job.stage == "train"}


def test_more_replicates_leave_the_first_ones_as_they_are(tmp_path):
    one, three = (trainings(tmp_path, replicates=count, fresh_data=True) for count in (1, 3))
    assert list(three) == ["cnn", "cnn.r1", "cnn.r2"]
    assert three["cnn"] == one["cnn"] == trainings(tmp_path, replicates=1, fresh_data=False)["cnn"]
    assert one["cnn"].seed == 0
    assert len({spec.seed for spec in three.values()}) == 3
    assert [spec.data.skip for spec in three.values()] == [0, 200, 400]
    assert {spec.data.skip for spec in trainings(tmp_path, replicates=3, fresh_data=False).values()} == {0}


def test_a_sweep_makes_each_combination_and_another_value_leaves_the_rest(tmp_path):
    sweep = {"sgd.learning_rate": [0.1], "data.standardise": ["channel", "image"]}
    two = trainings(tmp_path, replicates=1, sweep=sweep)
    four = trainings(tmp_path, replicates=1, sweep=sweep | {"sgd.learning_rate": [0.1, 0.2]})
    assert two.items() <= four.items()
    assert [(spec.training.sgd.learning_rate, spec.data.standardise) for spec in four.values()] == [
        *((0.1, "channel"), (0.1, "image"), (0.2, "channel"), (0.2, "image"))
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sweep": {"sgd.epoch": [1]}}, "the nearest is 'sgd.epochs'"),
        ({"sweep": {"data.test": [1, 2]}}, "all ensembles share data.test"),
        ({"sweep": {"width": [8, -1]}}, "with {'width': -1}"),
        ({"sweep": {"width": [8, 8]}}, "would both be named"),
        ({"constructions": ["a", "c"]}, "should hold `plain`"),
    ],
)
def test_a_faulty_sweep_is_refused(tmp_path, settings, message):
    with pytest.raises(PredvarError, match=message):
        trainings(tmp_path, **settings)


def auroc(built, ensembles, model, members=None):
    """With the variance pooled over `ensembles`, by scikit-learn from the stored predictions."""
    scores = []
    for name in ("test", "svhn"):
        files = (built.path(f"predict/ood_trained_cifar10/{each}/members.npz") for each in ensembles)
        stored = (by_name(predictions.load(file, f"sets/{name}", [64])[0]) for file in files)
        variances = [each[model][:members].var(axis=0).mean(axis=-1) for each in stored]
        scores.append(np.mean(variances, axis=0))
    return roc_auc_score(np.arange(2 * len(scores[0])) >= len(scores[0]), np.concatenate(scores))


def test_a_metric_is_its_mean_over_replicates_and_a_sweep_has_its_column(built):
    table = built.table("ood_trained_cifar10").query("ensemble == 'mlp-image' and set == 'svhn'")
    assert set(table["data.standardise"]) == {"image"}
    assert {"gd_prior", "gp", "norm"} < set(table["model"])
    found = table.set_index(["model", "metric"])["value"]
    plain, kernel = (np.mean([auroc(built, [r], m) for r in ("mlp-image", "mlp-image.r1")]) for m in ("gd", "gd_c"))
    assert found["gd", "auroc"] == pytest.approx(plain, abs=TIES)
    assert found["gd_c", "auroc_difference"] == pytest.approx(kernel - plain, abs=TIES)


def test_ensemble_size_takes_first_members_and_then_pools_replicates(built):
    table = built.table("ensemble_size_cifar10").query("ensemble == 'mlp-image' and set == 'svhn' and model == 'gd_a'")
    both = ("mlp-image", "mlp-image.r1")
    expected = {size: np.mean([auroc(built, [each], "gd_a", size) for each in both]) for size in (3, 4)}
    assert dict(zip(table["size"], table["value"], strict=True)) == pytest.approx(
        expected | {8: auroc(built, both, "gd_a")}, abs=TIES
    )
    assert not built.path("train/ensemble_size_cifar10").exists()


def test_only_comparisons_have_outcomes_and_baselines_have_no_claims(built):
    claims = pd.read_csv(built.path("claims.csv"))
    compared = claims["claim"].isin(["sources_differ", "removal_helps", "accuracy_changes", "beats_control"])
    assert (claims["outcome"].notna() == compared).all()
    assert not claims["statistic"].str.contains("prior|entropy|gp").any()
    assert "entropy" in set(built.table("ood_sgd_mnist")["model"])


def test_scores_are_the_variances_of_the_predictions_for_every_replicate_model_and_set(built):
    run = predvar.open_run("quick", built.root)
    scores = run.scores("ood_trained_cifar10")
    assert scores["gd_c"].dims == ("ensemble", "replicate", "set", "point")
    for points in scores["set"].values:
        variances = run.predictions("ood_trained_cifar10", points).var("member", ddof=1).mean("output")
        for model in variances:
            np.testing.assert_allclose(scores[model].sel(set=points), variances[model], rtol=PRECISION)
    assert run.scores("ood_width_mnist")["lin_i"].dims == ("ensemble", "replicate", "width", "set", "point")
    with pytest.raises(PredvarError, match="only OOD experiments keep them"):
        run.scores("toy_gap")


def test_leaving_a_replicate_out_of_a_pool_keeps_the_ties_of_the_rest():
    varied, tied = np.random.default_rng(0).lognormal(size=200), np.full(200, 0.1)
    score = pooled(np.stack([varied, tied]))
    assert np.allclose(score.value, (varied + tied) / 2)
    assert np.array_equal(score.left_out, [tied, varied])


def test_a_replicate_is_scored_before_the_next_is_trained(fresh):
    sizes = {"replicates": 3, "members": 3, "block": 2, "constructions": ["plain", "a"]}
    config = fresh.config(run="mine", ood_sgd={"mnist": sizes})
    log = fresh.snakemake("ood_sgd_mnist", "--cores", "1", *config).stdout
    started = re.findall(r"^Job \d+: (train|score) results/mine/\w+/ood_sgd_mnist/([\w.]+?)(?:/|\.npz)", log, re.M)
    assert started == [(stage, name) for name in ("cnn", "cnn.r1", "cnn.r2") for stage in ("train", "train", "score")]


def test_a_figure_that_needs_no_training_does_not_wait_for_one_that_does(copy):
    copy.path("tables/ladder_mnist.csv").unlink()
    copy.edit("config/quick.yaml", "toy_gap: {width: 64", "toy_gap: {width: 32")
    log = copy.snakemake("toy_gap", "ladder_mnist", "--cores", "1", *QUICK).stdout
    assert re.findall(r"^Job \d+: (\w+) ", log, re.M)[0] == "decompose" and "train results/quick/train/toy_gap" in log
