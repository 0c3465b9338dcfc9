"""Draw one figure from its table, and embed its lineage."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from predvar.plots import selection, style, tables
from predvar.plots import typeset as typesetting
from predvar.plots.selection import Only
from predvar.settings.captions import settings_line
from predvar.settings.present import PlotSpec
from predvar.stages import claims
from predvar.stages.files import Inputs, Workspace
from predvar.store import lineage
from predvar.store.evidence import Evidence
from predvar.store.run import read_table


def run(spec: PlotSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    table = read_table(inputs[f"tables/{spec.name}.csv"])
    steps = lineage.of_record(workspace.folder, workspace.record)
    png, pdf, *typeset_tables = outputs
    with drawn(spec, table, workspace.variant, {}) as figure:
        save(figure, png, "png", spec.plot.dpi, steps)
        save(figure, pdf, "pdf", spec.plot.dpi, steps)
    _to_palette(png)
    if typeset_tables:
        texts = typeset(spec, table, {}, inputs[f"evidence/{spec.name}.json"])
        for path, text in zip(typeset_tables, texts, strict=True):
            path.write_text(text, "utf-8")


@contextmanager
def drawn(spec: PlotSpec, table: pd.DataFrame, kind: ModuleType, only: Only, **page: Any) -> Iterator[Figure]:
    """The figure that the module `kind` draws. The style holds inside the block, so save it there."""
    rows = selection.select(table, only)
    with style.applied(spec.plot.font_size, style.Page(**page)):
        yield kind.draw(rows, _labels(spec, rows, only))


def typeset(
    spec: PlotSpec, table: pd.DataFrame, only: Only, evidence: Path | None, with_note: bool = True
) -> tuple[str, str]:
    """The Markdown and the LaTeX. Without the experiment's `evidence`, differences have no outcomes."""
    rows = selection.select(table, only)
    outcomes = dict(_outcomes(spec, Evidence.read(evidence))) if evidence else {}
    grids, note = tables.of_kind(spec.kind)(rows, _labels(spec, rows, only)._replace(outcomes=outcomes))
    note = note if with_note else ""
    return typesetting.markdown(grids, note), typesetting.latex(grids, note, spec.name)


def save(figure: Figure, path: Path, form: str, dpi: int, steps: lineage.Lineage | None) -> None:
    """Write a `png`, `pdf` or `svg` with no date, so that equal figures have equal bytes. An SVG holds no lineage."""
    metadata: dict[str, str | None]
    if form == "png":
        metadata = {lineage.PNG_KEY: lineage.packed(steps) if steps else None}
    elif form == "pdf":
        text = json.dumps(steps.model_dump(), separators=(",", ":")) if steps else None
        metadata = {"Keywords": text, "CreationDate": None}
    else:
        metadata = {"Date": None}
    # A style sheet may set a resolution of its own.
    sheet_dpi = mpl.rcParams["savefig.dpi"]
    figure.savefig(path, format=form, dpi=dpi if sheet_dpi == "figure" else sheet_dpi, metadata=metadata)


def _to_palette(path: Path) -> None:
    """Store a run's PNG in 256 colours, which takes a third of the space. It is what a published run keeps."""
    with Image.open(path) as image:
        about, small = image.info, in_256_colours(image.convert("RGB"))
    text = PngInfo()
    text.add_text(lineage.PNG_KEY, about[lineage.PNG_KEY])
    small.save(path, "png", optimize=True, dpi=about["dpi"], pnginfo=text)


def in_256_colours(image: Image.Image) -> Image.Image:
    """Each group of like colours takes that of its commonest member, so that no shaded area changes its tint."""
    small = image.quantize(method=Image.Quantize.MAXCOVERAGE)
    colours, groups = np.asarray(image).reshape(-1, 3), np.asarray(small).ravel()
    _, first, counts = np.unique(colours @ [2**16, 2**8, 1], return_index=True, return_counts=True)
    palette = np.zeros((256, 3), np.uint8)
    for pixel in first[np.argsort(counts, kind="stable")]:
        palette[groups[pixel]] = colours[pixel]
    small.putpalette(palette.tobytes())
    return small


def _labels(spec: PlotSpec, rows: pd.DataFrame, only: Only) -> style.Labels:
    """The labels of the plotted ensembles."""
    present = set(rows.get("ensemble", spec.ensembles))
    about = {name: words for name, words in spec.about.items() if name in present}
    return style.Labels(
        line=spec.line if spec.abridged or not about else settings_line(about.values()),
        ensembles={name: title for name, title in spec.ensembles.items() if name in present},
        sets=spec.sets,
        lacks=spec.lacks,
        name=spec.name,
        about=about,
        axis=spec.axis if len({words.position for words in about.values()}) > 1 else None,
        axis_key=spec.axis_key,
        asked=only,
    )


def _outcomes(spec: PlotSpec, evidence: Evidence) -> Iterator[tuple[tuple[str, str, str, str], style.Outcome]]:
    """Each comparison as claims.csv has it, by claim, ensemble, model and set. That of the accuracy is on `test`."""
    if spec.comparisons is None:
        return
    for claim in spec.comparisons.claims:
        rows = [row for row in spec.comparisons.rows if row.claim == claim.name]
        for row, cells in zip(rows, claims.claim_lines(claim, rows, {rows[0].file: evidence}), strict=True):
            line = dict(zip(claims.COLUMNS, cells, strict=True))
            if line["outcome"]:
                value, low, high = (float(line[column]) for column in ("estimate", "low", "high"))
                place = claim.name, row.ensemble, row.subject, row.ood or "test"
                yield place, style.Outcome(value, low, high, line["outcome"])
