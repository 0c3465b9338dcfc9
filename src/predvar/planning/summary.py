"""What a run says when it starts, and when it ends: the verdicts, and what it left out."""

import csv
import sys
from collections import Counter
from collections.abc import Mapping

from predvar import runs
from predvar.analysis.claims import VERDICTS
from predvar.config import PRESETS, Config
from predvar.errors import PredvarError
from predvar.folders import RunFolder
from predvar.job import Job
from predvar.planning.experiments import experiments
from predvar.provenance.hashing import Hashes
from predvar.provenance.status import Status
from predvar.wording import some


def opening(config: Config, folder: RunFolder) -> str | None:
    """What a slip would bring about unnoticed: a new run under a mistyped name, or one that loses experiments."""
    if config.run in PRESETS:
        return None
    if not folder.config.exists():
        others = sorted(path.parent.name for path in folder.results.parent.glob("*/config.yaml"))
        known = f" This folder has the runs {some(others, 8)}." * bool(others)
        return f"The run {config.run!r} is new, and starts from the preset {config.preset!r}.{known}"
    try:
        dropped = sorted(experiments(runs.stored(folder)).keys() - experiments(config).keys())
    except PredvarError:
        return None
    return f"These settings drop {some(dropped)} from the run {config.run!r}; their files stay." if dropped else None


def missing(sets: Mapping[str, str]) -> str:
    return "\n".join(f"  {title}: {advice}" for title, advice in sets.items())


def verdicts(folder: RunFolder) -> str:
    """One line per claim, counting its rows by verdict."""
    counts: dict[str, Counter[str]] = {}
    with folder.path("claims.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            counts.setdefault(row["claim"], Counter())[row["verdict"]] += 1
    return "\n".join(
        f"  {claim:15} " + ", ".join(f"{count[verdict]} {verdict}" for verdict in VERDICTS if count[verdict])
        for claim, count in counts.items()
    )


def show(
    folder: RunFolder,
    jobs: Mapping[str, Job],
    hashes: Hashes,
    left_out: list[str],
    sets: Mapping[str, str],
    config: Config,
) -> None:
    """Verdicts appear only if the whole run is current."""
    parts = []
    if "report.html" in jobs and not Status(folder, hashes).out_of_date(jobs):
        caveat = " (the quick preset is too small to settle claims)" if config.preset == "quick" else ""
        parts += [f"Verdicts{caveat}:\n{verdicts(folder)}", f"Report: {folder.path('report.html')}"]
    if left_out:
        parts.append(f"Left out for lack of data: {', '.join(left_out)}")
    if sets:
        heading = "A real run needs these sets" if config.require_all else "Missing sets; the next run picks them up"
        parts.append(f"{heading}:\n{missing(sets)}")
    if parts:
        print("\n" + "\n\n".join(parts), file=sys.stderr)
