"""`predvar trace`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

HELP = "print the lineage of an output, down to the raw data"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print the whole lineage as JSON")


def main(options: Namespace) -> int:
    from predvar.store import lineage

    found = lineage.of_file(options.file)
    print(found.model_dump_json(indent=1) if options.json else lineage.describe(found))
    return 0
