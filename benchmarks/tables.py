"""`predvar decompose` on noisy tables, in full and to first order, and the reading of a large table.

    python benchmarks/tables.py [full] [first-order] [reading] [--rows N]

Each runs in a process of its own, with every core. The command's time is all that a user waits, imports included.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

TEST_ROWS = 1000
LARGE = (100_000, 50)
COMMAND = """
import sys
from predvar.cli import main
from predvar.store.machine import peak_memory
status = main()
print(f"{peak_memory() / 1e9:.1f} GB")
sys.exit(status)
"""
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


def decomposing(folder: Path, rows: int, option: str, target_seconds: int) -> str:
    x, y = make_friedman1(rows + TEST_ROWS, noise=1.0, random_state=0)
    table = pd.DataFrame(x).add_prefix("x").assign(y=y)
    table[:rows].to_csv(folder / "train.csv", index=False)
    table[rows:].to_csv(folder / "test.csv", index=False)
    start = time.perf_counter()
    printed = python(folder, COMMAND, f"decompose train.csv --target y --eval test.csv --out out {option}")
    seconds, fit = time.perf_counter() - start, pd.read_csv(folder / "out/fit.csv").iloc[0]
    return (
        f"{rows:,} training and {TEST_ROWS:,} test rows, 64 members, {option or 'in full'}: {seconds:.0f} s "
        f"(target under {target_seconds} s) and {printed.splitlines()[-1]}; "
        f"RMSE {fit['value']:.2f} against {fit['baseline']:.2f} for the training mean, with noise of 1."
    )


def reading(folder: Path) -> str:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=LARGE)).add_prefix("x")
    table.to_csv(folder / "large.csv", index=False, float_format="%.6f")
    return f"Reading {LARGE[0]:,} x {LARGE[1]} numbers with six decimals: {python(folder, READ, 'large.csv')}."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help="full, first-order or reading; default: all")
    parser.add_argument("--rows", type=int, help="training rows, in place of 1,000 and 10,000")
    options = parser.parse_args()
    parts = {
        "full": partial(decomposing, rows=options.rows or 1000, option="", target_seconds=60),
        "first-order": partial(decomposing, rows=options.rows or 10_000, option="--first-order", target_seconds=300),
        "reading": reading,
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(sorted(unknown))}")
    for name in options.parts or parts:
        with tempfile.TemporaryDirectory() as scratch:
            print(parts[name](Path(scratch)), flush=True)
