"""The control and the baselines in figures, the sweeps that ask a question of their own, and new entries."""

import matplotlib.pyplot as plt
import pytest
from marks import drawn, legend, made_up, note, points, segments, words
from matplotlib.colors import same_color
from numpy.testing import assert_allclose

from predvar.analysis.scoring import BASELINES, Scorer, input_norm
from predvar.choices.constructions import CONSTRUCTIONS, Construction, Draw
from predvar.pipeline.config import runs
from predvar.plots import series

pytestmark = [pytest.mark.long, pytest.mark.filterwarnings("error")]
DEFAULT = runs.resolve({})


def figure_and_table(name, config=DEFAULT):
    table = made_up(config.experiments()[name])
    return drawn(config, name, table), table


def test_a_baseline_is_a_stroke_across_its_line_and_the_control_stands_beside_the_removals():
    figure, table = figure_and_table("ood_trained_resnet18")
    levels, changes = figure.axes
    assert legend(figure)[3:] == ["control (removes nothing)", "largest output", "cosine to nearest input"]
    for baseline in ("nearest_cosine", "max_output"):
        strokes = segments(levels, baseline)
        assert_allclose(strokes[..., 0].T, [table[table["model"] == baseline]["value"]] * 2)
        for model in ("gd", "gd_a", "gd_c", "gd_unpaired"):
            heights = points(levels, model, by=1)[:-1, 1]
            assert (strokes[..., 1].min(axis=1) < heights).all() and (heights < strokes[..., 1].max(axis=1)).all()
    control = table[(table["model"] == "gd_unpaired") & table["metric"].str.endswith("_difference")]
    assert_allclose(points(changes, "gd_unpaired", by=1)[:, 0], control["value"])
    assert "ReLU MLP, depth 2, on ResNet-18 features, standardised onto the sphere" in words(figure)


def test_a_sweep_over_the_learning_rate_has_the_variance_ratio_and_its_line_at_one():
    sweep = {"sgd.loss": ["squared_error"], "sgd.learning_rate": [0.04, 0.003, 0.01]}
    config = runs.resolve({"run": "mine", "ood_sgd": {"cifar10": {"sweep": sweep}}})
    figure, table = figure_and_table("ood_sgd_cifar10", config)
    ratio, *aurocs = figure.axes
    values = table.query("model == 'sgd_c' and metric == 'variance_ratio'")["value"]
    assert_allclose(points(ratio, "sgd_c"), sorted(zip([0.04, 0.003, 0.01], values, strict=True)))
    assert ratio.get_yscale() == "log" and ratio.get_ylim()[0] < 1 < ratio.get_ylim()[1]
    assert [line.get_ydata()[0] for line in ratio.lines if line.get_gid() == "equal variance"] == [1]
    assert [axes.get_title() for axes in aurocs] == ["SVHN", "CIFAR-100", "iSUN"]


def test_a_sweep_over_the_scale_has_the_auroc_and_the_accuracy():
    figure, table = figure_and_table("ood_trained_scale")
    *aurocs, accuracy = figure.axes
    assert len(aurocs) == len(DEFAULT.experiments()["ood_trained_scale"].ood)
    for axes, model, query in (
        (accuracy, "gd_a", "metric == 'accuracy'"),
        (aurocs[1], "nearest_cosine", "set == 'kmnist'"),
    ):
        values = table[table["model"] == model].query(query)["value"]
        assert_allclose(points(axes, model), list(zip([0.1, 0.3, 1], values, strict=True)))


def test_members_against_a_swept_number_are_the_most_and_the_fewest():
    figure, table = figure_and_table("ensemble_size_scale")
    rows = table.query("model == 'gd_a' and set == 'fashion_mnist'")
    lines = [line for line in figure.axes[0].lines if same_color(line.get_color(), series.named("gd_a").colour)]
    for line, size in zip(lines, (rows["size"].max(), 3), strict=True):
        assert_allclose(line.get_ydata(), rows[rows["size"] == size]["value"])
        assert (line.get_markersize() == 0) == (size == 3)


def test_drawing_leaves_pyplot_and_the_user_s_settings_alone():
    before = dict.copy(plt.rcParams), plt.get_fignums()
    figure_and_table("ood_trained_resnet18")
    assert (dict.copy(plt.rcParams), plt.get_fignums()) == before


def test_a_new_construction_and_a_new_score_get_marks_of_their_own(monkeypatch):
    monkeypatch.setitem(CONSTRUCTIONS, "twice", Construction("twice", "costs $2", Draw.SHARED))
    monkeypatch.setitem(BASELINES, "length", Scorer("length of the input", input_norm, "inputs"))
    table = made_up(DEFAULT.experiments()["ood_trained_resnet18"], baselines=["nearest_cosine", "max_output", "length"])
    table = table.replace({"model": {"gd_c": "gd_twice"}, "construction": {"c": "twice"}})
    figure = drawn(DEFAULT, "ood_trained_resnet18", table)
    assert {r"costs \$2", "length of the input"} <= set(legend(figure))
    assert len({handle.get_color() for handle in figure.legends[0].legend_handles}) == 7
    assert_allclose(segments(figure.axes[0], "length")[:, 0, 0], table.query("model == 'length'")["value"])
    assert len(points(figure.axes[0], "gd_twice")) == 4


def test_a_score_that_this_predvar_lacks_is_drawn_on_request():
    table = made_up(DEFAULT.experiments()["ood_trained_resnet18"], baselines=["from_a_fork"])
    figure = drawn(DEFAULT, "ood_trained_resnet18", table, {"model": ["from_a_fork"]})
    assert legend(figure) == ["from_a_fork"] and "baseline" not in note(figure)


def test_the_series_that_share_a_figure_differ_in_colour():
    trained = [construction.model("gd") for construction in CONSTRUCTIONS.values()]
    for names in ([*trained, *BASELINES], ["v_a", "v_c", "v_i", "v_cor", "nearest", "nearest_cosine"]):
        colours = [look.colour for look in series.looks(names).values() if look.drawn]
        assert len(set(colours)) == len(colours)
