"""The Markdown and LaTeX tables."""

import re
import shutil
import subprocess
from collections import Counter
from itertools import product

import pandas as pd
import pytest
from marks import drawn, made_up
from numpy.testing import assert_allclose
from project import ROOT
from releases import FORMAT_1, FORMAT_3

import predvar
from predvar.analysis.estimates import Estimate
from predvar.errors import PredvarError
from predvar.experiments.experiment import plot_spec
from predvar.pipeline import figures
from predvar.pipeline.config import runs
from predvar.plots.typeset import MOST_LINES
from predvar.stages import plot
from predvar.store import lineage
from predvar.store.evidence import Evidence, StoredEstimate
from predvar.store.folders import RunFolder
from predvar.store.hashing import Hashes
from predvar.store.run import StoredRun

REFERENCE, OLD = RunFolder("reference", ROOT), RunFolder("old", FORMAT_3)


def typeset(name, path, folder=REFERENCE):
    figures.save(folder, name, path)
    return path.read_text()


@pytest.mark.long
def test_the_differences_and_outcomes_are_those_of_the_claims(tmp_path):
    claims = predvar.open_run("reference", ROOT).claims.query("experiment == 'ood_trained_cifar10'")
    markdown, latex = (typeset("ood_trained_cifar10", tmp_path / name) for name in ("a.md", "a.tex"))
    expected = []
    # The paper's claims come first, and then the table of the control.
    for origin, name in product(("paper", "ours"), claims["ensemble"].unique()):
        for row in claims[(claims["origin"] == origin) & (claims["ensemble"] == name)].itertuples():
            expected.append(f"{row.estimate:+.3f} ({row.low:+.3f}, {row.high:+.3f}) **{row.outcome}**")
            assert f"${row.estimate:+.3f}$ {row.outcome}" in latex
    assert re.findall(r"\| ([^|]*\*\*) ", markdown) == expected
    assert "functional noise only `gd_a`" in markdown and "standardised by image" in latex


def test_the_first_release_has_its_differences_from_its_evidence(tmp_path):
    folder = RunFolder("old", FORMAT_1)
    aurocs = predvar.open_run("old", folder.root).table("ood_sgd_trees").query("metric == 'auroc'").set_index("model")
    change = aurocs["value"]["sgd_c"] - aurocs["value"]["sgd"]
    assert f"| {change:+.3f} (" in typeset("ood_sgd_trees", tmp_path / "a.md", folder)


@pytest.mark.long
def test_a_baseline_of_one_loss_alone_and_the_training_loss():
    config = runs.resolve({"run": "mine", "ood_sgd": {"mnist": {"sgd": {"tolerance": None}}}})
    spec = plot_spec(config.experiments()["ood_sgd_mnist"], ["digits"], config.plot)
    rows = [
        ("cnn-squared_error", "sgd", "digits", "auroc", 0.7),
        ("cnn-squared_error", "sgd", "train", "training_loss", 0.002),
        ("cnn-cross_entropy", "sgd", "digits", "auroc", 0.8),
        ("cnn-cross_entropy", "entropy", "digits", "auroc", 0.9),
        ("cnn-cross_entropy", "sgd", "train", "training_loss", 0.05),
    ]
    table = pd.DataFrame(rows, columns=["ensemble", "model", "set", "metric", "value"])
    table = table.assign(low=table["value"], high=table["value"], members=5, unconverged=0, tolerance=0)
    table = table.assign(trainer="sgd", construction="plain")
    markdown, _ = plot.typeset(spec, table, {"set": ["digits"]}, None)
    assert re.findall(r"(\S+) \| entropy `entropy` \| (\S+)", markdown) == [("cross-entropy", "0.900")]
    assert "Final training loss: 0.002 (squared error); 0.05 (cross-entropy)." in markdown
    assert "reached the loss tolerance" not in markdown
    figure = drawn(config, "ood_sgd_mnist", table, {"model": ["sgd", "entropy"]})
    marked = [[line.get_xdata()[0] for line in axes.lines if line.get_marker() != "None"] for axes in figure.axes]
    assert marked == [[0.7], [0.8, 0.9]]


def test_each_of_a_removal_s_claims_has_its_own_outcome(tmp_path):
    config = runs.resolve({})
    experiment = config.experiments()["ood_trained_resnet18"]
    spec = plot_spec(experiment, experiment.ood, config.plot)
    planted = {"removal_helps": 0.2, "beats_control": -0.1, "accuracy_changes": 0.0}
    estimates = {row.key: StoredEstimate.of(Estimate(planted[row.claim], 1e-5, 100)) for row in spec.comparisons.rows}
    Evidence(estimates=estimates, includes={}, fingerprints=[]).write(tmp_path / "evidence.json")
    markdown, _ = plot.typeset(spec, made_up(experiment), {}, tmp_path / "evidence.json")
    changes, over_control = (
        Counter(re.findall(r"\| (\S+) \([^|*]*\*\*([a-z ]+)\*\*", text))
        for text in markdown.split("minus that of the control")
    )
    assert changes == {("+0.200", "better"): 6, ("+0.000", "same"): 2}
    assert over_control == {("-0.100", "worse"): 6}


@pytest.mark.long
@pytest.mark.parametrize("name", figures.names(OLD))
def test_every_table_is_typeset_with_its_values_and_can_be_traced(name, tmp_path):
    table, markdown = StoredRun(OLD).table(name), typeset(name, tmp_path / "a.md", OLD)
    header, _, *rows = (line[2:-2].split(" | ") for line in markdown.splitlines() if line.startswith("| "))
    if "value" in header:
        assert_allclose([float(row[header.index("value")]) for row in rows], table["value"], rtol=5e-4)
    else:
        assert all(f"| {value:.3f} (" in markdown for value in table.query("metric == 'auroc'")["value"])
    latex = typeset(name, tmp_path / "a.tex", OLD)
    assert max(page.count("\\\\") for page in latex.split(r"\end{table*}")) <= MOST_LINES + 2
    for file in ("a.md", "a.tex"):
        written, tabulated, *_ = lineage.of_file(tmp_path / file).steps
        assert list(written.outputs) == [file]
        assert tabulated.outputs[f"tables/{name}.csv"] == Hashes()(OLD.path(f"tables/{name}.csv"))


def test_a_damaged_lineage_in_a_table_is_refused(tmp_path):
    lines = typeset("ood_width_trees", tmp_path / "a.tex", OLD).splitlines(keepends=True)
    (tmp_path / "a.tex").write_text("".join(lines[:-2]))
    with pytest.raises(PredvarError, match="holds no lineage; it is damaged"):
        lineage.of_file(tmp_path / "a.tex")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_the_tables_compile_and_fit_their_pages(tmp_path, columns):
    names = figures.names(REFERENCE)
    for name in names:
        typeset(name, tmp_path / f"{name}.tex")
    body = "".join(rf"\input{{{name}}}\clearpage " for name in names)
    body += r"See tables \ref{tab:ladder_mnist-differences} and \ref{tab:erasure_mnist-values}."
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    for _ in range(2):
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert not re.findall("Overfull|too large|undefined|multiply defined", log)
