"""A new kind of experiment is one folder, and one line that registers it."""

import shutil

import pandas as pd
import yaml
from project import ROOT


def test_a_folder_and_a_line_give_a_figure_a_claim_and_a_report(fresh):
    kinds = yaml.safe_load((ROOT / "config/default.yaml").read_text()).keys() - {"seed", "ood_sets"}
    entry = {"data": {"name": "mnist", "train": 10, "test": 8}, "widths": [16, 1024], "members": 16}
    settings = fresh.config(run="mine", mean_shift={"digits": entry}, **dict.fromkeys(kinds))
    shutil.copytree(ROOT / "examples/new_kind/mean_shift", fresh.root / "src/predvar/experiments/mean_shift")
    assert "mean_shift: unknown key" in fresh.snakemake(*settings, check=False).stdout

    fresh.edit("src/predvar/experiments/kind.py", "KINDS = [", 'KINDS = [\n    Kind("mean_shift"),')
    fresh.snakemake(*settings)
    assert fresh.path("figures/mean_shift_digits.png", "mine").read_bytes().startswith(b"\x89PNG")
    claims = pd.read_csv(fresh.path("claims.csv", "mine"))
    assert claims[["claim", "verdict"]].to_numpy().tolist() == [["shift_shrinks", "reproduced"]]
    assert "How far a member without functional noise" in fresh.path("report.html", "mine").read_text()
    assert fresh.audit()["ok"]
