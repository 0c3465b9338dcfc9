"""`predvar decompose`: the decomposition of a user's own data, outside the workflow."""

import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from predvar.analysis import ood, scoring
from predvar.analysis.decomposition import MODELS, SOURCES, Shares
from predvar.analysis.fit import Fit
from predvar.api.ensemble import MOST_DRAWS, LinearEnsemble
from predvar.api.inputs import whole_number
from predvar.commands import own_fit, own_lineage, own_output
from predvar.commands.own_output import file_name
from predvar.data import subsets
from predvar.data.filenames import printable
from predvar.data.own.examples import Examples
from predvar.data.own.load import load_like, load_training
from predvar.errors import PredvarError
from predvar.models.networks import CNN, MLP, Network
from predvar.wording import some


def run(options: Namespace) -> None:
    """Every file is read and checked before any work, and nothing is written until all of it is done."""
    whole_number("--members", options.members, 2, MOST_DRAWS)
    _check_paths(options)
    train, sets, truths = _read(options)
    classes = train.layout.classes
    y = _targets(options.train, train)
    net = _network(options, y.shape[1])
    task = f"{len(classes)} classes ({some(classes, 5)})" if classes else "regression"
    line = (
        f"{printable(options.train.name)}: N = {len(y)}, {task}; {options.activation} {options.network.upper()}, "
        f"depth {options.depth}, h = {net.width}, {options.members} members, seed {options.seed}."
    )
    _say(line)
    lineage = own_lineage.of_command(
        options, {"width": net.width, "classes": classes, "features": train.layout.columns}
    )
    standardise = subsets.standardiser(train.x, options.standardise)
    x = standardise(np.concatenate([examples.x for examples in sets.values()]))
    scores = defaultdict[str, scoring.StreamedScore](lambda: scoring.StreamedScore(options.members, len(x)))

    scored = SOURCES if options.first_order else MODELS

    def observe(member: int, points: slice, shares: Shares) -> None:
        for model in scored if options.ood else ():
            scores[model].add(member, points, shares[model])

    ensemble = LinearEnsemble(
        net,
        standardise(train.x),
        y,
        x,
        options.members,
        options.seed,
        options.ridge,
        first_order=options.first_order,
        standardise_targets=not classes,
    )
    result, left_out_errors, cautions = ensemble.decompose(observe=observe)
    if classes:
        result = result.drop_vars("half_width")
    lineage.steps[0].settings["chosen"]["ridge"] = result.ridge
    if result.ridge:
        line += f" Ridge {result.ridge:.3g}."
        print(f"Ridge {result.ridge:.3g}; noise_variance {result.noise_variance:.4g}")

    table = own_output.points_table(result, sets, classes)
    files, fits = table["file"].to_numpy(), dict[str, list[Fit]]()
    for path, truth in truths.items():
        at_file = result.isel(point=files == file_name(path))
        fits[file_name(path)] = own_fit.measure(at_file, sets[path].rows, truth, train)
    if not fits:
        rows = own_fit.of_mean(y - left_out_errors, train, train)
        fits[file_name(options.train)] = [row._replace(metric=f"leave_one_out_{row.metric}") for row in rows]
    fit_table = pd.DataFrame([{"file": file, **row._asdict()} for file in fits for row in fits[file]])
    aurocs = pd.DataFrame(
        _aurocs(scores, result["limit"].values, files, list(map(file_name, options.ood)), options.seed)
    )
    tables = {own_output.POINTS: table, own_output.FIT: fit_table.drop(columns="worse"), own_output.AUROC: aurocs}
    written = own_output.write(options.out, tables, scored, line, lineage)

    print(tables[own_output.FIT].to_string(index=False, float_format="%.4g"))
    if options.ood:
        print(aurocs.to_string(index=False, float_format="%.3f"))
    print(f"Wrote {', '.join(written)} to {printable(str(options.out))}", flush=True)

    def name_rows(first: int, second: int) -> str:
        unit = "lines" if train.layout.columns else "examples"
        return f"{printable(str(options.train))}: {unit} {train.rows[first]} and {train.rows[second]}"

    automatic = options.ridge == "auto"
    for warning in (
        *cautions.sentences(name_rows, "a larger --ridge" if automatic else "--ridge auto"),
        *own_fit.poor_fits(fits, bool(classes), automatic),
    ):
        _say(f"Warning: {warning}")


def _say(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def _check_paths(options: Namespace) -> None:
    paths = [*options.eval, *options.ood]
    resolved = [path.resolve() for path in paths]
    for path in paths:
        if resolved.count(path.resolve()) > 1:
            raise PredvarError(f"{path}: is named twice after --eval and --ood")
    if options.out.exists() and not options.out.is_dir():
        raise PredvarError(f"{options.out}: --out must be a folder")
    for name in (name for name in own_output.FILES if (options.out / name).is_dir()):
        raise PredvarError(f"{options.out / name}: is a folder, where a result would go; choose another --out")
    for path in (options.train, *paths):
        if path.resolve() in {(options.out / name).resolve() for name in own_output.FILES}:
            raise PredvarError(f"{path}: would be overwritten by the results, so choose another --out")
        if options.out.resolve().is_relative_to(path.resolve()):
            raise PredvarError(f"{options.out}: lies in {path}, where the figure would count as data next time")


def _read(options: Namespace) -> tuple[Examples, dict[Path, Examples], dict[Path, Examples]]:
    """The training set, the points of each other file, and the examples with a target in each --eval file."""
    reading = {key: getattr(options, key) for key in ("no_header", "drop_missing", "missing", "encoding", "sep")}
    train = load_training(
        options.train, options.target, options.task, options.size, ignore=options.ignore, keep=options.keep, **reading
    )
    sets = {path: load_like(path, train.layout, **reading) for path in (*options.eval, *options.ood)}
    for path, examples in sets.items():
        if (examples.x.dtype == np.float64) != (train.x.dtype == np.float64):
            raise PredvarError(
                f"{path}: this and the training set must both hold image files or uint8 images, or neither"
            )
    if features := train.layout.columns:
        counts = {name: f" ({len(names)} categories)" for name, names in train.layout.categories.items()}
        _say(f"{len(features)} feature(s): {some((name + counts.get(name, '') for name in features), 12)}")
    _say(*dict.fromkeys(note for examples in (train, *sets.values()) for note in examples.notes))
    truths = {}
    for path in options.eval:
        try:
            truths[path] = own_fit.labelled(path, train, reading)
        except PredvarError as error:
            _say(f"No fit is measured on {error}")
    return train, sets, truths


def _targets(path: Path, train: Examples) -> np.ndarray:
    """A target for each example and output."""
    y = np.asarray(train.y)
    if train.layout.classes:
        return subsets.encode(y, len(train.layout.classes))
    if subsets.is_constant(y, 0).all():
        raise PredvarError(f"{path}: every target is the same, so there is nothing to learn")
    return y


def _network(options: Namespace, outputs: int) -> Network:
    sizes = {"depth": options.depth, "outputs": outputs, "activation": options.activation}
    if options.network == "cnn":
        return CNN(width=32 if options.width is None else options.width, stride=2, **sizes)
    return MLP(width=512 if options.width is None else options.width, **sizes)


def _aurocs(
    scores: Mapping[str, scoring.StreamedScore], limit: np.ndarray, files: np.ndarray, unfamiliar: list[str], seed: int
) -> Iterator[dict[str, Any]]:
    familiar = ~np.isin(files, unfamiliar)
    for file in unfamiliar:
        sides = familiar, files == file
        by_model = {model: [score.at(points) for points in sides] for model, score in scores.items()}
        by_model["limit"] = [scoring.fixed(limit[points]) for points in sides]
        for model, pair in by_model.items():
            share = ood.measure(ood.auroc, *pair, seed=seed).share()
            yield {"file": file, "model": model, "auroc": share.pop("value"), **share}
