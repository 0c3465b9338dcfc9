"""The README's findings are those of the published run, and the manual's links lead somewhere."""

import re
from typing import get_args

import pandas as pd
import pytest
from project import ROOT

from predvar.settings.schema import Config, is_section, keys_of

VERDICTS = ["reproduced", "not reproduced", "inconclusive"]
TRAININGS = {
    "gradient flow": "flow",
    "SGD on the squared error": "sgd_squared_error",
    "SGD on the cross-entropy": "sgd_cross_entropy",
}


def test_the_table_of_findings_counts_every_published_verdict():
    claims, listed = pd.read_csv(ROOT / "results/reference/claims.csv"), []
    findings = (ROOT / "README.md").read_text().partition("## Findings")[2].partition("\n## ")[0]
    for row in (line for line in findings.splitlines() if line.startswith("| ") and "`" in line):
        _, statement, *counts, _ = row.split("|")
        patterns = re.findall(r"`([\w*]+)`", statement)
        rows = claims[claims["claim"].str.fullmatch("|".join(patterns).replace("*", ".+"))]
        if training := statement.partition(": under ")[2].strip():
            rows = rows[rows["training"] == TRAININGS[training]]
        assert [int(count.strip(" *") or 0) for count in counts] == [(rows["verdict"] == v).sum() for v in VERDICTS], (
            row
        )
        listed += list(rows.index)
    assert sorted(listed) == list(claims.index)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def keys_within(annotation):
    if not is_section(annotation):
        return {key for argument in get_args(annotation) for key in keys_within(argument)}
    keys = keys_of(annotation)
    return set(keys).union(*map(keys_within, keys.values()))


def test_the_manual_names_every_key():
    spans = re.findall(r"`([^`\n]+)`", (ROOT / "docs/configuration.md").read_text())
    keys = keys_within(Config)
    assert "learning_rate" in keys
    assert keys <= set(re.findall(r"\w+", " ".join(spans)))
