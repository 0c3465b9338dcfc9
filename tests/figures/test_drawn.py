"""What each figure draws, against its table, and the room that it takes."""

import shutil

import numpy as np
import pytest
from marks import band, drawn, legend, made_up, note, overlapping, points, segments, words
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from PIL import Image
from project import ROOT
from releases import FORMAT_2

from predvar.experiments.experiment import plot_spec
from predvar.pipeline import figures
from predvar.pipeline.config import runs
from predvar.plots import series, style
from predvar.stages import plot
from predvar.store.folders import RunFolder
from predvar.store.run import StoredRun

STUDY, REFERENCE = RunFolder("reference-study", ROOT), RunFolder("reference", ROOT)
# What pyparsing deprecates in an older Matplotlib is a UserWarning too.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "default::DeprecationWarning")


def printed(name, width=5.5, folder=REFERENCE, **only):
    """A figure and its table. The figure fits a page, nothing sticks out of it, and no mark lies outside its panel."""
    figure = figures.figure(folder, name, width=width, only=only)
    assert figure.get_figwidth() == width and figure.get_figheight() <= 8.5
    assert not overlapping(figure)
    box = figure.get_tightbbox()
    assert min(box.x0, box.y0) > -0.02 and box.x1 < width + 0.02 and box.y1 < figure.get_figheight() + 0.02
    for axes in figure.axes:
        for line in (line for line in axes.lines if line.get_marker() != "None"):
            inside = (axes.transData - axes.transAxes).transform(line.get_xydata())
            assert (np.abs(inside - 0.5) < 0.501).all(), axes.get_title()
    return figure, StoredRun(folder).table(name)


def test_a_baseline_s_stroke_shows_beside_one_of_the_same_value():
    figure, _ = printed("ood_sgd_mnist", folder=STUDY)
    strokes = [each for each in figure.axes[0].collections if each.get_gid() in ("max_output", "nearest_cosine")]
    under, over = (np.ptp(each.get_segments()[0][:, 1]) for each in strokes)
    assert under > over + 0.2


def test_256_colours_keep_the_tint_of_a_shaded_area():
    pixels = np.random.default_rng(0).integers(0, 256, (60, 100, 3), np.uint8)
    pixels[:10], pixels[10:20] = (238, 238, 238), (0, 114, 178)
    small = plot.in_256_colours(Image.fromarray(pixels))
    assert small.mode == "P"
    kept = np.asarray(small.convert("RGB")).astype(int)
    assert (kept[:20] == pixels[:20]).all()
    assert np.abs(kept - pixels).mean() < 20


def test_rounding_errors_in_the_layout_move_nothing():
    def places(error):
        figure = style.canvas(3 + error, "A note.")
        parts = figure.subfigures(2, 1)
        for part in parts:
            part.subplots(1, 3)
            part.supxlabel("x")
        figure.draw_without_rendering()
        boxes = [*(part.bbox_relative for part in parts), *(axes.get_position() for axes in figure.axes)]
        assert all(axes.get_in_layout() for axes in figure.axes)
        return [box.bounds for box in boxes], [text.get_position() for part in parts for text in part.texts]

    assert places(0) == places(1e-13) != places(1e-3)


def shows_chance(axes, limits):
    return limits[0] < 0.5 < limits[1] and any(line.get_gid() == "chance" for line in axes.lines)


@pytest.mark.long
@pytest.mark.parametrize(("name", "plain"), [("ood_trained_cifar10", "gd"), ("ood_sgd_mnist", "sgd")])
def test_a_removal_figure_has_each_level_and_difference(name, plain):
    figure, table = printed(name)
    models, grid = [plain, f"{plain}_a", f"{plain}_c"], np.reshape(figure.axes, (-1, 2))
    assert legend(figure)[:3] == [series.named(model).label for model in models]
    for row, (_, own) in zip(grid, table.groupby("ensemble", sort=False), strict=True):
        order = [*own.query("metric == 'auroc'")["set"].unique(), "test"]
        for axes, suffix, shown in zip(row, ("", "_difference"), (models, models[1:]), strict=True):
            for model in shown:
                rows = own[(own["model"] == model) & own["metric"].isin([f"auroc{suffix}", f"accuracy{suffix}"])]
                rows = rows.set_index("set").loc[order]
                values, heights = points(axes, model, by=1).T
                assert_allclose(values, rows["value"])
                assert list(heights.round()) == list(range(len(order)))
                assert_allclose(segments(axes, model)[..., 0], rows[["low", "high"]])
        assert shows_chance(row[0], row[0].get_xlim())
        assert [axes.get_xlim() for axes in row] == [axes.get_xlim() for axes in grid[0]]


@pytest.mark.long
def test_a_column_has_the_picked_panels_and_words_in_place_of_keys():
    only = {"ensemble": ["mlp-image"], "model": ["gp"], "metric": ["fpr95"]}
    figure, table = printed("ood_trained_cifar10", 3.3, **only)
    (axes,) = figure.axes
    rows = table.query("ensemble == 'mlp-image' and model == 'gp' and metric == 'fpr95'")
    assert_allclose(points(axes, "gp")[:, 0], sorted(rows["value"]))
    assert "ReLU MLP, depth 2, standardised by image" in words(figure)
    assert "CNN" not in note(figure) and "standardise:" not in note(figure)


def test_a_note_says_once_what_is_shared():
    experiment = runs.resolve({"preset": "study"}).experiments()["ood_trained_cifar10"]
    line = plot_spec(experiment, experiment.ood, runs.resolve({}).plot).line
    assert [line.count(part) for part in ("5 members", "fresh data", "MLP", "CNN", "N = 1000", "N = 250")] == [1] * 6


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "plain", "x"), [("ood_width_mnist", "lin", "width"), ("ensemble_size_mnist", "gd", "size")]
)
def test_auroc_curves_share_a_scale_that_shows_chance(name, plain, x):
    figure, table = printed(name)
    if x == "size":
        pools = table["members"] * table["replicates"] // table["size"]
        assert pools.isin([2, 3]).any()
        table = table[~pools.isin([2, 3])]
    assert len({axes.get_ylim() for axes in figure.axes}) == 1
    for axes, (_, own) in zip(figure.axes, table.groupby(["ensemble", "set"], sort=False), strict=True):
        assert shows_chance(axes, axes.get_ylim())
        for model in (plain, f"{plain}_a", f"{plain}_c"):
            rows = own[own["model"] == model]
            assert_allclose(points(axes, model), rows[[x, "value"]])
            assert_allclose(band(axes, model), np.unique(rows[["low", "high"]]))


@pytest.mark.long
def test_ood_size_has_each_term_on_one_scale_and_the_accuracy():
    figure, table = printed("ood_size_cifar10")
    *aurocs, accuracy = figure.axes
    assert len({axes.get_ylim() for axes in aurocs}) == 1
    for axes, key in zip(aurocs, ("svhn", "cifar100", "isun"), strict=True):
        assert shows_chance(axes, axes.get_ylim())
        for term in ("v_a", "v_c", "v_i", "v_cor"):
            rows = table[(table["set"] == key) & (table["model"] == term)]
            assert_allclose(points(axes, term), rows[["train", "value"]])
    assert_allclose(accuracy.lines[0].get_xydata(), table.query("metric == 'accuracy'")[["train", "value"]])


@pytest.mark.long
def test_the_ladder_has_each_rung_in_order_and_in_words():
    figure, table = printed("ladder_cifar10")
    table = table.query("rung != 'recipe' or score == 'probabilities'")
    for row, suffix in zip(np.reshape(figure.axes, (2, -1)), ("_difference", ""), strict=True):
        assert len({axes.get_xlim() for axes in row[:-1]}) == 1
        for axes, key in zip(row, ("svhn", "cifar100", "isun", "test"), strict=True):
            rows = table[(table["set"] == key) & table["metric"].isin([f"auroc{suffix}", f"accuracy{suffix}"])]
            assert_allclose(points(axes, "gd_c", by=1)[:, 0], rows[rows["construction"] == "c"]["value"])
    assert "cross_entropy" not in " ".join(words(figure))


@pytest.mark.long
def test_the_ladder_stacks_its_panels_in_a_column():
    figure = figures.figure(REFERENCE, "ladder_cifar10", width=3.3)
    assert [axes.get_title() for axes in figure.axes] == ["SVHN", "CIFAR-100", "iSUN", "accuracy"] * 2
    assert not overlapping(figure)


@pytest.mark.long
def test_width_scaling_goes_by_depth():
    figure, table = printed("width_scaling_mnist")
    titles = [axes.get_title("left").removeprefix("softplus ") for axes in figure.axes]
    assert titles == ["MLP, depth 1", "MLP, depth 2", "MLP, depth 3", "CNN, depth 2"]
    for axes, name in zip(figure.axes, ("depth1", "mlp", "depth3", "conv"), strict=True):
        for term, rows in table[table["ensemble"] == name].groupby("term"):
            assert_allclose(points(axes, term), rows[["width", "value"]].abs())


@pytest.mark.long
def test_survival_and_erasure_draw_their_tables():
    figure, table = printed("survival_mnist")
    for axes, quantity in zip(figure.axes, ("kernel_drift", "linear_gap", "twin_error"), strict=True):
        for model, rows in table[(table["ensemble"] == "softplus") & (table["quantity"] == quantity)].groupby("model"):
            assert_allclose(points(axes, model), rows[["width", "value"]])
    figure, table = printed("erasure_mnist")
    assert_allclose(points(figure.axes[0], "v_res"), table.query("quantity == 'v_res'")[["width", "value"]].abs())
    assert_allclose(points(figure.axes[1], "gd"), table.query("model == 'gd_c'")[["width", "value"]].abs())


@pytest.mark.long
def test_the_theory_and_the_gap_draw_their_tables():
    figure, table = printed("toy_theory")
    rows = table.query("ensemble == 'star' and sweep == 'angle' and term == 'v_c'")
    assert_allclose(points(figure.axes[6], "v_c"), rows.query("source == 'sampled'")[["position", "value"]])
    assert_allclose(figure.axes[6].lines[0].get_ydata(), rows.query("source == 'theory'")["value"])
    figure, table = printed("toy_gap")
    member = table.query("model == 'gd_a' and curve == 'member 0'")
    assert_allclose(figure.axes[4].lines[0].get_xydata(), member[["x", "value"]])


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name in figures.names(STUDY) if not name.startswith("toy_")])
def test_each_figure_of_the_study_fits_a_page(name):
    printed(name, folder=STUDY)


@pytest.mark.long
def test_the_maps_of_an_earlier_release_have_no_curves():
    figure, table = printed("toy_variance", folder=RunFolder("old", FORMAT_2))
    assert not any(axes.lines for axes in figure.axes)
    assert "Curves" not in note(figure)
    for axes, model in zip(figure.axes, ("lin", "lin_a", "lin_c", "lin_i"), strict=True):
        (filled,) = axes.findobj(ContourSet)
        on_disc = table[table["model"] == model].query("x1**2 + x2**2 <= 36")
        assert filled.levels[-1] == pytest.approx(on_disc["value"].max() ** 0.5)


def test_an_earlier_run_keeps_its_own_words_once_its_settings_have_moved_on(tmp_path):
    shutil.copytree(FORMAT_2 / "results", tmp_path / "results")
    folder = RunFolder("old", tmp_path)
    folder.config.write_text(folder.config.read_text().replace("members: 3", "members: 7"))
    figures.save(folder, "ood_sgd_trees", tmp_path / "table.md")
    assert "3 members" in (tmp_path / "table.md").read_text()


@pytest.mark.long
@pytest.mark.parametrize("kind", ["ood_width", "ood_trained", "ensemble_size", "ood_sgd"])
def test_the_figures_of_the_paper_preset_fit_a_page(kind):
    config = runs.resolve({"preset": "paper"})
    experiments = [each for each in config.experiments().values() if each.kind.name == kind]
    for experiment in experiments:
        figure = drawn(config, experiment.name, made_up(experiment), width=5.5)
        assert figure.get_figheight() <= 8.5 and not overlapping(figure), experiment.name


@pytest.mark.parametrize(
    ("ticks", "expected"),
    [
        ([64], ["64"]),
        ([16, 32, 64], ["16", "32", "64"]),
        ([256, 512, 1024, 2048], ["256", "", "", "2048"]),
        ([1, 2, 4, 8, 16], ["1", "", "4", "", "16"]),
        ([1, 2, 4, 8, 16, 32], ["1", "", "", "8", "", "32"]),
    ],
)
def test_both_ends_of_a_crowded_axis_are_labelled(ticks, expected):
    axes = Figure().subplots()
    style.label_some(axes, ticks, most_labels=3)
    assert [label.get_text() for label in axes.get_xticklabels()] == expected
