"""`predvar.differences`, against scikit-learn and on planted ensembles."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.special import expit, softmax
from sklearn.metrics import accuracy_score, brier_score_loss, log_loss, root_mean_squared_error

import predvar
from predvar.analysis import ood, scoring

MEMBERS = 5


def test_the_values_are_scikit_learn_s_and_the_interval_is_the_workflow_s(rng):
    a, b, c = softmax(rng.normal(size=(3, 2, 4, 40, 3)), axis=-1)
    labels = rng.integers(3, size=40)
    table = predvar.differences({"a": tuple(a), "b": tuple(b)}, labels)
    assert table.index.names == ["ensemble", "metric"]
    assert table.columns.tolist() == ["value", "difference", "low", "high", "outcome"]
    assert table.loc["b"].index.tolist() == ["auroc", "fpr95", "aupr", "accuracy", "nll", "brier"]
    assert set(table.loc["a", "outcome"]) == {"reference"}
    for name, (familiar, _) in (("a", a), ("b", b)):
        mean = familiar.mean(axis=0)
        brier = sum(brier_score_loss(labels == label, mean[:, label]) for label in range(3))
        expected = [accuracy_score(labels, mean.argmax(axis=1)), log_loss(labels, mean), brier]
        assert table.loc[name, "value"].tolist()[3:] == pytest.approx(expected)
    assert table.loc["b", "difference"].tolist() == pytest.approx(table.loc["b", "value"] - table.loc["a", "value"])
    assert predvar.differences({"a": tuple(a), "b": tuple(b)}, np.eye(3)[labels]).equals(table)

    first, second = (ood.over_replicates(ood.auroc, [list(map(scoring.variance, each))], 0) for each in (a, b))
    estimate = (second - first).estimate()
    assert tuple(table.loc[("b", "auroc"), ["low", "high"]]) == pytest.approx(estimate.interval(0.95))
    three = predvar.differences({"a": tuple(a), "b": tuple(b), "c": tuple(c)})
    assert tuple(three.loc[("b", "auroc"), ["low", "high"]]) == pytest.approx(estimate.interval(0.975))


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_better_means_better_for_every_metric_in_any_unit(rng, unit):
    noise, y = rng.normal(size=(2, 3, MEMBERS, 200, 1)), rng.normal(size=(200, 1))
    plans = {"plain": (1, 2), "good": (0.5, 4), "bad": (2, 1), "twin": (1.001, 2)}
    ensembles = {name: (unit * (y + bias + noise[0]), unit * far * noise[1]) for name, (bias, far) in plans.items()}
    table = predvar.differences(ensembles, unit * y[:, 0])
    for name, outcome in (("good", "better"), ("bad", "worse"), ("twin", "same")):
        assert table.loc[name, "outcome"].to_dict() == dict.fromkeys(("auroc", "fpr95", "aupr", "rmse"), outcome)
    errors = [root_mean_squared_error(unit * y, each.mean(axis=0)) for each in ensembles["good"][0]]
    assert table.loc[("good", "rmse"), "value"] == pytest.approx(np.mean(errors))
    assert (table["low"] <= table["difference"]).all() and (table["difference"] <= table["high"]).all()


@pytest.fixture
def classifier(rng):
    """Two ensembles' logits on both sets, and the labels, among which the last class is missing."""
    labels = np.arange(90) % 3
    logits = rng.normal(size=(2, 2, MEMBERS, 90, 4)) + rng.normal(size=(2, 1, 90, 4))
    logits[:, 0] += 3 * np.eye(4)[labels]
    return *logits, labels


def test_any_detectors_stand_in_one_table(classifier, rng):
    a, b, labels = classifier
    distances = rng.normal(size=90), rng.normal(1, size=90)
    entries = {
        "distance": distances,
        "plain": tuple(a),
        "spread": tuple(b),
        "one model": tuple(softmax(a[:, 0], axis=-1)),
        "mixed": (*b, a[0]),
    }
    scores = {"plain": "max_output", "one model": "entropy"}
    table = predvar.differences(entries, labels, scores)
    for name, entry in entries.items():
        alone = predvar.detection(*entry[:2], scores.get(name, "variance"))["value"]
        assert table.loc[name, "value"][:3].tolist() == alone.tolist()
    accuracy = table.xs("accuracy", level="metric")
    expected = [accuracy_score(labels, each.argmax(axis=1)) for each in (a[0].mean(0), b[0].mean(0), a[0, 0])]
    assert accuracy["value"].tolist() == pytest.approx([*expected, expected[0]])
    assert accuracy.loc[["plain", "mixed"], "outcome"].tolist() == ["reference", "same"]
    assert table.loc["mixed"][:3].equals(table.loc["spread"][:3])
    assert table.loc[("one model", "nll"), "outcome"] == "reference"


def test_one_hot_targets_give_a_fit_s_error_and_are_refused_for_logits(classifier):
    a, b, labels = classifier
    one_hot, mean = np.eye(4)[labels], a[0].mean(axis=0) / 4
    values = predvar.differences({"a": tuple(a / 4), "b": tuple(b / 4)}, one_hot).loc["a", "value"]
    expected = [accuracy_score(labels, mean.argmax(axis=1)), np.sqrt(np.mean((mean - one_hot) ** 2))]
    assert values[["accuracy", "rmse"]].tolist() == pytest.approx(expected)
    with pytest.raises(predvar.PredvarError, match="look like logits"):
        predvar.differences({"a": tuple(a), "b": tuple(b)}, one_hot)


@pytest.mark.parametrize(
    ("output", "low", "has_error"),
    [
        (lambda f: f, -1, True),
        (lambda f: f, 0, False),
        (lambda f: (f + 1) / 2, 0, True),
        (lambda f: 5 * f, 0, False),
        (lambda f: 5 * f, -1, False),
        (lambda f: expit(f / 100), 0, True),
        (lambda f: expit(f / 100), -1, False),
    ],
    ids=["fit to signs", "the same, 0 and 1", "fit to 0 and 1", "logit", "logit, signs", "sigmoid", "sigmoid, signs"],
)
def test_a_single_output_is_read_at_its_own_threshold(rng, output, low, has_error):
    signs = np.resize([-1, 1], 90)
    fits = signs[:, None] + rng.normal(size=(2, MEMBERS, 90, 1)) + 0.7 * rng.normal(size=(90, 1))
    pair = tuple(output(fits))
    values = predvar.differences({"a": pair, "b": pair}, np.maximum(signs, low)).loc["a", "value"]
    assert values["accuracy"] == pytest.approx(np.mean(np.sign(fits[0].mean(axis=0)[:, 0]) == signs))
    assert ("rmse" in values) == has_error


def test_the_brier_score_of_two_classes_is_scikit_learn_s(rng):
    p, labels = softmax(rng.normal(size=(2, 3, 20, 2)), axis=-1), np.arange(20) % 2
    value = predvar.differences({"a": tuple(p), "b": tuple(p)}, labels).loc[("a", "brier"), "value"]
    assert value == pytest.approx(brier_score_loss(labels, p[0].mean(axis=0)[:, 1]))


def test_labels_that_are_off_by_one_are_refused(classifier):
    a, b, labels = classifier
    with pytest.raises(predvar.PredvarError, match="with `targets - 1`"):
        predvar.differences({"a": tuple(a), "b": tuple(b)}, labels + 1)
    with pytest.raises(predvar.PredvarError, match=r"with `targets \+ 1`"):
        predvar.differences({"a": tuple(np.roll(a, 1, axis=-1)), "b": tuple(b)}, labels)


def test_labelled_points_and_classes_are_matched_by_their_coordinates(classifier, rng):
    a, b, labels = classifier
    expected, shuffle = predvar.differences({"a": tuple(a), "b": tuple(b)}, labels), rng.permutation(90)
    names = np.array(["oak", "elm", "yew", "ash"])
    coordinates = {"member": range(MEMBERS), "point": range(100, 190), "output": names}
    first, second = ([xr.DataArray(side, coordinates) for side in each] for each in (a, b))
    mixed = second[0].isel(point=shuffle, output=[2, 0, 3, 1]).T, [second[1][0], *second[1][1:, ::-1]]
    targets = xr.DataArray(names[labels], {"point": coordinates["point"]})[::-1]
    pd.testing.assert_frame_equal(predvar.differences({"a": first, "b": mixed}, targets), expected)
    with pytest.raises(predvar.PredvarError, match="other labels than those of familiar of 'a'"):
        predvar.differences({"a": first, "b": [side.assign_coords(point=range(90)) for side in second]})
    scores = [pd.Series(side[0, :, 0]) for side in a]
    with pytest.raises(predvar.PredvarError, match="familiar of 'b' has the rows of familiar of 'a' in another order"):
        predvar.differences({"a": scores, "b": [side.sort_values() for side in scores]})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: [{"a": (p, p)}], "two ensembles or more"),
        (lambda p: [{"a": (p, p), "b": p}], "'b' must be a pair"),
        (lambda p: [{"a": (p, p), "b": (p, p[:, :5])}], r"unfamiliar of 'b' has .* 5 point"),
        (lambda p: [{"a": (p, p), "b": (p[:3], p[:3])}], "as many members"),
        (lambda p: [{"a": (p, p), "b": ([p[0]] * 4,) * 2}], "two members of 'b' are identical"),
        (lambda p: [{"a": (p, p), "b": (p, p)}, [0, 1]], "familiar of 'a' has 6 point"),
        (lambda p: [{"a": (p, p), "b": (p, p)}, [1, 2, 3, 1, 2, 3]], "from 0 to 2, but row 2 is 3"),
        (lambda p: [{"a": (p, p), "b": (np.log(p),) * 2}, [0] * 6], "'a' holds probabilities and 'b' does not"),
        (lambda p: [{"a": (p, p), "b": (p[0, :, 0], p[0, :5, 0])}], r"unfamiliar of 'b' has .* 5 score"),
        (lambda p: [{"a": (p, p), "b": (p, p, p[:, :5])}], "must hold predictions on the 6 points"),
        (lambda p: [{"a": (p, p), "bb": (p, p)}, None, {"bbb": "entropy"}], "'bbb', which is no entry; .* 'bb'"),
        (lambda p: [dict.fromkeys("ab", (p[0, :, 0], p[1, :, 0])), [0] * 6], "targets need predictions"),
    ],
)
def test_what_cannot_be_paired_is_named(rng, change, message):
    with pytest.raises(predvar.PredvarError, match=message):
        predvar.differences(*change(softmax(rng.normal(size=(4, 6, 3)), axis=-1)))
