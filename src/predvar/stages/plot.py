"""Draw one figure from its table, and embed its lineage."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from predvar.plots import style
from predvar.settings.present import PlotSpec
from predvar.stages.task import Task
from predvar.store import lineage


def run(spec: PlotSpec, task: Task) -> None:
    table = read_table(task.input(task.inputs[0]))
    steps = lineage.of_record(task.folder, task.record)
    png, pdf, *typeset = task.outputs
    with drawn(spec, table, task.variant) as figure:
        save(figure, png, "png", spec.plot.dpi, steps)
        save(figure, pdf, "pdf", spec.plot.dpi, steps)
    if typeset:
        for path, text in zip(typeset, task.variant.typeset(table, _labels(spec)), strict=True):
            path.write_text(text, "utf-8")


def read_table(path: Path) -> pd.DataFrame:
    """Names stay text, even `NA` or `1`."""
    return pd.read_csv(path, keep_default_na=False, dtype=dict.fromkeys(("ensemble", "set"), str))


@contextmanager
def drawn(spec: PlotSpec, table: pd.DataFrame, kind: ModuleType, **page: Any) -> Iterator[Figure]:
    """The figure that the module `kind` draws. The style holds inside the block, so save it there."""
    with style.applied(spec.plot.font_size, style.Page(**page)):
        yield kind.draw(table, _labels(spec))


def save(figure: Figure, path: Path, form: str, dpi: int, steps: lineage.Lineage | None) -> None:
    """As `png`, `pdf` or `svg`, with no date, so that equal figures have equal bytes. An SVG holds no lineage."""
    text = json.dumps(steps.model_dump(), separators=(",", ":")) if steps else None
    metadata: dict[str, dict[str, str | None]] = {
        "png": {lineage.PNG_KEY: text},
        "pdf": {"Keywords": text, "CreationDate": None},
        "svg": {"Date": None},
    }
    # A style sheet may set a resolution of its own.
    own_dpi = mpl.rcParams["savefig.dpi"]
    figure.savefig(path, format=form, dpi=dpi if own_dpi == "figure" else own_dpi, metadata=metadata[form])


def _labels(spec: PlotSpec) -> style.Labels:
    return style.Labels(spec.line, spec.ensembles, spec.sets, spec.lacks)
