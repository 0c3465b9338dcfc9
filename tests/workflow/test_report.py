"""The report: what it says first, and how a browser shows it."""

import html
import json
import math
import re
import shutil
import subprocess

import pandas as pd
import pytest

from predvar.analysis.statements import Claim, Target
from predvar.stages.report import Conclusion, by_experiments

CLAIM = Claim(name="helps", text="It helps", target=Target(low=0), holds_if=("better",))


def row(experiment, estimate, outcome, caution="", low="-9", high="9"):
    return {
        "experiment": experiment,
        "statistic": "AUROC",
        "estimate": estimate,
        "low": low,
        "high": high,
        "outcome": outcome,
        "caution": caution,
    }


def test_the_effects_shown_are_the_largest_whose_sign_is_known():
    rows = [
        row("one", "0.3", "unresolved"),
        row("one", "0.1", "better", "unconverged members"),
        row("two", "9e-03", "better"),
        row("two", "-0.05", "worse"),
        row("two", "-0.2", "worse"),
        row("three", "", ""),
    ]
    found = Conclusion(CLAIM, rows, "reproduced")
    assert [each["estimate"] for each in found.extremes.values()] == ["0.1", "-0.2"]
    assert found.outcomes == {"better": 2, "worse": 2, "unresolved": 1, "not run": 1}
    assert (found.statistics, found.cautions) == (["AUROC"], {"unconverged members": 1})
    conclusions = [found, Conclusion(CLAIM, rows[-1:], None), found]
    assert list(by_experiments(conclusions, ours=False)) == [("one", "two"), ()]
    assert not by_experiments(conclusions, ours=True)


def test_the_range_shown_leaves_out_an_estimate_that_could_be_anything():
    rows = [row("one", "-3.6", "", low="-inf", high="inf"), row("one", "-1.7", "", high="inf"), row("one", "-2", "")]
    assert [each["estimate"] for each in Conclusion(CLAIM, rows, None).bounded] == ["-2", "-1.7"]


def test_the_report_opens_with_each_claim_s_verdict_effect_and_figure(built):
    opening = built.path("report.html").read_text().partition('<h2 id="rows">')[0]
    assert "<table" not in opening
    overall = pd.read_csv(built.path("conclusions.csv"), index_col="claim")["conclusion"]
    for claim, rows in pd.read_csv(built.path("claims.csv")).groupby("claim"):
        own, _, rest = opening.partition(f'id="{claim}-conclusion"')[2].partition("</div>")
        for verdict in overall[[claim]] if claim in overall else rows["verdict"]:
            assert f'">{verdict}' in own
        shown = [float(text.replace("\N{MINUS SIGN}", "-")) for text in re.findall("<b>(.*?)</b>", own)]
        unbounded = (rows["low"] == -math.inf) & (rows["high"] == math.inf)
        assert bool(shown) != unbounded.all()
        assert (f"Too uncertain to give a value: {unbounded.sum()} of {len(rows)}." in own) == unbounded.any()
        assert all(((rows["estimate"][~unbounded] - number).abs() <= 0.05 * abs(number)).any() for number in shown)
        experiment = rows["experiment"].iloc[0]
        assert f'<a href="#{experiment}"><img' in rest.partition("</section>")[0]


# A headless window is at least 500 pixels wide, so the page is measured in a frame.
FRAME = """<iframe style="width: {width}px; height: 800px; border: 0" srcdoc="{page}"></iframe><script>
onload = () => {{
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const firstVerdict = page.querySelector(".conclusion .verdict").getBoundingClientRect().bottom;
  all("details").forEach((each) => each.open = true);
  document.body.textContent = "MEASURED" + JSON.stringify({{
    firstVerdict,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    narrowestImage: Math.min(...all("img").map((each) => each.naturalWidth && each.width)),
    deadLinks: all("a[href^='#']").map((each) => each.hash.slice(1)).filter((id) => !page.getElementById(id)),
  }}) + "MEASURED";
}};
</script>"""


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_a_browser_shows_it_whole_without_scrolling_sideways(built, tmp_path, width):
    browser = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs Chromium")
    frame = FRAME.format(width=width, page=html.escape(built.path("report.html").read_text("utf-8")))
    (tmp_path / "frame.html").write_text('<meta charset="utf-8">' + frame, "utf-8")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", f"--user-data-dir={tmp_path / 'user'}"]
    command = [browser, *options, "--dump-dom", (tmp_path / "frame.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    measured = json.loads(shown.split("MEASURED")[1])
    assert (measured["overflow"], measured["deadLinks"]) == (0, [])
    assert measured["narrowestImage"] > 280
    assert measured["firstVerdict"] < 800
