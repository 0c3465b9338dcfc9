"""The manual's recipes for a construction, a score and a network, followed to the letter."""

import re
import subprocess
import sys

import pytest
import yaml
from project import ROOT, Project, jobs
from pypdf import PdfReader

import predvar

pytestmark = pytest.mark.workflow
RECIPES = (ROOT / "docs/contributing.md").read_text().partition("## Adding a construction")[2].partition("\n## ")[0]


def follow(project):
    """Each block's first line names a file, and perhaps the table there at whose end the block goes."""
    for file, table, code in re.findall(r"```python\n# (\S+?)(?:, in (\w+))?\n(.*?)```", RECIPES, re.DOTALL):
        path = project.root / file
        if table:
            text = path.read_text()
            end = re.compile(r"^(    \)\n)?}$", re.MULTILINE).search(text, text.index(f"\n{table} = {{")).start()
            code = text[:end] + code + text[end:]
        path.write_text(code)


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("recipes") / "checkout").create()
    follow(project)
    (project.root / "mine.yaml").write_text(re.search(r"```yaml\n(.*?)```", RECIPES, re.DOTALL)[1])
    project.log = project.snakemake("-p", "--configfile", "mine.yaml").stdout
    return project


@pytest.fixture(scope="module")
def drawn(extended):
    (name,) = yaml.safe_load((extended.root / "mine.yaml").read_text())["experiments"]
    figure = PdfReader(extended.path(f"figures/{name}.pdf", "mine")).pages[0].extract_text()
    return extended.table(name, "mine"), re.sub(r"\s", "", figure)


def test_a_new_construction_is_trained_and_drawn(drawn):
    table, words = drawn
    aurocs = table.query("metric == 'auroc'").groupby("model")["value"].mean()
    assert aurocs["sgd_half"] != aurocs["sgd"] and "halftheinitialfunction" in words


def test_a_new_score_is_given_logits_and_is_drawn(drawn, extended):
    table, words = drawn
    assert "max_logit" in set(table["model"]) and "largestlogit" in words
    # Minus a probability would lie between -1 and 0.
    assert predvar.open_run("mine", extended.root).scores("ood_sgd_mine")["max_logit"].min() < -1


def test_a_new_network_is_planned_trained_and_named(drawn, extended):
    assert "residualMLP,depth2" in drawn[1] and extended.audit("--run", "mine")["ok"]


def test_a_printed_command_runs_its_job_again_in_a_shell(extended):
    (command,) = re.findall(r"^Shell command: (.*launch decompose .*)$", extended.log, re.MULTILINE)
    table = extended.path("tables/ood_sgd_mine.csv", "mine")
    before = table.read_bytes()
    table.unlink()
    assert all(key in command for key in jobs(extended.log) if key.startswith("scores/"))
    extended.run("bash", "-c", command)
    assert table.read_bytes() == before and extended.audit("--run", "mine")["ok"]


def test_the_manual_trains_an_ensemble_in_ten_lines_without_the_workflow():
    architecture = (ROOT / "docs/contributing.md").read_text().partition("## Architecture")[2]
    example = re.search(r"```python\n(.*?)```", architecture, re.DOTALL)[1]
    above = ("predvar.settings", "predvar.stages", "predvar.store", "snakemake")
    check = f"import sys; assert not [name for name in sys.modules if name.startswith({above})]"
    variances = dict(
        map(str.split, subprocess.check_output([sys.executable, "-c", example + check], text=True).splitlines()[1:-1])
    )
    assert len(example.splitlines()) <= 10 and 0 < float(variances["gd_c"]) < float(variances["gd"])
