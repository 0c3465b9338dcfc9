"""A failed job in three lines: which, why, and where its log is."""

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

CAUSE = re.compile(r"predvar: |[\w.]*(Error|Exception)\b")
"""How a job's own refusal starts, or the last line of a traceback."""


def describe(rule: str, output: str, logs: Sequence[str], reported: str) -> str:
    """`reported` is what Snakemake or the cluster says of the job."""
    paths = [Path(log).resolve() for log in logs if Path(log).is_file()]
    printed = paths[0].read_text("utf-8", errors="replace").splitlines() if paths else []
    lines = [f"Failed: {rule} {output}", f"  cause: {textwrap.shorten(_cause(printed, reported), 400)}"]
    return "\n".join([*lines, *(f"  log: {path}" for path in paths)])


def _cause(printed: list[str], reported: str) -> str:
    if causes := [line for line in printed if CAUSE.match(line)]:
        # The runner names the job, which the line above has done.
        return re.sub(r"^predvar: (\S+\.(npz|csv|png|html): )?", "", causes[-1])
    status = re.search(r"non-zero exit status (\d+)", reported)
    if "SIGKILL" in reported or (status and status[1] == "137"):
        return "it was killed, most often for lack of memory"
    ending = f"it ended with status {status[1]}" if status else reported or "it gave no reason"
    return f"{ending}, after printing: {printed[-1]}" if printed else ending
