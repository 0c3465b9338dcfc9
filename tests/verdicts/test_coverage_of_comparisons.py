"""The intervals of `detection` and `differences` cover their true values at least nine times in ten, for any input."""

import numpy as np
import pytest
import xarray as xr
from scipy.special import softmax

import predvar
from predvar.analysis import ood

TRIALS = 200

pytestmark = pytest.mark.long


def planted(rng, points, replicates, members):
    """Two ensembles' outputs on both sets, whose members share a part of their noise; a distance; and the targets."""
    x, shared = rng.normal(size=(2, 1, 1, points, 8)), rng.normal(size=(replicates, members, 8, 3))
    truth, ensembles = x[0, 0, 0, :, :3], []
    for noise, far in ((0.3, 1.3), (0.4, 1.5)):
        weights = noise * (0.8 * shared + 0.6 * rng.normal(size=shared.shape))
        ensembles.append(np.array([2 * truth + x[0] @ weights, 0.5 * x[1][..., :3] + far * x[1] @ weights]))
    distances = np.linalg.norm(x[:, 0, 0], axis=-1) * [[1], [1.2]]
    return *ensembles, distances, 2 * truth + rng.normal(size=truth.shape)


def spread(members):
    return members.var(axis=-3).mean(axis=-1)


def doubt(members):
    return -members.mean(axis=-3).max(axis=-1)


def as_scores(scores):
    return [xr.DataArray(side, dims=("replicate", "point")) for side in scores]


# Each case gives two entries, their score, the targets, and each entry's score as a plain formula.
def probabilities(a, b, distances, y):
    a, b = softmax(a, axis=-1), softmax(b, axis=-1)
    return (tuple(a), tuple(b)), "variance", y.argmax(axis=1), (spread(a), spread(b))


def regression(a, b, distances, y):
    return (tuple(a), tuple(b)), spread, y, (spread(a), spread(b))


def largest_output(a, b, distances, y):
    return (tuple(a), tuple(b)), "max_output", y.argmax(axis=1), (doubt(a), doubt(b))


def scores(a, b, distances, y):
    return (as_scores(spread(a)), as_scores(spread(b))), "variance", None, (spread(a), spread(b))


def ensemble_and_distance(a, b, distances, y):
    return (tuple(a), tuple(distances)), "variance", None, (spread(a), distances[:, None])


def two_distances(a, b, distances, y):
    others = distances + 0.3 * np.sin(40 * distances)
    return (tuple(distances), tuple(others)), "variance", None, (distances[:, None], others[:, None])


def true_values(entry, score, y):
    """Of the first replicate, from plain formulas."""
    near, far = score[:, 0]
    true, false = (np.sum(side >= far[:, None], axis=1) for side in (far, near))
    values = {"auroc": 1 - false.mean() / len(near), "fpr95": np.mean(far <= np.quantile(near, 0.95))}
    values["aupr"] = np.mean(true / (true + false))
    if y is None:
        return values
    mean = entry[0][0].mean(axis=0)
    if y.ndim == 2:
        return values | {"rmse": np.sqrt(np.mean((mean - y) ** 2))}
    values["accuracy"] = np.mean(mean.argmax(axis=1) == y)
    if mean.min() >= 0:
        values["nll"] = -np.log(mean[np.arange(len(y)), y]).mean()
        values["brier"] = np.sum((mean - np.eye(3)[y]) ** 2, axis=1).mean()
    return values


def share_covered(tables, truth):
    return {name: np.mean([t.at[name, "low"] <= truth[name] <= t.at[name, "high"] for t in tables]) for name in truth}


@pytest.mark.parametrize(
    ("case", "replicates", "members", "points"),
    [
        (probabilities, 1, 5, 100),
        (probabilities, 3, 5, 100),
        (regression, 1, 5, 100),
        (largest_output, 1, 5, 100),
        # With many points, the error of two trainings is nearly all of it.
        (largest_output, 1, 2, 600),
        (largest_output, 2, 1, 600),
        (scores, 2, 3, 600),
        (scores, 4, 3, 100),
        (ensemble_and_distance, 1, 5, 100),
        (two_distances, 1, 1, 100),
    ],
)
def test_each_value_and_each_paired_difference(rng, monkeypatch, case, replicates, members, points):
    monkeypatch.setattr(ood, "RESAMPLES", 30)
    large = (case(*planted(rng, 600, 1, members)) for _ in range(300))
    samples = [[true_values(*each, y) for each in zip(pair, formulas, strict=True)] for pair, _, y, formulas in large]
    first, second = ({name: np.mean([each[i][name] for each in samples]) for name in samples[0][i]} for i in (0, 1))
    values, differences = [], []
    for _ in range(TRIALS):
        (a, b), score, y, _ = case(*planted(rng, points, replicates, members))
        values.append(predvar.detection(*a, score))
        differences.append(predvar.differences({"a": a, "b": b}, y, score).loc["b"])
    of_values = share_covered(values, {name: first[name] for name in values[0].index})
    of_differences = share_covered(differences, {name: second[name] - first[name] for name in differences[0].index})
    print(f"values: {of_values}; differences: {of_differences}")
    assert min(*of_values.values(), *of_differences.values()) >= 0.9
