"""`predvar run`: Snakemake, on the workflow that comes with the package."""

import io
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path
from typing import Any

from predvar.errors import PredvarError
from predvar.store.folders import WORKFLOW

HELP = "build figures in this folder; takes Snakemake's arguments, --directory among them"
USAGE = """\
usage: predvar run [FIGURE ...] [OPTION ...]

Build these figures, or else all of them, the verdicts and the report. `predvar list` names them.

  --config KEY=VALUE ...  settings, such as preset=quick or run=NAME
  --configfile FILE ...   settings from YAML
  --cores [N]             use N cores; all of them unless given
  -d, --directory DIR     build in this folder
  -n                      run nothing, and give the plan: its jobs, its time, and what it reuses
  -f                      draw the named figures again
  --verbose               show Snakemake's full output; twice, its debugging output too

Any other option of Snakemake works too: see `snakemake --help`."""
SLURM = "profiles/slurm"


def start(arguments: Sequence[str]) -> int:
    """The exit status is Snakemake's: 1 for bad settings, as for a failed job."""
    if not {"-h", "--help"}.isdisjoint(arguments):
        print(USAGE)
        return 0
    from snakemake.cli import args_to_api
    from snakemake.exceptions import WorkflowError

    from predvar.pipeline.config import reading
    from predvar.pipeline.watch import watching

    try:
        # The workflow looks for repeated options on the command line, and Snakemake logs it.
        sys.argv[1:] = for_snakemake(arguments)
        parser, options = _parse(sys.argv[1:])
        # Snakemake reads these before the workflow can, and has no limit on their size.
        reading.read_overrides(options.configfile, options.config or ())
        if _wants_full_output(options):
            options.verbose = list(arguments).count("--verbose") > 1
            return 0 if args_to_api(options, parser) else 1
        # Snakemake would colour the log if there is a terminal now.
        options.nocolor = True
        with watching() as watch:
            succeeded = args_to_api(options, parser)
    except (PredvarError, WorkflowError) as error:
        print(f"predvar: {error}", file=sys.stderr)
        return 1
    if closing := watch.closing(succeeded):
        print(closing, file=sys.stderr)
    return 0 if succeeded else 1


def for_snakemake(arguments: Sequence[str]) -> list[str]:
    """The same request, in the form that Snakemake takes."""
    from predvar.pipeline.config.reading import refuse_repeated_options

    # Snakemake keeps only the last of a repeated option, so the values of each are joined.
    parser = ArgumentParser(
        prog="predvar run", usage="%(prog)s [FIGURE ...] [OPTION ...]", add_help=False, allow_abbrev=False
    )
    parser.add_argument("--config", "-C", nargs="*", action="extend", default=[])
    parser.add_argument("--configfile", "--configfiles", nargs="+", action="extend", default=[])
    settings, arguments = parser.parse_known_args(arguments)
    translated = [word for name, values in vars(settings).items() if values for word in (f"--{name}", *values)]
    translated += ["--snakefile", str(WORKFLOW / "Snakefile")]
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=False):
        # An installed package keeps its profiles beside its Snakefile.
        translated.append(str(WORKFLOW / SLURM) if argument == SLURM and not Path(SLURM).exists() else argument)
        if argument in ("--cores", "-c") and not re.fullmatch(r"all|[-+]?[\d.]+", following):
            translated.append("all")
    refuse_repeated_options(translated)
    return translated


def _parse(arguments: list[str]) -> tuple[Any, Namespace]:
    """Without the line on the profile, or the pages of usage that come before an error."""
    from snakemake.cli import parse_args

    try:
        with redirect_stderr(io.StringIO()) as printed:
            return parse_args(arguments)
    except SystemExit as stop:
        if stop.code:
            print(printed.getvalue().strip().rpartition("\n")[2], file=sys.stderr)
        raise


def _wants_full_output(options: Namespace) -> bool:
    """Whether it was asked for, or an option was given that shapes it."""
    from snakemake.settings.enums import Quietness

    is_quietened = bool(set(options.quiet or ()) - {Quietness.HOST})
    is_debugged = options.printshellcmds or options.debug or options.debug_dag or options.logger
    builds_nothing = options.touch or options.executor in ("dryrun", "touch")
    return bool(options.verbose or builds_nothing or is_quietened or is_debugged)
