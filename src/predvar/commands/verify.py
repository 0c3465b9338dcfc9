"""`predvar verify`."""

import secrets
from argparse import ArgumentParser, Namespace

from predvar.errors import PredvarError
from predvar.store.folders import default_run, existing_run
from predvar.wording import some

HELP = "train a few of a run's members again, and compare them with its fingerprints"
MEANING = """\
This shows that today's code, with the run's settings, gives these members' predictions on the test points.
It does not check the other members, the predictions on OOD sets, or the arithmetic from members to tables and verdicts.
For those, build the run and use `predvar compare`. Whether the files are intact is for `predvar audit` to say."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--run", metavar="NAME", help="unless given: `default`, or your only run, or the published study"
    )
    parser.add_argument(
        "--sample", type=int, metavar="K", help="how many members; unless given, one an experiment for a few minutes"
    )
    parser.add_argument("--seed", type=int, metavar="S", help="chooses the members; a new one unless given")


def main(options: Namespace) -> int:
    from predvar.pipeline import runner
    from predvar.stages import environment

    if options.sample is not None and options.sample < 1:
        raise PredvarError(f"--sample: should be at least 1, not {options.sample}")
    # As in a job, and before NumPy is imported.
    runner.limit_threads(1)
    runner.keep_freed_memory()
    environment.prepare(environment.xla_flags())
    return _verify(options, secrets.randbelow(10**6) if options.seed is None else options.seed)


def _verify(options: Namespace, seed: int) -> int:
    from predvar.audit.verify import TOLERANCE, Verification

    folder = existing_run(options.run or default_run())
    verification = Verification(folder)
    if verification.damaged:
        print(f"damaged: {some(verification.damaged)}")
        print(f"Run {folder.name!r} cannot be verified. `predvar audit --run {folder.name}` says how to mend it.")
        return 1
    sample = verification.sample(seed, options.sample)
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
