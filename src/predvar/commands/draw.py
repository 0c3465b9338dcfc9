"""`predvar draw`."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from predvar.store.folders import RunFolder, default_run

HELP = "draw one figure from a run's table alone, as PNG, PDF or SVG"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="FIGURE", help="as `predvar list` names it")
    parser.add_argument(
        "--run", metavar="NAME", help="unless given: `default`, or your only run, or the published study"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="ends in .png, .pdf or .svg")
    parser.add_argument("--width", type=float, metavar="INCHES", help="3.3 fits a column; text keeps its size")
    parser.add_argument("--no-caption", action="store_true", help="leave out the note under the panels")
    parser.add_argument("--style", type=Path, metavar="FILE", help="a Matplotlib style sheet")


def main(options: Namespace) -> int:
    from predvar.pipeline import figures

    folder = RunFolder(options.run or default_run())
    with warnings.catch_warnings(record=True) as cautions:
        figures.save(
            folder, options.name, options.out, width=options.width, caption=not options.no_caption, style=options.style
        )
    for caution in dict.fromkeys(str(caution.message) for caution in cautions):
        print(f"predvar: {caution}", file=sys.stderr)
    print(f"Drew {options.name} of the run {folder.name!r}: {options.directory / options.out}")
    return 0
