"""Settings: presets, named runs, and the messages for bad ones."""

import json

import pytest
import yaml

from predvar.errors import PredvarError
from predvar.pipeline.config import reading, runs
from predvar.pipeline.summary import opening
from predvar.store.folders import RunFolder


def scaling(**settings):
    entry = {"data": settings.pop("data", {}), "ensembles": {"mlp": settings}}
    return {"run": "mine", "width_scaling": {"mnist": entry}}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (scaling(member=3), "mnist.ensembles.mlp.member: unknown key; the nearest valid one is 'members'"),
        (
            scaling(network={"activaton": "erf"}),
            "network.activaton: unknown key; the nearest valid one is 'activation'",
        ),
        ({"toy_variance": {"ensembles": {"depth1": {"widht": 3}}}}, "the nearest valid one is 'width'"),
        (scaling(members=1), "mnist.ensembles.mlp.members: should be greater than or equal to 2"),
        (scaling(members="many"), "mnist.ensembles.mlp.members: should be a valid integer"),
        (scaling(members=True), "mnist.ensembles.mlp.members: should be a number"),
        (scaling(members=2.5), "mnist.ensembles.mlp.members: should be a valid integer"),
        (scaling(widths=[0, 8]), "mnist.ensembles.mlp.widths.0: should be greater than or equal to 1"),
        (scaling(widths=[8, 8]), "widths: should ascend"),
        (scaling(widths=[8]), "a slope needs at least two widths"),
        (scaling(data={"train": 0}), "width_scaling.mnist.data.train: should be greater than or equal to 1"),
        (scaling(data={"name": "minst"}), "no data set 'minst'; the nearest is 'mnist'"),
        (scaling(data={"name": "isun"}), "isun has no training split"),
        (scaling(data={"classes": [[0, 1], [1]]}), "overlap"),
        (scaling(network={"activation": "swish"}), "should be one of relu, softplus, erf, tanh, gelu"),
        ({"run": "mine", "width_scaling": {"mnist": {"widths": [8, 16]}}}, "as in `ensembles: {mlp: {widths: ...}}`"),
        (
            {"run": "mine", "ood_sgd": {"mnist": {"sgd": {"schedule": 1}}}},
            "the keys here are loss, tolerance, epochs, batch, ",
        ),
        (scaling(network={"sigma_w": float("inf")}), "sigma_w: should be a finite number"),
        (scaling(network=3), "network: should be a mapping"),
        ({"run": "mine", "ood_sgd": {"mnist": {"members": 2}}}, "needs at least 3"),
        ({"run": "mine", "ood_sgd": {"mnist": {"network": {"kind": "wrn", "depth": 11}}}}, "10, 16, 22"),
        ({"run": "mine", "survival": {"minst": None}}, "survival.minst: null removes an entry, but there is none"),
        ({"preset": "quik"}, "the nearest is 'quick'"),
        ({"run": "../up"}, "run: a name holds only"),
        ({"run": "reference"}, "reserved"),
        ({"run": "Reference-study"}, "reserved"),
        ({"run": "reference-foo"}, "reserved"),
        ({"run": "mine", "reuse": "mine"}, "names the run itself"),
        ({"reuse": "absent"}, "there is no run 'absent'"),
        ({"run": "default", "preset": "quick"}, "belongs to the preset 'default'"),
        ({"seed": 1}, "add `run: NAME`"),
    ],
)
def test_bad_settings_name_their_key(tmp_path, given, message):
    with pytest.raises(PredvarError) as error:
        runs.resolve(given, root=tmp_path)
    assert message in str(error.value)


def test_numbers_may_arrive_as_text_and_null_removes(tmp_path):
    config = runs.resolve(
        scaling(members="12", widths=["8", "16"]) | {"toy_theory": None, "survival": {"mnist": None}}, root=tmp_path
    )
    ensemble = config.width_scaling["mnist"].ensembles["mlp"]
    assert (ensemble.members, ensemble.widths) == (12, [8, 16])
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
    def said(**given):
        config = runs.resolve(given, root=tmp_path)
        return opening(config, RunFolder(config.run, tmp_path))

    runs.store(runs.resolve({"run": "mine"}, root=tmp_path), RunFolder("mine", tmp_path))
    assert said(run="mien") == (
        "The run 'mien' is new, and starts from the preset 'default'. "
        "Of the runs in this folder, the nearest is 'mine'."
    )
    assert said(run="star") == "The run 'star' is new, and starts from the preset 'default'."
    assert "drop toy_theory from the run 'mine'" in said(run="mine", toy_theory=None)
    assert said(run="mine", seed=1) is said(preset="quick") is None


def test_stored_settings_that_are_cut_short_are_refused(tmp_path):
    folder = RunFolder("mine", tmp_path)
    runs.store(runs.resolve({"run": "mine"}, root=tmp_path), folder)
    folder.config.write_text(folder.config.read_text().partition("ood_sgd")[0])
    with pytest.raises(PredvarError, match="incomplete"):
        runs.stored(folder)


def test_a_file_of_plot_settings_keeps_a_named_run_and_a_full_one_mends_it(tmp_path):
    folder, given = RunFolder("mine", tmp_path), {"run": "mine", "seed": 7}
    runs.store(runs.resolve(given, root=tmp_path), folder)
    assert runs.resolve({"run": "mine", "plot": {"dpi": 99}}, from_file=True, root=tmp_path).seed == 7
    folder.config.write_text("{")
    assert runs.resolve(given, from_file=True, root=tmp_path).seed == 7


def test_survival_keeps_its_closer_tolerance_beside_other_descent_settings(tmp_path):
    entry = {"data": {"name": "mnist", "train": 9}, "ensembles": {"a": {"widths": [8, 16], "members": 3}}}
    config = runs.resolve({"run": "mine", "survival": {"new": entry | {"descent": {"max_steps": 9}}}}, root=tmp_path)
    assert config.survival["new"].descent.tolerance == 1e-6


@pytest.fixture
def settings(tmp_path):
    """The checked settings for a config file's text and the arguments after --config."""

    def resolve(text=None, *arguments, name="my.yaml"):
        files = [tmp_path / name] if text else []
        for file in files:
            file.write_text(text)
        return runs.resolve(reading.read_overrides(files, arguments), from_file=bool(files), root=tmp_path)

    return resolve


@pytest.mark.parametrize("name", ["007", "2026_01_05", "2026-01-05", "1e3", "0x10", "no", "True", "12"])
def test_names_keep_their_spelling(settings, name):
    assert settings(f"run: {name}").run == settings(None, f"run={name}").run == name
    config = settings(f"""
        run: mine
        datasets: {{{name}: {{train: a.csv, target: {name}, ignore: [{name}], title: 1.10}}}}
        ood_sets: {{mnist: [{name}]}}
        width_scaling:
          {name}: {{data: {{name: {name}, train: 5}}, ensembles: {{a: {{widths: [8, 16], members: 4}}}}}}
    """)
    own = config.datasets[name]
    assert (own.target, own.ignore, own.title, config.ood_sets["mnist"]) == (name, [name], "1.10", [name])
    assert config.width_scaling[name].data.name == name


def test_numbers_read_as_they_do_in_snakemake(settings):
    assert settings("{run: mine, seed: 0x10}").seed == 16
    assert [settings(None, "run=mine", f"seed={text}").seed for text in ("010", "1e3", "1_000")] == [10, 1000, 1000]
    assert settings(None, "require_all=True", "plot={'dpi': 99}").plot.dpi == 99


def test_json_tuples_merge_keys_and_templates_are_read(settings):
    assert settings(json.dumps({"run": "mine", "seed": 3}, indent="\t"), name="my.json").seed == 3
    assert settings(yaml.dump({"run": "mine", "ood_sets": {"mnist": ("digits",)}})).ood_sets["mnist"] == ["digits"]
    assert settings("__use_yte__: true\nrun: mine\nseed: ?2 + 3").seed == 5
    merged = settings("{run: mine, ood_sgd: {mnist: &a {members: 7, width: 3}, cifar10: {<<: *a, width: 4}}}")
    assert (merged.ood_sgd["cifar10"].members, merged.ood_sgd["cifar10"].width) == (7, 4)


@pytest.mark.parametrize("null", ["null", "~", ""])
def test_null_removes_on_the_command_line_and_again_from_the_stored_run(settings, tmp_path, null):
    arguments = ("run=mine", f"ood_sgd={null}", f"toy_theory={null}", f"survival={{mnist: {null}}}")
    first = settings(None, *arguments)
    assert (first.ood_sgd, first.toy_theory, "mnist" in first.survival) == ({}, None, False)
    runs.store(first, RunFolder("mine", tmp_path))
    assert settings(None, *arguments) == first


def doubling(level, count):
    return "a0: &a0 1\n" + "".join(f"a{i + 1}: &a{i + 1} {level.replace('*', f'*a{i}')}\n" for i in range(count))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("toy_theory: {members: 16}\nseed: 1\ntoy_theory: {}", "line 3: the key 'toy_theory' is repeated from line 1"),
        ("ood_sgd: {mnist: {width: 1, 'width': 2}}", "the key 'width' is repeated"),
        ("seed: " + "{a: " * 2000 + "}" * 2000, "limit of 20 levels"),
        ("seed: " + "[" * 2000 + "]" * 2000, "limit of 20 levels"),
        (doubling("[*]", 2000), "limit of 20 levels"),
        (doubling("[*, *, *, *, *, *, *, *, *]", 12), "limit of 100,000 keys and values"),
        ("seed: &itself [*itself]", "*itself must come after"),
        ("# " + "x" * 10**6, "limit of 1,000,000 bytes"),
        ("seed: " + "9" * 5000, "cannot be read as YAML"),
        ("[seed]", "should hold a mapping"),
        ("toy_theory: {members: 1000000000}", "toy_theory.members: 1000000000 is over the limit of 10,000,000"),
        ("toy_theory: {members: 1000000, block: 1}", "toy_theory: the run would have"),
        ("toy_theory: {probes: 1000000000}", "toy_theory.probes: 1000000000 is over the limit"),
        ("toy_variance: {grid: 100000}", "toy_variance.grid: 100000 is over the limit of 2,001"),
        ("toy_trained: {network: {depth: 1000000000}}", "network.depth: 1000000000 is over the limit of 250"),
        (
            "ood_sgd: {mnist: {sweep: {network.depth: [2, 999]}}}",
            "network.depth: Input should be less than or equal to 250",
        ),
        ("ood_sgd: {mnist: {replicates: 1000000}}", "replicates: 1000000 is over the limit of 1,000"),
        (f"ood_sgd: {{mnist: {{sgd: {{epochs: {10**400}}}}}}}", "is over the limit of 1,000,000,000,000"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_that_would_lose_a_key_or_stall_is_refused_in_one_line(settings, text, message):
    with pytest.raises(PredvarError) as error:
        settings(text, "run=mine")
    assert message in str(error.value) and "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("plot={dpi: 1, dpi: 2}", "--config plot: line 1: the key 'dpi' is repeated"),
        ("seed=" + "[" * 2000, "limit of 20 levels"),
        ("ood_sgd.mnist.members=3", "ood_sgd='{mnist: {members: 3}}'"),
        ("toy_variance", "Targets go before --config"),
    ],
    ids=lambda value: value[:30],
)
def test_a_faulty_argument_is_named(settings, argument, message):
    with pytest.raises(PredvarError) as error:
        settings(None, argument)
    assert message in str(error.value)


def trained(settings, entry):
    return settings(None, "run=mine", f"ood_trained={{cifar10: {entry}}}").ood_trained


def test_the_study_s_own_run_follows_its_preset(tmp_path):
    study, folder = runs.resolve({"preset": "study"}, root=tmp_path), RunFolder("study", tmp_path)
    runs.store(study.model_copy(update={"seed": 9}), folder)
    assert runs.resolve({"run": "study"}, root=tmp_path) == study
    with pytest.raises(PredvarError, match="would overwrite the run 'study'"):
        runs.resolve({"preset": "study", "seed": 3}, root=tmp_path)


def test_a_file_is_merged_plainly_over_its_preset(settings):
    config = settings("{run: mine, toy_variance: {grid: 25}, ood_trained: {cifar10: {data: {train: 100}}}}")
    assert (config.toy_variance.data, config.ood_trained["cifar10"].fresh_data) == ("ring", True)
    assert list(trained(settings, "{sweep: {data.train: [10, 20]}}")["cifar10"].sweep) == [
        "data.standardise",
        "data.train",
    ]


@pytest.mark.parametrize("stored", [False, True])
@pytest.mark.parametrize(
    ("entry", "remedy"),
    [
        ("data: {standardise: none}", "sweep: {data.standardise: null}"),
        ("descent: {momentum: 0.9}", "descent: {method: momentum, step_size: 1}"),
        ("sweep: {descent.momentum: [0, 0.9]}", "descent: {method: momentum, step_size: 1}"),
    ],
)
def test_a_value_that_an_inherited_one_would_overrule_is_refused_with_a_remedy(
    settings, tmp_path, stored, entry, remedy
):
    if stored:
        runs.store(settings(None, "run=mine"), RunFolder("mine", tmp_path))
    with pytest.raises(PredvarError, match="has no effect") as error:
        trained(settings, f"{{{entry}}}")
    assert f"`{remedy}`" in str(error.value)
    settings(None, "run=mine", *(f"ood_trained={{cifar10: {{{part}}}}}" for part in (entry, remedy)))


def test_a_preset_never_overwrites_a_run_of_another_that_has_its_name(tmp_path):
    runs.store(runs.resolve({"run": "mine", "seed": 3}, root=tmp_path), RunFolder("study", tmp_path))
    for given in ({"run": "study"}, {"preset": "study"}):
        with pytest.raises(PredvarError, match="give results/study and figures/study another name"):
            runs.resolve(given, root=tmp_path)
    (tmp_path / "results/study").rename(tmp_path / "results/ours")
    assert runs.resolve({"run": "ours"}, root=tmp_path).seed == 3
