"""`predvar verify`."""

import secrets
from argparse import ArgumentParser, Namespace
from collections import defaultdict

from predvar.errors import PredvarError
from predvar.store.folders import DEFAULT_RUN_HELP, RunFolder, default_run, existing_run
from predvar.wording import counted, some

HELP = "compute a run's OOD tables and verdicts again, then train a few of its members again"
MEANING = """\
This shows that today's code, with the recorded settings, trains these members as the run did.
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
    process.keep_freed_memory(large=True)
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

    files = []
    for file in recompute(folder):
        if file.superseded:
            print(f"left out: {file.key}: a later build has replaced its inputs; see `predvar audit`")
            continue
        files.append(file)
        print(f"DIFFERS  {file.key}: {file.fault}" if file.fault else f"agrees   {file.key}", flush=True)
    tables, faults = sum(file.key.startswith("tables/") for file in files), sum(bool(file.fault) for file in files)
    if faults:
        print(f"Run {folder.name!r} fails: {faults} of {len(files)} files do not follow from what the run keeps.")
        print(f"`predvar audit --run {folder.name}` names damaged files, and the code that has changed.")
    elif files:
        of_scores = (
            f"{counted(tables, 'OOD table')} from its scores" if tables else "no table, since it keeps no scores"
        )
        verdicts = ", and every verdict from its evidence" if len(files) > tables else ""
        print(f"Run {folder.name!r}: today's code gives {of_scores}{verdicts}.")
    elif alone:
        raise PredvarError(f"the run {folder.name!r} has neither scores nor verdicts that can be computed again")
    return not faults


def _retrain(folder: RunFolder, size: int | None, seed: int) -> int:
    from predvar.audit import judge
    from predvar.audit.verify import Verification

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
    minutes = max(1, round(sum(candidate.seconds for candidate in sample) / 60))
    print(f"Training {len(sample)} member(s) again, chosen by --seed {seed}: about {minutes} min.", flush=True)

    by_word = defaultdict(list)
    for candidate, outcome in zip(sample, verification.outcomes(sample), strict=True):
        by_word[outcome.word].append(candidate)
        note = f"\n{'':18}{outcome.note}" if outcome.note else ""
        print(f"{outcome.word:7}  {outcome.distance:7.1e}  {candidate.label}{note}", flush=True)
    if differing := by_word[judge.DIFFERS]:
        print(f"Run {folder.name!r} fails: {len(differing)} of {len(sample)} members differ by more than rounding.")
        if sets := sorted({name for candidate in differing for name in verification.other_raw_data(candidate)}):
            print(f"The raw files of {some(sets)} on this machine are not those that the run read.")
        print(f"`predvar audit --run {folder.name}` names the code that has changed since the run was made.")
        return 1
    print(f"Run {folder.name!r} passes: {len(sample)} of its {verification.members:,} members were trained again.")
    meanings = {
        judge.AGREES: "the predictions repeat, to 1e-6; under SGD to 1e-5, and in float32 to 1e-4",
        judge.STARTS: "only the first steps were taken, to save time, and their losses repeat",
        judge.DRIFTS: "training amplifies rounding, so the predictions need not repeat; the line above says what does",
    }
    for word, meaning in meanings.items():
        if by_word[word]:
            print(f"  {word} ({len(by_word[word])}): {meaning}")
    print(MEANING)
    return 0
