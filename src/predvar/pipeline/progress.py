"""What a build shows: a bar or a few plain lines, and a failed job in three lines. All else goes to a log."""

import os
import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from predvar.wording import duration

QUIET_SECONDS = 10
LONGEST_SILENCE = 120
"""In seconds. It grows to half of the time spent, so that a long build prints few lines too."""


def _status(finished: int, total: int, spent: float, left: float | None) -> tuple[float, str]:
    """The share that is done, by time where that can be foreseen, and the same in words."""
    text = f"{finished}/{total} jobs, {duration(spent)} spent"
    if left is None:
        return finished / total, text
    return spent / (spent + left), f"{text}, about {duration(left)} left"


class Bar:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        self.bar = tqdm(
            total=1, file=stream, leave=False, dynamic_ncols=True, bar_format="{percentage:3.0f}% |{bar:20}| {desc}"
        )

    def show(self, finished: int, total: int, spent: float, left: float | None, doing: str) -> None:
        share, text = _status(finished, total, spent, left)
        self.bar.n = max(self.bar.n, share)
        self.bar.set_description_str(f"{text}  {doing}")

    def say(self, text: str) -> None:
        self.bar.write(text, self.stream)

    def close(self) -> None:
        self.bar.close()


class Lines:
    """A line for each tenth of the build, and one after a long silence."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.tenths, self.last = stream, 0, 0.0

    def show(self, finished: int, total: int, spent: float, left: float | None, doing: str) -> None:
        share, text = _status(finished, total, spent, left)
        tenths, silence = int(10 * share), spent - self.last
        if (tenths > self.tenths and silence >= QUIET_SECONDS) or silence >= max(LONGEST_SILENCE, self.last / 2):
            self.tenths, self.last = max(tenths, self.tenths), spent
            self.say(f"{share:4.0%}  {text}  {doing}".rstrip())

    def say(self, text: str) -> None:
        print(text, file=self.stream)

    def close(self) -> None:
        """Lines stay as they are."""


@contextmanager
def output_to(log: Path) -> Iterator[TextIO]:
    """The descriptors 1 and 2 lead to the log. `sys.stderr` becomes a new stream, which leads where 2 did."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with (
        log.open("ab") as file,
        os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace") as terminal,
        _leading_to(file.fileno(), 1, sys.stdout),
        _leading_to(file.fileno(), 2, sys.stderr),
        redirect_stderr(terminal),
    ):
        yield terminal


@contextmanager
def _leading_to(target: int, descriptor: int, stream: TextIO) -> Iterator[None]:
    before = os.dup(descriptor)
    stream.flush()
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        stream.flush()
        os.dup2(before, descriptor)
        os.close(before)


CAUSE = re.compile(r"predvar: |[\w.]*(Error|Exception)\b")
"""How a job's own refusal starts, or the last line of a traceback."""


def describe_failure(rule: str, output: str, logs: Sequence[str], reported: str) -> str:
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
