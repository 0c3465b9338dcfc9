"""`predvar compare`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from predvar.store.folders import RunFolder, existing_run
from predvar.wording import counted, some

HELP = "check that two runs agree, number by number"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="RUN_A")
    parser.add_argument("b", metavar="RUN_B")
    parser.add_argument("--rtol", type=float, default=1e-6, help="relative tolerance (%(default)s)")
    parser.add_argument("--atol", type=float, default=1e-12, help="absolute tolerance (%(default)s)")


def main(options: Namespace) -> int:
    from predvar.audit.compare import compare

    a, b = _folder(options.a), _folder(options.b)
    result = compare(a, b, options.rtol, options.atol)
    if a.results.samefile(b.results):
        print("Both names lead to one folder, so this shows only that its tables match their records.")
    for line in (*result.lacking, *result.differences):
        print(line)
    if result.drifted:
        print(
            f"{counted(result.drifted, 'row')} agree only within their intervals. Training can amplify rounding, "
            f"and the runs used different arithmetic for {some(result.may_drift, 8)}."
        )
        if result.unchecked:
            print(f"Their first steps agree, but for {some(result.unchecked, 8)}, where no recorded losses can say so.")
        else:
            print("Their first steps agree.")
    for line in result.moved:
        print(f"moved with its interval: {line}")
    if result.differences:
        outcome = "The runs differ"
    elif result.drifted:
        outcome = "The runs agree as far as rounding allows"
    elif result.lacking:
        outcome = "The runs agree where both have data"
    else:
        outcome = "The runs agree"
    print(
        f"{outcome}: {result.numbers} numbers in {result.tables} tables, rtol {options.rtol:g}, atol {options.atol:g}."
    )
    return 1 if result.differences else 0


def _folder(run: str) -> RunFolder:
    """A run by its name, or by the path of its folder under another `results/`."""
    path = Path(run).resolve()
    if "/" in run and path.parent.name == "results":
        return existing_run(path.name, path.parents[1])
    return existing_run(run)
