"""Each kind of change schedules exactly the jobs that it should."""

import os
import shutil
import time
from fnmatch import fnmatch

import pytest
import yaml
from official_files import write_data_folder
from project import QUICK, jobs

SUMMARIES = ("claims.csv", "report.html")
# Every rung of the ladder but `flow`.
SGD = ("*/ood_sgd_*", "*/ladder_mnist.*", "*/ladder_mnist/[!f]*")


@pytest.fixture
def matching(built):
    def keys(*patterns):
        for pattern in patterns:
            assert any(fnmatch(key, pattern) for key in jobs(built.log)), pattern
        return {key for key in jobs(built.log) if any(fnmatch(key, pattern) for pattern in patterns)}

    return keys


def test_a_second_run_does_nothing(built):
    output = built.snakemake(*QUICK).stdout
    assert "Nothing to be done" in output
    assert "Verdicts" in output


def test_moving_touching_and_comments_rerun_nothing(copy):
    for age, pattern in enumerate(
        ("results/quick/tables/*", "results/quick/train/**/*", "results/quick/data/*", "src/**/*")
    ):
        for path in copy.root.glob(pattern):
            os.utime(path, (time.time() + age, time.time() + age))
    copy.edit("src/predvar/kernels/solvers.py", '"""Pseudo-inverses', '# A comment.\n"""Other words. Pseudo-inverses')
    copy.edit("src/predvar/ensembles/linear.py", "One member's predictions", "Predictions")
    assert copy.scheduled() == set()


def test_a_prepared_set_counts_as_present(copy):
    shutil.rmtree(copy.data)
    copy.data.mkdir()
    assert copy.scheduled() == set()


@pytest.mark.parametrize(
    ("file", "patterns"),
    [
        ("experiments/toy_theory/figure.py", ["figures/toy_theory.png", "report.html"]),
        ("plots/style.py", ["figures/*", "report.html"]),
        ("analysis/theory.py", ["tables/toy_theory.csv", "figures/toy_theory.png", *SUMMARIES]),
        ("experiments/ladder/__init__.py", ["tables/ladder_*", "figures/ladder_*", *SUMMARIES]),
        ("models/classifiers.py", [*SGD, *SUMMARIES]),
        # No stage imports this module itself.
        ("ensembles/batches.py", [*SGD, *SUMMARIES]),
        (
            "ensembles/descent.py",
            [
                "*/toy_trained*",
                "*/toy_gap*",
                "*/survival_*",
                "*/erasure_*",
                "*/ood_trained_*",
                "*/ensemble_size_*",
                "*/ladder_*",
                # SGD in the NTK parametrisation takes its ramp of momentum from there.
                "*/ood_sgd_*",
                *SUMMARIES,
            ],
        ),
    ],
)
def test_an_edit_reruns_the_jobs_that_use_it(copy, matching, file, patterns):
    with (copy.root / "src/predvar" / file).open("a") as source:
        source.write("\nEDITED = 1\n")
    assert copy.scheduled() == matching(*patterns)


def test_another_jax_version_reruns_all_but_the_data(copy, matching):
    (copy.root / "src/jax-9.9.dist-info").mkdir()
    (copy.root / "src/jax-9.9.dist-info/METADATA").write_text("Name: jax\nVersion: 9.9\n")
    assert copy.scheduled() == matching("*") - matching("data/*")


def test_a_plot_setting_needs_no_run_name_and_only_redraws(copy, matching):
    assert copy.scheduled(*QUICK, "plot={dpi: 50}") == matching("figures/*", "report.html")


def test_force_redraws_one_figure(copy):
    assert copy.scheduled("-f", "toy_variance", *QUICK) == {"figures/toy_variance.png"}


@pytest.mark.parametrize("forced", ["train", "results/quick/train/toy_theory/star/h128/members-0-255.npz"])
def test_all_that_follows_a_forced_job_runs(copy, matching, forced):
    trained = "train/toy_theory/*" if forced == "train" else "train/toy_theory/star/*"
    expected = matching(trained, "predict/toy_theory/*", "*s/toy_theory.*")
    assert copy.scheduled("toy_theory", "-R", forced, *QUICK) == expected


@pytest.mark.parametrize("force", [["-R", "prepare"], ["-F"], ["-f", "results/quick/data/svhn.test.npz"]])
def test_a_prepared_set_is_not_forced_without_its_raw_files(copy, force):
    shutil.rmtree(copy.data / "svhn")
    done = copy.snakemake(*force, *QUICK, check=False)
    assert done.returncode == 1
    assert "data/svhn.test.npz has to be made again, so put test_32x32.mat" in done.stdout
    assert not jobs(done.stdout)
    assert copy.audit()["ok"]


def test_a_rule_of_one_s_own_looks_only_for_the_data_that_it_needs(copy):
    with (copy.root / "Snakefile").open("a") as snakefile:
        snakefile.write('rule mine:\n input: "results/quick/tables/toy_theory.csv"\n output: "mine.txt"\n')
        snakefile.write(' shell: "wc -l {input} > {output}"\n')
    copy.path("tables/toy_theory.csv").write_text("damaged")
    # Any search for data would stop at this.
    done = copy.snakemake("mine.txt", *QUICK, env={"PREDVAR_DATA": "no such folder"})
    assert jobs(done.stdout) == {"tables/toy_theory.csv"}
    assert int((copy.root / "mine.txt").read_text().split()[0]) > 100


def test_the_caller_s_jax_variables_change_no_result(fresh):
    sgd = {"network": {"dropout": 0.3}, "data": {"train": 40}, "block": 1, "sgd": {"epochs": 40, "crop": 2, "clip": 2}}
    key, odd = "train/ood_sgd_mnist/cnn/h8/members-0-0.npz", {"JAX_ENABLE_X64": "1", "JAX_THREEFRY_PARTITIONABLE": "0"}
    for run, env in (("plain", {}), ("odd", odd)):
        fresh.snakemake(f"results/{run}/{key}", *fresh.config(run=run, ood_sgd={"mnist": sgd}), env=env)
    assert fresh.path(key, "odd").read_bytes() == fresh.path(key, "plain").read_bytes()


def test_other_xla_flags_rerun_all_but_the_data(copy, matching):
    scheduled = copy.scheduled(env={"XLA_FLAGS": "--xla_cpu_enable_fast_math=true"})
    assert scheduled == matching("*") - matching("data/*")


SCALING = ["predict/width_scaling_mnist/*", "*s/width_scaling_mnist.*", *SUMMARIES]


@pytest.mark.parametrize(
    ("settings", "new", "patterns"),
    [
        (
            {"width_scaling": {"mnist": {"ensembles": {"mlp": {"widths": [32, 64, 128, 256]}}}}},
            ["train/width_scaling_mnist/mlp/h32/members-0-63.npz"],
            SCALING,
        ),
        (
            {"width_scaling": {"mnist": {"ensembles": {"mlp": {"members": 70}}}}},
            [f"train/width_scaling_mnist/mlp/h{width}/members-64-69.npz" for width in (64, 128, 256)],
            SCALING,
        ),
        (
            {"ood_sgd": {"cifar10": {"ood": ["svhn", "cifar100", "isun"]}}},
            ["data/isun.test.npz"],
            ["scores/ood_sgd_cifar10/*", "*s/ood_sgd_cifar10.*", *SUMMARIES],
        ),
        (
            {"ood_sgd": {"new": {"data": {"name": "mnist", "train": 9}, "ood": ["digits"], "width": 2, "members": 3}}},
            [
                "train/ood_sgd_new/cnn/h2/members-0-2.npz",
                "tables/ood_sgd_new.csv",
                "figures/ood_sgd_new.png",
                "scores/ood_sgd_new/cnn.npz",
            ],
            SUMMARIES,
        ),
    ],
    ids=["width", "members", "ood set", "experiment"],
)
def test_growing_a_run_schedules_only_the_new_work(copy, matching, settings, new, patterns):
    for top in ("results", "figures"):
        (copy.root / top / "quick").rename(copy.root / top / "mine")
    assert copy.scheduled(*copy.config(run="mine", **settings)) == {*new, *matching(*patterns)}


def test_changed_raw_data_reruns_what_was_made_from_it(copy, matching, tmp_path):
    file = copy.data / "svhn/test_32x32.mat"
    shutil.copyfile(write_data_folder(tmp_path / "other", test=300, seed=1) / "svhn/test_32x32.mat", file)
    os.utime(file, (1, 1))
    assert copy.scheduled() == matching(
        "data/svhn*", "scores/*_cifar10/*", "*s/ood_*_cifar10.*", "*/ensemble_size_cifar10.*", *SUMMARIES
    )


@pytest.mark.slow
def test_members_do_not_depend_on_their_block(fresh):
    for run, block in (("whole", 5), ("ragged", 3)):
        settings = fresh.config(run=run, toy_trained={"members": 5, "block": block})
        fresh.snakemake(f"results/{run}/tables/toy_trained.csv", *settings)
    assert fresh.path("train/toy_trained/mlp/h64/members-3-4.npz", "ragged").exists()
    assert fresh.table("toy_trained", "whole").equals(fresh.table("toy_trained", "ragged"))
    assert yaml.safe_load(fresh.path("config.yaml", "whole").read_text())["toy_trained"]["block"] == 5


def test_a_new_block_size_applies_only_to_work_that_is_not_finished(copy):
    for top in ("results", "figures"):
        (copy.root / top / "quick").rename(copy.root / top / "mine")
    assert copy.scheduled("toy_trained", *copy.config(run="mine", toy_trained={"block": 2})) == set()
    scheduled = copy.scheduled("toy_trained", *copy.config(run="mine", seed=1, toy_trained={"block": 2}))
    assert {f"train/toy_trained/mlp/h64/members-{bounds}.npz" for bounds in ("0-1", "2-3")} <= scheduled
