"""`predvar verify`."""

import secrets
from argparse import ArgumentParser, Namespace

from predvar.errors import PredvarError
from predvar.store.folders import DEFAULT_RUN_HELP, RunFolder, default_run, existing_run
from predvar.wording import counted, some

HELP = "compute a run's OOD tables and verdicts again, then train a few of its members again"
MEANING = """\
This shows that today's code, with the run's settings, gives these members' predictions.
It does not check the other members, or the arithmetic from members to the tables that have no scores.
For those, build the run and use `predvar compare`. Whether the files are intact is for `predvar audit` to say."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--run", metavar="NAME", help=DEFAULT_RUN_HELP)
    parser.add_argument(
        "--sample", type=int, metavar="K", help="how many members, or 0; unless given, one an experiment"
    )
    parser.add_argument("--seed", type=int, metavar="S", help="chooses the members; a new one unless given")


def main(options: Namespace) -> int:
    from predvar.pipeline import process
    from predvar.stages import environment

    if options.sample is not None and options.sample < 0:
        raise PredvarError(f"--sample: should be at least 0, not {options.sample}")
    # As in a job, and before NumPy is imported.
    process.limit_threads(1)
    process.keep_freed_memory()
    environment.prepare(environment.xla_flags())
    folder = existing_run(options.run or default_run())
    if not _recompute(folder, alone=options.sample == 0):
        return 1
    if options.sample == 0:
        return 0
    return _retrain(folder, options.sample, secrets.randbelow(10**6) if options.seed is None else options.seed)


def _recompute(folder: RunFolder, alone: bool) -> bool:
    """Whether all that can be computed again agrees."""
    from predvar.audit.recompute import recompute

    found = []
    for each in recompute(folder):
        found.append(each)
        print(f"DIFFERS  {each.key}: {each.fault}" if each.fault else f"agrees   {each.key}", flush=True)
    tables, faults = sum(each.key.startswith("tables/") for each in found), sum(bool(each.fault) for each in found)
    if faults:
        print(f"Run {folder.name!r} fails: {faults} of {len(found)} files do not follow from what the run keeps.")
        print(f"`predvar audit --run {folder.name}` names damaged files, and the code that has changed.")
    elif found:
        of_scores = (
            f"{counted(tables, 'OOD table')} from its scores" if tables else "no table, since it keeps no scores"
        )
        verdicts = ", and every verdict from its evidence" if len(found) > tables else ""
        print(f"Run {folder.name!r}: today's code gives {of_scores}{verdicts}.")
    elif alone:
        raise PredvarError(f"the run {folder.name!r} has neither scores nor verdicts that can be computed again")
    return not faults


def _retrain(folder: RunFolder, size: int | None, seed: int) -> int:
    from predvar.audit.verify import TOLERANCE, Verification

    verification = Verification(folder)
    if verification.damaged:
        print(f"damaged: {some(verification.damaged)}")
        print(f"Run {folder.name!r} cannot be verified. `predvar audit --run {folder.name}` says how to mend it.")
        return 1
    sample = verification.sample(seed, size)
    for reason, names in verification.left_out.items():
        print(f"left out: {some(names, 8)}: {reason}")
    if not sample:
        raise PredvarError(f"no member of the run {folder.name!r} can be checked here, for the reasons above")
    minutes = max(1, round(sum(each.seconds for each in sample) / 60))
    print(f"Training {len(sample)} member(s) again, chosen by --seed {seed}: about {minutes} min.", flush=True)

    differing = []
    for each, distance in zip(sample, verification.distances(sample), strict=True):
        if distance > TOLERANCE:
            differing.append(each)
        print(f"{'DIFFERS' if distance > TOLERANCE else 'agrees '}  {distance:7.1e}  {each.label}", flush=True)
    if differing:
        print(f"Run {folder.name!r} fails: {len(differing)} of {len(sample)} members differ by over {TOLERANCE:g}.")
        if sets := sorted({name for each in differing for name in verification.other_raw_data(each)}):
            print(f"The raw files of {some(sets)} on this machine are not those that the run read.")
        print(f"`predvar audit --run {folder.name}` names the code that has changed since the run was made.")
        return 1
    print(
        f"Run {folder.name!r} passes: {len(sample)} of its {verification.members:,} members were trained again, "
        f"and agree within {TOLERANCE:g}.\n{MEANING}"
    )
    return 0
