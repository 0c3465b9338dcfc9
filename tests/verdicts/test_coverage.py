"""Each kind of 95 % interval of an OOD table covers its true value at least nine times in ten, on planted ensembles."""

import numpy as np
import pytest

from predvar.analysis import ood, scoring

MEMBERS, TRIALS = 5, 250
METRICS = {"auroc": ood.auroc, "fpr95": ood.fpr95}

pytestmark = pytest.mark.long


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(ood, "RESAMPLES", 30)


def ensembles(rng, features, spread, replicates):
    """Scores on a familiar and an unfamiliar set. A replicate's own data moves its spread, which no jackknife sees."""
    for _ in range(replicates):
        weights, own = rng.normal(size=(MEMBERS, 8, 3)), spread * np.exp(0.03 * rng.normal())
        yield [scoring.variance(scale * x @ weights) for scale, x in zip((1, own), features, strict=True)]


def true_value(rng, metric, spread):
    pairs = (next(ensembles(rng, rng.normal(size=(2, 1000, 8)), spread, 1)) for _ in range(400))
    return np.mean([metric(a.value, b.value) for a, b in pairs])


def covered(intervals, truth):
    return np.mean([each["low"] <= truth <= each["high"] for each in intervals])


@pytest.mark.parametrize(
    ("name", "spread", "points", "replicates"),
    [
        ("auroc", 1.3, 200, 1),
        ("auroc", 1.3, 200, 2),
        ("auroc", 1.3, 200, 6),
        ("auroc", 3.0, 20, 1),
        ("auroc", 3.0, 20, 2),
        ("fpr95", 1.3, 200, 2),
        ("fpr95", 3.0, 40, 1),
    ],
)
def test_a_share(rng, name, spread, points, replicates):
    metric, truth = METRICS[name], true_value(rng, METRICS[name], spread)
    samples = (ensembles(rng, rng.normal(size=(2, points, 8)), spread, replicates) for _ in range(TRIALS))
    found = [ood.over_replicates(metric, sample, 0).share() for sample in samples]
    assert spread < 3 or min(truth, 1 - truth) < 0.05
    assert all(0 <= each["low"] < each["high"] <= 1 for each in found)
    assert covered(found, truth) >= 0.9


@pytest.mark.parametrize(
    ("spreads", "points", "replicates"), [((1.5, 1.3), 200, 2), ((1.5, 1.3), 200, 5), ((3, 2.5), 20, 2)]
)
def test_a_paired_difference(rng, spreads, points, replicates):
    def difference():
        features = rng.normal(size=(2, points, 8))
        a, b = (ood.over_replicates(ood.auroc, ensembles(rng, features, each, replicates), 0) for each in spreads)
        return (a - b).difference()

    truth = np.subtract(*(true_value(rng, ood.auroc, each) for each in spreads))
    assert covered([difference() for _ in range(TRIALS)], truth) >= 0.9


@pytest.mark.parametrize(("noise", "replicates"), [(3.0, 1), (3.0, 2), (0.1, 2)])
def test_an_accuracy(rng, noise, replicates):
    def correct(points):
        x = rng.normal(size=(points, 4))
        members = [x[:, :1] + noise * x @ rng.normal(size=(MEMBERS, 4, 1)) / 2 for _ in range(replicates)]
        return [[scoring.correct(each, x[:, 0] > 0)] for each in members]

    truth = np.mean([correct(500)[0][0].value.mean() for _ in range(2000)])
    assert covered([ood.over_replicates(np.mean, correct(100), 0).share() for _ in range(TRIALS)], truth) >= 0.9
