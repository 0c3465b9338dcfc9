"""`predvar publish`."""

from argparse import ArgumentParser, Namespace

from predvar.store.folders import existing_run

HELP = "copy a finished run's tables, scores, figures and records: `default` as `reference`, and X as `reference-X`"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", default="default", metavar="RUN", help="unless given: `default`")
    parser.add_argument("--piece", action="store_true", help="publish what is finished of a run that is not")


def main(options: Namespace) -> int:
    from predvar.audit.publish import publish

    print(f"Published as {publish(existing_run(options.run), options.piece).name!r}.")
    return 0
