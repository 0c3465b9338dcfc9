"""`predvar audit`."""

import json
import shlex
import textwrap
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from predvar.store.folders import DEFAULT_RUN_HELP, RunFolder, default_run
from predvar.wording import some

if TYPE_CHECKING:
    from predvar.audit.published import Origin
    from predvar.audit.run import Audit

HELP = "check every output of a run against its record"
SHOWN_FINDINGS = 40


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--run", metavar="NAME", help=DEFAULT_RUN_HELP)
    parser.add_argument("--json", action="store_true", help="print every finding as JSON")


def main(options: Namespace) -> int:
    from predvar.audit.run import audit

    folder = RunFolder(options.run or default_run())
    result = audit(folder)
    if result.mend and options.directory != Path():
        there = shlex.quote(str(options.directory))
        mend = (
            result.mend.replace("git ", f"git -C {there} ", 1)
            if folder.is_published
            else f"{result.mend} --directory {there}"
        )
        result = replace(result, mend=mend)
    if options.json:
        findings = [finding._asdict() for finding in result.findings]
        print(json.dumps({"format": 1, "ok": not result.mend, **asdict(result), "findings": findings}, indent=1))
    else:
        _show(result, folder.is_published)
    return 1 if result.mend else 0


def _show(result: "Audit", published: bool) -> None:
    # Causes come before what merely follows from them, and tables and figures before intermediates.
    faults = sorted(
        (finding for finding in result.findings if finding.is_fault),
        key=lambda f: (f.state != "damaged", f.reason.startswith("follows"), not f.path.endswith((".csv", ".png"))),
    )
    for finding in faults[:SHOWN_FINDINGS]:
        print(f"{finding.state}: {finding.path}: {finding.reason}")
    if len(faults) > SHOWN_FINDINGS:
        print(f"... and {len(faults) - SHOWN_FINDINGS} more; --json lists them all")
    others = defaultdict(list)
    for finding in result.findings:
        if not finding.is_fault:
            others[finding.state, finding.reason].append(finding.path)
    for (state, reason), paths in others.items():
        print(f"{state}: {some(paths, 1)}: {reason}" if reason else f"{state}: {some(paths, 1)}")
    if not (published and result.origin):
        print(f"Run {result.run!r}: {result.intact} outputs intact and current, {len(faults)} fault(s).")
        if result.origin:
            _show_makers(result.origin)
    elif faults:
        print(f"Run {result.run!r} is damaged: {result.intact} outputs intact, {len(faults)} fault(s).")
    else:
        _show_origin(result.run, result.intact, result.origin)
    for advice in result.supply:
        print(f"First {advice}")
    if result.mend:
        print(f"To mend: {result.mend}")


def _show_origin(run: str, intact: int, origin: "Origin") -> None:
    print(f"Run {run!r} is intact: {intact} outputs match their records.")
    _show_makers(origin)
    if origin.changed:
        print(f"{len(origin.changed)} of its modules have changed since: {some(origin.changed)}.")
        print(f"That is no fault. `predvar verify --run {run}` says whether today's code gives the same numbers.")
    else:
        print("The code that it used has not changed since.")


def _show_makers(origin: "Origin") -> None:
    commits = ", ".join(git.in_words().removeprefix("commit ") for git in origin.commits)
    print(textwrap.fill(f"Commits that made its results: {commits}.", 120, subsequent_indent="  "))
    if origin.processors:
        print(f"Processors: {'; '.join(origin.processors)}.")
