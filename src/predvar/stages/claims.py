"""Turn each experiment's evidence into verdicts, and a comparison's into a conclusion for each training."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from predvar.analysis.claims import (
    AND,
    NEITHER_DETECTS,
    UNCONVERGED,
    conclusion,
    in_words,
    judge,
    level,
    outcome,
    replicates_needed,
)
from predvar.analysis.statements import Claim
from predvar.settings.present import ClaimRow, ClaimsSpec
from predvar.stages.files import Inputs, Workspace
from predvar.store.evidence import Evidence, Finding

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
    "origin",
)
CONCLUSION_COLUMNS = ("claim", "training", "rows", "supporting", "conclusion", "caution", "origin")


def run(spec: ClaimsSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    evidence = {key: Evidence.read(path) for key, path in inputs.items()}
    lines, conclusions = list[Sequence[object]](), []
    for claim in spec.claims:
        rows = [row for row in spec.rows if row.claim == claim.name]
        lines += claim_lines(claim, rows, evidence)
        if claim.holds_if:
            for training in dict.fromkeys(row.training for row in rows):
                findings = [_finding(row, evidence) for row in rows if row.training == training]
                conclusions.append((claim.name, training, *_concluded(claim, findings), claim.origin))
    _write(outputs[0], COLUMNS, lines)
    _write(outputs[1], CONCLUSION_COLUMNS, conclusions)


def _finding(row: ClaimRow, evidence: Mapping[str, Evidence]) -> Finding | None:
    return evidence[row.file].finding(row.key, row.ensemble) if row.file in evidence else None


def _verdict(claim: Claim, finding: Finding, confidence: float) -> str:
    """The paper's claims are about finished training."""
    if UNCONVERGED in (finding.cautions or ()):
        return "inconclusive"
    return judge(claim, *finding.estimate.interval(confidence), finding.detection)


def _concluded(claim: Claim, findings: list[Finding | None]) -> tuple[int, int, str, str]:
    """The number of rows and of those that support the claim, the conclusion, and its cautions."""
    verdicts = [_verdict(claim, each, level(len(findings))) if each else "not run" for each in findings]
    cautions: Counter[str] = Counter()
    for finding in filter(None, findings):
        # A final loss stands after a colon, and differs from row to row.
        cautions.update(text.partition(":")[0] for text in finding.cautions or ())
        if outcome(0, 0, finding.detection) == NEITHER_DETECTS:
            cautions[NEITHER_DETECTS] += 1
    counted = AND.join(f"{text} in {count} of {len(findings)} rows" for text, count in cautions.items())
    return len(findings), verdicts.count("reproduced"), conclusion(verdicts), counted


def claim_lines(claim: Claim, rows: list[ClaimRow], evidence: Mapping[str, Evidence]) -> Iterator[list[str]]:
    # Rows that were not run count too, so that no verdict changes when more data arrives.
    comparisons, target = Counter((row.file, row.ensemble) for row in rows), in_words(claim.target)
    for row in rows:
        about = [row.experiment, row.ensemble, row.training]
        if (finding := _finding(row, evidence)) is None:
            judged = [target, "not run", "", ""]
            yield [claim.name, row.setting, row.statistic, "", "", "", *judged, *about, "", claim.origin]
            continue
        estimate, confidence = finding.estimate, level(comparisons[row.file, row.ensemble] if claim.holds_if else 1)
        low, high = estimate.interval(confidence)
        numbers = [f"{number:.8g}" for number in (estimate.value, low, high)]
        found = outcome(low, high, finding.detection) if claim.holds_if else ""
        needed = replicates_needed(estimate, row.replicates, confidence) if found == "unresolved" else None
        judged = [target, _verdict(claim, finding, confidence), found, str(needed or "")]
        caution = AND.join(finding.cautions or ())
        yield [claim.name, row.setting, row.statistic, *numbers, *judged, *about, caution, claim.origin]


def _write(path: Path, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *lines])
