"""Turn each experiment's evidence into verdicts, and the verdicts of each comparison into its conclusion."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from predvar.analysis.claims import conclusion, in_words, judge, level, outcome, replicates_needed
from predvar.analysis.estimates import Estimate
from predvar.settings.present import Claim, ClaimRow, ClaimsSpec
from predvar.stages.evidence import Evidence
from predvar.stages.task import Task

COLUMNS = (
    "claim",
    "setting",
    "statistic",
    "estimate",
    "low",
    "high",
    "target",
    "verdict",
    "outcome",
    "replicates_needed",
    "experiment",
    "ensemble",
    "training",
    "caution",
)
CONCLUSION_COLUMNS = ("claim", "rows", "supporting", "conclusion")


def run(spec: ClaimsSpec, task: Task) -> None:
    evidence = {key: Evidence.read(task.input(key)) for key in task.inputs}
    lines, conclusions = list[Sequence[object]](), []
    for claim in spec.claims:
        rows = [row for row in spec.rows if row.claim == claim.name]
        lines += claim_lines(claim, rows, evidence)
        if claim.holds_if:
            found = [_estimate(row, evidence) for row in rows]
            verdicts = [judge(claim, *each.interval(level(len(rows)))) if each else "not run" for each in found]
            conclusions.append((claim.name, len(rows), verdicts.count("reproduced"), conclusion(verdicts)))
    _write(task.outputs[0], COLUMNS, lines)
    _write(task.outputs[1], CONCLUSION_COLUMNS, conclusions)


def _estimate(row: ClaimRow, evidence: Mapping[str, Evidence]) -> Estimate | None:
    finding = evidence[row.file].estimates.get(row.key) if row.file in evidence else None
    return finding.estimate() if finding else None


def claim_lines(claim: Claim, rows: list[ClaimRow], evidence: Mapping[str, Evidence]) -> Iterator[list[str]]:
    # Rows that were not run count too, so that no verdict changes when more data arrives.
    comparisons, target = Counter((row.file, row.ensemble) for row in rows), in_words(claim.target)
    for row in rows:
        about = [row.experiment, row.ensemble, row.training]
        if (estimate := _estimate(row, evidence)) is None:
            yield [claim.name, row.setting, row.statistic, "", "", "", target, "not run", "", "", *about, ""]
            continue
        confidence = level(comparisons[row.file, row.ensemble] if claim.holds_if else 1)
        low, high = estimate.interval(confidence)
        numbers = [f"{number:.8g}" for number in (estimate.value, low, high)]
        found = outcome(low, high) if claim.holds_if else ""
        needed = replicates_needed(estimate, row.replicates, confidence) if found == "unresolved" else None
        judged = [target, judge(claim, low, high), found, str(needed or "")]
        caution = evidence[row.file].includes.get(row.ensemble, "")
        yield [claim.name, row.setting, row.statistic, *numbers, *judged, *about, caution]


def _write(path: Path, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *lines])
