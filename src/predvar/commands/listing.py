"""`predvar list`."""

import math
import os
import re
import shlex
import textwrap
from argparse import ArgumentParser, Namespace
from itertools import groupby
from pathlib import Path

from predvar.store.folders import DEFAULT_RUN_HELP, RunFolder, default_run, run_names
from predvar.wording import counted, duration

HELP = "say what each figure shows, whether it is current, and how long it takes to build"


def add_arguments(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--run", metavar="NAME", help=f"a run or a preset; {DEFAULT_RUN_HELP}")
    which.add_argument(
        "--configfile",
        # As in `predvar run`, the path does not follow --directory.
        type=lambda path: Path(path).absolute(),
        nargs="+",
        action="extend",
        metavar="FILE",
        help="the run that these settings describe, which need not exist yet",
    )


def main(options: Namespace) -> int:
    from predvar.pipeline.config import reading, runs
    from predvar.pipeline.overview import overview, settings_of

    if options.configfile:
        config = runs.resolve(reading.read_overrides(options.configfile, ()), from_file=True)
    else:
        config = settings_of(RunFolder(options.run or default_run()))
    folder, plan = RunFolder(config.run), overview(config)
    width = max((len(figure.name) for figure in plan.figures), default=0)
    print(f"Run {folder.name!r}. Times are estimates for {counted(plan.cores, 'core')}, without downloads.")
    for kind, figures in groupby(plan.figures, key=lambda figure: figure.kind):
        first_sentence = re.split(r"(?<=[.?]) ", kind.caption)[0]
        print("\n" + textwrap.fill(first_sentence, 100))
        for figure in figures:
            minutes = f"{math.ceil(figure.seconds / 60):,} min" if figure.seconds else ""
            print(f"  {figure.name:{width}}  {minutes:>10}  {figure.state}")
    print()
    if plan.reuse:
        print(plan.reuse)
    if plan.jobs and not folder.is_published:
        # Only a preset can be listed by name before it has stored any settings.
        settings = ["--config", f"{'run' if folder.config.exists() else 'preset'}={folder.name}"]
        if options.configfile:
            settings = ["--configfile", *map(os.path.relpath, options.configfile)]
        command = shlex.join(["predvar", "run", *settings])
        print(f"`{command}` builds the rest: {counted(plan.jobs, 'job')}, in about {duration(plan.seconds)}.")
    if others := [name for name in run_names() if name != folder.name]:
        print(f"Other runs in this folder: {', '.join(others)}.")
    print("`predvar draw FIGURE --run NAME --out FILE` draws any figure that a run has built or published.")
    return 0
