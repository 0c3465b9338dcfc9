"""Code digests cover all that a job runs, and no more."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from predvar.data.catalogue import CATALOGUE
from predvar.errors import PredvarError
from predvar.pipeline.config import runs
from predvar.pipeline.plan import Plan
from predvar.store import code
from predvar.store.folders import RunFolder


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.setattr(code, "PACKAGE", shutil.copytree(code.PACKAGE, tmp_path / "predvar"))
    code._file.cache_clear()
    yield code.PACKAGE
    code._file.cache_clear()


@pytest.fixture(scope="module")
def digests():
    jobs = Plan(runs.resolve({}), RunFolder("none", Path("/nowhere")), lambda job: True).jobs()
    return {key: job.digest() for key, job in jobs.items()}


def test_every_package_above_a_module_counts(digests):
    for found in digests.values():
        assert all(name.rpartition(".")[0] in found.modules for name in found.modules if name.startswith("predvar."))


def test_every_library_has_a_version(digests):
    assert all(version for found in digests.values() for version in found.packages.values())


def test_a_kind_s_modules_count_for_its_own_table_and_figure_alone(digests):
    for key, found in digests.items():
        for name in found.modules:
            if name.startswith("predvar.experiments.") and name.endswith((".figure", ".table")):
                *_, kind, part = name.split(".")
                assert key.startswith(f"{part}s/{kind}")
        assert "predvar.experiments.kind" not in found.modules


def test_bookkeeping_is_matched_by_name_and_not_by_prefix(package):
    (package / "store/folders_of_mine.py").write_text("SCALE = 2")
    (package / "stage.py").write_text("def run():\n    from predvar.store import folders, folders_of_mine")
    assert list(code.digest(["predvar.stage"]).modules) == [
        *("predvar", "predvar.stage", "predvar.store", "predvar.store.folders_of_mine")
    ]


@pytest.mark.parametrize("missing", ["predvar.gone", "stages/gone.j2", "predvar.stage"])
def test_a_missing_module_is_an_error(package, missing):
    (package / "stage.py").write_text("from predvar.gone import run")
    with pytest.raises(PredvarError, match="gone"):
        code.digest([missing])


def stale_after(package, file, new, old=None):
    """The quick preset's jobs whose code digest changes if `new` is added to a file, or replaces `old` there."""
    jobs = Plan(runs.resolve({"preset": "quick"}), RunFolder("none", Path("/nowhere")), lambda job: True).jobs()
    before, text = {key: job.digest() for key, job in jobs.items()}, (package / file).read_text()
    assert old is None or old in text
    (package / file).write_text(text.replace(old, new) if old else text + new)
    code._parse.cache_clear()
    return {key for key, job in jobs.items() if job.digest() != before[key]}


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("wording.py", "there is none", "there are none"),
        ("ensembles/monitor.py", "Diverged(int(bad[0]))", "Diverged(step=int(bad[0]))"),
        ("store/arrays.py", "is not finite", "is infinite"),
        ("stages/trainers/checkpoints.py", "resuming from step", "going on from step"),
        ("choices/constructions.py", "both noises", "the usual ensemble"),
        ("choices/networks.py", "ReLU CNN", "Convolutional network"),
        ("settings/data.py", "own points", "your points"),
        ("analysis/scoring.py", "input norm", "length of the input"),
        ("plots/style.py", "#0072B2", "#0000FF"),
        ("experiments/ood_size/figure.py", "AUROC", "area under the curve"),
    ],
)
def test_an_edit_to_a_message_a_label_or_a_plot_makes_no_training_stale(package, file, old, new):
    stale = stale_after(package, file, new, old)
    assert not [key for key in stale if key.startswith(("data/", "train/", "predict/", "scores/"))]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("ensembles/monitor.py", "BLOWN_UP = 1e6", "BLOWN_UP = 1e5"),
        ("choices/constructions.py", "Frozen(Draw.MEMBER, -1)", "Frozen(Draw.MEMBER, -2)"),
        ("models/functions.py", "def softplus(", "def softer("),
        ("models/classifiers.py", "8 * self.width", "4 * self.width"),
    ],
)
def test_an_edit_to_numerical_code_makes_training_stale(package, file, old, new):
    assert "train/ood_sgd_mnist/cnn/h8/members-0-2.npz" in stale_after(package, file, new, old)


def test_a_new_formula_for_a_score_makes_no_training_stale(package):
    stale = stale_after(package, "analysis/scoring.py", "NEW = 1")
    assert "scores/ood_sgd_mnist/cnn.npz" in stale
    assert not [key for key in stale if key.startswith("train/")]


def test_a_new_sgd_setting_makes_only_sgd_jobs_stale(package):
    stale = stale_after(package, "settings/sgd.py", "NEW = 1")
    assert "train/ood_sgd_mnist/cnn/h8/members-0-2.npz" in stale
    assert all("ood_sgd" in key or "ladder" in key for key in stale)


def test_a_new_data_set_makes_no_job_stale_and_a_changed_one_its_own(package, digests, monkeypatch):
    assert not stale_after(package, "data/catalogue.toml", '[new]\ntitle = "New"\n')
    monkeypatch.setitem(CATALOGUE, "new", CATALOGUE["svhn"])
    monkeypatch.setitem(CATALOGUE, "cifar10", replace(CATALOGUE["cifar10"], remotes={}))
    monkeypatch.setitem(CATALOGUE, "svhn", replace(CATALOGUE["svhn"], classes=11))
    changed = {
        name for found in digests.values() for name, was in found.modules.items() if not code.is_unchanged(name, was)
    }
    assert changed == {"catalogue:svhn"}
