"""`predvar list`."""

import math
import re
import textwrap
from argparse import ArgumentParser, Namespace
from itertools import groupby

from predvar.store.folders import RunFolder, default_run, run_names
from predvar.wording import counted, duration

HELP = "say what each figure shows, whether it is current, and how long it takes to build"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--run",
        metavar="NAME",
        help="a run or a preset; unless given: `default`, or your only run, or `reference`",
    )


def main(options: Namespace) -> int:
    from predvar.pipeline.overview import overview

    folder = RunFolder(options.run or default_run())
    found = overview(folder)
    width = max((len(figure.name) for figure in found.figures), default=0)
    print(f"Run {folder.name!r}. Times are estimates for {counted(found.cores, 'core')}, without downloads.")
    for kind, figures in groupby(found.figures, key=lambda figure: figure.kind):
        first_sentence = re.split(r"(?<=[.?]) ", kind.caption)[0]
        print("\n" + textwrap.fill(first_sentence, 100))
        for figure in figures:
            minutes = f"{math.ceil(figure.seconds / 60):,} min" if figure.seconds else ""
            print(f"  {figure.name:{width}}  {minutes:>10}  {figure.state}")
    print()
    if found.seconds and not folder.is_published:
        # Only a preset can be listed before it has stored any settings.
        key = "run" if folder.config.exists() else "preset"
        print(f"`predvar run --config {key}={folder.name}` builds the rest, in about {duration(found.seconds)}.")
    if others := [name for name in run_names() if name != folder.name]:
        print(f"Other runs in this folder: {', '.join(others)}.")
    print("`predvar draw FIGURE --run NAME --out FILE` draws any figure that a run has built or published.")
    return 0
