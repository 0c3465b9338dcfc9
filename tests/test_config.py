"""Settings: presets, named runs, and the messages for bad ones."""

import pytest

from predvar.errors import PredvarError
from predvar.pipeline.summary import opening
from predvar.settings import runs
from predvar.store.folders import RunFolder


def scaling(**settings):
    return {"run": "mine", "width_scaling": {"mnist": settings}}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (scaling(member=3), "width_scaling.mnist.member: unknown key; the nearest valid one is 'members'"),
        (
            scaling(network={"activaton": "erf"}),
            "network.activaton: unknown key; the nearest valid one is 'activation'",
        ),
        ({"toy_variance": {"ensembles": {"depth1": {"widht": 3}}}}, "the nearest valid one is 'width'"),
        (scaling(members=1), "width_scaling.mnist.members: should be greater than or equal to 2"),
        (scaling(members="many"), "width_scaling.mnist.members: should be a valid integer"),
        (scaling(members=True), "width_scaling.mnist.members: should be a number"),
        (scaling(members=2.5), "width_scaling.mnist.members: should be a valid integer"),
        (scaling(widths=[0, 8]), "width_scaling.mnist.widths.0: should be greater than or equal to 1"),
        (scaling(widths=[8, 8]), "widths: should ascend"),
        (scaling(widths=[8]), "a slope needs at least two widths"),
        (scaling(data={"train": 0}), "width_scaling.mnist.data.train: should be greater than or equal to 1"),
        (scaling(data={"name": "minst"}), "no data set 'minst'; the nearest is 'mnist'"),
        (scaling(data={"name": "isun"}), "isun has no training split"),
        (scaling(data={"classes": [[0, 1], [1]]}), "overlap"),
        (scaling(network={"activation": "tanh"}), "'relu', 'softplus' or 'erf'"),
        (scaling(network={"sigma_w": float("inf")}), "sigma_w: should be a finite number"),
        (scaling(network=3), "network: should be a mapping"),
        ({"run": "mine", "ood_sgd": {"mnist": {"members": 2}}}, "needs at least 3"),
        ({"run": "mine", "ood_sgd": {"mnist": {"network": {"kind": "wrn", "depth": 11}}}}, "10, 16, 22"),
        ({"preset": "quik"}, "the nearest is 'quick'"),
        ({"run": "../up"}, "run: a name holds only"),
        ({"run": "reference"}, "reserved"),
        ({"run": "default", "preset": "quick"}, "belongs to the preset 'default'"),
        ({"seed": 1}, "add `run: NAME`"),
    ],
)
def test_bad_settings_name_their_key(tmp_path, overrides, message):
    with pytest.raises(PredvarError) as error:
        runs.resolve(overrides, root=tmp_path)
    assert message in str(error.value)


def test_numbers_may_arrive_as_text_and_null_removes(tmp_path):
    config = runs.resolve(
        scaling(members="12", widths=["8", "16"]) | {"toy_theory": None, "survival": {"mnist": None}}, root=tmp_path
    )
    assert (config.width_scaling["mnist"].members, config.width_scaling["mnist"].widths) == (12, [8, 16])
    assert (config.toy_theory, list(config.survival)) == (None, ["cifar10"])


def test_a_named_run_goes_on_from_its_stored_settings_unless_a_file_describes_it(tmp_path):
    first = runs.resolve({"run": "mine", "preset": "quick", "seed": 7, "toy_theory": None}, root=tmp_path)
    runs.store(first, RunFolder("mine", tmp_path))
    assert runs.resolve({"run": "mine"}, root=tmp_path) == first
    afresh = runs.resolve({"run": "mine", "svhn_pool": 9}, from_file=True, root=tmp_path)
    assert (afresh.preset, afresh.seed) == ("quick", 0)
    with pytest.raises(PredvarError, match="belongs to the preset 'quick'"):
        runs.resolve({"run": "mine", "preset": "paper"}, root=tmp_path)


def test_a_new_run_and_a_dropped_experiment_are_announced(tmp_path):
    def said(**overrides):
        config = runs.resolve(overrides, root=tmp_path)
        return opening(config, RunFolder(config.run, tmp_path))

    runs.store(runs.resolve({"run": "mine"}, root=tmp_path), RunFolder("mine", tmp_path))
    assert (
        said(run="mien")
        == "The run 'mien' is new, and starts from the preset 'default'. This folder has the runs mine."
    )
    assert "drop toy_theory from the run 'mine'" in said(run="mine", toy_theory=None)
    assert said(run="mine", seed=1) is said(preset="quick") is None


def test_stored_settings_that_are_cut_short_are_refused(tmp_path):
    folder = RunFolder("mine", tmp_path)
    runs.store(runs.resolve({"run": "mine"}, root=tmp_path), folder)
    folder.config.write_text(folder.config.read_text().partition("ood_sgd")[0])
    with pytest.raises(PredvarError, match="incomplete"):
        runs.stored(folder)


def test_a_file_of_plot_settings_keeps_a_named_run_and_a_full_one_mends_it(tmp_path):
    folder, overrides = RunFolder("mine", tmp_path), {"run": "mine", "seed": 7}
    runs.store(runs.resolve(overrides, root=tmp_path), folder)
    assert runs.resolve({"run": "mine", "plot": {"dpi": 99}}, from_file=True, root=tmp_path).seed == 7
    folder.config.write_text("{")
    assert runs.resolve(overrides, from_file=True, root=tmp_path).seed == 7


def test_survival_keeps_its_closer_tolerance_beside_other_descent_settings(tmp_path):
    entry = {"data": {"name": "mnist", "train": 9}, "ensembles": {"a": {"widths": [8, 16], "members": 3}}}
    config = runs.resolve({"run": "mine", "survival": {"new": entry | {"descent": {"max_steps": 9}}}}, root=tmp_path)
    assert config.survival["new"].descent.tolerance == 1e-6
