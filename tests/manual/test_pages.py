"""The manual's links lead somewhere, and it names every key."""

import re
from typing import get_args

import pytest
from project import ROOT

from predvar.pipeline.config.schema import Config, is_section, keys_of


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
