"""The files that `predvar decompose` writes."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from predvar.commands.own_lineage import with_outputs
from predvar.data.filenames import printable
from predvar.data.own.examples import Examples
from predvar.errors import PredvarError
from predvar.plots import own_data, style
from predvar.stages.plot import save
from predvar.store.folders import replacing
from predvar.store.hashing import Hashes
from predvar.store.lineage import Lineage

POINTS, FIT, AUROC = TABLES = ("decomposition.csv", "fit.csv", "auroc.csv")
FIGURES = ("decomposition.png", "decomposition.pdf")
RECORD = "decomposition.json"
FILES = (*TABLES, *FIGURES, RECORD)
FORMULA = re.compile(r"(?![+-]\d*\.?\d+\Z)[=+\-@\t\r\uff1d\uff0b\uff0d\uff20]")
"""The start of a cell that a spreadsheet would run. A signed number is safe."""


def file_name(path: Path | str) -> str:
    """The same path, in a form that no spreadsheet takes for a formula."""
    return f"./{printable(str(path))}" if FORMULA.match(str(path)) else printable(str(path))


def points_table(result: xr.Dataset, sets: Mapping[Path, Examples], classes: tuple[str, ...]) -> pd.DataFrame:
    """A row per point. With several outputs, `mean` and `half_width` become a column for each."""
    columns: dict[str, list[str] | np.ndarray | float] = {
        "file": [file_name(path) for path, examples in sets.items() for _ in examples.rows],
        "row": [file_name(row) for examples in sets.values() for row in examples.rows],
    }
    outputs = result.sizes["output"]
    suffixes = [""] if outputs == 1 else [f"[{name}]" for name in classes or range(outputs)]
    by_output = [str(name) for name, values in result.items() if "output" in values.dims]
    for index, suffix in enumerate(suffixes):
        columns |= {name + suffix: result[name].values[:, index] for name in by_output}
    columns |= {str(name): values.values for name, values in result.drop_vars(by_output).items()}
    columns |= {"ridge": result.ridge, "noise_variance": result.noise_variance}
    ignored = pd.concat([_ignored(examples, set(columns)) for examples in sets.values()], ignore_index=True)
    return pd.concat([pd.DataFrame(columns), ignored], axis=1)


def _ignored(examples: Examples, taken: set[str]) -> pd.DataFrame:
    """A table's ignored columns as text, under names that no other column has."""
    columns: dict[str, list[str]] = {}
    for name, cells in examples.ignored:
        name = _as_text(name)
        while name in taken or name in columns:
            name += "_input"
        columns[name] = list(map(_as_text, cells))
    return pd.DataFrame(columns, index=range(len(examples.rows)))


def _as_text(cell: str) -> str:
    return f"'{cell}" if FORMULA.match(cell) else cell


def write(
    folder: Path, tables: Mapping[str, pd.DataFrame], models: Sequence[str], line: str, lineage: Lineage
) -> list[str]:
    """Write the tables that have rows, the figure and the record. Gives the files' names.

    No file of an earlier call is replaced until all the new ones are whole.
    """
    filled = {name: table for name, table in tables.items() if not table.empty}
    names, hashes = [*filled, *FIGURES, RECORD], Hashes()
    with ExitStack() as stack:
        paths = {name: stack.enter_context(replacing(folder / name)) for name in names}
        try:
            for name, table in filled.items():
                table.to_csv(paths[name], index=False, float_format="%.10g", lineterminator="\n")
            outputs = dict.fromkeys(FIGURES) | {name: hashes(paths[name]) for name in filled}
            with style.applied():
                figure = own_data.draw(tables[POINTS], models, line)
                for name in FIGURES:
                    save(figure, paths[name], Path(name).suffix[1:], 200, with_outputs(lineage, outputs))
            record = with_outputs(lineage, {name: hashes(paths[name]) for name in outputs})
            paths[RECORD].write_text(record.model_dump_json(indent=1) + "\n", "utf-8")
        except OSError as error:
            cause = error.strerror or error
            raise PredvarError(
                f"{folder}: the results cannot be written ({cause}), so nothing there was changed"
            ) from error
        for name in tables.keys() - filled.keys():
            # It would describe an earlier call's ensemble.
            (folder / name).unlink(missing_ok=True)
    return names
