"""The toy sets, and the statistics of the geometry, survival and erasure claims on planted data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr

from predvar.analysis import geometry, survival
from predvar.analysis.claims import verdict
from predvar.analysis.estimates import mean
from predvar.analysis.slopes import order
from predvar.data import toy
from predvar.errors import PredvarError
from predvar.experiments.erasure.settings import ERASED, NOT_OPTIMISER
from predvar.experiments.experiment import claim_rows
from predvar.experiments.survival.settings import SURVIVAL
from predvar.experiments.toy_variance.settings import ANGLE, DISTANCE
from predvar.experiments.width_scaling.settings import ORDERS
from predvar.pipeline.config import runs
from predvar.settings.data import Grid, ToySet
from predvar.store.folders import RunFolder

RING = ToySet(toy="ring")
PLANE = Grid(grid=3, extent=6, probed=[ToySet(toy="star"), RING])
POINTS, PROBES = toy.evaluation_points(PLANE), toy.probes(PLANE, RING)
DISTANCES = toy.distance_to_nearest(POINTS, toy.training_set("ring")[0])
# Variances with a well round each point of the ring, and with a valley along each of its rays.
WELLS = 0.1 + DISTANCES**2
VALLEYS = 0.1 + np.sin(3 * np.arctan2(POINTS[:, 1], POINTS[:, 0])) ** 2


def judged(claim, estimate):
    return verdict(claim.target, *estimate.interval())


def shares_of(rng, variance, members=100):
    """Of members that are smooth in the plane, as a network's are."""
    phases = POINTS @ rng.normal(0, 0.4, (2, 20))
    features = np.hstack([np.cos(phases), np.sin(phases)]) / np.sqrt(20)
    return variance * (rng.normal(size=(members, 40)) @ features.T) ** 2


def by_distance(first, second):
    return geometry.follows_distance(first[:, PROBES.disc], second[:, PROBES.disc], DISTANCES[PROBES.disc], seed=0)


def by_angle(first, second):
    return geometry.follows_angle(first, second, PROBES.turned, PROBES.along, seed=0)


def test_wells_follow_distance_and_valleys_angle_and_not_the_other_way(rng):
    wells, valleys = shares_of(rng, WELLS), shares_of(rng, VALLEYS)
    assert judged(DISTANCE, by_distance(wells, valleys)) == judged(ANGLE, by_angle(valleys, wells)) == "reproduced"
    assert judged(DISTANCE, by_distance(valleys, wells)) == judged(ANGLE, by_angle(wells, valleys)) == "not reproduced"


def test_the_geometry_statistics_have_their_defined_values(rng):
    wells, valleys = shares_of(rng, WELLS), shares_of(rng, VALLEYS)
    first, second = (spearmanr(v.mean(axis=0)[PROBES.disc], DISTANCES[PROBES.disc])[0] for v in (wells, valleys))
    assert by_distance(wells, valleys).value == pytest.approx(first - second)
    # On the ring a probe lies 1 away along the ray, and a chord of 8 sin(1/8) away when it is turned.
    expected = np.log((0.1 + np.sin(0.75) ** 2) / 0.1) - np.log((0.1 + (8 * np.sin(1 / 8)) ** 2) / 1.1)
    assert by_angle(np.tile(VALLEYS, (2, 1)), np.tile(WELLS, (2, 1))).value == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("statistic", [by_distance, by_angle])
def test_geometry_intervals_cover_when_the_sources_are_alike(rng, statistic):
    found = [statistic(shares_of(rng, VALLEYS, 64), shares_of(rng, VALLEYS, 64)).interval() for _ in range(100)]
    assert np.mean([low < 0 < high for low, high in found]) >= 0.9


def test_a_point_whose_probe_lands_on_the_data_is_left_out():
    along, turned = toy.neighbours(np.array([[0.0, 0.0], [3.0, 0.0], [4.0, 0.0]]))
    assert_allclose(along, [[2.25, 0], [3.75, 0]])
    assert_allclose(turned, 3 * np.array([[np.cos(0.25), -np.sin(0.25)], [np.cos(0.25), np.sin(0.25)]]))


@pytest.mark.parametrize(("growth", "expected"), [(0.01, "reproduced"), (0.0001, "not reproduced")])
def test_a_change_erases_the_remainder_only_if_it_is_larger(rng, growth, expected):
    twins = 2 + rng.normal(size=(200, 8, 1))
    trained = 0.3 + np.sqrt(1 + growth) * twins
    change = survival.variance_change(trained, twins)
    assert change.mean() == pytest.approx(np.mean(trained.var(axis=0, ddof=1) - twins.var(axis=0, ddof=1)))
    estimate = survival.erased(change, rng.normal(-0.001, 0.002, 200))
    assert judged(ERASED, estimate) == expected
    assert abs(estimate.value - growth / 0.001) < 3 * estimate.se


@pytest.mark.parametrize(
    ("power", "remainder", "expected"),
    [(-1, 30, "reproduced"), (-2, 30, "not reproduced"), (-1, 300, "inconclusive"), (-2, 300, "inconclusive")],
)
def test_an_order_is_judged_only_where_the_remainder_is_small(rng, power, remainder, expected):
    widths = np.array([16, 64, 128, 256])
    sizes = {"v_a": np.ones(4), "v_c": 1 / widths, "v_i": (widths / 64) ** power / 64, "v_res": -remainder / widths**2}
    terms = {term: [mean(size * rng.chisquare(1, 2000)) for size in values] for term, values in sizes.items()}
    assert judged(ORDERS["v_i"], order("v_i", widths, terms)) == expected
    assert judged(ORDERS["v_a"], order("v_a", widths, terms)) == "reproduced"


def test_an_unresolved_remainder_gives_no_verdict(rng):
    remainder = rng.normal(0, 0.001, 200)
    assert judged(ERASED, survival.erased(np.full(200, 1e-6), remainder - remainder.mean() + 1e-4)) == "inconclusive"


@pytest.mark.parametrize(("shift", "expected"), [(0.02, "reproduced"), (0.5, "not reproduced")])
def test_the_optimiser_is_blamed_only_if_a_finer_descent_leaves_the_interval(rng, shift, expected):
    change = rng.normal(3, 1, 100)
    assert judged(NOT_OPTIMISER, survival.optimiser_shift(change, change + rng.normal(shift, 0.05, 100))) == expected


@pytest.mark.parametrize(("error", "expected"), [(0.05, "reproduced"), (1.0, "not reproduced")])
def test_noise_survives_only_if_members_stay_near_their_own_twins(rng, error, expected):
    twins = rng.normal(size=(100, 8, 1))
    trained = 5 + twins + error * rng.normal(size=twins.shape)
    assert judged(SURVIVAL, survival.twin_error(trained, twins)) == expected
    assert survival.twin_error(trained, twins).value == pytest.approx(error, rel=0.1)
    assert survival.linear_gap(trained, twins).value == pytest.approx(5, rel=0.05)


@pytest.mark.parametrize("preset", ["quick", "default", "paper"])
def test_every_preset_has_the_rows_of_the_theory(preset):
    experiments = runs.resolve({"preset": preset}).experiments().values()
    rows = [f"{row.claim} {row.setting} {row.statistic}" for each in experiments for _, row in claim_rows(each)]
    wanted = {
        "geometry_a": ("the ring", "the star", "random set 1"),
        "geometry_c": ("the ring", "the star", "random set 1"),
        "order_res": ("MLP, depth 1", "MLP, depth 2", "MLP, depth 3", "CNN"),
        "survival": ("of gd at", "of gd_a at", "of gd_c at"),
        "linear_gap": ("|gd - lin|", "|gd_a - lin_a|", "|gd_c - lin_c|"),
        "erased": ("MNIST",),
        "not_optimiser": ("MNIST",),
    }
    for claim, words in wanted.items():
        for word in words:
            assert any(row.startswith(f"{claim} ") and word in row for row in rows), (claim, word)


def test_own_points_are_trained_on_and_stored(tmp_path):
    config = runs.resolve({"run": "mine", "toy_trained": {"data": [[1, 2, 0.5], [-3, 0, -1]]}}, root=tmp_path)
    runs.store(config, RunFolder("mine", tmp_path))
    ensemble = runs.stored(RunFolder("mine", tmp_path)).experiments()["toy_trained"].ensembles["mlp"]
    assert np.hstack(toy.training_set(ensemble.data.toy)).tolist() == [[1, 2, 0.5], [-3, 0, -1]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("rign", "should be ring, star"),
        ([], "from 1 to 1000 points"),
        ([[1, 2, 1], [1, 2]], "point 2 should be three numbers"),
        ([[1, float("nan"), 1]], "point 1 should be finite"),
        ([[1, 2, 1], [1, 2, -1]], "a point twice"),
        ([[1, 2, 0]], "a target other than 0"),
        ([[30, 40, 1]], "lies 50 from the origin"),
    ],
)
def test_a_bad_toy_set_is_refused(tmp_path, data, message):
    with pytest.raises(PredvarError, match=f"toy_variance.*{message}"):
        runs.resolve({"run": "mine", "toy_variance": {"data": data}}, root=tmp_path)
