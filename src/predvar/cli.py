"""The `predvar` command. Each subcommand imports what it needs, so that the audit starts at once."""

import argparse
import json
import os
import sys
from collections import Counter
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from predvar.errors import PredvarError
from predvar.folders import WORKFLOW, RunFolder

SHOWN_FINDINGS = 40
DEFAULT = "default: %(default)s"


def _run(arguments: Sequence[str]) -> int:
    # An installed package keeps its profiles beside its Snakefile.
    bundled = {"profiles/slurm": str(WORKFLOW / "profiles/slurm")} if not Path("profiles/slurm").exists() else {}
    arguments = [bundled.get(argument, argument) for argument in arguments]
    os.execv(
        sys.executable,
        [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile"), *arguments],
    )


def _audit(options: argparse.Namespace) -> int:
    from predvar.provenance import audit

    result = audit.audit(RunFolder(options.run or audit.default_run()))
    if options.json:
        findings = [finding._asdict() for finding in result.findings]
        print(json.dumps({"format": 1, "ok": not result.mend, **vars(result), "findings": findings}, indent=1))
        return int(bool(result.mend))
    # Causes come before what merely follows from them, and tables and figures before intermediates.
    faults = sorted(
        (finding for finding in result.findings if finding.is_fault),
        key=lambda f: (f.state != "damaged", f.reason.startswith("follows"), not f.path.endswith((".csv", ".png"))),
    )
    for finding in faults[:SHOWN_FINDINGS]:
        print(f"{finding.state}: {finding.path}: {finding.reason}")
    if len(faults) > SHOWN_FINDINGS:
        print(f"... and {len(faults) - SHOWN_FINDINGS} more; --json lists them all")
    others = [finding for finding in result.findings if not finding.is_fault]
    for (state, reason), count in Counter((finding.state, finding.reason) for finding in others).items():
        example = next(finding.path for finding in others if finding.reason == reason)
        print(f"{state}: {example}{f' and {count - 1} more' * (count > 1)}{reason and ': '}{reason}")
    print(f"Run {result.run!r}: {result.intact} outputs intact and current, {len(faults)} fault(s).")
    for advice in result.supply:
        print(f"First {advice}")
    if result.mend:
        print(f"To mend: {result.mend}")
    return int(bool(result.mend))


def _trace(options: argparse.Namespace) -> int:
    from predvar.provenance import lineage

    found = lineage.of_file(options.file)
    print(json.dumps(found, indent=1) if options.json else lineage.describe(found))
    return 0


def _compare(options: argparse.Namespace) -> int:
    from predvar.provenance.compare import INTERVAL_SHARE, compare

    result = compare(_folder(options.a), _folder(options.b), options.rtol, options.atol)
    print(*result.lacking, *result.differences, sep="\n", end="\n" * bool(result.lacking or result.differences))
    if result.rounded:
        print(
            f"Trained in float32 on different machines, which amplifies rounding: {', '.join(result.apart)}. "
            f"{result.rounded} of their numbers are within the allowed {INTERVAL_SHARE:.0%} of their interval "
            f"(at most {result.worst:.1%}). SGD can drift further: see docs/provenance.md."
        )
    outcome = (
        "The runs differ" if result.differences else "The runs agree" + " where both have data" * bool(result.lacking)
    )
    print(
        f"{outcome}: {result.numbers} numbers in {result.tables} tables, rtol {options.rtol:g}, atol {options.atol:g}."
    )
    return int(bool(result.differences))


def _folder(run: str) -> RunFolder:
    """A run by its name, or by the path of its folder under another `results/`."""
    path = Path(run).resolve()
    return RunFolder(path.name, path.parents[1]) if "/" in run and path.parent.name == "results" else RunFolder(run)


def _decompose(options: argparse.Namespace) -> int:
    from predvar.stages import own_data

    own_data.run(options)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="predvar", description="Disentangle the predictive variance of deep ensembles."
    )
    parser.add_argument("--version", action="version", version=metadata.version("predvar"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    commands.add_parser("run", help="run the workflow in this folder; takes Snakemake's arguments")

    audit = commands.add_parser("audit", help="check every output of a run against its record")
    audit.add_argument("--run", metavar="NAME", help="`default`, or the only run, unless given")
    audit.add_argument("--json", action="store_true", help="print every finding as JSON")
    audit.set_defaults(command=_audit)

    trace = commands.add_parser("trace", help="print the lineage of an output, down to the raw data")
    trace.add_argument("file", type=Path, metavar="FILE")
    trace.add_argument("--json", action="store_true", help="print the whole lineage as JSON")
    trace.set_defaults(command=_trace)

    compare = commands.add_parser("compare", help="check that two runs agree, number by number")
    compare.add_argument("a", metavar="RUN_A")
    compare.add_argument("b", metavar="RUN_B")
    compare.add_argument("--rtol", type=float, default=1e-6, help="relative tolerance (%(default)s)")
    compare.add_argument("--atol", type=float, default=1e-12, help="absolute tolerance (%(default)s)")
    compare.set_defaults(command=_compare)

    own = commands.add_parser("decompose", help="decompose the variance on your own data")
    own.add_argument("train", type=Path, metavar="TRAIN", help="CSV, TSV, .npz, or a folder with a subfolder per class")
    files = {"type": Path, "nargs": "+", "action": "extend", "metavar": "FILE"}
    own.add_argument("--eval", required=True, help="the points to decompose at", **files)  # type: ignore[arg-type]
    own.add_argument("--ood", default=[], help="unfamiliar points, scored against --eval", **files)  # type: ignore[arg-type]
    own.add_argument("--out", type=Path, required=True, metavar="DIR")
    own.add_argument("--target", metavar="COLUMN", help="the column to predict")
    own.add_argument("--ignore", nargs="+", action="extend", default=[], metavar="COLUMN", help="columns to leave out")
    own.add_argument("--task", choices=("auto", "classify", "regress"), default="auto", help="default: by the target")
    own.add_argument("--size", type=int, metavar="PIXELS", help="resize images to this side")
    own.add_argument("--standardise", choices=("channel", "image", "none"), default="channel", help=DEFAULT)
    own.add_argument("--network", choices=("mlp", "cnn"), default="mlp", help=DEFAULT)
    own.add_argument("--activation", choices=("relu", "softplus", "erf"), default="relu", help=DEFAULT)
    own.add_argument("--width", type=int, help="default: 512, or 32 for a CNN")
    for name, default in (("depth", 2), ("members", 64), ("seed", 0)):
        own.add_argument(f"--{name}", type=int, default=default, help=DEFAULT)
    own.set_defaults(command=_decompose)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 for success, 1 for a fault or a difference that was found, 2 for bad input."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if list(arguments[:1]) == ["run"]:
        return _run(arguments[1:])
    options = _parser().parse_args(arguments)
    try:
        return options.command(options)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (PredvarError, OSError) as error:
        print(f"predvar: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
