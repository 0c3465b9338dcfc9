"""`predvar verify`, on a tiny run with every trainer."""

import base64
import os
import shutil
from contextlib import chdir
from unittest import mock

import numpy as np
import pandas as pd
import pytest
import yaml
from in_process import build
from releases import FORMAT_1, FORMAT_2

from predvar.analysis import metrics, scoring
from predvar.audit import verify
from predvar.audit.rounding import FLOAT64
from predvar.cli import main
from predvar.ensembles import linear, optimisers
from predvar.errors import PredvarError
from predvar.models import networks
from predvar.pipeline.config import runs
from predvar.store import records
from predvar.store.evidence import Evidence, Fingerprints
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes

OLD = FORMAT_1
TINY = """
run: tiny
datasets:
  trees: {train: train.csv, test: test.csv, target: kind}
  far: {test: far.csv}
toy_trained: {network: {depth: 1}, width: 32, members: 3, grid: 5, descent: {tolerance: 1.0e-2}}
ood_width:
  trees:
    data: &data {name: trees, train: all, test: all}
    ood: [far]
    ensembles: {mlp: {network: {depth: 1}, widths: [32], members: 4, block: 2}}
ood_trained:
  trees:
    data: *data
    ood: [far]
    replicates: 2
    ensembles: {mlp: {network: {depth: 1}, width: 32, members: 3}}
    descent: {method: flow, tolerance: 1.0e-2}
ood_sgd:
  trees:
    data: *data
    ood: [far]
    network: {kind: mlp, depth: 1}
    width: 8
    members: 3
    constructions: [plain]
    sgd: {epochs: 20, batch: 6, precision: float64}
"""


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Built in this process, but for its figures."""
    root = tmp_path_factory.mktemp("tiny")
    for file in OLD.glob("*.csv"):
        shutil.copy(file, root)
    build(root, runs.validate(yaml.safe_load(TINY)), without=("plot", "report"))
    return root


@pytest.fixture
def run(tiny, tmp_path):
    """A copy without its large files, like a published run."""
    shutil.copytree(tiny, tmp_path / "copy")
    for large in ("data", "train", "predict"):
        shutil.rmtree(tmp_path / "copy/results/tiny" / large)
    return RunFolder("tiny", tmp_path / "copy")


@pytest.fixture
def command(capsys):
    def call(run, *options):
        with mock.patch.dict(os.environ):
            status = main(["verify", "--run", run.name, "--directory", str(run.root), *options])
        return status, "".join(capsys.readouterr())

    return call


def keep_only(run, experiment):
    run.record("claims.csv").unlink(missing_ok=True)
    for path in [*run.records.glob("tables/*"), *run.results.glob("tables/*")]:
        if not path.name.startswith(experiment):
            path.unlink()


def rewrite_hashes(run):
    """As someone would who wants every record to match the files."""
    for path in run.records.rglob("*.json"):
        record = records.read(path)
        for hashes in (record.inputs, record.outputs):
            hashes |= {key: sha for key in hashes if (sha := Hashes()(run.path(key)))}
        records.write(path, record)


def edit(path, column, value):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    assert table.loc[0, column] != value
    table.loc[0, column] = value
    table.to_csv(path, index=False)


def edit_evidence(run):
    evidence = Evidence.read(run.path("evidence/ood_width_trees.json"))
    next(iter(evidence.estimates.values())).se *= 1.01
    evidence.write(run.path("evidence/ood_width_trees.json"))


def flipped(familiar, unfamiliar):
    return 1 - metrics.auroc(familiar, unfamiliar)


def biased(predictions, variance=scoring.variance):
    """It ranks the points as the right formula does, so no AUROC shows it."""
    return variance(predictions)._replace(value=predictions.var(axis=0).mean(axis=-1))


FORGERIES = {
    "metric": (lambda run, patch: patch.setitem(metrics.METRICS, "auroc", flipped), "`value` in row"),
    "variance": (lambda run, patch: patch.setattr(scoring, "variance", biased), "today's formula for gd gives"),
    "table": (lambda run, _: edit(run.path("tables/ood_sgd_trees.csv"), "high", "0.123"), "`high` in row 1 of tables/"),
    "evidence": (lambda run, _: edit_evidence(run), "`se` in row 1 of evidence/"),
    "verdict": (lambda run, _: edit(run.path("claims.csv"), "verdict", "not run"), "`verdict` in row 1 of claims.csv"),
    "conclusion": (lambda run, _: edit(run.path("conclusions.csv"), "supporting", "9"), "row 1 of conclusions.csv"),
}


@pytest.mark.long
@pytest.mark.parametrize("case", FORGERIES)
def test_a_changed_formula_or_result_fails_though_every_hash_matches(run, command, monkeypatch, case):
    for file in run.root.glob("*.csv"):
        file.unlink()
    forge, reason = FORGERIES[case]
    forge(run, monkeypatch)
    rewrite_hashes(run)
    status, output = command(run, "--sample", "0")
    assert (status, reason in output) == (1, True), output


def test_a_fingerprint_follows_any_change_but_not_rounding(rng):
    predictions = {"gd": rng.normal(size=(200, 50, 3)), "gd_c": rng.normal(size=(200, 50, 3))}
    recorded = Fingerprints.of("mlp", 8, predictions)
    assert len(recorded.members) < 11 * 200

    def distances(change):
        members = [{model: rows[index] for model, rows in predictions.items()} for index in range(200)]
        return np.array([recorded.distance(index, change(member)) for index, member in enumerate(members)])

    def noisy(size):
        return lambda member: {model: each + size * rng.normal(size=each.shape) for model, each in member.items()}

    assert distances(noisy(1e-9)).max() < FLOAT64.tolerance / 3
    assert 0.5e-3 < np.median(distances(noisy(1e-3))) < 1e-3
    assert distances(lambda member: member | {"new": member["gd"]}).max() < FLOAT64.tolerance
    for change in (
        lambda member: member | {"gd": member["gd"][::-1]},
        lambda member: {"gd": member["gd_c"], "gd_c": member["gd"]},
        lambda member: {"gd": member["gd"]},
    ):
        assert distances(change).min() > FLOAT64.tolerance


@pytest.mark.long
def test_a_run_passes_with_a_member_of_each_experiment_and_is_left_as_it_was(run, command):
    before = sorted(run.root.rglob("*"))
    status, output = command(run, "--seed", "1")
    assert status == 0, output
    assert "4 OOD tables from its scores, and every verdict" in output
    assert "4 of its 16 members" in output
    assert "It does not check the other members" in output
    assert sorted(run.root.rglob("*")) == before


@pytest.mark.long
def test_the_seed_chooses_the_members_and_any_can_be_chosen(run, monkeypatch):
    with chdir(run.root):
        verification = verify.Verification(RunFolder("tiny"))

    def labels(seed, size):
        return [each.label for each in verification.sample(seed, size)]

    assert labels(0, 6) == labels(0, 6) != labels(1, 6)
    assert len({label for seed in range(100) for label in labels(seed, None)}) == len(set(labels(0, 99))) == 16
    monkeypatch.setattr(verify, "BUDGET_SECONDS", 2.5 * verify.START_SECONDS)
    assert len(labels(0, None)) <= 2 < len(labels(0, 3))
    assert any("too long" in reason for reason in verification.left_out)


@pytest.mark.long
@pytest.mark.parametrize("points", ["test", "far"])
def test_a_changed_fingerprint_fails(run, command, points):
    keep_only(run, "ood_width")
    key = "evidence/ood_width_trees.json"
    evidence = Evidence.read(run.path(key))
    (changed,) = (each for each in evidence.fingerprints if each.points == points)
    numbers = changed.numbers()
    numbers[2, 1] += 1e-5 * numbers[2, 0]
    changed.members = base64.b64encode(numbers.astype("<f4").tobytes()).decode()
    evidence.write(run.path(key))
    status, output = command(run)
    assert (status, "has changed since" in output) == (1, True)

    rewrite_hashes(run)
    status, output = command(run, "--sample", "4")
    assert status == 1
    assert [line[-8:] for line in output.splitlines() if line.startswith("DIFFERS")] == ["member 2"]


@pytest.mark.long
@pytest.mark.parametrize("change", ["seed", "trainer", "raw data"])
def test_another_seed_trainer_or_data_set_fails(run, command, monkeypatch, change):
    keep_only(run, "ood_width")
    if change == "seed":
        generator = networks.generator
        monkeypatch.setattr(networks, "generator", lambda seed, *rest: generator(seed + 1, *rest))
    elif change == "trainer":
        fit = linear.fit
        monkeypatch.setattr(
            linear, "fit", lambda kernel, reference, y, expand: fit(kernel, reference, y * 1.001, expand)
        )
    else:
        train = run.root / "train.csv"
        train.write_text("".join(train.read_text().splitlines(keepends=True)[:-1]))
    status, output = command(run, "--sample", "2", "--seed", "0")
    assert (status, "2 of 2 members differ" in output) == (1, True), output
    assert ("The raw files of trees" in output) == (change == "raw data")


@pytest.mark.long
def test_missing_data_is_named_and_checking_nothing_is_no_pass(tiny, run, command):
    (run.root / "train.csv").unlink()
    status, output = command(run, "--sample", "1")
    assert (status, "put the data at train.csv" in output, "toy_trained/mlp" in output) == (0, True, True)
    keep_only(run, "ood_width")
    status, output = command(run)
    assert (status, "can be checked here" in output) == (2, True)
    shutil.copytree(tiny / "results/tiny/data", run.path("data"), dirs_exist_ok=True)
    assert command(run)[0] == 0


@pytest.mark.long
def test_intact_results_pass_after_a_rebuild_has_failed(tiny, tmp_path, command):
    root, settings = shutil.copytree(tiny, tmp_path / "copy"), yaml.safe_load(TINY) | {"seed": 1}
    settings["ood_trained"]["trees"]["descent"] = {"method": "momentum", "step_size": 1000}
    with pytest.raises(PredvarError, match="diverged"):
        build(root, runs.validate(settings), without=("plot", "report"))
    status, output = command(RunFolder("tiny", root), "--seed", "0")
    assert status == 0 and "4 of its 16 members" in output, output
    assert "left out: claims.csv: a later build has replaced its inputs" in output


@pytest.mark.long
def test_a_member_that_would_overrun_the_budget_takes_only_its_first_steps(run, command, monkeypatch):
    keep_only(run, "ood_sgd")
    monkeypatch.setattr(verify, "_seconds", lambda record: 900 * (record.stage == "train"))
    status, output = command(run)
    assert status == 0 and "its losses up to step 32 agree" in output and "starts (1)" in output, output
    monkeypatch.setattr(optimisers, "SGD_RATE", 1.001 * optimisers.SGD_RATE)
    assert command(run)[0] == 1


@pytest.mark.long
def test_float32_members_are_checked_too(tmp_path, command, monkeypatch):
    for file in OLD.glob("*.csv"):
        shutil.copy(file, tmp_path)
    settings = yaml.safe_load(TINY.replace("float64", "float32")) | {"experiments": ["ood_sgd_trees"]}
    build(tmp_path, runs.validate(settings))
    monkeypatch.setattr(records.machine, "processor", lambda: "another")
    assert command(RunFolder("tiny", tmp_path))[0] == 0
    monkeypatch.setattr(optimisers, "SGD_RATE", 1.05 * optimisers.SGD_RATE)
    assert command(RunFolder("tiny", tmp_path))[0] == 1


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("old", [], "has no fingerprints"),
        ("olt", [], "the nearest is 'old'"),
        ("old", ["--sample", "0"], "neither scores nor verdicts"),
    ],
)
def test_what_cannot_be_verified_is_refused(command, name, options, reason):
    status, output = command(RunFolder(name, OLD), *options)
    assert (status, reason in output) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("seed", "012")
def test_the_quick_preset_passes_when_held_to_avx2(built, seed):
    avx2 = {"XLA_FLAGS": "--xla_cpu_max_isa=AVX2", "OPENBLAS_CORETYPE": "Haswell"}
    assert "left out" not in built.run("predvar", "verify", "--seed", seed, env=avx2).stdout


@pytest.mark.long
def test_the_verdicts_of_a_run_without_scores_are_still_computed_again(command):
    status, output = command(RunFolder("old", FORMAT_2), "--sample", "0")
    assert (status, "keeps no scores, and every verdict" in output) == (0, True), output
