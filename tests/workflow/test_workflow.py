"""The quick preset end to end, and runs that lack data or ask for the impossible."""

import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from official_files import write_data_folder
from PIL import Image
from project import QUICK, jobs
from pypdf import PdfReader
from snakemake.resources import Resources as SnakemakeResources

import predvar
from predvar.cli import main
from predvar.data import sources
from predvar.pipeline.config import runs
from predvar.pipeline.config.schema import Compute
from predvar.pipeline.costs import Cost, resources
from predvar.pipeline.inventory import Inventory, prepare_job
from predvar.pipeline.session import Jobs, Session
from predvar.pipeline.status import Status
from predvar.store import arrays
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes

KINDS = ("width_scaling", "ood_width", "survival", "erasure", "ood_trained", "ensemble_size", "ood_sgd")
CLAIMS = [
    *("order_a", "order_c", "order_i", "order_cor", "order_res", "one_layer", "geometry_a", "geometry_c"),
    *("kernel_drift", "linear_gap", "survival", "erased"),
    *("sources_differ", "removal_helps", "accuracy_changes", "follows_flow"),
    *("beats_control", "not_optimiser"),
]
FIGURES = [
    "toy_variance",
    "toy_theory",
    "toy_trained",
    "toy_gap",
    "ladder_mnist",
    "ood_size_mnist",
    *("ood_sgd_rate", "ood_trained_scale", "ensemble_size_scale"),
    *(f"{k}_{d}" for k in KINDS for d in ("mnist", "cifar10") if (k, d) != ("erasure", "cifar10")),
]


@pytest.mark.parametrize("name", FIGURES)
def test_each_figure_has_its_files_and_a_finite_table(built, name):
    assert built.path(f"figures/{name}.png").read_bytes().startswith(b"\x89PNG")
    assert built.path(f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
    table = built.table(name)
    assert not table.isna().any().any()
    assert np.isfinite(table.select_dtypes("number")).all().all()
    assert table["value"].nunique() > 3


def test_the_ood_comparisons_are_typeset_with_the_table_s_numbers(built):
    for name in ("ood_trained_mnist", "ood_sgd_cifar10"):
        values = built.table(name).query("metric in ['auroc', 'fpr95', 'accuracy']")["value"]
        for suffix, number in (("md", r"(\d\.\d{3}) \("), ("tex", r"\$(\d\.\d{3})\$")):
            # The paired differences come first, and have tests of their own.
            text = built.path(f"tables/{name}.{suffix}").read_text().partition("of each model and baseline")[2]
            printed = re.findall(number, text)
            assert sorted(printed) == sorted(f"{value:.3f}" for value in values)


def test_the_pipeline_gives_the_library_s_numbers(built):
    train, test = (arrays.load(built.path(f"data/mnist_5k.{split}.npz")) for split in ("train", "test"))
    x, points = (
        (images - train["x"][:10].mean()) / train["x"][:10].std() for images in (train["x"][:10], test["x"][:16])
    )
    net = predvar.MLP(width=128, activation="softplus")
    expected = predvar.decompose(net, x, 2 * (train["y"][:10] % 2) - 1, points, members=64, ridge=0)
    for row in built.table("width_scaling_mnist").query("ensemble == 'mlp' and width == 128").itertuples():
        assert row.value == pytest.approx(float(expected[row.term].mean()), rel=1e-8)


def test_training_keeps_loss_curves_and_weights_for_ood_only(built):
    kept = arrays.load(built.path("train/ood_trained_mnist/mlp/h64/members-0-2.npz"))["2"]
    assert kept["final_loss"]["gd_a"] == kept["losses"]["gd_a"][-1] < 1e-3 < kept["losses"]["gd_a"][-2]
    # Flow keeps the first layer in the span of the 20 training images.
    assert kept["weights"]["gd_a"]["W1"].shape == (20, 64)
    assert "weights" not in arrays.load(built.path("train/survival_mnist/relu/h64/members-0-3.npz"))["0"]


def test_every_claim_has_a_verdict_and_the_run_ends_with_them(built):
    claims = pd.read_csv(built.path("claims.csv"))
    assert list(claims.columns) == [
        "claim",
        "setting",
        "statistic",
        "estimate",
        "low",
        "high",
        "target",
        "verdict",
        "outcome",
        "replicates_needed",
        *("experiment", "ensemble", "training", "caution", "origin"),
    ]
    assert list(claims["claim"].unique()) == CLAIMS
    assert ((claims["low"] <= claims["estimate"]) & (claims["estimate"] <= claims["high"])).all()
    assert re.search(r"Verdicts.*\n  order_a +\d", built.log)


def test_the_report_is_self_contained_and_starts_with_the_verdicts(built):
    page = built.path("report.html").read_text()
    assert page.index('id="verdicts"') < page.index("<img")
    assert page.count('src="data:image/png') == page.count("<summary>Lineage") == len(FIGURES)
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)


def test_every_job_has_a_log_and_the_lint_asks_only_for_conda(built):
    assert all(built.path(f"logs/{key}.log").is_file() for key in jobs(built.log))
    warnings = re.findall(r"^    \* (.*):$", built.snakemake("--lint", *QUICK, check=False).stdout, re.MULTILINE)
    assert set(warnings) == {"Specify a conda environment or container for each rule."}


def test_snakemake_s_own_report_holds_the_figures(copy):
    copy.snakemake("--report", "own.html", *QUICK)
    assert all(f"{name}.png" in (copy.root / "own.html").read_text() for name in FIGURES)


@pytest.mark.slow
def test_an_experiment_builds_from_a_config_file_alone(fresh):
    (fresh.root / "my.yaml").write_text(
        "run: mine\nwidth_scaling:\n  deep_erf:\n    data: {name: mnist, train: 20}\n"
        "    ensembles: {mlp: {network: {depth: 4, activation: erf}, widths: [128, 256, 512, 1024], members: 256}}\n"
    )
    fewer = "width_scaling={deep_erf: {ensembles: {mlp: {members: 4}}}}"
    fresh.snakemake("width_scaling_deep_erf", "--configfile", "my.yaml", "--config", fewer)
    assert sorted(fresh.outputs("mine")) == [f"width_scaling_deep_erf.{s}" for s in ("csv", "pdf", "png")]
    assert fresh.table("width_scaling_deep_erf", "mine")["width"].unique().tolist() == [128, 256, 512, 1024]
    assert fresh.audit()["ok"]
    assert fresh.scheduled("width_scaling_deep_erf", "--config", "run=mine") == set()


def test_missing_sets_are_left_out_listed_and_picked_up_later(built, copy):
    shutil.move(copy.data, copy.root / "away")
    copy.data.mkdir()
    for file in [*copy.path("data").glob("cifar10.*"), *copy.path("data").glob("fashion*")]:
        file.unlink()
    output = copy.snakemake(*QUICK).stdout
    assert "Left out for lack of data: width_scaling_cifar10" in output
    assert (
        "put t10k-images-idx3-ubyte.gz and t10k-labels-idx1-ubyte.gz (or test.npz) in $PREDVAR_DATA/fashion_mnist/"
        in output
    )
    assert set(copy.table("ood_width_mnist")["set"]) == {"digits"}
    assert "Missing sets: Fashion-MNIST" in copy.path("tables/ood_sgd_mnist.md").read_text()
    claims = pd.read_csv(copy.path("claims.csv"))
    lacking = claims["setting"].str.contains("CIFAR|Fashion")
    assert ((claims["verdict"] == "not run") == lacking).all()
    # The rows that were run keep their intervals, Bonferroni's included.
    assert claims[~lacking].equals(pd.read_csv(built.path("claims.csv"))[~lacking])

    copy.data.rmdir()
    shutil.move(copy.root / "away", copy.data)
    assert {"figures/width_scaling_cifar10.png", "scores/ood_sgd_mnist/cnn.npz"} <= copy.scheduled()


def named(**settings):
    return {"run": "mine", **settings}


@pytest.mark.parametrize(
    ("target", "settings", "message"),
    [
        ("all", {"seeed": 1}, "seeed: unknown key; the nearest valid one is 'seed'"),
        ("all", {"require_all": True}, "CIFAR-10: not on this machine; put cifar-10-binary.tar.gz"),
        ("width_scaling_cifar10", {}, "cannot be built without its data"),
        ("ood_sgd_mnist", named(ood_sets={"mnist": ["kmnist"]}), "KMNIST"),
        ("all", named(survival={"mnist": {"data": {"train": 4001}}}), "survival.mnist.data.train: asks for 4001"),
        ("all", named(ood_trained={"mnist": {"data": {"train": 3000}, "replicates": 2}}), "set `fresh_data: false`"),
        ("toy_trained", named(toy_trained={"width": 10**6}), "GB: lower the width"),
    ],
)
def test_an_impossible_run_stops_before_any_job(fresh, target, settings, message):
    done = fresh.snakemake(target, *fresh.config(**settings), check=False)
    assert done.returncode == 1
    assert message in done.stdout
    assert "Traceback" not in done.stdout
    assert not (fresh.root / "results").exists()


@pytest.mark.parametrize(("preset", "live", "asked"), [("default", True, 1), ("default", False, 0), ("quick", True, 0)])
def test_only_a_live_run_outside_quick_downloads(tmp_path, monkeypatch, preset, live, asked):
    calls, config = [], runs.resolve({"preset": preset})
    monkeypatch.setattr(sources, "obtain", lambda *wanted: calls.append(wanted) or "the checksum is wrong")
    inventory = Inventory(config, Status(RunFolder(preset, tmp_path), Hashes()), may_download=live)
    assert not any(inventory.have(prepare_job(config, "svhn", "test", "cifar10")) for _ in range(2))
    assert calls == [("svhn", "test")] * asked
    assert inventory.missing["SVHN"].startswith("the checksum is wrong" if asked else "not on this machine")


def test_a_corrupt_data_file_is_one_line(fresh):
    archive = write_data_folder(fresh.data) / "cifar10/cifar-10-binary.tar.gz"
    archive.write_bytes(archive.read_bytes()[:5000])
    done = fresh.snakemake(*QUICK, check=False)
    assert done.returncode == 1
    assert done.stdout.splitlines()[-1].startswith(f"predvar: {archive}")
    assert not jobs(done.stdout)


def test_a_rebuild_that_diverges_shows_the_cause_and_keeps_the_finished_members(built, copy):
    for top in ("results", "figures"):
        (copy.root / top / "quick").rename(copy.root / top / "mine")
    block, diverging = (
        "train/toy_trained/mlp/h64/members-0-3.npz",
        {"descent": {"method": "momentum", "step_size": 500}},
    )
    done = copy.snakemake("toy_trained", *copy.config(run="mine", toy_trained=diverging), check=False)
    assert done.returncode == 1
    assert re.search(r"gd, member 0 diverged at step \d+: lower toy_trained.descent.step_size", done.stdout)
    assert "diverged" in copy.path(f"logs/{block}.log", "mine").read_text()
    assert copy.path(block, "mine").read_bytes() == built.path(block).read_bytes()
    assert copy.scheduled("toy_trained", *copy.config(run="mine", seed=0)) == set()


def test_members_that_miss_the_tolerance_are_counted(fresh):
    fresh.snakemake("toy_trained", *fresh.config(run="mine", toy_trained={"descent": {"max_steps": 30}}))
    counts = fresh.table("toy_trained", "mine").groupby("model")["unconverged"].max()
    assert (counts["gd_c"], counts["lin_c"]) == (4, 0)
    text = " ".join(PdfReader(fresh.path("figures/toy_trained.pdf", "mine")).pages[0].extract_text().split())
    assert "4 of 4 (kernel noise only)" in text
    assert json.loads(fresh.path("evidence/toy_trained.json", "mine").read_text())["includes"] == {
        "mlp": "unconverged members"
    }


def test_the_paper_preset_plans_resources_that_follow_size(fresh):
    code = (
        "import json; from predvar.pipeline.config import runs; from predvar.pipeline.schedule import Schedule;"
        "planned = Schedule(runs.resolve({'preset': 'paper'}), False, False); planned.include(['report.html']);"
        "print(json.dumps(planned.resources, default=dict))"
    )
    asked = json.loads(fresh.run("python", "-c", code).stdout.splitlines()[0])
    small, large = (asked[f"train/width_scaling_mnist/mlp/h{width}/members-0-127.npz"] for width in (256, 4096))
    assert all(small[name] < large[name] for name in ("mem_mb", "runtime", "threads"))
    assert (small["gpu"], asked["train/ood_sgd_cifar100/wrn-squared_error/h10/members-4-4.npz"]["gpu"]) == (0, 1)
    assert fresh.scheduled("--config", "preset=paper") == asked.keys()


def test_a_gpu_shortens_only_the_work_that_is_not_the_host_s():
    job, gpu = SimpleNamespace(uses_jax=True), Compute(gpu=True, threads=16)
    on_device, on_host = (resources(job, Cost(6600, 1e9, host), gpu) for host in (0, 5940))
    assert (on_device.gpu, on_device.runtime, on_host.gpu) == (1, 14, 1)
    assert on_host.runtime > 3 * 99


@pytest.mark.parametrize(
    ("defaults", "partitions"),
    [
        (["slurm_account=me"], None),
        (["slurm_partition=plain"], None),
        (["gpu_partition=cards"], [None, "cards"]),
        (["slurm_partition=plain", "gpu_partition=cards"], ["plain", "cards"]),
    ],
)
def test_a_partition_is_named_only_if_the_profile_has_one_and_a_retry_gets_more_time(defaults, partitions, monkeypatch):
    session = Session.__new__(Session)
    given = SnakemakeResources.parse(defaults, defaults="bare", allow_expressions=True)
    session.workflow = SimpleNamespace(resource_settings=SimpleNamespace(default_resources=given))
    session.folder = RunFolder("mine")
    monkeypatch.setattr(Jobs, "_asked", lambda _, gpu: SimpleNamespace(gpu=gpu, runtime=30))
    asked = session.jobs("claims.csv").resources
    assert [asked["runtime"](0, attempt) for attempt in (1, 2)] == [30, 60]
    assert partitions == (list(map(asked["slurm_partition"], (0, 1))) if "slurm_partition" in asked else None)


def test_a_run_s_png_is_the_drawn_figure_in_less_space(built, tmp_path):
    kept, drawn = built.path("figures/toy_variance.png"), tmp_path / "drawn.png"
    assert main(["draw", "toy_variance", "--out", str(drawn), "--directory", str(built.root)]) == 0
    first, second = (np.asarray(Image.open(path).convert("RGB"), int) for path in (kept, drawn))
    assert np.abs(first - second).max() < 32
    assert kept.stat().st_size < drawn.stat().st_size / 2
    assert Image.open(kept).info["dpi"] == Image.open(drawn).info["dpi"]
