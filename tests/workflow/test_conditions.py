"""The ladder, `ood_size` and SGD to a tolerance, from their settings to their tables."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from in_process import build, configure
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

import predvar
from predvar.cli import main
from predvar.experiments.experiment import claim_rows
from predvar.pipeline.config import runs
from predvar.store.packing import PRECISION

pytestmark = pytest.mark.long
POINTS = 12
COMMON = {"data": {"name": "dots", "train": POINTS, "test": "all", "standardise": "none"}, "ood": ["far"], "members": 3}
NETWORK = {"network": {"depth": 1, "activation": "erf"}, "width": 256}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root, rng = tmp_path_factory.mktemp("conditions"), np.random.default_rng(0)
    for name, count in {"train": POINTS, "test": 30, "far": 30}.items():
        x, labels = rng.normal(size=(count, 16)), np.arange(count) % 3
        x[:, :3] += 2 * np.eye(3)[labels]
        np.savez(root / f"{name}.npz", x=x * (1.5 if name == "far" else 1), y=labels)
        np.savez(root / f"{name}-numbers.npz", x=x, y=x[:, 0] * x[:, 1])
    sets = {
        name: {"train": f"train{end}.npz", "test": f"test{end}.npz"}
        for name, end in {"dots": "", "sums": "-numbers"}.items()
    }
    short = {"loss": "squared_error", "epochs": 20, "batch": 6}
    regression = COMMON | {
        "data": COMMON["data"] | {"name": "sums"},
        "network": {"kind": "mlp", "depth": 1},
        "width": 8,
    }
    config = configure(
        plot={"dpi": 30},
        datasets=sets | {"far": {"test": "far.npz"}},
        ladder={"dots": COMMON | NETWORK | {"tolerance": 1e-6, "sgd": {"batch": 6, "momentum": 0.5}}},
        ood_size={"dots": COMMON | NETWORK | {"sizes": [6, 100]}},
        ood_sgd={"sums": regression | {"sgd": short, "sweep": {"sgd.tolerance": [None, 1e-9]}}},
    )
    build(root, config, without=("plot", "report"))
    return root


@pytest.fixture
def run(root):
    return predvar.open_run("mine", root)


def test_every_rung_has_the_same_members_and_changes_one_thing(run):
    members = run.predictions("ladder_dots")
    flow, sgd, batches = (members.sel(ensemble=name) for name in ("flow", "sgd", "batches"))
    for end in ("", "_a", "_c"):
        spread = float(flow[f"gd{end}"].std("member").mean())
        steps = [flow[f"lin{end}"], flow[f"gd{end}"], sgd[f"sgd{end}"], batches[f"sgd{end}"]]
        moves = np.abs(np.diff(steps, axis=0)).mean(axis=(1, 2, 3))
        assert (moves > 1e-6).all() and (moves < 0.3 * spread).all()
    last = members.sel(ensemble="recipe")
    assert_allclose(last["logits_a"].sum("output"), 0, atol=1e-12)
    assert_allclose(np.exp(last["logits_a"]) / np.exp(last["logits_a"]).sum("output"), last["sgd_a"])


def test_the_ladder_s_table_and_claim_follow_from_its_members(run):
    table, (test, far) = run.table("ladder_dots"), (run.predictions("ladder_dots", key) for key in ("test", "far"))

    def auroc(ensemble, model):
        scores = [each[model].sel(ensemble=ensemble).var("member").mean("output") for each in (test, far)]
        return roc_auc_score(np.repeat([0, 1], 30), np.concatenate(scores))

    assert list(table["rung"].unique()) == ["linear", "flow", "sgd", "batches", "cross_entropy", "recipe"]
    levels = table.query("metric == 'auroc'").set_index(["rung", "score", "model"])["value"]
    assert levels["linear", "outputs", "lin_c"] == pytest.approx(auroc("flow", "lin_c"), abs=2e-3)
    assert levels["cross_entropy", "logits", "sgd_a"] == pytest.approx(auroc("cross_entropy", "logits_a"), abs=2e-3)
    assert levels["recipe", "probabilities", "sgd"] == pytest.approx(auroc("recipe", "sgd"), abs=2e-3)
    expected = [
        auroc("sgd", f"sgd_{c}") - auroc("sgd", "sgd") - auroc("flow", f"gd_{c}") + auroc("flow", "gd") for c in "ac"
    ]
    assert_allclose(run.claims.query("claim == 'follows_flow'")["estimate"], expected, atol=3e-3)
    losses = table.query("metric == 'training_loss'")
    assert (losses["high"] < losses["tolerance"]).all() and not table["unconverged"].any()


def test_ood_size_has_the_terms_of_the_full_decomposition(run, root):
    train, far = np.load(root / "train.npz"), np.load(root / "far.npz")
    stored = np.load(root / "results/mine/data/far.test.like-dots.npz")["x"]
    assert sorted(map(tuple, stored)) == sorted(map(tuple, far["x"]))
    net = predvar.MLP(width=256, depth=1, outputs=3, activation="erf")
    full = predvar.decompose(net, train["x"], np.eye(3)[train["y"]], stored, members=3, ridge=0, progress=False)
    scores = run.scores("ood_size_dots").sel(ensemble="n12", replicate=0, set="far")
    assert full["v_cor"].min() < 0 < full["v_cor"].max()
    for term in ("v_a", "v_c", "v_i", "v_cor"):
        assert_allclose(scores[term], full[term], rtol=PRECISION)
    table = run.table("ood_size_dots").query("metric == 'accuracy'")
    assert table["train"].tolist() == [6, 12] and table["value"].min() > 1 / 3


def test_sgd_takes_numbers_as_targets_and_says_when_it_has_not_finished(run):
    rows = run.claims.query("claim == 'removal_helps'").set_index("ensemble")
    assert rows.loc["mlp-null", "caution"].str.startswith("no loss tolerance: final loss ").all()
    assert rows.loc["mlp-1e-09", ["verdict", "caution"]].eq(["inconclusive", "unconverged members"]).all(axis=None)
    table = run.table("ood_sgd_sums").query("metric == 'training_loss'")
    assert table["unconverged"].tolist() == [0] * 3 + [3] * 3 and (table["low"] > 1e-9).all()


def test_verify_recomputes_these_tables_and_retrains_their_members(root, capsys):
    with chdir(root):
        assert main(["verify", "--run", "mine", "--sample", "3", "--seed", "0"]) == 0
    said = capsys.readouterr().out
    assert all(name in said for name in ("ladder_dots/", "ood_size_dots/", "ood_sgd_sums/"))


@pytest.mark.parametrize("preset", ["default", "study", "paper"])
def test_every_preset_but_quick_trains_sgd_to_a_low_loss_under_both_losses(preset):
    experiments = runs.resolve({"preset": preset}).experiments()
    assert {f"{kind}_{data}" for kind in ("ladder", "ood_size") for data in ("mnist", "cifar10")} <= experiments.keys()
    for experiment in (each for name, each in experiments.items() if name.startswith("ood_sgd")):
        reached = {each.training.sgd.loss: each.training.sgd.stops_at for each in experiment.ensembles.values()}
        # The sweep over the learning rate is about the paper's loss alone.
        others = {} if experiment.name == "ood_sgd_rate" else {"cross_entropy": 1e-2}
        assert reached == {"squared_error": 2e-3} | others
    rows = pd.DataFrame(dict(row) for _, row in claim_rows(experiments["survival_mnist"]))
    assert not rows["statistic"].str.contains("given the shared draw").any()
