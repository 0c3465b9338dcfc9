"""`reuse`: which settings a run starts from, what it says of its plan, and which members it must train again."""

import shutil
from contextlib import chdir

import pytest
import yaml
from in_process import build, out_of_date
from project import ROOT
from releases import FORMAT_1, FORMAT_2

from predvar.cli import main
from predvar.models import networks
from predvar.pipeline.config import runs
from predvar.store import code

pytestmark = pytest.mark.long
BLOCK, TABLE = "train/ood_width_trees/mlp/h32/members-0-2.npz", "tables/ood_width_trees.csv"
FIRST = """
run: a
experiments: [ood_width_trees]
datasets:
  trees: {train: train.csv, test: test.csv, target: kind}
  far: {test: far.csv}
  near: {test: test.csv, target: kind}
ood_width:
  trees:
    data: {name: trees, train: 6, test: all}
    ood: [far, near]
    ensembles: {mlp: {network: {depth: 1}, widths: [32], members: 3}}
"""
SCORED_AGAIN = {"ood_width": {"trees": {"ood": ["far"]}}}


def described(root, **settings):
    """As by a config file."""
    return runs.resolve(settings, from_file=True, root=root)


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    root = tmp_path_factory.mktemp("first")
    for file in FORMAT_1.glob("*.csv"):
        shutil.copy(file, root)
    build(root, described(root, **yaml.safe_load(FIRST)))
    return root


@pytest.fixture
def root(first, tmp_path):
    """A folder with the run `a`, weights included."""
    return shutil.copytree(first, tmp_path / "copy")


@pytest.fixture
def listed(capsys, tmp_path):
    def call(root, **settings):
        (tmp_path / "my.yaml").write_text(yaml.safe_dump(settings))
        assert main(["list", "--configfile", str(tmp_path / "my.yaml"), "--directory", str(root)]) == 0
        return capsys.readouterr().out

    return call


def test_a_run_starts_from_the_settings_of_the_run_that_it_reuses_unless_it_names_a_preset(root):
    assert runs.numerical_differences(described(root, run="b", reuse="a", seed=0), described(root, run="a")) == []
    assert "ood_width_trees" not in described(root, run="b", reuse="a", preset="default").experiments()


def test_the_study_is_extended_by_one_replicate():
    more = {"experiments": ["ood_width_mnist"], "ood_width": {"mnist": {"replicates": 5}}}
    config, study = described(ROOT, run="more", reuse="reference-study", **more), runs.resolve({"preset": "study"})
    mlp, published = (each.experiments()["ood_width_mnist"].ensembles["mlp"] for each in (config, study))
    assert (config.preset, mlp.replicates, mlp.widths, mlp.data) == ("study", 5, published.widths, published.data)


def test_a_run_is_priced_before_it_exists(root, listed):
    said = listed(root, run="b", reuse="a", ood_width={"trees": {"replicates": 3}})
    assert "Reused from 'a': 2 of the 6 jobs that train or evaluate members" in said
    assert "builds the rest: 6 jobs, in about" in said
    assert [path.name for path in (root / "results").iterdir()] == ["a"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 3}, f"for {BLOCK}, a setting changed: seed (0 -> 3)"),
        ({"experiments": ["toy_gap"]}, "it has no intact result such as train/toy_gap/"),
    ],
)
def test_a_run_that_can_reuse_nothing_says_why(root, listed, change, reason):
    assert f"Nothing can be reused from 'a': {reason}" in listed(root, run="b", reuse="a", **change)


def test_a_run_stays_current_once_the_run_that_it_reused_is_deleted(root):
    settings = {"run": "b", "reuse": "a", "ood_width": {"trees": {"replicates": 2}}}
    build(root, described(root, **settings))
    shutil.rmtree(root / "results/a")
    for config in (described(root, **settings), runs.resolve({"run": "b"}, root=root)):
        assert list(config.experiments()) == ["ood_width_trees"] and not out_of_date(root, config)


def test_members_of_the_same_code_are_scored_without_training(root):
    assert build(root, described(root, run="b", reuse="a", **SCORED_AGAIN)) == ["scores/ood_width_trees/mlp.npz", TABLE]


@pytest.mark.parametrize("change", ["module", "package"])
def test_members_of_other_code_are_trained_again_before_they_are_scored(root, monkeypatch, listed, change):
    generator, parse, version = networks.generator, code._parse, code._version
    monkeypatch.setattr(networks, "generator", lambda seed, *rest: generator(seed + 1, *rest))
    if change == "package":
        monkeypatch.setattr(code, "_version", lambda name: "99" if name == "numpy" else version(name))
    else:
        edited = code.PACKAGE / "models/networks.py"
        monkeypatch.setattr(
            code, "_parse", lambda file, words: ("0", parse(file, words)[1]) if file == edited else parse(file, words)
        )
    assert build(root, described(root, run="same", reuse="a")) == [TABLE]
    assert "which other code trained" in listed(root, run="b", reuse="a", **SCORED_AGAIN)
    config = described(root, run="b", reuse="a", **SCORED_AGAIN)
    assert BLOCK in build(root, config) and not out_of_date(root, config)
    build(root, config.model_copy(update={"run": "alone", "reuse": None}))
    assert (root / "results/b" / TABLE).read_bytes() == (root / "results/alone" / TABLE).read_bytes()


def test_momentum_members_of_an_earlier_release_are_trained_again(tmp_path):
    """That release stored an MLP's first layer in another form."""
    root = shutil.copytree(FORMAT_2, tmp_path / "copy")
    config = described(root, run="new", reuse="old", experiments=["ood_trained_trees"])
    assert config.ood_trained["trees"].descent.method == "momentum"
    assert "train/ood_trained_trees/mlp/h16/members-0-2.npz" in build(root, config)
    with chdir(root):
        assert main(["audit", "--run", "new"]) == 0
