"""OOD metrics against scikit-learn; verdicts and interval coverage on planted data."""

from statistics import mode

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from predvar.analysis import ood, scoring
from predvar.analysis.claims import conclusion, judge, level, outcome, replicates_needed
from predvar.analysis.decomposition import variance_shares
from predvar.analysis.estimates import Estimate, mean, of_means
from predvar.analysis.slopes import slope
from predvar.experiments.experiment import claim_rows
from predvar.pipeline.config import runs

EXPERIMENTS = runs.resolve({}).experiments().values()
CLAIMS = {claim.name: claim for experiment in EXPERIMENTS for claim, _ in claim_rows(experiment)}
WIDTHS = [64, 128, 256, 512]


def test_auroc_and_fpr_match_scikit_learn_with_ties_and_below_chance(rng):
    for shift in (-1.0, 0.0, 1.5):
        familiar, unfamiliar = rng.normal(size=90).round(1), rng.normal(shift, size=70).round(1)
        scores, is_ood = np.concatenate([familiar, unfamiliar]), np.arange(160) >= 90
        assert ood.auroc(familiar, unfamiliar) == pytest.approx(roc_auc_score(is_ood, scores))
        fpr, tpr, _ = roc_curve(~is_ood, -scores, drop_intermediate=False)
        assert ood.fpr95(familiar, unfamiliar) == pytest.approx(fpr[np.argmax(tpr >= 0.95)])


@pytest.mark.parametrize("metric", [ood.auroc, ood.fpr95])
@pytest.mark.parametrize("sizes", [(90, 70), (20, 33), (1, 2)])
def test_all_resamples_at_once_equal_each_in_turn(rng, metric, sizes):
    scores = [scoring.fixed(rng.normal(size=size).round(1)) for size in sizes]
    at_once, in_turn = (ood.measure(each, *scores, seed=3) for each in (metric, lambda *sets: metric(*sets)))
    assert_allclose(at_once.resampled, in_turn.resampled, rtol=1e-14)


def test_scores_with_a_member_left_out_are_those_of_the_smaller_ensemble(rng):
    p, labels = rng.dirichlet(np.ones(3), size=(5, 7)), rng.integers(3, size=7)
    for score, direct in (
        (scoring.variance(p), lambda q: q.var(axis=0, ddof=1).mean(axis=-1)),
        (scoring.mean_square(p), lambda q: np.mean(q**2, axis=(0, 2))),
        (scoring.entropy(p), lambda q: stats.entropy(q.mean(axis=0), axis=-1)),
        (scoring.correct(p, labels), lambda q: q.mean(axis=0).argmax(axis=-1) == labels),
    ):
        assert_allclose(score.value, direct(p))
        assert_allclose(score.left_out, [direct(np.delete(p, m, axis=0)) for m in range(5)])


def streamed(shares):
    score = scoring.StreamedScore(*shares.shape)
    for member, share in enumerate(shares):
        for points in (slice(0, 3), slice(3, None)):
            score.add(member, points, share[points])
    return score.at(np.arange(shares.shape[1]))


@pytest.mark.parametrize("members", [5, 70])
def test_a_streamed_score_leaves_out_each_group_of_members(rng, members):
    shares = rng.chisquare(1, (members, 7))
    groups = [np.arange(first, members, 32) for first in range(min(members, 32))]
    assert_allclose(streamed(shares).value, shares.mean(axis=0))
    assert_allclose(streamed(shares).left_out, [np.delete(shares, group, axis=0).mean(axis=0) for group in groups])


def planted_slope(rng, power, members):
    values = [mean(width**power * rng.chisquare(1, members)) for width in WIDTHS]
    return slope(WIDTHS, values)[0]


def planted_ratio(rng, ratio, members):
    """The root of a ratio of variances, from correlated predictions with a mean."""
    base = rng.normal(size=(members, 6, 1))
    spreads = [3 + ratio * (0.6 * base + 0.8 * rng.normal(size=base.shape)), 1 + base]
    return of_means(lambda a, b: np.sqrt(a / b), *(variance_shares(values).mean(axis=1) for values in spreads))


def planted_aurocs(rng, boost, members, points):
    """Two detectors' ensembles. Members are smooth in the points, and the first spreads `boost` times more OOD."""
    features = rng.normal(size=(2, points, 8))
    weights = rng.normal(size=(2, members, 8, 3))
    spreads = np.array([[1, 1.3 * boost], [1, 1.3]])
    return [
        [scoring.variance(spread * x @ w) for spread, x in zip(own, features, strict=True)]
        for own, w in zip(spreads, weights, strict=True)
    ]


def planted_difference(rng, boost, members, points):
    first, second = (ood.measure(ood.auroc, *pair, seed=0) for pair in planted_aurocs(rng, boost, members, points))
    return (first - second).estimate()


@pytest.mark.parametrize(
    ("claim", "plant", "true", "false", "unsure"),
    [
        ("order_c", planted_slope, (-1.0, 2000), (-2.0, 2000), (-1.0, 20)),
        ("one_layer", planted_ratio, (1.0, 2000), (1.5, 2000), (1.0, 4)),
        ("survival", planted_ratio, (0.05, 200), (0.5, 200), (0.15, 200)),
        ("removal_helps", planted_difference, (2.0, 50, 300), (0.5, 50, 300), (1.0, 5, 50)),
        ("sources_differ", planted_difference, (0.5, 50, 300), (1.0, 300, 1500), (1.0, 5, 50)),
    ],
)
def test_each_kind_of_rule_gives_all_three_verdicts(rng, claim, plant, true, false, unsure):
    def usual_verdict(case):
        return mode(judge(CLAIMS[claim], *plant(rng, *case).interval()) for _ in range(5))

    assert [usual_verdict(case) for case in (true, false, unsure)] == ["reproduced", "not reproduced", "inconclusive"]


def coverage(estimates, truth):
    return np.mean([low <= truth <= high for low, high in (estimate.interval() for estimate in estimates)])


def test_slope_intervals_cover(rng):
    assert 0.93 < coverage((planted_slope(rng, -1.0, 100) for _ in range(1000)), -1) < 0.97


def test_ratio_intervals_cover(rng):
    assert 0.93 < coverage((planted_ratio(rng, 0.3, 24) for _ in range(1000)), 0.3) < 0.985


@pytest.mark.long
def test_auroc_intervals_cover_with_five_members(rng, monkeypatch):
    monkeypatch.setattr(ood, "RESAMPLES", 60)
    # The truth is the mean over ensembles of this size.
    pairs = (planted_aurocs(rng, 1.2, 5, 2000) for _ in range(300))
    truth = np.mean([np.subtract(*(ood.auroc(a.value, b.value) for a, b in pair)) for pair in pairs])
    assert 0.93 < coverage((planted_difference(rng, 1.2, 5, 300) for _ in range(500)), truth) < 0.99


def test_streamed_auroc_intervals_cover_where_members_outweigh_points(rng, monkeypatch):
    monkeypatch.setattr(ood, "RESAMPLES", 20)

    def planted():
        """Each set varies along directions of its own, so an ensemble's luck does not average out over points."""
        sets = (spread * rng.normal(size=(300, 2)) @ rng.normal(size=(40, 2, 1)) for spread in (1, 1.3))
        return ood.measure(ood.auroc, *(streamed(variance_shares(values)) for values in sets), seed=0).estimate()

    estimates = [planted() for _ in range(200)]
    assert 0.9 < coverage(estimates, np.mean([estimate.value for estimate in estimates])) < 0.99


def test_a_slope_through_noise_or_a_change_of_sign_is_not_trusted(rng):
    clear = [mean(rng.normal(1 / width, 0.001, 100)) for width in WIDTHS]
    assert slope(WIDTHS, clear)[1]
    assert not slope(WIDTHS, [*clear[:3], clear[3]._replace(se=1.0)])[1]
    assert not slope(WIDTHS, [*clear[:3], clear[3]._replace(value=-clear[3].value)])[1]


def test_bonferroni_applies_to_the_comparisons_only():
    compared = {name for name, claim in CLAIMS.items() if claim.holds_if}
    assert compared == {"sources_differ", "removal_helps", "accuracy_changes", "beats_control"}
    assert level(10) == pytest.approx(0.995)


@pytest.mark.parametrize(
    ("interval", "found", "helps", "differs"),
    [
        ((0.001, 0.01), "better", "reproduced", "reproduced"),
        ((-0.3, -0.001), "worse", "not reproduced", "reproduced"),
        ((-0.019, 0.019), "same", "not reproduced", "not reproduced"),
        ((-0.001, 0.021), "unresolved", "inconclusive", "inconclusive"),
        ((-0.021, 0.001), "unresolved", "inconclusive", "inconclusive"),
    ],
)
def test_an_interval_gives_its_outcome_and_verdicts(interval, found, helps, differs):
    assert outcome(*interval) == found
    assert judge(CLAIMS["removal_helps"], *interval) == helps
    assert {judge(CLAIMS[name], *interval) for name in ("sources_differ", "accuracy_changes")} == {differs}


def test_a_conclusion_needs_one_row_to_hold_and_all_to_fail():
    assert conclusion(["not reproduced", "reproduced", "inconclusive"]) == "reproduced"
    assert conclusion(["not reproduced"] * 3) == "not reproduced"
    assert conclusion(["not reproduced", "inconclusive"]) == conclusion(["not reproduced", "not run"]) == "inconclusive"


@pytest.mark.parametrize(("value", "room"), [(0.03, 0.03), (-0.03, 0.03), (0.004, 0.016), (0.01, 0.01)])
def test_the_replicates_needed_are_the_fewest_whose_interval_would_resolve(value, room):
    spread = 0.05  # of one replicate
    needed = replicates_needed(Estimate(value, spread / 2, 3), 4, 0.99)
    enough, too_few = (stats.t.ppf(0.995, count - 1) * spread / count**0.5 for count in (needed, needed - 1))
    assert enough < room < too_few
    assert replicates_needed(Estimate(value, np.inf, 3), 4, 0.99) is None


def test_replicates_cannot_lower_the_error_that_they_share():
    se, many = 0.006, 10**6
    needed = replicates_needed(Estimate(0.01, se, many, floor=0.003), 20, 0.95)
    # The interval must be narrower than 0.01, and only the variance above the floor falls.
    assert needed == np.ceil(20 * (se**2 - 0.003**2) / ((0.01 / stats.norm.ppf(0.975)) ** 2 - 0.003**2))
    assert replicates_needed(Estimate(0.01, se, many, floor=0.0055), 20, 0.95) is None


@pytest.mark.parametrize("shared", [0.0, 0.5])
def test_the_floor_is_the_error_of_the_part_of_a_score_that_replicates_share(rng, shared):
    points = 400
    common = shared * rng.normal(size=points)
    replicates = [[scoring.fixed(common + rng.normal(size=points))] for _ in range(40)]
    estimate = ood.over_replicates(np.mean, replicates, seed=0).estimate()
    assert estimate.floor == pytest.approx(shared / points**0.5, abs=0.004)
    assert ood.over_replicates(np.mean, replicates[:1], seed=0).estimate().floor == 0
