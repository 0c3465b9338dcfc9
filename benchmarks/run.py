"""predvar against neural-tangents and against a plain training loop, and its own scaling: `make benchmark`.

The sides run in turn, each in its own process with every core, on the same weights and real images.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import predvar
from predvar.data import formats, sources, subsets
from predvar.models.networks import draw

HERE = Path(__file__).parent
POINTS, AGREEMENT = 2000, 1e-5
# Network, N, outputs, the fastest of the block sizes tried for the peer, and the target ratio.
CASES = [("mlp", 100, 1, 500, 2), ("mlp", 200, 10, 200, 20), ("mlp", 1000, 10, 100, 70), ("cnn", 100, 10, 100, 5)]


class Unavailable(Exception):
    """A data set that cannot be had."""


def case(folder: Path, data: str, net: Any, train: int, points: int, **extra: int) -> Path:
    """Write a member's weights, a training set, and evaluation points from the rest of the same split."""
    source = sources.obtain(data, "train")
    if isinstance(source, str):
        raise Unavailable(f"{data}: {source}")
    images, labels = formats.read(data, "train", source.files)
    order = subsets.content_order(images, labels)[: train + points]
    images, labels = images[order], labels[order]
    x = subsets.standardiser(images[:train], "channel")(images)
    y = subsets.encode(labels[:train] % 2, 2) if net.outputs == 1 else subsets.encode(labels[:train], 10)
    np.savez(folder / "case.npz", x_train=x[:train], y=y, x=x[train:], **draw(net, x.shape[1:], 0, 0), **extra)
    return folder / "case.npz"


def work(command: list[Any], path: Path, *rest: Any) -> dict[str, Any]:
    output = path.with_name("result.npy")
    done = subprocess.run([*map(str, [*command, path, output, *rest])], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1]) | {"result": np.load(output)}


def ours(job: str, path: Path, repeats: int) -> dict[str, Any]:
    return work([sys.executable, HERE / "ours.py", job], path, repeats)


def gap(a: dict[str, Any], b: dict[str, Any], allowed: float = np.inf) -> float:
    """The largest difference between two sides' predictions."""
    difference = float(np.abs(a["result"] - b["result"]).max())
    if not difference <= allowed:
        sys.exit(f"The two sides differ by {difference:.1e}, which is more than {allowed:.0e}.")
    return difference


def cells(side: dict[str, Any]) -> str:
    return f"{side['seconds']:.3g} s (+{side['one_off']:.1f} s once), {side['gb']:.2f} GB"


def against_peer(folder: Path, python: Path) -> Iterator[str]:
    yield "| case | neural-tangents | predvar | ratio | target | difference | peer's error in float32 |"
    yield "|" + " --- |" * 7
    for kind, train, outputs, block, target in CASES:
        sizes = {"outputs": outputs, "activation": "softplus"}
        net = predvar.MLP(width=512, **sizes) if kind == "mlp" else predvar.CNN(width=32, stride=2, **sizes)
        path, command = case(folder, "mnist_5k", net, train, POINTS, block=block), [python, HERE / "peer.py"]
        peer, mine = work(command, path, 3, "float64"), ours("lin", path, 9)
        single, difference = work(command, path, 0, "float32"), gap(peer, mine, AGREEMENT)
        if gap(single, peer) <= AGREEMENT:
            peer = min(peer, work(command, path, 3, "float32"), key=lambda side: side["seconds"])
        yield (
            f"| {kind.upper()}, N = {train}, C = {outputs} | {cells(peer)} | {cells(mine)} "
            f"| {peer['seconds'] / mine['seconds']:.1f} | {target} | {difference:.0e} | {gap(single, mine):.0e} |"
        )


def descent(folder: Path, python: Path) -> Iterator[str]:
    path = case(folder, "cifar10", predvar.MLP(width=512, outputs=10, activation="softplus"), 100, 100)
    plain, mine = ours("plain_descent", path, 3), ours("descent", path, 3)
    yield f"500 steps on CIFAR-10. Plain loop: {cells(plain)}. predvar: {cells(mine)}."
    yield f"Ratio {plain['seconds'] / mine['seconds']:.1f} (target 3); difference {gap(plain, mine, 1e-3):.0e}."


def flow(folder: Path, python: Path) -> Iterator[str]:
    for train, repeats, target in ((100, 3, 4), (1000, 0, 15)):
        path = case(folder, "mnist_5k", predvar.MLP(width=512, outputs=10), train, 1)
        ramp, mine = (ours(method, path, repeats) for method in ("momentum", "flow"))
        sides = [f"{len(side['result']) - 1} steps in {side['seconds']:.3g} s" for side in (ramp, mine)]
        yield f"To a loss of 1e-4, N = {train}. Momentum: {sides[0]}. Flow: {sides[1]}."
        yield f"Ratio {ramp['seconds'] / mine['seconds']:.1f} (target {target})."


def large(folder: Path, python: Path) -> Iterator[str]:
    path = case(folder, "mnist", predvar.MLP(width=1024, outputs=10, activation="softplus"), 10_000, POINTS)
    solved, expanded = ours("lin", path, 0), ours("first_order", path, 2)
    yield f"One member at N = 10,000, C = 10, width 1,024: {cells(solved)} (target under 6 GB)."
    yield f"To first order: {cells(expanded)}. Ratio {solved['seconds'] / expanded['seconds']:.1f} (target 20)."


def terms(folder: Path, python: Path) -> Iterator[str]:
    net = predvar.MLP(width=1024, outputs=10, activation="softplus")
    stored = dict(np.load(path := case(folder, "mnist_5k", net, 1000, POINTS)))
    reference = predvar.infinite_kernels(net, np.concatenate([stored["x_train"], stored["x"]]), stored["x_train"])[1]
    np.savez(path, **stored, reference=reference)
    peer, mine = work([python, HERE / "peer.py"], path, 5, "float64"), ours("first_order", path, 5)
    yield f"The first-order terms at N = 1,000. neural-tangents: {cells(peer)}. predvar: {cells(mine)}."
    yield f"Ratio {peer['seconds'] / mine['seconds']:.1f} (target 2); difference {gap(peer, mine, AGREEMENT):.0e}."


def scaling(folder: Path, python: Path) -> Iterator[str]:
    net, sides = predvar.MLP(width=256, activation="softplus"), {}
    for members, points in ((20, 300), (200, 300), (20, 3000)):
        sides[members, points] = side = ours("ensemble", case(folder, "mnist_5k", net, 100, points, members=members), 3)
        ratio = side["seconds"] / sides[20, 300]["seconds"]
        yield f"decompose, {members} members, {points} points: {cells(side)}; {ratio:.1f} times the first."


if __name__ == "__main__":
    parts = {part.__name__: part for part in (against_peer, descent, flow, large, terms, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the interpreter of the peer's environment")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    for name in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                for line in parts[name](Path(scratch), options.python):
                    print(line, flush=True)
            except Unavailable as error:
                print(f"Not run: `{name}` needs {error}.")
        print()
