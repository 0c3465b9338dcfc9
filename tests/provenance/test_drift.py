"""`verify` and `compare` under other rounding, on SGD and flow that amplify it: they pass, unless the code differs."""

import os
import platform
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from in_process import build
from project import ROOT
from sklearn.datasets import load_digits

from predvar.audit import rounding, verify
from predvar.cli import main
from predvar.pipeline.config import runs
from predvar.store import records
from predvar.store.folders import RunFolder

pytestmark = [pytest.mark.long, pytest.mark.skipif(platform.machine() != "x86_64", reason="imitates an old x86")]
# Without fused multiply-adds, which every x86 processor since 2013 has.
OTHER_ROUNDING = {"XLA_FLAGS": "--xla_cpu_max_isa=SSE4_2", "OPENBLAS_CORETYPE": "Nehalem"}
SETTINGS = """
run: here
datasets:
  figures: {train: train.npz, test: test.npz}
  noise: {test: noise.npz}
ood_sgd:
  x:
    <<: &common {data: {name: figures, train: all, test: all}, ood: [noise], constructions: [plain, c], baselines: []}
    network: {kind: mlp, depth: 2}
    width: 32
    members: 3
    sgd: {loss: squared_error, epochs: 100, batch: 4, learning_rate: 0.08, clip: 1, weight_decay: 0}
ood_trained:
  x:
    <<: *common
    ensembles: {mlp: {network: {depth: 3}, width: 32, members: 3}}
    descent: {step_size: 12, max_steps: 120}
"""
# Each trainer's momentum moves by a thousandth.
CHANGED_CODE = """
import optax
from predvar.ensembles import descent
descent.FLOW_MOMENTUM += 1e-3
sgd = optax.sgd
optax.sgd = lambda rate, momentum, nesterov: sgd(rate, momentum + 1e-3, nesterov)
"""


def elsewhere(root, script):
    """The exit status and output of a script that runs with other rounding."""
    env = os.environ | OTHER_ROUNDING | {"PYTHONPATH": str(Path(__file__).parents[1])}
    done = subprocess.run([sys.executable, "-c", script], cwd=root, env=env, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def verify_elsewhere(root, change=""):
    command = "from predvar.cli import main; raise SystemExit(main('verify --run here --sample 6 --seed 0'.split()))"
    return elsewhere(root, f"{change}\n{command}")


def drifting(said, note):
    """The experiments in which a member drifts, with these words below it."""
    return set(re.findall(rf"^drifts +\S+ +(\w+)/.*\n.*{note}", said, re.MULTILINE))


@pytest.fixture(scope="module")
def here(tmp_path_factory):
    root, (x, labels) = tmp_path_factory.mktemp("drift"), load_digits(return_X_y=True)
    x = x.reshape(-1, 8, 8, 1)
    np.savez(root / "train.npz", x=x[:100], y=labels[:100])
    np.savez(root / "test.npz", x=x[100:160], y=labels[100:160])
    np.savez(root / "noise.npz", x=np.random.default_rng(0).permuted(x[160:220], axis=1))
    (root / "my.yaml").write_text(SETTINGS)
    build(root, runs.validate(yaml.safe_load(SETTINGS)), without=("plot", "report"))
    return root


def test_verify_passes_drifting_members_by_their_first_steps(here):
    status, said = verify_elsewhere(here)
    assert status == 0, said
    assert drifting(said, "its losses up to step 32 agree") == {"ood_sgd_x", "ood_trained_x"}, said


def test_verify_fails_drifting_members_once_the_training_code_has_changed(here):
    status, said = verify_elsewhere(here, CHANGED_CODE)
    assert status == 1 and "6 of 6 members differ" in said, said


@pytest.mark.parametrize("change", ["", CHANGED_CODE], ids=["same code", "changed code"])
def test_compare_lets_drifting_members_differ_only_if_their_first_steps_agree(here, tmp_path, capsys, change):
    root = shutil.copytree(here, tmp_path / "copy")
    script = (
        "import yaml; from pathlib import Path; from in_process import build, runs\n"
        "config = runs.validate(yaml.safe_load(Path('my.yaml').read_text()) | {'run': 'there'})\n"
        "build(Path(), config, without=('plot', 'report'))"
    )
    assert elsewhere(root, change + script)[0] == 0
    status, said = main(["compare", "here", "there", "--directory", str(root)]), capsys.readouterr().out
    if change:
        assert (status, len(re.findall("^ood_.*the first steps of training differ", said, re.MULTILINE))) == (1, 2), (
            said
        )
    else:
        assert status == 0 and "agree only within their intervals" in said and "first steps agree." in said, said


@pytest.mark.slow
def test_a_member_without_recorded_losses_is_checked_through_one_that_has_them(here, tmp_path):
    """As in the published study, only the first member has losses, and they were replayed afterwards."""
    root, replayed = shutil.copytree(here, tmp_path / "copy"), {}
    for path in root.glob("results/here/records/train/**/*.json"):
        record = records.read(path)
        replayed[next(iter(record.outputs.values()))] = {"0": record.losses["0"]}
        records.write(path, replace(record, losses={}))
    replay = f"from predvar.audit import rounding; rounding._replayed = lambda: {replayed}\n"
    status, said = verify_elsewhere(root, replay)
    assert (status, drifting(said, "agree, against a replay")) == (0, {"ood_sgd_x", "ood_trained_x"}), said
    status, said = verify_elsewhere(root, replay + CHANGED_CODE)
    assert status == 1 and "6 of 6 members differ" in said, said


def test_every_ensemble_of_the_study_that_trains_in_steps_has_a_member_with_losses(monkeypatch):
    monkeypatch.setattr(verify.Verification, "_lacks", lambda self, keys: None)
    candidates = verify.Verification(RunFolder("reference-study", ROOT)).sample(0, 10**6)
    in_steps = [candidate for candidate in candidates if rounding.trains_in_steps(candidate.member.record)]
    assert len(in_steps) > 500 and all(candidate.witness for candidate in in_steps)
