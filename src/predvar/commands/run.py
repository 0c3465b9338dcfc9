"""`predvar run`: Snakemake, on the workflow that comes with the package."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from predvar.store.folders import WORKFLOW

HELP = "run the workflow in this folder; takes Snakemake's arguments, --directory among them"
SLURM = "profiles/slurm"


def start(arguments: Sequence[str]) -> int:
    if not Path(SLURM).exists():
        # An installed package keeps its profiles beside its Snakefile.
        arguments = [str(WORKFLOW / SLURM) if argument == SLURM else argument for argument in arguments]
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(WORKFLOW / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *arguments])
