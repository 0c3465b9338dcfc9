"""What a run says when it starts, and when it ends: the verdicts, and what it left out."""

import csv
import difflib
import sys
from collections import Counter
from collections.abc import Mapping

from predvar.analysis.claims import AND, UNCONVERGED, VERDICTS
from predvar.errors import PredvarError
from predvar.pipeline.config import runs
from predvar.pipeline.config.schema import Config
from predvar.store.folders import RunFolder, run_names
from predvar.wording import some, suggestion


def opening(config: Config, folder: RunFolder) -> str | None:
    """What a slip would bring about unnoticed: a new run under a mistyped name, or one that loses experiments."""
    if config.run == config.preset:
        return None
    if not folder.config.exists():
        notice = f"The run {config.run!r} is new, and starts from the preset {config.preset!r}."
        if config.reuse:
            notice = f"The run {config.run!r} is new, and reuses {config.reuse!r}, with the preset {config.preset!r}."
        if others := difflib.get_close_matches(config.run, run_names(folder.root)):
            notice += f" Of the runs in this folder, {suggestion(config.run, others)}."
        return notice
    try:
        dropped = sorted(runs.stored(folder).experiments().keys() - config.experiments().keys())
    except PredvarError:
        return None
    return f"These settings drop {some(dropped)} from the run {config.run!r}; their files stay." if dropped else None


def missing(sets: Mapping[str, str]) -> str:
    return "\n".join(f"  {title}: {advice}" for title, advice in sets.items())


def _rows(folder: RunFolder, key: str, origin: str) -> list[dict[str, str]]:
    with folder.path(key).open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["origin"] == origin]


def verdicts(folder: RunFolder, origin: str) -> str:
    """One line for each claim of the paper's, or of ours, which counts its rows by verdict."""
    counts: dict[str, Counter[str]] = {}
    unfinished: Counter[str] = Counter()
    for row in _rows(folder, "claims.csv", origin):
        counts.setdefault(row["claim"], Counter())[row["verdict"]] += 1
        unfinished[row["claim"]] += UNCONVERGED in row["caution"].split(AND)
    return "\n".join(
        f"  {claim:17} "
        + ", ".join(f"{count[verdict]} {verdict}" for verdict in VERDICTS if count[verdict])
        + (f" ({unfinished[claim]} with {UNCONVERGED})" if unfinished[claim] else "")
        for claim, count in counts.items()
    )


def conclusions(folder: RunFolder, origin: str) -> str:
    """One line per comparison and kind of training. It holds if any row supports it, allowing for their number."""
    return "\n".join(
        "  {claim:17} {training:18} {conclusion}".format(**row)
        + ("" if row["conclusion"] == "not run" else ": supported by {supporting} of {rows}".format(**row))
        + (row["caution"] and f"\n    caution: {row['caution']}")
        for row in _rows(folder, "conclusions.csv", origin)
    )


def show(config: Config, folder: RunFolder, complete: bool, left_out: list[str], sets: Mapping[str, str]) -> None:
    """Verdicts appear only if the run is `complete`: whole and current."""
    parts = []
    if complete:
        caveat = " (the quick preset is too small to settle claims)" if config.preset == "quick" else ""
        if counted := verdicts(folder, "paper"):
            parts.append(f"Verdicts{caveat}:\n{counted}")
        if compared := conclusions(folder, "paper"):
            parts.append(f"Conclusions of the comparisons, with intervals widened for the number of rows:\n{compared}")
        if checks := "\n".join(filter(None, [verdicts(folder, "ours"), conclusions(folder, "ours")])):
            parts.append(f"Our own checks, which are no statements of the paper:\n{checks}")
    if left_out:
        parts.append(f"Left out for lack of data: {', '.join(left_out)}")
    if sets:
        heading = "A real run needs these sets" if config.require_all else "Missing sets; the next run picks them up"
        parts.append(f"{heading}:\n{missing(sets)}")
    if complete:
        parts.append(f"Report: {folder.path('report.html').resolve()}")
    if parts:
        print("\n" + "\n\n".join(parts), file=sys.stderr)
