"""Chance, unfinished training, kinds of training and shared draws, each on planted data."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import predvar
from predvar.analysis import survival
from predvar.analysis.claims import UNCONVERGED
from predvar.analysis.estimates import Estimate
from predvar.experiments.shared.removal import BEATS_CONTROL, REMOVAL_HELPS
from predvar.experiments.survival.settings import SURVIVAL
from predvar.pipeline import summary
from predvar.settings.present import ClaimRow, ClaimsSpec
from predvar.stages import claims
from predvar.store.evidence import Evidence, Finding, StoredEstimate

HELPS, HARMS = Estimate(0.1, 0.01, 20), Estimate(-0.1, 0.01, 20)


def judged(folder, findings, claim=REMOVAL_HELPS, includes=None):
    """The rows of claims.csv and conclusions.csv, and what the terminal says, for (training, finding) pairs."""
    about = {"claim": claim.name, "statistic": "", "experiment": "x"}
    rows = [
        ClaimRow(**about, setting=str(i), ensemble=training, training=training, key=str(i))
        for i, (training, _) in enumerate(findings)
    ]
    estimates = {str(i): StoredEstimate.of(finding) for i, (_, finding) in enumerate(findings)}
    Evidence(estimates=estimates, includes=includes or {}).write(folder / "evidence")
    outputs = [folder / "claims.csv", folder / "conclusions.csv"]
    claims.run(ClaimsSpec(claims=[claim], rows=rows), {rows[0].file: folder / "evidence"}, outputs, None)
    run = SimpleNamespace(path=folder.joinpath)
    said = summary.verdicts(run, claim.origin) + summary.conclusions(run, claim.origin)
    return *(pd.read_csv(path, keep_default_na=False) for path in outputs), said


@pytest.mark.parametrize(("spread", "expected"), [(0.4, "neither detects"), (0.97, "neither detects"), (2.5, "worse")])
def test_a_noisier_score_is_not_called_better_below_chance(rng, spread, expected):
    familiar, unfamiliar, noise = rng.normal(size=(3, 4, 5, 300, 1))
    noise = noise * rng.lognormal(size=(300, 1))
    plain = familiar, spread * unfamiliar
    row = predvar.differences({"plain": plain, "noisy": (familiar + noise, plain[1] + noise)}).loc["noisy", "auroc"]
    assert row["outcome"] == expected
    assert spread > 0.5 or row["low"] > 0


def test_a_row_where_neither_detects_keeps_its_difference_and_supports_nothing(tmp_path):
    rows, conclusions, said = judged(tmp_path, [("flow", Finding(HELPS, 0.49)), ("flow", Finding(HARMS, 0.51))])
    assert rows[["estimate", "outcome", "verdict", "replicates_needed"]].to_numpy().tolist() == [
        [0.1, "neither detects", "inconclusive", ""],
        [-0.1, "worse", "not reproduced", ""],
    ]
    assert conclusions[["supporting", "conclusion"]].to_numpy().tolist() == [[0, "inconclusive"]]
    assert "neither detects in 1 of 2 rows" in said


def test_each_kind_of_training_has_its_own_conclusion(tmp_path):
    planted = [("flow", HELPS), ("flow", HARMS), ("sgd_cross_entropy", HARMS)]
    _, conclusions, said = judged(tmp_path, planted)
    assert conclusions.drop(columns=["claim", "origin"]).to_numpy().tolist() == [
        ["flow", 2, 1, "reproduced", ""],
        ["sgd_cross_entropy", 1, 0, "not reproduced", ""],
    ]
    assert "sgd_cross_entropy  not reproduced" in said


def test_unfinished_training_gives_no_verdict_and_says_so(tmp_path):
    planted = [("flow", Finding(HELPS, 0.9, [UNCONVERGED])), ("flow", Finding(HARMS, 0.9, []))]
    # The ensemble's own caution may be about a rival, and does not reach a row that has its own.
    rows, conclusions, said = judged(tmp_path, planted, includes={"flow": UNCONVERGED})
    assert rows["verdict"].tolist() == ["inconclusive", "not reproduced"]
    assert conclusions.loc[0, "conclusion"] == "inconclusive"
    assert conclusions.loc[0, "caution"] == "unconverged members in 1 of 2 rows" in said


@pytest.mark.parametrize(
    ("doubt", "expected"),
    [("rank-deficient members", "reproduced"), ("unconverged members; rank-deficient members", "inconclusive")],
)
def test_a_claim_of_the_theory_needs_finished_training_too(tmp_path, doubt, expected):
    rows, _, said = judged(tmp_path, [("flow", Estimate(0.05, 0.01, 20))], SURVIVAL, {"flow": doubt})
    assert rows.loc[0, ["verdict", "caution"]].tolist() == [expected, doubt]
    assert ("1 with unconverged members" in said) == (expected == "inconclusive")


def test_training_without_a_tolerance_is_judged_and_labelled(tmp_path):
    planted = [("sgd", Finding(HARMS, 0.9, [f"no loss tolerance: final loss {loss}"])) for loss in (0.4, 0.7)]
    rows, conclusions, _ = judged(tmp_path, planted)
    assert rows.loc[1, ["verdict", "caution"]].tolist() == ["not reproduced", "no loss tolerance: final loss 0.7"]
    assert conclusions.loc[0, "caution"] == "no loss tolerance in 2 of 2 rows"


def test_intervals_cover_the_shared_draw(rng):
    covered = []
    for _ in range(200):
        # Each draw sets the size of its members' gaps, and shifts them alike, which is no variance within a draw.
        size, shift = np.tile(rng.uniform(0.5, 1.5, 8), 2)[:, None, None], np.tile(rng.normal(size=8), 2)[:, None, None]
        twins, noise = rng.normal(size=(2, 16, 100, 1))
        gaps = [survival.linear_gap(twins + size * noise, twins, draws).interval() for draws in (8, 1)]
        error = survival.twin_error(twins + size * noise + shift, twins, 8).interval()
        truths = [np.sqrt(2 / np.pi)] * 2 + [np.sqrt(13 / 12)]
        covered.append([low < truth < high for (low, high), truth in zip([*gaps, error], truths, strict=True)])
    between_draws, between_members, of_error = np.mean(covered, axis=0)
    assert min(between_draws, of_error) >= 0.9 > between_members


def test_our_own_checks_never_count_among_the_verdicts_on_the_paper(tmp_path):
    rows, conclusions, said = judged(tmp_path, [("flow", Finding(HELPS, 0.9))], BEATS_CONTROL)
    assert rows["origin"].item() == conclusions["origin"].item() == "ours" and "beats_control" in said
    run = SimpleNamespace(path=tmp_path.joinpath)
    assert summary.verdicts(run, "paper") + summary.conclusions(run, "paper") == ""
