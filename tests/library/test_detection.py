"""`predvar.detection`. test_open_run.py checks that it gives the rows of the pipeline's table."""

import jax.numpy as jnp
import numpy as np
import pytest
import xarray as xr
from project import ROOT
from scipy.special import log_softmax, logsumexp, softmax
from scipy.stats import entropy
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

import predvar
from predvar.analysis import scoring


def test_the_values_are_those_of_scikit_learn(rng):
    familiar, unfamiliar = rng.normal(size=(5, 100, 3)), 1.3 * rng.normal(size=(5, 70, 3))
    table = predvar.detection(familiar, unfamiliar)
    scores = np.concatenate([each.var(axis=0).mean(axis=-1) for each in (familiar, unfamiliar)])
    is_familiar = np.arange(170) < 100
    accepted_unfamiliar, accepted_familiar, _ = roc_curve(is_familiar, -scores, drop_intermediate=False)
    assert table.loc["auroc", "value"] == pytest.approx(roc_auc_score(~is_familiar, scores))
    assert table.loc["fpr95", "value"] == pytest.approx(accepted_unfamiliar[np.argmax(accepted_familiar >= 0.95)])
    assert table.loc["aupr", "value"] == pytest.approx(average_precision_score(~is_familiar, scores))
    assert (table["low"] < table["value"]).all() and (table["value"] < table["high"]).all()
    assert predvar.detection(scores[:100], scores[100:].tolist())["value"].equals(table["value"])


def test_a_detector_that_is_backwards_is_not_flipped(rng):
    familiar, unfamiliar = rng.normal(size=(2, 4, 50, 1))
    assert predvar.detection(10 * familiar, unfamiliar).loc["auroc", "high"] < 0.2


FORMULAS = {
    "entropy": lambda p: entropy(p.mean(axis=0), axis=-1),
    # The mean divergence of a member from the ensemble.
    "mutual_information": lambda p: entropy(p, p.mean(axis=0, keepdims=True), axis=-1).mean(axis=0),
    "max_probability": lambda p: np.sort(p.mean(axis=0))[:, :-1].sum(axis=-1),
}


@pytest.mark.parametrize("score", FORMULAS)
def test_each_score_of_probabilities_follows_its_formula(rng, score):
    familiar, unfamiliar = softmax(rng.normal(size=(2, 4, 30, 3)), axis=-1)
    found, formula = getattr(scoring, score)(familiar), FORMULAS[score]
    assert found.value == pytest.approx(formula(familiar))
    assert found.left_out == pytest.approx(np.array([formula(np.delete(familiar, m, axis=0)) for m in range(4)]))
    expected = roc_auc_score(np.arange(60) >= 30, np.concatenate([formula(familiar), formula(unfamiliar)]))
    assert predvar.detection(familiar, unfamiliar, score).loc["auroc", "value"] == pytest.approx(expected)
    with pytest.raises(predvar.PredvarError, match="needs probabilities"):
        predvar.detection(np.log(familiar), np.log(unfamiliar), score)
    with pytest.raises(predvar.PredvarError, match=f"one of .*'{score}'.*not 'norm'"):
        predvar.detection(familiar, unfamiliar, "norm")


def test_identical_members_are_refused_and_where_they_agree_they_score_zero(rng):
    familiar, unfamiliar = softmax(rng.normal(size=(2, 30, 4)), axis=-1).astype(np.float32)
    with pytest.raises(predvar.PredvarError, match="two members are identical"):
        predvar.detection([familiar] * 5, [np.nextafter(unfamiliar, 1)] + [unfamiliar] * 4)
    for score in ("variance", "mutual_information"):
        assert not getattr(scoring, score)(np.stack([familiar] * 5)).value.any()


def test_named_dimensions_are_used_by_name_and_replicates_are_averaged(rng):
    plain = rng.normal(size=(2, 2, 4, 20, 3))
    expected = predvar.detection(*plain)
    assert expected["value"].equals(sum(predvar.detection(*plain[:, r])["value"] for r in range(2)) / 2)
    named = [xr.DataArray(each, dims=("replicate", "member", "point", "output")) for each in plain]
    assert predvar.detection(named[0].transpose("point", "output", "member", "replicate"), named[1].T).equals(expected)
    assert predvar.detection(*([each[r].T for r in range(2)] for each in named)).equals(expected)
    one = predvar.detection(*plain[:, 0])
    assert predvar.detection(*(each[0].rename(output="class", member="members").T for each in named)).equals(one)
    assert predvar.detection(*([member.T for member in each[0]] for each in named)).equals(one)
    assert predvar.detection(*(each[0, :, :, 0].T for each in named)).equals(predvar.detection(*plain[:, 0, ..., :1]))
    with pytest.raises(predvar.PredvarError, match="has the dimensions width, member"):
        predvar.detection(*(each.rename(replicate="width") for each in named))


@pytest.mark.parametrize(
    ("unfamiliar", "message"),
    [
        (np.ones((4, 6)), r"`\[None\]` for one model, or `\[\.\.\., None\]`"),
        (np.ones((1, 2, 4, 6, 2)), "members x points x outputs"),
        (np.ones((2, 4, 6, 2)), "differ only in their points"),
        (np.ones(6), "differ only in their points"),
        (np.ones((6, 4, 2)), "differ only in their points"),
        (np.ones((4, 6, 3)), "differ only in their points"),
        (np.ones((4, 0, 2)), "at least one point"),
        (np.full((4, 6, 2), np.nan), "missing or infinite"),
        ([np.ones((6, 2)), np.ones((5, 2))], "real numbers"),
    ],
)
def test_bad_predictions_are_named(unfamiliar, message):
    with pytest.raises(predvar.PredvarError, match=message):
        predvar.detection(np.ones((4, 6, 2)), unfamiliar)


def auroc_of(familiar, unfamiliar):
    return roc_auc_score(np.arange(len(familiar) + len(unfamiliar)) >= len(familiar), np.append(familiar, unfamiliar))


@pytest.mark.parametrize("members", [1, 2, 5])
@pytest.mark.parametrize(
    ("score", "formula"), [("max_output", lambda z: -z.max(axis=-1)), ("energy", lambda z: -logsumexp(z, axis=-1))]
)
def test_a_score_of_the_mean_needs_no_spread(rng, members, score, formula):
    logits = rng.normal(size=(2, members, 30, 3))
    expected = auroc_of(*formula(logits.mean(axis=1)))
    assert predvar.detection(*logits, score).loc["auroc", "value"] == pytest.approx(expected)
    if members < 3:
        with pytest.raises(predvar.PredvarError, match="needs at least 3"):
            predvar.detection(*logits)


def test_one_model_s_softmax_needs_no_axis_of_members(rng):
    p = softmax(rng.normal(size=(2, 30, 3)), axis=-1)
    expected = predvar.detection(*-p.max(axis=-1))
    assert predvar.detection(*p, "max_probability").equals(expected)
    named = [xr.DataArray(each.T, dims=("output", "point")) for each in p - 1]
    assert predvar.detection(*named, "max_output").equals(expected)


def test_a_function_is_jackknifed_as_a_named_score_is_and_cannot_change_the_predictions(rng):
    def spread(members):
        members -= members.mean(axis=0)
        return np.mean(members**2, axis=(0, 2))

    predictions = rng.normal(size=(2, 2, 4, 30, 3))
    assert predvar.detection(*predictions, spread).values == pytest.approx(predvar.detection(*predictions).values)
    for members, function, message in (
        (4, lambda p: p.var(axis=0), r"one number for each of 30 points, but gave shape \(30, 3\)"),
        (4, lambda p: np.full(30, np.nan), "missing or infinite"),
        (1, spread, "the same at every point"),
    ):
        with pytest.raises(predvar.PredvarError, match=message):
            predvar.detection(*predictions[:, :, :members], function)


def test_confident_probabilities_in_16_bits_score_as_in_64(rng):
    p = softmax(rng.normal(size=(2, 1, 300, 4)) + np.reshape([12, 9], (2, 1, 1, 1)) * np.eye(4)[0], axis=-1)
    narrow = p.astype(jnp.bfloat16)
    assert auroc_of(*-narrow.astype(float).max(axis=-1)[:, 0]) < 0.6
    for score, formula in (("max_probability", FORMULAS["max_probability"]), ("entropy", FORMULAS["entropy"])):
        expected = auroc_of(*map(formula, p))
        assert predvar.detection(*narrow, score).loc["auroc", "value"] == pytest.approx(expected, abs=1e-3)


def test_a_run_s_scores_go_straight_in_and_give_its_table():
    run = predvar.open_run("reference-study", ROOT)
    scores, table = run.scores("ood_sgd_mnist"), run.table("ood_sgd_mnist")
    rows = table.query("metric == 'auroc' and model in ('sgd_c', 'norm') and set == 'kmnist'")
    assert len(rows) >= 2
    for row in rows.itertuples():
        model = scores[row.model].sel(ensemble=row.ensemble) if "ensemble" in scores.dims else scores[row.model]
        auroc = predvar.detection(model.sel(set="test"), model.sel(set="kmnist")).loc["auroc"]
        assert auroc.tolist() == pytest.approx([row.value, row.low, row.high], abs=3e-3)
    with pytest.raises(predvar.PredvarError, match="choose one value of any other"):
        predvar.detection(model, model)


def test_a_run_s_padding_is_dropped_but_no_other_missing_score(rng):
    values = rng.normal(size=(2, 3, 20))
    values[1, :, 15:] = np.nan
    scores = xr.DataArray(values, dims=("set", "replicate", "point"), coords={"set": ["test", "far"]})
    expected = np.mean([auroc_of(a, b[:15]) for a, b in zip(*values, strict=True)])
    assert predvar.detection(*scores).loc["auroc", "value"] == pytest.approx(expected)
    with pytest.raises(predvar.PredvarError, match="missing or infinite"):
        predvar.detection(*scores.drop_vars("set"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda z: np.stack([z] * 5, axis=1), "replicates 0 and 1 repeat a member"),
        (lambda z: np.stack([z[:, :3], z[:, 2:]], axis=1), "replicates 0 and 1 repeat a member"),
        (lambda z: z[:, [0, 1, 2, 1]], r"two members are identical \(1 and 3\)"),
        (lambda z: [xr.DataArray(each[[0, 1, 1], :, 0], dims=("replicate", "point")) for each in z], "1 and 2 repeat"),
        (lambda z: [softmax(z[0], axis=-1), z[1]], "only one of familiar and unfamiliar holds probabilities"),
        (lambda z: z.swapaxes(1, 2), "axes may be in another order"),
        (lambda z: softmax(z, axis=-1).swapaxes(2, 3), "axes may be in another order"),
        (lambda z: [*softmax(z, axis=-1), "energy"], "needs the logits"),
        (lambda z: [*log_softmax(z, axis=-1), "energy"], "needs the logits"),
        (lambda z: [*softmax(z, axis=-1)[..., :1], "max_output"], "never negative"),
        (lambda z: [*z[:, 0, :, 0], "entropy"], "scores already"),
    ],
)
def test_what_would_give_a_wrong_number_is_refused(rng, arguments, message):
    with pytest.raises(predvar.PredvarError, match=message):
        predvar.detection(*arguments(rng.normal(size=(2, 5, 30, 6))))


def test_named_axes_may_have_more_members_than_points(rng):
    predictions = rng.normal(size=(2, 30, 5, 1))
    named = [xr.DataArray(each, dims=("member", "point", "output")) for each in predictions]
    assert predvar.detection(*named).loc["auroc", "value"] == auroc_of(*predictions.var(axis=1)[..., 0])
