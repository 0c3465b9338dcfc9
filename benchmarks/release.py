"""Today's code against the first release, on the same settings and machine: `python benchmarks/release.py`.

The release is unpacked from the git history and runs in this environment. Each job has one thread.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

RELEASE = "0eaf85c"
HERE = Path(__file__).resolve().parent
SETTINGS = """
run: timed
width_scaling:
  same:
    data: {name: mnist, train: 20, test: 64}
    network: {kind: mlp, depth: 2, activation: softplus}
    widths: [64, 128, 256, 512, 1024]
    members: 1024
    block: 1024
ood_width:
  same:
    data: {name: mnist, train: 100, test: 500}
    ood: [fashion_mnist, kmnist, digits, photo_patches]
    ensembles:
      mlp: {network: {kind: mlp}, widths: [128, 256, 512, 1024], members: 32}
      cnn: {network: {kind: cnn}, widths: [8, 16, 32, 64], members: 16}
"""
"""Those of the release's default preset for MNIST."""


def unpacked(commit: str, folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", commit], cwd=HERE.parent)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def run(checkout: Path, *command: str | Path) -> str:
    variables = os.environ | {"PYTHONPATH": str(checkout / "src"), "PJRT_NPROC": "1", "OPENBLAS_NUM_THREADS": "1"}
    if "PREDVAR_DATA" in variables:
        variables["PREDVAR_DATA"] = str(Path(variables["PREDVAR_DATA"]).resolve())
    done = subprocess.run([sys.executable, *command], cwd=checkout, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def jobs(old: Path, new: Path) -> Iterator[str]:
    """The recorded seconds of the train and predict jobs."""
    names, totals = ("width_scaling_same", "ood_width_same"), []
    for checkout in (old, new):
        (checkout / "timed.yaml").write_text(SETTINGS)
        run(checkout, "-m", "snakemake", *names, "--configfile", "timed.yaml")
        records = {name: (checkout / "results/timed/records").glob(f"*/{name}/**/*.json") for name in names}
        totals.append(
            {
                name: sum(json.loads(p.read_text())["execution"]["seconds"] for p in paths)
                for name, paths in records.items()
            }
        )
    for name in names:
        before, after = (pd.read_csv(each / f"results/timed/tables/{name}.csv")["value"] for each in (old, new))
        gap = (after / before - 1).abs().max()
        yield f"{name}: {_ratio(totals[0][name], totals[1][name])}; tables differ by a share of {gap:.0e}."
    yield f"Both: {_ratio(*(sum(each.values()) for each in totals))} (target 3)."


def sgd(old: Path, new: Path) -> Iterator[str]:
    for shape in ("28,28,1", "32,32,3"):
        # Side by side, so that a change in the machine's speed meets both.
        with ThreadPoolExecutor(2) as pool:
            sides = [pool.submit(run, each, HERE / "sgd_epoch.py", shape) for each in (old, new)]
        before, after = (float(side.result()) for side in sides)
        yield f"An epoch of five members, inputs of {shape}: {_ratio(before, after)} (target 1.5)."


def _ratio(before: float, after: float) -> str:
    return f"{before:.3g} s then, {after:.3g} s now, {before / after:.2f} times faster"


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sgd, jobs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    with tempfile.TemporaryDirectory() as scratch:
        sides = unpacked(RELEASE, Path(scratch, "release")), unpacked("HEAD", Path(scratch, "today"))
        for name in parser.parse_args().only:
            for line in parts[name](*sides):
                print(line, flush=True)
