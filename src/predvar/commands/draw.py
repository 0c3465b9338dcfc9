"""`predvar draw`."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from predvar.errors import PredvarError
from predvar.store.folders import DEFAULT_RUN_HELP, RunFolder, default_run

HELP = "draw one figure from a run's table alone, as PNG, PDF or SVG, or typeset the table"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="FIGURE", help="as `predvar list` names it")
    parser.add_argument("--run", metavar="NAME", help=DEFAULT_RUN_HELP)
    parser.add_argument(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help="ends in .png, .pdf or .svg; .tex or .md writes the table",
    )
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="show only these rows of the table; repeatable",
    )
    parser.add_argument("--width", type=float, metavar="INCHES", help="3.3 fits a column; text keeps its size")
    parser.add_argument("--no-caption", action="store_true", help="leave out the note under the panels")
    parser.add_argument("--style", type=Path, metavar="FILE", help="a Matplotlib style sheet")


def main(options: Namespace) -> int:
    from predvar.pipeline import figures

    only: dict[str, list[str]] = {}
    for choice in options.only:
        column, equals, value = choice.partition("=")
        if not equals:
            raise PredvarError(f"--only {choice}: should be COLUMN=VALUE, as in --only ensemble=mlp")
        only.setdefault(column, []).append(value)
    folder = RunFolder(options.run or default_run())
    with warnings.catch_warnings(record=True) as cautions:
        figures.save(
            folder,
            options.name,
            options.out,
            width=options.width,
            caption=not options.no_caption,
            style=options.style,
            only=only,
        )
    for caution in dict.fromkeys(str(caution.message) for caution in cautions):
        print(f"predvar: {caution}", file=sys.stderr)
    print(f"Drew {options.name} of the run {folder.name!r}: {options.directory / options.out}")
    return 0
