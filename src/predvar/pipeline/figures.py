"""A run's figure, drawn again from its table: no data, no members and no JAX."""

import platform
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from predvar.errors import PredvarError
from predvar.experiments.kind import Kind
from predvar.pipeline.plan import Plan
from predvar.settings import runs
from predvar.settings.present import PlotSpec
from predvar.store import code, lineage, records, upgrade
from predvar.store.folders import RunFolder, existing_run, replacing, run_names
from predvar.store.hashing import Hashes
from predvar.wording import suggestion

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMATS = ("png", "pdf", "svg")
STAGE = "predvar.stages.plot"
"""It is imported by name, as a job's stage is, so that planning never loads Matplotlib."""


def names(folder: RunFolder) -> list[str]:
    """The figures that a run has a table for."""
    return sorted(path.stem for path in folder.results.glob("tables/[!.]*.csv"))


def figure(
    folder: RunFolder, name: str, *, width: float | None = None, caption: bool = True, style: Path | None = None
) -> "Figure":
    """`width` is in inches, `caption` is the note under the panels, and `style` is a Matplotlib style sheet."""
    with _drawn(folder, name, width=width, caption=caption, sheet=style) as (drawn, _):
        # Matplotlib makes ticks when it first needs them, and they must be made while the style holds.
        drawn.draw_without_rendering()
    return drawn


def save(
    folder: RunFolder,
    name: str,
    out: Path,
    *,
    width: float | None = None,
    caption: bool = True,
    style: Path | None = None,
) -> None:
    """Write `figure` in the format of the file's suffix. A PNG or PDF holds its lineage, for `predvar trace`."""
    form = out.suffix.lower().removeprefix(".")
    if form not in FORMATS or out.is_dir():
        raise PredvarError(f"{out}: should name a file that ends in .png, .pdf or .svg")
    with _drawn(folder, name, width=width, caption=caption, sheet=style) as (drawn, spec):
        page = {"width": width, "caption": caption, "style": Hashes()(style) if style else None}
        steps = _lineage(folder, spec, out.name, page)
        with replacing(out) as temporary:
            import_module(STAGE).save(drawn, temporary, form, spec.plot.dpi, steps)


@contextmanager
def _drawn(folder: RunFolder, name: str, **page: Any) -> Iterator[tuple["Figure", PlotSpec]]:
    path = _table(folder, name)
    stage = import_module(STAGE)
    try:
        table = stage.read_table(path)
        spec = _recorded_spec(folder, name) or _planned_spec(folder, name, table)
        with stage.drawn(
            spec, upgrade.table(table, spec), import_module(Kind(spec.kind).module("figure")), **page
        ) as drawn:
            yield drawn, spec
    except PredvarError:
        raise
    except (LookupError, TypeError, ValueError):
        # A table that was changed by hand can fail in any way, and then that is the cause to name.
        lineage.matching_record(folder, f"tables/{name}.csv")
        raise


def _table(folder: RunFolder, name: str) -> Path:
    built = names(existing_run(folder.name, folder.root))
    if name in built:
        return folder.path(f"tables/{name}.csv")
    planned = list(runs.stored(folder).experiments())
    if name in planned:
        having = [other for other in run_names(folder.root) if name in names(RunFolder(other, folder.root))]
        instead = f", and --run {having[0]} has one" if having else ""
        raise PredvarError(
            f"the run {folder.name!r} has no table for {name} yet; `predvar list --run {folder.name}` says "
            f"what it takes to build{instead}"
        )
    raise PredvarError(f"the run {folder.name!r} has no figure {name!r}; {suggestion(name, [*built, *planned])}")


def _recorded_spec(folder: RunFolder, name: str) -> PlotSpec | None:
    """The words that the workflow gave this very table. The run's settings may have moved on since."""
    table = f"tables/{name}.csv"
    with suppress(records.CorruptRecord):
        record = records.read(folder.record(f"figures/{name}.png"))
        if record and record.inputs[table] == Hashes()(folder.path(table)):
            return PlotSpec.model_validate(record.settings)
    return None


def _planned_spec(folder: RunFolder, name: str, table: "pd.DataFrame") -> PlotSpec:
    """For a table that the workflow has not drawn: the words of the run's settings, and the table's own sets."""
    plan = Plan(runs.stored(folder), folder, lambda job: True)
    if name not in plan.experiments:
        raise PredvarError(f"{folder.config}: no longer describes {name}, so its table cannot be labelled")
    spec = plan.of_experiment(name)[f"figures/{name}.png"].spec
    assert isinstance(spec, PlotSpec)
    present = {"test", *table.get("set", ())}
    sets = {key: title for key, title in spec.sets.items() if key in present}
    return spec.model_copy(update={"sets": sets, "lacks": [spec.sets[key] for key in spec.sets if key not in sets]})


def _lineage(folder: RunFolder, spec: PlotSpec, file: str, page: dict[str, Any]) -> lineage.Lineage | None:
    """This drawing as one more step after the table's. None, with a warning, if the table is not the recorded one."""
    table = f"tables/{spec.name}.csv"
    try:
        record = records.Record(
            stage="plot",
            outputs={file: None},
            inputs={table: lineage.matching_record(folder, table).outputs[table]},
            raw=None,
            settings=spec.plain() | {"page": page},
            code=code.digest([STAGE, Kind(spec.kind).module("figure")]),
            git=records.git_state(),
            python=platform.python_version(),
        )
        return lineage.of_record(folder, record)
    except PredvarError as error:
        warnings.warn(f"{error}. The figure is drawn without a lineage.", stacklevel=1)
        return None
