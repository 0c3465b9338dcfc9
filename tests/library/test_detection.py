"""`predvar.detection`. test_open_run.py checks that it gives the rows of the pipeline's table."""

import numpy as np
import pytest
import xarray as xr
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.metrics import roc_auc_score, roc_curve

import predvar
from predvar.analysis import scoring


def test_the_values_are_those_of_scikit_learn(rng):
    familiar, unfamiliar = rng.normal(size=(5, 100, 3)), 1.3 * rng.normal(size=(5, 70, 3))
    table = predvar.detection(familiar, unfamiliar)
    scores = np.concatenate([each.var(axis=0).mean(axis=-1) for each in (familiar, unfamiliar)])
    is_familiar = np.arange(170) < 100
    accepted_unfamiliar, accepted_familiar, _ = roc_curve(is_familiar, -scores, drop_intermediate=False)
    assert table.loc["auroc", "value"] == pytest.approx(roc_auc_score(~is_familiar, scores))
    assert table.loc["fpr95", "value"] == pytest.approx(accepted_unfamiliar[np.argmax(accepted_familiar >= 0.95)])
    assert (table["low"] < table["value"]).all() and (table["value"] < table["high"]).all()


def test_a_detector_that_is_backwards_is_not_flipped(rng):
    familiar, unfamiliar = rng.normal(size=(2, 4, 50, 1))
    assert predvar.detection(10 * familiar, unfamiliar).loc["auroc", "high"] < 0.2


FORMULAS = {
    "entropy": lambda p: entropy(p.mean(axis=0), axis=-1),
    # The mean divergence of a member from the ensemble.
    "mutual_information": lambda p: entropy(p, p.mean(axis=0, keepdims=True), axis=-1).mean(axis=0),
    "max_probability": lambda p: np.sort(p.mean(axis=0))[:, :-1].sum(axis=-1),
}


@pytest.mark.parametrize("score", FORMULAS)
def test_each_score_of_probabilities_follows_its_formula(rng, score):
    familiar, unfamiliar = softmax(rng.normal(size=(2, 4, 30, 3)), axis=-1)
    found, formula = getattr(scoring, score)(familiar), FORMULAS[score]
    assert found.value == pytest.approx(formula(familiar))
    assert found.left_out == pytest.approx(np.array([formula(np.delete(familiar, m, axis=0)) for m in range(4)]))
    expected = roc_auc_score(np.arange(60) >= 30, np.concatenate([formula(familiar), formula(unfamiliar)]))
    assert predvar.detection(familiar, unfamiliar, score).loc["auroc", "value"] == pytest.approx(expected)
    with pytest.raises(predvar.PredvarError, match="needs probabilities"):
        predvar.detection(np.log(familiar), np.log(unfamiliar), score)
    with pytest.raises(predvar.PredvarError, match=f"one of .*'{score}'.*not 'norm'"):
        predvar.detection(familiar, unfamiliar, "norm")


def test_identical_members_are_refused_and_where_they_agree_they_score_zero(rng):
    familiar, unfamiliar = softmax(rng.normal(size=(2, 30, 4)), axis=-1).astype(np.float32)
    with pytest.raises(predvar.PredvarError, match="members are identical"):
        predvar.detection([familiar] * 5, [np.nextafter(unfamiliar, 1)] + [unfamiliar] * 4)
    for score in ("variance", "mutual_information"):
        assert not getattr(scoring, score)(np.stack([familiar] * 5)).value.any()


def test_named_dimensions_are_used_by_name_and_replicates_are_averaged(rng):
    plain = rng.normal(size=(2, 2, 4, 20, 3))
    expected = predvar.detection(*plain)
    assert expected["value"].equals(sum(predvar.detection(*plain[:, r])["value"] for r in range(2)) / 2)
    named = [xr.DataArray(each, dims=("replicate", "member", "point", "output")) for each in plain]
    assert predvar.detection(named[0].transpose("point", "output", "member", "replicate"), named[1].T).equals(expected)
    assert predvar.detection(*([each[r].T for r in range(2)] for each in named)).equals(expected)
    one = predvar.detection(*plain[:, 0])
    assert predvar.detection(*(each[0].rename(output="class", member="members").T for each in named)).equals(one)
    assert predvar.detection(*([member.T for member in each[0]] for each in named)).equals(one)
    assert predvar.detection(*(each[0, :, :, 0].T for each in named)).equals(predvar.detection(*plain[:, 0, ..., :1]))
    with pytest.raises(predvar.PredvarError, match="has the dimensions width, member"):
        predvar.detection(*(each.rename(replicate="width") for each in named))


@pytest.mark.parametrize(
    ("unfamiliar", "message"),
    [
        (np.ones((4, 6)), r"unfamiliar\[\.\.\., None\]"),
        (np.ones((1, 2, 4, 6, 2)), "members x points x outputs"),
        (np.ones((2, 4, 6, 2)), "differ only in their points"),
        (np.ones((2, 6, 2)), "at least 3"),
        (np.ones((6, 4, 2)), "differ only in their points"),
        (np.ones((4, 6, 3)), "differ only in their points"),
        (np.ones((4, 0, 2)), "at least one point"),
        (np.full((4, 6, 2), np.nan), "missing or infinite"),
        ([np.ones((6, 2)), np.ones((5, 2))], "real numbers"),
    ],
)
def test_bad_predictions_are_named(unfamiliar, message):
    with pytest.raises(predvar.PredvarError, match=message):
        predvar.detection(np.ones((4, 6, 2)), unfamiliar)
