"""The comparison of detectors that opens docs/python.md."""

import re
import subprocess

import pandas as pd
import pytest
from project import ROOT

PAGE = (ROOT / "docs/python.md").read_text()
SCRIPT = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
UV = ROOT / ".tools/uv/bin/uv"


def assert_says_what_the_page_says(table):
    aurocs = table.xs("auroc", level="metric")
    quoted = re.search(r"AUROC of (\S+) here, .* network, (\S+)\. Both .* \((\S+)\)\s+and .* \((\S+)\)", PAGE).groups()
    assert aurocs["value"][["plain", "nearest", "function", "control"]].tolist() == pytest.approx(
        list(map(float, quoted)), abs=0.01
    )
    assert aurocs.loc[["function", "control"], "high"].max() < 0
    assert table.xs("accuracy", level="metric")["value"].min() > 0.95
    assert table.drop("plain", level=0).eval("low < difference < high").all()


@pytest.mark.long
def test_it_has_twenty_lines_at_most_and_gives_the_page_s_numbers():
    assert len(list(filter(None, SCRIPT.splitlines()))) <= 20
    exec(SCRIPT, names := {})
    assert_says_what_the_page_says(names["table"])


@pytest.mark.slow
def test_it_runs_from_a_wheel_outside_the_checkout(tmp_path):
    subprocess.run([UV, "build", "--wheel", "--out-dir", tmp_path], cwd=ROOT, check=True)
    subprocess.run([UV, "venv", "--python", ROOT / ".venv", "env"], cwd=tmp_path, check=True)
    subprocess.run([UV, "pip", "install", "--python", "env", *tmp_path.glob("*.whl")], cwd=tmp_path, check=True)
    (tmp_path / "compare.py").write_text(SCRIPT + "table.to_csv('table.csv')\n")
    subprocess.run([tmp_path / "env/bin/python", "-I", "compare.py"], cwd=tmp_path, check=True)
    assert_says_what_the_page_says(pd.read_csv(tmp_path / "table.csv", index_col=[0, 1]))
