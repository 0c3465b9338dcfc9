"""The `predvar` command. Each subcommand imports what it needs when it runs, so that the audit starts at once."""

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import chdir
from importlib import metadata
from pathlib import Path

from predvar.commands import audit, compare, decompose, draw, listing, publish, run, trace, verify
from predvar.data import sources
from predvar.errors import PredvarError

COMMANDS = {
    "list": listing,
    "draw": draw,
    "audit": audit,
    "trace": trace,
    "compare": compare,
    "verify": verify,
    "publish": publish,
    "decompose": decompose,
}
"""Each has a `HELP` line, `add_arguments(parser)`, and `main(options)`, which gives the exit status."""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="predvar", description="Disentangle the predictive variance of deep ensembles."
    )
    parser.add_argument("--version", action="version", version=metadata.version("predvar"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help=run.HELP)
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.HELP)
        command.add_argument(
            "-d", "--directory", type=Path, default=Path(), metavar="DIR", help="work as if started in this folder"
        )
        module.add_arguments(command)
        command.set_defaults(main=module.main)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 for success, 1 for a fault or a difference that was found, 2 for bad input."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        sources.anchor_folders()
        if list(arguments[:1]) == ["run"]:
            return run.start(arguments[1:])
        options = _parser().parse_args(arguments)
        if not options.directory.is_dir():
            raise PredvarError(f"{options.directory}: --directory must name a folder")
        with chdir(options.directory):
            return options.main(options)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (PredvarError, OSError) as error:
        print(f"predvar: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
