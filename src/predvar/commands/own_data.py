"""`predvar decompose`: the decomposition of a user's own data, outside the workflow."""

import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from predvar.analysis import ood
from predvar.analysis.decomposition import MODELS, Shares
from predvar.api.decompose import decompose_observed
from predvar.data import subsets
from predvar.data.own.examples import Examples
from predvar.data.own.load import load_like, load_training
from predvar.errors import PredvarError
from predvar.models.networks import CNN, MLP
from predvar.plots import own_data, style
from predvar.store.folders import replacing
from predvar.wording import printable, some

OUTPUTS = ("decomposition.csv", "decomposition.png", "decomposition.pdf", "auroc.csv")


def run(options: Namespace) -> None:
    """Every file is read and checked before any work, and nothing is written until all of it is done."""
    paths = [*options.eval, *options.ood]
    _check_paths(options, paths)
    train = load_training(options.train, options.target, options.task, options.size, options.ignore)
    sets = {path: _load(path, train) for path in paths}
    classes, targets = train.layout.classes, np.asarray(train.y)
    # Regression targets are trained in standard units, and reported in their own.
    centre, spread = (0.0, 1.0) if classes else (targets.mean(axis=0), float(np.sqrt(targets.var(axis=0).mean())))
    if not spread > 0:
        raise PredvarError(f"{options.train}: every target is the same, so there is nothing to learn")
    y = subsets.encode(targets, len(classes)) if classes else (targets - centre) / spread

    cnn = options.network == "cnn"
    width = (32 if cnn else 512) if options.width is None else options.width
    sizes = {"width": width, "depth": options.depth, "outputs": y.shape[1], "activation": options.activation}
    net = CNN(stride=2, **sizes) if cnn else MLP(**sizes)
    task = f"{len(classes)} classes ({some(classes, 5)})" if classes else "regression"
    line = (
        f"{printable(options.train.name)}: N = {len(y)}, {task}; {options.activation} {options.network.upper()}, "
        f"depth {options.depth}, h = {width}, {options.members} members, seed {options.seed}."
    )
    if features := train.layout.columns:
        print(f"{len(features)} feature(s): {some(features, 12)}", file=sys.stderr)
    print(line, file=sys.stderr)
    standardise = subsets.standardiser(train.x, options.standardise)
    x = standardise(np.concatenate([examples.x for examples in sets.values()]))
    scores = defaultdict[str, ood.StreamedScore](lambda: ood.StreamedScore(options.members, len(x)))

    def observe(member: int, points: slice, shares: Shares) -> None:
        for model in MODELS if options.ood else ():
            scores[model].add(member, points, shares[model])

    result = decompose_observed(net, standardise(train.x), y, x, options.members, options.seed, observe=observe)

    table = pd.DataFrame(
        {
            "file": [_as_text(printable(str(path))) for path, examples in sets.items() for _ in examples.rows],
            "row": [_as_text(row) for examples in sets.values() for row in examples.rows],
            **dict(_columns(result, classes, centre, spread)),
        }
    )
    is_ood = np.repeat([path in options.ood for path in sets], [len(examples.rows) for examples in sets.values()])
    aurocs = pd.DataFrame(_aurocs(scores, table["file"].to_numpy(), is_ood, options.seed))
    _write(options.out, table, aurocs, line)
    if options.ood:
        print(aurocs.to_string(index=False, float_format="%.3f"))
    print(f"Wrote {', '.join(OUTPUTS[: 3 + bool(options.ood)])} to {printable(str(options.out))}")


def _check_paths(options: Namespace, paths: list[Path]) -> None:
    resolved = [path.resolve() for path in paths]
    for path in paths:
        if resolved.count(path.resolve()) > 1:
            raise PredvarError(f"{path}: is named twice after --eval and --ood")
    if options.out.exists() and not options.out.is_dir():
        raise PredvarError(f"{options.out}: --out must be a folder")
    for path in (options.train, *paths):
        if path.resolve() in {(options.out / name).resolve() for name in OUTPUTS}:
            raise PredvarError(f"{path}: would be overwritten by the results, so choose another --out")
        if options.out.resolve().is_relative_to(path.resolve()):
            raise PredvarError(f"{options.out}: lies in {path}, where the figure would count as data next time")


def _load(path: Path, train: Examples) -> Examples:
    examples = load_like(path, train.layout)
    if examples.x.dtype != train.x.dtype:
        raise PredvarError(f"{path}: this and the training set must both hold 8-bit images, or neither")
    return examples


def _as_text(name: str) -> str:
    """The same path, in a form that no spreadsheet takes for a formula."""
    return f"./{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def _columns(result: xr.Dataset, classes: tuple[str, ...], centre: Any, spread: float) -> Iterator[tuple[str, Any]]:
    """With several outputs, `mean` becomes a column for each."""
    outputs = result.sizes["output"]
    suffixes = [""] if outputs == 1 else [f"[{name}]" for name in classes or range(outputs)]
    for index, suffix in enumerate(suffixes):
        yield f"mean{suffix}", (centre + spread * result["mean"].values)[:, index]
        yield f"mean_se{suffix}", spread * result["mean_se"].values[:, index]
    for name, values in result.drop_vars(["mean", "mean_se"]).items():
        yield str(name), spread**2 * values.values


def _aurocs(
    scores: Mapping[str, ood.StreamedScore], files: np.ndarray, is_ood: np.ndarray, seed: int
) -> Iterator[dict[str, Any]]:
    for file in dict.fromkeys(files[is_ood]):
        for model, score in scores.items():
            share = ood.measure(ood.auroc, score.at(~is_ood), score.at(files == file), seed=seed).share()
            yield {"file": file, "model": model, "auroc": share.pop("value"), **share}


def _write(folder: Path, table: pd.DataFrame, aurocs: pd.DataFrame, line: str) -> None:
    csv, png, pdf, auroc_csv = (folder / name for name in OUTPUTS)
    for path, frame in ((csv, table), (auroc_csv, aurocs)):
        if frame.empty:
            # It would describe an earlier call's ensemble.
            path.unlink(missing_ok=True)
            continue
        with replacing(path) as temporary:
            frame.to_csv(temporary, index=False, float_format="%.10g", lineterminator="\n")
    with style.applied():
        figure = own_data.draw(table, line)
        for path, metadata in ((png, {}), (pdf, {"CreationDate": None})):
            with replacing(path) as temporary:
                figure.savefig(temporary, format=path.suffix[1:], dpi=200, metadata=metadata)
