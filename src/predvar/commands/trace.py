"""`predvar trace`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

HELP = "print the lineage of an output, down to the raw data"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--full", action="store_true", help="print every step, and not a summary")
    parser.add_argument("--json", action="store_true", help="print the whole lineage as JSON")


def main(options: Namespace) -> int:
    from predvar.store import lineage

    found = lineage.of_file(options.file)
    if options.json:
        print(found.model_dump_json(indent=1))
    else:
        print(lineage.describe(found) if options.full else lineage.summarise(found))
    return 0
