"""The manual's results are those of the published runs."""

import re
import runpy

import pytest
from project import ROOT

import predvar

WRITER = runpy.run_path(str(ROOT / "docs/write_tables.py"))


@pytest.mark.parametrize("page", WRITER["PAGES"], ids=lambda page: page.name)
def test_the_tables_are_up_to_date(page):
    text = page.read_text()
    assert "<!-- table: " in text and WRITER["with_tables"](text) == text, "run `make docs`"


def test_the_readme_s_table_counts_each_row_of_the_paper_s_claims_once():
    claims = WRITER["claims"]("study")
    listed = [index for selection, _ in WRITER["STATEMENTS"].values() for index in claims.query(selection).index]
    assert sorted(listed) == list(claims.index[claims["origin"] == "paper"])
    assert "not run" not in set(claims["verdict"])


def gains_against_the_control():
    claims, row = WRITER["claims"]("study"), ["setting", "subject"]
    gains = claims.query("claim == 'removal_helps' and outcome == 'better'")[row]
    return gains.merge(claims.query("claim == 'beats_control'"), on=row, validate="1:1")


def test_no_gain_is_above_the_control_s():
    assert set(gains_against_the_control()["outcome"]) == {"worse", "same", "unresolved"}


def findings():
    claims = WRITER["claims"]("study")
    slopes, removals = claims.query("claim == 'order_c'")["estimate"], claims.query("claim == 'removal_helps'")
    gains = removals.query("outcome == 'better'")[["experiment", "ensemble", "subject"]]
    costs = gains.merge(claims.query("claim == 'accuracy_changes'"), validate="m:1")
    rows = WRITER["table"]("study", "ood_sgd_mnist").query("ensemble == 'cnn-squared_error'")
    values = rows.query("set in ('fashion_mnist', 'test')").set_index(["model", "metric"])[["value", "low", "high"]]
    largest = removals.query("data == 'MNIST'")["estimate"].max()
    assert values.loc["sgd_c", "auroc_difference"]["value"] == pytest.approx(largest)
    assert min(values.loc[model, "variance_ratio"]["low"] for model in ("sgd_c", "sgd_unpaired")) > 5
    rates = (
        WRITER["table"]("study", "ood_sgd_rate").query("metric == 'variance_ratio'").sort_values("sgd.learning_rate")
    )
    return [
        *(slopes.min(), slopes.max(), len(removals), len(gains), (costs["outcome"] == "worse").sum()),
        *removals["outcome"].value_counts()[["worse", "same"]],
        *(len(gains_against_the_control()), len(gains)),
        *values.loc["sgd_c", "auroc_difference"],
        *values.loc["sgd_unpaired", "auroc_difference"],
        *rates[["value", "low", "high"]].iloc[[0, -1]].to_numpy().ravel(),
        *values.loc["max_output", "auroc"],
        *values.loc["nearest_cosine", "auroc"],
        *values.loc["sgd_c", "auroc"],
        gains["subject"].str.endswith("_a").sum(),
        removals.query("outcome == 'worse'")["subject"].str.endswith("_c").sum(),
        predvar.open_run("reference-study", ROOT).conclusions.query("claim == 'removal_helps'")["supporting"].sum(),
        *gains_against_the_control()["outcome"].value_counts()[["same", "worse", "unresolved"]],
        *(-100 * values.loc[model, "accuracy_difference"]["value"] for model in ("sgd_c", "sgd_unpaired")),
    ]


def test_the_readme_s_findings_have_the_published_numbers():
    points = " ".join((ROOT / "README.md").read_text().partition("## Findings")[2].split("\n\n")[2:4])
    written = re.findall(r"(?<![\w-])-?\d+(?:\.\d+)?", points)
    for number, value in zip(written, findings(), strict=True):
        assert float(number) == round(value, len(number.partition(".")[2]))


def test_under_sgd_the_subtraction_gains_only_where_it_adds_noise():
    gains = WRITER["claims"]("study").query("claim == 'removal_helps' and subject == 'sgd_c' and outcome == 'better'")
    ratios = [
        WRITER["table"]("study", gain.experiment)
        .set_index(["ensemble", "model", "metric"])["low"]
        .sort_index()[gain.ensemble, "sgd_c", "variance_ratio"]
        .item()
        for gain in gains.itertuples()
    ]
    assert ratios and min(ratios) > 1
