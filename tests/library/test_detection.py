"""`predvar.detection`. test_open_run.py checks that it gives the rows of the pipeline's table."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

import predvar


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


def test_members_that_agree_everywhere_detect_nothing():
    table = predvar.detection(np.zeros((3, 9, 2)), np.ones((3, 4, 2)).tolist())
    assert table["value"].tolist() == [0.5, 1]
    assert table.notna().all(axis=None)


@pytest.mark.parametrize(
    ("unfamiliar", "message"),
    [
        (np.ones((4, 6)), r"unfamiliar\[\.\.\., None\]"),
        (np.ones((2, 4, 6, 2)), "members x points x outputs"),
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
