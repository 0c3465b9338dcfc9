"""`network: {kind: custom}`: a user's own classifier in `ood_sgd`."""

import json
import shutil
import sys

import jax
import numpy as np
import pytest
from in_process import build, configure, out_of_date
from numpy.testing import assert_allclose
from releases import FORMAT_1

import predvar
from predvar.cli import main
from predvar.models.custom_classifier import load
from predvar.settings.sgd import Classifier, Sgd, SgdTraining
from predvar.stages.try_network import fault

MODELS = """
from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import nnx

from own_layers import squash


class Linen(nn.Module):
    classes: int
    width: int = 6

    @nn.compact
    def __call__(self, x, train):
        x = nn.SpectralNorm(nn.Dense(self.width))(x, update_stats=train)
        self.sow("losses", "size", jnp.mean(x**2))
        x = squash(nn.BatchNorm(use_running_average=not train, momentum=0.5)(x))
        return nn.Dense(self.classes)(nn.Dropout(0.1, deterministic=not train, rng_collection="mask")(x))


class Nnx(nnx.Module):
    def __init__(self, num_classes, *, rngs, hidden=5):
        self.waves = jax.random.normal(rngs.params(), (4, hidden))
        self.norm, self.drop = nnx.BatchNorm(hidden, momentum=0.5, rngs=rngs), nnx.Dropout(0.1, rngs=rngs)
        self.out = nnx.Linear(hidden, num_classes, rngs=rngs)

    def __call__(self, x):
        return self.out(self.drop(squash(self.norm(x @ self.waves))))


class Asking(nn.Module):
    stream: str

    @nn.compact
    def __call__(self, x):
        drop = nn.Dropout(0.5, deterministic=not self.has_rng(self.stream), rng_collection=self.stream)
        return drop(nn.Dense(3)(x))


asks_for_dropout = lambda: Asking("dropout")
asks_for_a_mask = lambda: nn.Sequential([Asking("mask")])
probabilities = lambda: nn.Sequential([nn.Dense(3), nn.softmax])
nnx_probabilities = lambda rngs: nnx.Sequential(Nnx(3, rngs=rngs), nnx.softmax)
given = partial(Nnx, num_classes=3)
instance = nn.Dense(3)
two_outputs = lambda: nn.Dense(2)
pair = lambda: nn.Sequential([nn.Dense(3), lambda x: (x, x)])
no_weights = lambda: nn.Sequential([lambda x: x[:, :3]])
no_module = lambda: jnp.tanh
always_drops = lambda: nn.Sequential([nn.Dense(3), nn.Dropout(0.5, deterministic=False)])
wrong_inputs = lambda rngs: nnx.Linear(5, 3, rngs=rngs)
needs_more = lambda classes, blocks: nn.Dense(classes)
raises = lambda: 1 / 0
no_gradient = lambda: nn.Sequential([nn.Dense(3), lambda x: jax.lax.while_loop(lambda y: y.sum() > 1, jnp.sin, x)])
"""
LAYERS = "from jax.numpy import tanh as squash\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    for file in FORMAT_1.glob("*.csv"):
        shutil.copy(file, tmp_path)
    (tmp_path / "models.py").write_text(MODELS)
    (tmp_path / "own_layers.py").write_text(LAYERS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def custom(name):
    return Classifier(kind="custom", factory=f"models.py:{name}")


def settings(**networks):
    experiment = {
        "data": {"name": "trees", "train": "all", "test": "all"},
        "ood": ["far"],
        "members": 3,
        "sgd": {"epochs": 20, "batch": 9, "learning_rate": 0.1, "precision": "float64"},
    }
    return {
        "datasets": {
            "trees": {"train": "train.csv", "test": "train.csv", "target": "kind"},
            "far": {"test": "far.csv"},
        },
        "ood_sgd": {name: experiment | own for name, own in networks.items()},
    }


def audit(capsys):
    capsys.readouterr()
    main(["audit", "--json", "--run", "mine"])
    findings = json.loads(capsys.readouterr().out)["findings"]
    return {each["path"]: each["reason"] for each in findings if each["state"] in ("stale", "damaged")}


@pytest.mark.long
@pytest.mark.parametrize("constructions", [["plain"], pytest.param(["plain", "a", "c"], marks=pytest.mark.slow)])
def test_own_networks_train_and_their_files_are_part_of_the_provenance(root, capsys, constructions):
    shutil.copy("models.py", "others.py")
    linen = {"network": custom("Linen").plain(), "constructions": constructions}
    nnx = linen | {"network": {"kind": "custom", "factory": "others.py:Nnx", "files": ["w.npy"]}}
    np.save("w.npy", [1.0])
    config = configure(**settings(linen=linen, nnx=nnx))
    build(root, config)
    run = predvar.open_run("mine")
    for name in ("ood_sgd_linen", "ood_sgd_nnx"):
        accuracy = run.table(name).query("metric == 'accuracy'")["value"]
        assert len(accuracy) == len(constructions) and accuracy.min() > 0.6
        assert run.predictions(name).var("member").mean().to_array().min() > 1e-4
    assert not audit(capsys)

    np.save("w.npy", [2.0])
    assert "file:w.npy" in audit(capsys)["results/mine/train/ood_sgd_nnx/custom/h0/members-0-2.npz"]
    np.save("w.npy", [1.0])

    (root / "models.py").write_text("# A comment changes nothing.\n" + MODELS)
    assert not out_of_date(root, config)

    (root / "models.py").write_text(MODELS.replace("width: int = 6", "width: int = 7"))
    stale = out_of_date(root, config)
    assert {job.stage for job in stale.values()} == {"train", "score", "decompose"}
    assert all("ood_sgd_linen" in key for key in stale)
    (trained,) = (key for key, job in stale.items() if job.stage == "train")
    assert "models.py" in audit(capsys)[f"results/mine/{trained}"]

    (root / "models.py").write_text(MODELS)
    (root / "own_layers.py").write_text(LAYERS.replace("tanh", "sin"))
    assert len(out_of_date(root, config)) == 2 * len(stale)
    assert "own_layers.py" in audit(capsys)[f"results/mine/{trained}"]


@pytest.mark.long
def test_an_nnx_member_keeps_its_own_random_constants_and_learns_its_statistics(root, rng):
    model, x = load(custom("given").factory, 0, 3), rng.normal(size=(6, 4)).astype(np.float32)
    drawn = jax.device_put(model.draw((4,), seed=0, member=1))
    params, state = drawn["params"], drawn["batch_stats"]
    features = x @ state["waves"]
    logits, _ = model.apply(drawn, x, False, rngs={}, mutable=True)
    assert_allclose(logits, np.tanh(features / np.sqrt(1 + 1e-5)) @ params["out.kernel.value"], atol=1e-5)

    first, second = (model.apply(drawn, x, True, rngs={"dropout": jax.random.key(k)}, mutable=True) for k in (0, 1))
    assert_allclose(first[1]["batch_stats"]["norm.mean.value"], features.mean(axis=0) / 2, atol=1e-5)
    assert not np.allclose(first[0], second[0])


@pytest.mark.parametrize("name", ["asks_for_dropout", "asks_for_a_mask"])
def test_a_linen_model_that_asks_for_its_random_stream_drops_units_in_training_only(root, rng, name):
    model, x = load(custom(name).factory, 0, 3), rng.normal(size=(100, 4)).astype(np.float32)
    drawn = model.draw((4,), seed=0, member=1)
    whole, _ = model.apply(drawn, x, False, rngs={}, mutable=True)
    dropped, _ = model.apply(drawn, x, True, rngs={"dropout": jax.random.key(0)}, mutable=True)
    assert whole.all() and 0.4 < np.mean(dropped == 0) < 0.6
    assert_allclose(dropped, 2 * whole * (dropped != 0))


def test_a_width_reaches_the_model_only_if_the_settings_give_one(root):
    for given, expected in (({}, 6), ({"width": 1}, 1)):
        config = configure(**settings(own={"network": custom("Linen").plain()} | given))
        (ensemble,) = config.experiments()["ood_sgd_own"].ensembles.values()
        model = load(ensemble.training.network.factory, ensemble.widths[0], 3)
        assert model.form((4,)).params["Dense_1"]["kernel"].shape == (expected, 3)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Lenin", "defines no function or class 'Lenin'; the nearest is 'Linen'"),
        ("instance", "is a module already"),
        ("two_outputs", "returns shape (7, 2), but 3 classes need logits of shape (7, 3)"),
        ("pair", "returns a tuple"),
        ("probabilities", "ends in softmax"),
        ("nnx_probabilities", "ends in softmax"),
        ("no_weights", "no parameters"),
        ("no_module", "must return a Linen module"),
        ("always_drops", "an argument `train`"),
        ("wrong_inputs", "got (4,) and (5,)"),
        ("needs_more", "'blocks'"),
        ("raises", f"line {MODELS.splitlines().index('raises = lambda: 1 / 0') + 1}: ZeroDivisionError"),
        ("no_gradient", "Reverse-mode differentiation"),
    ],
)
def test_a_model_that_cannot_be_trained_is_found_without_training(root, name, message):
    assert message in fault(SgdTraining(network=custom(name), sgd=Sgd()), 0, 3, (4,))


def test_a_sound_model_passes_and_settings_that_cannot_reach_it_do_not(root):
    for name in ("Linen", "Nnx"):
        assert fault(SgdTraining(network=custom(name), sgd=Sgd(precision="float64")), 0, 3, (4,)) is None
    with pytest.raises(ValueError, match="`dropout` has no effect"):
        Classifier(**dict(custom("Linen")) | {"dropout": 0.3})


@pytest.mark.parametrize(
    ("factory", "message"),
    [
        pytest.param("model.py:Linen", "there is no file model.py", marks=pytest.mark.slow),
        ("models.py:two_outputs", "3 classes need logits"),
    ],
)
def test_the_workflow_refuses_before_any_job(root, fresh, factory, message):
    shutil.copytree(root, fresh.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("fresh"))
    options = fresh.config(run="mine", **settings(own={"network": {"kind": "custom", "factory": factory}}))
    done = fresh.snakemake("ood_sgd_own", *options, check=False)
    assert done.returncode and "ood_sgd.own.network.factory" in done.stdout and message in done.stdout
    assert "Traceback" not in done.stdout and not fresh.path("train", "mine").exists()
