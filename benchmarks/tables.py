"""`predvar decompose` on a noisy table of 1,000 rows with `--ridge auto`, and the reading of a large table.

    python benchmarks/tables.py

Each runs in a process of its own, with every core. The command's time is all that a user waits, imports included.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

ROWS, TARGET_SECONDS = 1000, 60
LARGE = (100_000, 50)
COMMAND = "import sys; from predvar.cli import main; sys.exit(main())"
READ = """
import sys, time, pathlib
from predvar.data.own.load import load_training
from predvar.store.machine import peak_memory
start = time.perf_counter()
load_training(pathlib.Path(sys.argv[1]), "x0")
print(f"{time.perf_counter() - start:.1f} s and {peak_memory() / 1e9:.2f} GB")
"""


def python(folder: Path, code: str, arguments: str) -> str:
    command = [sys.executable, "-c", code, *arguments.split()]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def decomposing(folder: Path) -> str:
    x, y = make_friedman1(2 * ROWS, noise=1.0, random_state=0)
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    table[:ROWS].to_csv(folder / "train.csv", index=False)
    table[ROWS:].to_csv(folder / "test.csv", index=False)
    start = time.perf_counter()
    python(folder, COMMAND, "decompose train.csv --target y --eval test.csv --ridge auto --out out")
    seconds, fit = time.perf_counter() - start, pd.read_csv(folder / "out/fit.csv").iloc[0]
    return (
        f"{ROWS:,} training and {ROWS:,} test rows, --ridge auto: {seconds:.0f} s (target under {TARGET_SECONDS} s); "
        f"RMSE {fit['value']:.2f} against {fit['baseline']:.2f} for the training mean, with noise of 1."
    )


def reading(folder: Path) -> str:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=LARGE)).add_prefix("x")
    table.to_csv(folder / "large.csv", index=False, float_format="%.6f")
    return f"Reading {LARGE[0]:,} x {LARGE[1]} numbers with six decimals: {python(folder, READ, 'large.csv')}."


if __name__ == "__main__":
    for part in (decomposing, reading):
        with tempfile.TemporaryDirectory() as scratch:
            print(part(Path(scratch)), flush=True)
