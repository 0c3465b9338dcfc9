"""Sweeps, cuts and the choice of experiments, in tiny runs."""

import numpy as np
import pytest
from in_process import build, configure
from marks import band, note, points
from matplotlib.colors import same_color
from numpy.testing import assert_allclose
from releases import FORMAT_2

import predvar
from predvar.data import toy
from predvar.errors import PredvarError
from predvar.experiments.experiment import plot_spec
from predvar.pipeline import figures
from predvar.pipeline.config import runs
from predvar.pipeline.config.reading import read_overrides
from predvar.pipeline.plan import Plan
from predvar.plots.series import named
from predvar.settings.data import Grid, ToySet
from predvar.store.folders import RunFolder

DATA = {"name": "mnist", "train": 4, "test": 4}
SIZES = {"network": {"depth": 1, "activation": "erf"}, "widths": [8, 16], "members": 3}


@pytest.mark.long
def test_the_cuts_of_the_star_are_zero_at_its_points(tmp_path):
    sizes = {"network": {"depth": 1}, "width": 128, "members": 3}
    build(tmp_path, configure(toy_variance={"data": "star", "grid": 7, "ensembles": {"a": sizes, "b": sizes}}))
    run, figure = (
        predvar.open_run("mine", tmp_path),
        figures.figure(RunFolder("mine", tmp_path), "toy_variance", width=5.5),
    )
    assert figure.get_figheight() <= 8.5
    table, members = run.table("toy_variance").query("ensemble == 'b'"), run.predictions("toy_variance")
    panels = dict(zip(("ray", "circle"), [axes for axes in figure.axes if axes.get_xlabel()][-2:], strict=True))
    for index, model in enumerate(("lin_a", "lin_c", "lin_i")):
        for cut, zeros in (("ray", [1, 2]), ("circle", range(0, 361, 60))):
            assert len(panels[cut].lines) == 3 and same_color(panels[cut].lines[index].get_color(), named(model).colour)
            positions, spread = panels[cut].lines[index].get_xydata().T
            assert_allclose(positions[spread < 1e-4], zeros, atol=1e-3)
            values = np.sqrt(table[table["model"] == f"{cut}:{model}"]["value"])
            assert_allclose(spread[: len(values)], values / values.max())
    # The ray meets the grid, where the members are known.
    on_grid = members["lin_c"].sel(ensemble="b").where((members["x1"] == 4) & (members["x2"] == 0), drop=True)
    on_ray = table.query("model == 'ray:lin_c' and x1 == 4")["value"].item()
    assert on_ray == pytest.approx(on_grid.var("member", ddof=1).item(), rel=1e-6)


@pytest.mark.parametrize("data", ["random", [(0.0, 0.0, 1.0)], [(-1.3, 0.7, 1.0), (2.0, -1e-17, -1.0)]])
def test_cuts_come_last_and_pass_through_the_farthest_point(data):
    without = Grid(grid=3, extent=6, probed=[ToySet(toy=data)])
    spec = without.model_copy(update={"cut": ToySet(toy=data)})
    points, first, x = toy.evaluation_points(spec), toy.points_before_cuts(spec), toy.training_set(data)[0]
    assert np.array_equal(points[:first], toy.evaluation_points(without))
    assert toy.distance_to_nearest(x, points[first:])[np.hypot(*x.T).argmax()] < 1e-12


@pytest.mark.long
def test_a_sweep_over_epochs_is_a_curve_for_each_model():
    folder = RunFolder("old", FORMAT_2)
    figure, table = figures.figure(folder, "ood_sgd_trees"), predvar.open_run("old", folder.root).table("ood_sgd_trees")
    assert "Training had no loss tolerance" in note(figure)
    for axes, metric in zip(figure.axes, ("auroc", "accuracy", "auroc_difference", "accuracy_difference"), strict=True):
        assert axes.get_xlabel() == "epochs"
        rows = table[(table["metric"] == metric) & table["model"].str.startswith("sgd")]
        for model, own in rows.groupby("model"):
            assert_allclose(points(axes, model), own[["sgd.epochs", "value"]])
            assert_allclose(band(axes, model), np.unique(own[["low", "high"]]))


@pytest.mark.long
@pytest.mark.parametrize(
    ("kind", "entry", "query", "term"),
    [
        ("width_scaling", {"ensembles": {"mlp": SIZES}}, "term == 'v_a'", "v_a"),
        pytest.param(
            "erasure", SIZES | {"descent": {"tolerance": 0.1}}, "quantity == 'v_c'", "v_c", marks=pytest.mark.slow
        ),
        pytest.param(
            "survival",
            {"ensembles": {"mlp": SIZES}, "descent": {"tolerance": 0.1}},
            "quantity == 'kernel_drift'",
            "gd_c",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_the_theory_s_kinds_take_a_sweep(tmp_path, kind, entry, query, term):
    build(tmp_path, configure(**{kind: {"s": entry | {"data": DATA, "sweep": {"data.train": [6, 4]}}}}))
    run = predvar.open_run("mine", tmp_path)
    rows, axes = run.table(f"{kind}_s").query(f"width == 16 and {query}"), run.figure(f"{kind}_s").axes[0]
    assert rows["value"].nunique() == 2 and axes.get_xlabel() == "training points N"
    assert_allclose(points(axes, term), np.c_[[4, 6], rows["value"][::-1]])


def test_the_number_with_most_values_is_the_axis_and_the_rest_name_the_rows():
    sweep = {"sgd.loss": ["squared_error"], "sgd.batch": [8, 16], "network.depth": [1, 2, 3], "sgd.flip": [False]}
    config = runs.resolve({"run": "mine", "ood_sgd": {"mnist": {"sweep": sweep}}})
    spec = plot_spec(config.experiments()["ood_sgd_mnist"], [], config.plot)
    assert spec.axis == "depth" and len({each.family for each in spec.about.values()}) == 2
    assert (
        spec.ensembles["cnn-squared_error-8-2-false"] == "ReLU CNN, depth 2, squared error, batch size 8, without flip"
    )
    assert spec.line.count("squared error") == 1 and "cross" not in spec.line


def test_ensembles_of_one_network_are_told_apart():
    ensembles = {"a": {"width": 8, "members": 3}, "b": {"width": 16, "members": 3}}
    config = configure(ood_trained={"s": {"data": DATA, "ood": ["digits"], "ensembles": ensembles}})
    spec = plot_spec(config.experiments()["ood_trained_s"], [], config.plot)
    assert spec.ensembles == {"a": "ReLU MLP, depth 2, h = 8", "b": "ReLU MLP, depth 2, h = 16"}


def test_a_run_has_only_the_experiments_that_it_lists(tmp_path):
    given = read_overrides([], ["run=mine", "preset=quick", "experiments=[ensemble_size_mnist, toy_theory]"])
    folder = RunFolder("mine", tmp_path)
    runs.store(runs.resolve(given, root=tmp_path), folder)
    assert "experiments: [ensemble_size_mnist, toy_theory]" in folder.config.read_text()
    jobs = Plan(runs.stored(folder), folder, lambda job: True).jobs()
    assert list(jobs["report.html"].spec.figures) == ["toy_theory", "ensemble_size_mnist"]
    assert {row.experiment for row in jobs["claims.csv"].spec.rows} == {"toy_theory"}
    assert {key.split("/")[1] for key in jobs if key.startswith("train/")} == {"toy_theory", "ood_trained_mnist"}
    assert all(key in jobs for job in jobs.values() if job.stage == "decompose" for key in job.inputs)
    assert len(runs.resolve({"run": "mine", "experiments": None}, root=tmp_path).experiments()) > 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"run": "mine", "experiments": ["toy_thoery"]}, "no experiment 'toy_thoery'; the nearest is 'toy_theory'"),
        ({"run": "mine", "experiments": []}, "experiments: .*at least 1"),
        ({"experiments": ["toy_theory"]}, "experiments: overriding this would overwrite the run 'default'"),
    ],
)
def test_a_faulty_list_of_experiments_is_refused(tmp_path, settings, message):
    with pytest.raises(PredvarError, match=message):
        runs.resolve(settings, root=tmp_path)
