"""`predvar.differences`, against scikit-learn and on planted ensembles."""

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error

import predvar
from predvar.analysis import ood, scoring

MEMBERS = 5


def test_the_values_are_scikit_learn_s_and_the_interval_is_the_workflow_s(rng):
    a, b, c = softmax(rng.normal(size=(3, 2, 4, 40, 3)), axis=-1)
    labels = rng.integers(3, size=40)
    table = predvar.differences({"a": tuple(a), "b": tuple(b)}, labels)
    assert table.index.names == ["ensemble", "metric"]
    assert table.columns.tolist() == ["value", "difference", "low", "high", "outcome"]
    assert table.loc["b"].index.tolist() == ["auroc", "fpr95", "accuracy", "nll"]
    assert set(table.loc["a", "outcome"]) == {"reference"}
    for name, (familiar, _) in (("a", a), ("b", b)):
        mean = familiar.mean(axis=0)
        expected = [accuracy_score(labels, mean.argmax(axis=1)), log_loss(labels, mean)]
        assert table.loc[name, "value"].tolist()[2:] == pytest.approx(expected)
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
        assert table.loc[name, "outcome"].to_dict() == dict.fromkeys(("auroc", "fpr95", "rmse"), outcome)
    errors = [root_mean_squared_error(unit * y, each.mean(axis=0)) for each in ensembles["good"][0]]
    assert table.loc[("good", "rmse"), "value"] == pytest.approx(np.mean(errors))
    assert (table["low"] <= table["difference"]).all() and (table["difference"] <= table["high"]).all()


def planted(rng, points, replicates, classify):
    """Two ensembles on the same points, whose members share a part of their noise, and the targets."""
    x, shared = rng.normal(size=(2, 1, 1, points, 8)), rng.normal(size=(replicates, MEMBERS, 8, 3))
    truth, ensembles = x[0, 0, 0, :, :3], {}
    for name, (noise, far) in {"a": (0.3, 1.3), "b": (0.4, 1.5)}.items():
        weights = noise * (0.8 * shared + 0.6 * rng.normal(size=shared.shape))
        outputs = truth + x[0] @ weights, x[1][..., :3] + far * x[1] @ weights
        ensembles[name] = tuple(softmax(each, axis=-1) for each in outputs) if classify else outputs
    y = truth + 0.5 * rng.normal(size=truth.shape)
    return ensembles, y.argmax(axis=1) if classify else y


def true_differences(rng, classify):
    """From plain formulas, on many large samples."""

    def metrics(familiar, unfamiliar, y):
        near, far = (each[0].var(axis=0).mean(axis=-1) for each in (familiar, unfamiliar))
        mean, detection = (
            familiar[0].mean(axis=0),
            [np.mean(far[:, None] > near), np.mean(far <= np.quantile(near, 0.95))],
        )
        if classify:
            return [*detection, np.mean(mean.argmax(axis=1) == y), -np.log(mean[np.arange(len(y)), y]).mean()]
        return [*detection, np.sqrt(np.mean((mean - y) ** 2))]

    samples = (planted(rng, 400, 1, classify) for _ in range(400))
    return np.mean([np.subtract(metrics(*both["b"], y), metrics(*both["a"], y)) for both, y in samples], axis=0)


@pytest.mark.parametrize(("replicates", "classify"), [(1, True), (1, False), (3, True)])
@pytest.mark.long
def test_each_interval_covers_the_true_difference_nine_times_in_ten(rng, monkeypatch, replicates, classify):
    monkeypatch.setattr(ood, "RESAMPLES", 30)
    truth = true_differences(rng, classify)
    tables = [predvar.differences(*planted(rng, 100, replicates, classify)).loc["b"] for _ in range(150)]
    covered = np.mean([(table["low"].values <= truth) & (truth <= table["high"].values) for table in tables], axis=0)
    assert covered.min() >= 0.9, covered


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda p: [{"a": (p, p)}], "two ensembles or more"),
        (lambda p: [{"a": (p, p), "b": p}], "'b' must be a pair"),
        (lambda p: [{"a": (p, p), "b": (p, p[:, :5])}], r"unfamiliar of 'b' has .* 5 point"),
        (lambda p: [{"a": (p, p), "b": (p[:3], p[:3])}], "as many members"),
        (lambda p: [{"a": (p, p), "b": ([p[0]] * 4,) * 2}], "members of 'b' are identical"),
        (lambda p: [{"a": (p, p), "b": (p, p)}, [0, 1]], "familiar has 6 point"),
        (lambda p: [{"a": (p, p), "b": (p, p)}, [1, 2, 3, 1, 2, 3]], "from 0 to 2, but row 2 is 3"),
        (lambda p: [{"a": (p, p), "b": (np.log(p),) * 2}, [0] * 6], "of 'b' are no probabilities"),
    ],
)
def test_what_cannot_be_paired_is_named(rng, change, message):
    with pytest.raises(predvar.PredvarError, match=message):
        predvar.differences(*change(softmax(rng.normal(size=(4, 6, 3)), axis=-1)))
