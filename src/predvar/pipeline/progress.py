"""Two ways to show a build's progress: a bar in a terminal, and a few plain lines anywhere else."""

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
