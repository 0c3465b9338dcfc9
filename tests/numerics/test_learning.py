"""The default recipe learns, a training that does not is an error, and the time left reckons with the tolerance."""

import numpy as np
import pytest
from in_process import build, configure
from sklearn.datasets import load_digits
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import log_loss, mean_squared_error

from predvar.ensembles.monitor import steps_left
from predvar.ensembles.sgd import loss_of_constant
from predvar.errors import PredvarError
from predvar.settings.sgd import Sgd
from predvar.store import arrays, curves, records
from predvar.store.folders import RunFolder

DATA = {"data": {"name": "digits8", "train": "all", "test": "all"}, "ood": ["far"], "members": 3}


@pytest.fixture
def train(tmp_path):
    """Runs the train jobs of a config, on 256 handwritten digits, and gives each job's record and arrays."""
    x, labels = load_digits(return_X_y=True)
    for name, rows in (("train", slice(256)), ("test", slice(256, 300))):
        np.savez(tmp_path / f"{name}.npz", x=x[rows].reshape(-1, 8, 8, 1), y=labels[rows])
    sets = {"digits8": {"train": "train.npz", "test": "test.npz"}, "far": {"test": "test.npz"}}

    def call(**settings):
        later = ("predict", "score", "decompose", "plot", "claims", "report")
        keys, run = build(tmp_path, configure(datasets=sets, **settings), without=later), RunFolder("mine", tmp_path)
        return [(records.read(run.record(key)), arrays.load(run.path(key))) for key in keys if key.startswith("train/")]

    return call


@pytest.mark.long
@pytest.mark.parametrize(("kind", "width"), [("mlp", 128), ("cnn", 8)])
def test_the_default_recipe_learns_the_squared_error(train, kind, width):
    entry = DATA | {"network": {"kind": kind}, "width": width, "sgd": {"loss": "squared_error"}}
    ((record, block),) = train(ood_sgd={"x": entry | {"constructions": ["plain", "a"]}})
    # A constant has 0.09.
    assert max(fit["final_loss"] for member in block.values() for fit in member.values()) < 0.09 / 2
    kept = curves.of_member(record.losses, 2)["sgd_a"]
    np.testing.assert_allclose(kept, block["2"]["sgd_a"]["losses"][[0, 1, 2, 4, 8, 16, 32, 64, 128, 256]], rtol=1e-8)


@pytest.mark.long
@pytest.mark.parametrize("loss", ["squared_error", "cross_entropy"])
def test_sgd_that_ends_no_better_than_a_constant_is_an_error(train, loss):
    sgd = {"loss": loss, "epochs": 1, "learning_rate": 1e-6}
    with pytest.raises(PredvarError, match=r"no better than a constant.*raise ood_sgd\.x\.sgd\.epochs"):
        train(ood_sgd={"x": DATA | {"network": {"kind": "mlp", "depth": 1}, "width": 8, "sgd": sgd}})


@pytest.mark.long
def test_descent_that_ends_no_better_than_a_constant_is_an_error(train):
    with pytest.raises(PredvarError, match=r"no better than a constant.*raise toy_trained\.descent\.max_steps"):
        train(toy_trained={"width": 16, "members": 2, "descent": {"max_steps": 1}})


def test_the_best_constant_is_that_of_scikit_learn(rng):
    labels, numbers, x = rng.choice(3, 50, p=[0.7, 0.2, 0.1]), rng.normal(3, 2, (50, 2)), np.zeros((50, 1))
    expected = mean_squared_error(numbers, DummyRegressor().fit(x, numbers).predict(x))
    assert loss_of_constant("squared_error", numbers) == pytest.approx(expected)
    for classes, y in ((labels, np.eye(3)[labels]), (labels > 0, np.where(labels > 0, 1.0, -1.0)[:, None])):
        expected = log_loss(classes, DummyClassifier().fit(x, classes).predict_proba(x))
        assert loss_of_constant("cross_entropy", y) == pytest.approx(expected)


def test_a_small_set_gets_more_epochs_unless_they_are_given():
    assert [Sgd().epochs_on(points) for points in (20, 256, 60_000)] == [500, 125, 10]
    assert Sgd(epochs=3).epochs_on(256) == 3


def test_the_steps_left_end_at_the_tolerance_or_at_the_last_epoch(rng):
    losses = np.exp(-np.arange(400) / 100 + 0.3 * rng.normal(size=400))
    # The noiseless curve reaches e^-10 at step 1,000.
    assert steps_left(losses, np.exp(-10), 6000) == pytest.approx(600, rel=0.15)
    assert steps_left(losses, np.exp(-10), 500) == 100
    assert steps_left(losses, None, 6000) == steps_left(losses[::-1], 1e-3, 6000) == 5600
