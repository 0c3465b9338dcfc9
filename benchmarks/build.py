"""The processor time and disk of a whole build: `python benchmarks/build.py CHECKOUT [CHECKOUT ...]`.

Each checkout builds a preset from nothing, in turn, in a scratch folder. Give an earlier version's checkout first, to
see the others as a ratio of it. Outside the jobs, a core runs Snakemake and the planner, starts a job, or is idle.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def processor_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def build(checkout: Path, folder: Path, preset: str) -> dict[str, float]:
    command = [sys.executable, "-m", "snakemake", "--snakefile", checkout / "Snakefile", "--config", f"preset={preset}"]
    before, start = processor_seconds(), time.perf_counter()
    subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True)
    jobs = [json.loads(path.read_text())["execution"]["seconds"] for path in folder.glob("results/*/records/**/*.json")]
    written = [path for top in ("results", "figures") for path in (folder / top).rglob("*") if path.is_file()]
    return {
        "processor": processor_seconds() - before,
        "wall": time.perf_counter() - start,
        "in_jobs": sum(jobs),
        "jobs": len(jobs),
        "gb": sum(path.stat().st_size for path in written) / 1e9,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--preset", default="default")
    options, first = parser.parse_args(), None
    for checkout in options.checkouts:
        with tempfile.TemporaryDirectory() as scratch:
            cost = build(checkout.resolve(), Path(scratch), options.preset)
        first = first or cost["processor"]
        print(
            f"{checkout}: {cost['jobs']} jobs, {cost['wall'] / 60:.1f} min, {cost['gb']:.2f} GB; "
            f"{cost['processor'] / 60:.1f} min of processor time, {cost['processor'] / first:.2f} times the first; "
            f"{1 - cost['in_jobs'] / (os.cpu_count() * cost['wall']):.0%} of the cores' time outside the jobs"
        )
