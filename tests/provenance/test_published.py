"""The audit of a published run, which answers to its own records and not to today's code."""

import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from project import ROOT

from predvar.audit.run import audit
from predvar.cli import main
from predvar.errors import PredvarError
from predvar.store import code, records
from predvar.store.folders import RunFolder, default_run

TABLE, FIGURE = "tables/toy_theory.csv", "figures/toy_theory.png"


@pytest.fixture
def reference(tmp_path):
    """The committed reference run, in a folder without git, data or presets."""
    for top in ("results", "figures"):
        shutil.copytree(ROOT / top / "reference", tmp_path / top / "reference")
    return RunFolder("reference", tmp_path)


def test_the_reference_run_is_intact_and_names_its_commit(reference, capsys):
    assert default_run(reference.root) == "reference"
    assert main(["audit", "--directory", str(reference.root)]) == 0
    assert re.search(r"is intact: .*\nCommits that made its results: [0-9a-f]{12}", capsys.readouterr().out)
    assert main(["audit", "--json", "--directory", str(reference.root)]) == 0
    report = json.loads(capsys.readouterr().out)
    assert {len(git["commit"]) for git in report["origin"]["commits"]} == {40}
    assert report["intact"] > 30


def test_the_study_is_intact(capsys):
    assert main(["audit", "--run", "reference-study", "--directory", str(ROOT)]) == 0
    assert "is intact: " in capsys.readouterr().out


def test_an_edit_to_code_is_named_and_is_no_fault(reference, monkeypatch):
    versions = {pair for path in reference.records.rglob("*.json") for pair in records.read(path).code.modules.items()}
    today = dict(sorted(versions))
    # A run that reuses the files of an earlier commit has two versions of some modules.
    mixed = {name for name, version in versions if version != today[name]}
    edited = max(today.keys() - mixed)
    monkeypatch.setattr(code, "is_unchanged", lambda name, version: name != edited and version == today[name])
    found = audit(reference)
    assert (found.mend, found.origin.changed) == (None, sorted({edited, *mixed}))


def test_a_recorded_name_gives_today_s_digest():
    modules = code.digest(["predvar.stages.report", "stages/report.html.j2"]).modules
    assert all(code.is_unchanged(name, version) for name, version in modules.items())
    assert not any(code.is_unchanged(name, "0") for name in ("predvar.stages.report", "predvar.gone", "gone.py"))


def remove(*paths):
    for path in paths:
        path.unlink()


def swap_for_another_build(run):
    """The table and its record agree, but the figure was not drawn from it."""
    record = records.read(run.record(TABLE))
    records.write(run.record(TABLE), replace(record, outputs=record.outputs | {TABLE: "0" * 64}))


DAMAGE = {
    "edited table": (lambda run: run.path(TABLE).write_text("value\n"), TABLE, "differs from its record"),
    "lost figure": (lambda run: remove(run.path(FIGURE)), FIGURE, "the file is missing"),
    "lost with its record": (lambda run: remove(run.path(FIGURE), run.record(FIGURE)), FIGURE, "record is missing"),
    "cut record": (lambda run: run.record(TABLE).write_text("{"), TABLE, "record is corrupt"),
    "lost last record": (lambda run: remove(run.record("report.html")), "report.html", "record is missing"),
    "lost records": (lambda run: shutil.rmtree(run.records), "report.html", "record is missing"),
    "lost settings": (lambda run: remove(run.config), "config.yaml", "the file is missing"),
    "mixed builds": (swap_for_another_build, TABLE, "not of the file that the run went on with"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_damage_is_found(reference, case):
    damage, key, reason = DAMAGE[case]
    damage(reference)
    found = audit(reference)
    assert "afresh" in found.mend
    assert any(
        f.state == "damaged" and f.path == str(reference.path(key)) and reason in f.reason for f in found.findings
    )


def test_the_printed_command_restores_it(reference, capsys):
    author = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*author, "commit", "-m", "Publish"]):
        subprocess.run(["git", *command], cwd=reference.root, check=True, capture_output=True)
    reference.path(TABLE).write_text("edited")
    assert main(["audit", "--directory", str(reference.root)]) == 1
    output = capsys.readouterr().out
    assert "is damaged" in output
    subprocess.run(output.splitlines()[-1].removeprefix("To mend: "), shell=True, check=True, cwd=reference.root.parent)
    assert audit(reference).mend is None


@pytest.mark.parametrize(
    ("names", "meant"),
    [
        ("", "default"),
        ("reference reference-study", "reference-study"),
        ("reference", "reference"),
        ("reference-study mine", "mine"),
        ("mine default yours", "default"),
        ("reference-study mine yours", None),
    ],
)
def test_the_run_that_is_meant_where_none_is_named(tmp_path, names, meant):
    for name in names.split():
        RunFolder(name, tmp_path).records.mkdir(parents=True)
    if meant:
        assert default_run(tmp_path) == meant
    else:
        with pytest.raises(PredvarError, match="choose a run"):
            default_run(tmp_path)


def test_the_study_names_every_commit_and_processor_and_its_largest_trace_fits_a_screen(capsys):
    made = records.RunRecords(RunFolder("reference-study", ROOT)).by_output.values()
    assert main(["audit", "--run", "reference-study", "--directory", str(ROOT)]) == 0
    said = capsys.readouterr().out
    assert all(
        each.git.commit[:12] in said and (not each.execution or each.execution.processor in said) for each in made
    )
    for file in ("tables/ladder_cifar10.csv", "claims.csv"):
        assert main(["trace", str(ROOT / "results/reference-study" / file)]) == 0
        lines = capsys.readouterr().out.splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= 120
        assert any(line.startswith("raw data: cifar10") for line in lines)
