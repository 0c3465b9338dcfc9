"""The Markdown and LaTeX tables."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from project import ROOT
from releases import FORMAT_1

import predvar
from predvar.experiments.experiment import plot_spec
from predvar.pipeline import figures
from predvar.pipeline.config import runs
from predvar.stages import plot
from predvar.store.folders import RunFolder

REFERENCE = RunFolder("reference", ROOT)


def typeset(name, path, folder=REFERENCE):
    figures.save(folder, name, path)
    return path.read_text()


@pytest.mark.long
def test_the_differences_and_outcomes_are_those_of_the_claims(tmp_path):
    claims = predvar.open_run("reference", ROOT).claims.query("experiment == 'ood_trained_cifar10'")
    markdown, latex = (typeset("ood_trained_cifar10", tmp_path / name) for name in ("a.md", "a.tex"))
    expected = []
    for name in claims["ensemble"].unique():
        for row in claims[claims["ensemble"] == name].itertuples():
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
def test_a_rival_of_one_loss_alone_and_the_training_loss():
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
    markdown, _ = plot.typeset(spec, table, {"set": ["digits"]}, None)
    assert re.findall(r"(\S+) \| entropy `entropy` \| (\S+)", markdown) == [("cross-entropy", "0.900")]
    assert "Final training loss: 0.002 (squared error); 0.05 (cross-entropy)." in markdown
    assert "reached the loss tolerance" not in markdown
    with plot.drawn(spec, table, {"model": ["sgd", "entropy"]}) as figure:
        assert [[x for dots in axes.containers for x in dots[0].get_xdata()] for axes in figure.axes] == [
            [0.7],
            [0.8, 0.9],
        ]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_the_tables_compile_and_fit_their_pages(tmp_path, columns):
    names = [path.stem for path in REFERENCE.results.glob("tables/*.tex")]
    assert names
    for name in names:
        typeset(name, tmp_path / f"{name}.tex")
    body = "".join(rf"See table \ref{{tab:{name}-differences}}.\input{{{name}}}\clearpage " for name in names)
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{body}\end{{document}}"
    )
    for _ in range(2):
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert not re.findall("Overfull|too large|undefined|multiply defined", log)
