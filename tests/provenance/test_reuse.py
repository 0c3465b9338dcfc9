"""`reuse`: a run in pieces is the run in one, and nothing is taken that does not match."""

import os
import re
import shutil
import signal
import time
from contextlib import chdir

import pytest
import yaml
from in_process import build, configure, out_of_date
from project import jobs
from releases import FORMAT_1

import predvar
from predvar.audit.publish import publish
from predvar.cli import main
from predvar.errors import PredvarError
from predvar.kernels import infinite
from predvar.pipeline.config import runs
from predvar.store import code, lineage, records
from predvar.store.folders import RunFolder

pytestmark = pytest.mark.long
FILES = FORMAT_1
DATA = {"name": "trees", "train": 6, "test": "all"}
SCALING = {"trees": {"data": DATA, "ensembles": {"mlp": {"network": {"depth": 1}, "widths": [16, 32], "members": 3}}}}


def settings(replicates, **more):
    ensembles = {"mlp": {"network": {"depth": 1}, "widths": [32], "members": 3}}
    return {
        "plot": {"dpi": 30},
        "datasets": {"trees": {"train": "train.csv", "test": "test.csv", "target": "kind"}, "far": {"test": "far.csv"}},
        "ood_width": {"trees": {"data": DATA, "ood": ["far"], "replicates": replicates, "ensembles": ensembles}},
    } | more


def clone(root, of=None):
    """A folder with the data, and with what another one has published."""
    root.mkdir(exist_ok=True)
    for file in FILES.glob("*.csv"):
        shutil.copy(file, root)
    for top in ("results", "figures") if of else ():
        shutil.copytree(of / top / "reference-mine", root / top / "reference-mine")
    return root


def build_and_publish(root, config):
    ran = build(root, config, without=())
    with chdir(root):
        publish(RunFolder("mine"))
    return ran


def contents(root, *patterns, run="mine"):
    folder = root / "results" / run
    return {path.relative_to(folder): path.read_bytes() for pattern in patterns for path in folder.glob(pattern)}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The first piece: one replicate, published."""
    root = clone(tmp_path_factory.mktemp("first"))
    build_and_publish(root, configure(**settings(1)))
    return root


def test_three_pieces_each_in_a_new_clone_give_the_tables_of_one_build(first, tmp_path, monkeypatch, capsys):
    second = clone(tmp_path / "second", of=first)
    monkeypatch.setattr(records, "git_state", lambda: records.Git("2" * 40, dirty=False))
    monkeypatch.setattr(records.machine, "processor", lambda: "Second")
    ran = build_and_publish(second, configure(**settings(2, reuse="reference-mine", width_scaling=SCALING)))
    assert [key for key in ran if key.startswith("scores/")] == ["scores/ood_width_trees/mlp.r1.npz"]

    third = clone(tmp_path / "third", of=second)
    monkeypatch.setattr(records, "git_state", lambda: records.Git("3" * 40, dirty=False))
    ran = build_and_publish(third, configure(**settings(4, reuse="reference-mine", width_scaling=SCALING)))
    assert {key.split("/")[2] for key in ran if key.startswith("train/")} == {"mlp.r2", "mlp.r3"}
    kept = [contents(root, "scores/**/*.npz", run="reference-mine") for root in (first, second, third)]
    assert kept[0].items() < kept[1].items() < kept[2].items()

    whole = clone(tmp_path / "whole")
    build(whole, configure(**settings(4, width_scaling=SCALING)), without=("plot", "report"))
    assert contents(third, "tables/*.csv", "*.csv") == contents(whole, "tables/*.csv", "*.csv")
    for run in ("mine", "reference-mine"):
        assert main(["audit", "--run", run, "--directory", str(third)]) == 0
        said = capsys.readouterr().out
        assert all(words in said for words in ("222222222222", "333333333333", "Second"))
        assert len(said.partition("Commits that made its results: ")[2].partition(".")[0].split(",")) == 3


def test_the_same_settings_train_nothing_and_read_no_data(first, tmp_path, monkeypatch):
    root, config = clone(tmp_path, of=first), configure(**settings(1, reuse="reference-mine"))
    monkeypatch.setattr(code, "_version", lambda package: "99")
    assert build(root, config) == ["tables/ood_width_trees.csv"]
    assert not out_of_date(root, config)
    assert predvar.open_run("mine", root).scores("ood_width_trees")["lin_a"].shape == (1, 2, 12)
    # Nothing is reused unless it is asked for.
    assert "scores/ood_width_trees/mlp.npz" in out_of_date(root, configure(**settings(1)))


def test_a_piece_keeps_every_finished_job_and_counts_the_rest_as_not_run(tmp_path):
    config, published = configure(**settings(1, width_scaling=SCALING)), "reference-mine"
    root = clone(tmp_path / "first")
    build(root, config, without=("claims", "report"))
    for unfinished in ("tables/ood_width_trees.csv", "figures/ood_width_trees.png"):
        folder = RunFolder("mine", root)
        for path in (*map(folder.path, records.read(folder.record(unfinished)).outputs), folder.record(unfinished)):
            path.unlink()
    with chdir(root):
        with pytest.raises(PredvarError, match="incomplete"):
            publish(RunFolder("mine"))
        publish(RunFolder("mine"), piece=True)
    run = predvar.open_run(published, root)
    assert list(run.experiments) == ["width_scaling_trees"]
    assert set(run.claims.query("verdict == 'not run'")["experiment"]) == {"ood_width_trees"}
    report = (root / "results" / published / "report.html").read_text()
    assert "Still to be built: ood_width_trees." in report and "supported by" not in report
    for command in (["audit"], ["list"], ["verify", "--sample", "1"]):
        assert main([*command, "--run", published, "--directory", str(root)]) == 0

    second = clone(tmp_path / "second", of=root)
    ran = build_and_publish(second, configure(**settings(1, reuse=published, width_scaling=SCALING)))
    assert not [key for key in ran if key.startswith(("train/", "scores/"))]
    assert "not run" not in set(predvar.open_run(published, second).claims["verdict"])
    assert "Still to be built" not in (second / "results" / published / "report.html").read_text()


def test_a_piece_never_takes_away_what_was_published(first, tmp_path):
    root = clone(tmp_path, of=first)
    build(root, configure(**settings(1, width_scaling=SCALING, experiments=["width_scaling_trees"])), without=())
    runs.store(configure(**settings(1, width_scaling=SCALING)), RunFolder("mine", root))
    for summary in (
        "claims.csv",
        "conclusions.csv",
        "report.html",
        "records/claims.csv.json",
        "records/report.html.json",
    ):
        (root / "results/mine" / summary).unlink()
    with chdir(root), pytest.raises(PredvarError, match=r"lacks scores/ood_width_trees/mlp\.npz.*reuse=reference-mine"):
        publish(RunFolder("mine"), piece=True)
    assert contents(root, "**/*.*", run="reference-mine") == contents(first, "**/*.*", run="reference-mine")


@pytest.mark.parametrize("piece", [True, False])
def test_a_run_of_other_experiments_never_replaces_the_published_ones(first, tmp_path, piece):
    root, more = clone(tmp_path, of=first), {"width_scaling": SCALING, "experiments": ["width_scaling_trees"]}
    build(root, configure(**settings(1, reuse="reference-mine", **more)), without=())
    with chdir(root), pytest.raises(PredvarError, match=r"lacks .*tables/ood_width_trees\.csv.*first delete"):
        publish(RunFolder("mine"), piece)
    assert contents(root, "**/*.*", run="reference-mine") == contents(first, "**/*.*", run="reference-mine")


@pytest.mark.parametrize("change", ["training data", "ood data", "seed", "damaged scores"])
def test_what_does_not_match_is_computed(first, tmp_path, change):
    root = clone(tmp_path, of=first)
    if change == "damaged scores":
        (root / "results/reference-mine/scores/ood_width_trees/mlp.npz").write_bytes(b"cut")
    elif change != "seed":
        file = root / ("train.csv" if change == "training data" else "far.csv")
        file.write_text("".join(file.read_text().splitlines(keepends=True)[:-1]))
    due = out_of_date(root, configure(**settings(1, reuse="reference-mine", seed=int(change == "seed"))))
    assert {"scores/ood_width_trees/mlp.npz", "train/ood_width_trees/mlp/h32/members-0-2.npz"} <= due.keys()


def test_a_set_that_is_prepared_again_with_other_bytes_is_never_mixed_with_reused_results(first, tmp_path, monkeypatch):
    root, config = clone(tmp_path, of=first), configure(**settings(2, reuse="reference-mine"))
    monkeypatch.setattr("predvar.stages.prepare_own.content_order", lambda x, *_: list(range(len(x))))
    with pytest.raises(predvar.PredvarError, match=r"mlp.npz: was made from data/\S+, which has changed since"):
        build(root, config)
    assert "scores/ood_width_trees/mlp.npz" in build(root, config)


def test_taking_results_can_stop_at_any_write(first, tmp_path, monkeypatch):
    config, write = configure(**settings(1, reuse="reference-mine")), records.write
    for allowed in range(5):
        root, writes = clone(tmp_path / str(allowed), of=first), iter(range(allowed))
        with monkeypatch.context() as patch, pytest.raises(StopIteration):
            patch.setattr(records, "write", lambda *given, writes=writes: (next(writes), write(*given)))
            out_of_date(root, config)
        assert build(root, config) == ["tables/ood_width_trees.csv"]
        assert contents(root, "tables/*.csv", "scores/**/*.npz") == contents(first, "tables/*.csv", "scores/**/*.npz")


@pytest.mark.parametrize(
    "moment",
    [
        "records/data/trees.train.npz.json",
        *(
            pytest.param(file, marks=pytest.mark.slow)
            for file in ("config.yaml", "data/trees.train.npz", "logs/scores", "scores/*/mlp.r1.npz", "tables/*.csv")
        ),
    ],
)
def test_a_reusing_build_that_is_killed_ends_in_the_same_bytes(first, fresh, tmp_path, moment):
    clone(fresh.root, of=first)
    given = configure(**settings(2, reuse="reference-mine")).plain()
    (fresh.root / "my.yaml").write_text(yaml.safe_dump(given))
    command = ("snakemake", "results/mine/tables/ood_width_trees.csv", "--configfile", "my.yaml")
    process = fresh.start(*command, start_new_session=True)
    while process.poll() is None and not any(fresh.root.glob(f"results/mine/{moment}")):
        time.sleep(0.002)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert not any("/mlp/" in key or key.endswith("/mlp.npz") for key in jobs(fresh.run(*command).stdout))
    assert fresh.audit("--run", "mine")["ok"]
    whole = clone(tmp_path / "whole")
    build(whole, configure(**settings(2)))
    assert contents(fresh.root, "tables/*", "scores/**/*.npz") == contents(whole, "tables/*", "scores/**/*.npz")


def test_a_published_report_links_its_figures_and_names_its_run(first):
    folder = first / "results/reference-mine"
    page = (folder / "report.html").read_text()
    assert "data:image" not in page and "Run <code>reference-mine</code>" in page
    links = re.findall(r'(?:src|href)="(?!data:|#)([^"]+)"', page)
    assert links and all((folder / link).is_file() for link in links)


def test_replicates_that_share_their_data_share_their_reference_kernel(tmp_path, monkeypatch):
    calls, kernels = [], infinite.kernels
    monkeypatch.setattr(infinite, "kernels", lambda *given: calls.append(given) or kernels(*given))
    counts = []
    for replicates in (2, 4):
        build(clone(tmp_path / str(replicates)), configure(**settings(replicates)))
        counts.append(len(calls) - sum(counts))
    assert counts[0] == counts[1] > 0


def test_a_file_whose_inputs_were_built_again_says_so(first, tmp_path, capsys):
    root = shutil.copytree(first, tmp_path / "copy")
    build(root, configure(**settings(1, seed=5)), without=("decompose", "plot", "claims", "report"))
    said = "ood_width_trees.csv: was made from scores/ood_width_trees/mlp.npz, which has changed since"
    assert main(["trace", str(root / "results/mine/claims.csv")]) == 2
    assert said in capsys.readouterr().err
    assert main(["draw", "ood_width_trees", "--out", "drawn.png", "--directory", str(root)]) == 0
    assert said in capsys.readouterr().err
    with pytest.raises(predvar.PredvarError, match="holds no lineage"):
        lineage.of_file(root / "drawn.png")
    run = predvar.open_run("mine", root)
    for read in (lambda: run.claims, lambda: run.table("ood_width_trees")):
        with pytest.warns(UserWarning, match=said):
            read()
    with pytest.warns(UserWarning), pytest.raises(predvar.PredvarError, match="has changed since"):
        run.scores("ood_width_trees")
