"""A run's figure, drawn again from its table: no data, no members and no JAX."""

import platform
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from predvar.errors import PredvarError
from predvar.experiments.kind import kind_named
from predvar.pipeline.config import runs
from predvar.pipeline.plan import Plan
from predvar.settings.present import PlotSpec
from predvar.store import code, lineage, records
from predvar.store.folders import RunFolder, existing_run, replacing, run_names
from predvar.store.hashing import Hashes
from predvar.trees import flatten
from predvar.wording import suggestion

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FORMATS = ("png", "pdf", "svg")
TABLE_FORMATS = ("md", "tex")
STAGE = "predvar.stages.plot"
"""The stage is imported by name, as a job's stage is, so that planning never loads Matplotlib."""

Only = Mapping[str, Sequence[str]]


def names(folder: RunFolder) -> list[str]:
    """The figures that a run has a table for."""
    return sorted(path.stem for path in folder.results.glob("tables/[!.]*.csv"))


def figure(
    folder: RunFolder,
    name: str,
    *,
    width: float | None = None,
    caption: bool = True,
    style: Path | None = None,
    only: Only | None = None,
) -> "Figure":
    """`width` is in inches, `caption` is the note under the panels, and `style` is a Matplotlib style sheet.

    `only` picks the rows to show: for each column that it names, the values that they may have.
    """
    page = {"width": width, "caption": caption, "sheet": style}
    with _opened(folder, name, only or {}) as source, import_module(STAGE).drawn(*source, **page) as drawn:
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
    only: Only | None = None,
) -> None:
    """Write `figure`, or its table, in the format of the file's suffix. Any file but an SVG holds its lineage."""
    form, stage = out.suffix.lower().removeprefix("."), import_module(STAGE)
    if form not in FORMATS + TABLE_FORMATS or out.is_dir():
        raise PredvarError(f"{out}: should name a file that ends in .png, .pdf or .svg, or for a table .tex or .md")
    if form in TABLE_FORMATS:
        if width is not None or style:
            raise PredvarError(f"{out}: is a table, and --width and --style are for figures")
        text = _typeset(folder, name, out.name, form, only or {}, caption)
        with replacing(out) as temporary:
            temporary.write_text(text, "utf-8")
        return
    with (
        _opened(folder, name, only or {}) as source,
        stage.drawn(*source, width=width, caption=caption, sheet=style) as drawn,
    ):
        page = {"width": width, "caption": caption, "style": Hashes()(style) if style else None, "only": only}
        steps = _lineage(folder, source.spec, out.name, page)
        with replacing(out) as temporary:
            stage.save(drawn, temporary, form, source.spec.plot.dpi, steps)


def _typeset(folder: RunFolder, name: str, file: str, form: str, only: Only, with_note: bool) -> str:
    """The table as `md` or `tex`, with its lineage in a comment at the end."""
    with _opened(folder, name, only) as source:
        # The first release published no evidence.
        evidence = folder.path(key := f"evidence/{name}.json")
        if evidence.exists():
            lineage.matching_record(folder, key)
        texts = import_module(STAGE).typeset(
            source.spec, source.table, only, evidence if evidence.exists() else None, with_note
        )
        steps = _lineage(folder, source.spec, file, {"caption": with_note, "only": only})
    return texts[TABLE_FORMATS.index(form)] + (lineage.as_comment(steps, form) if steps else "")


class _Source(NamedTuple):
    """What the stage draws from. `kind` is the module of the figure."""

    spec: PlotSpec
    table: "pd.DataFrame"
    kind: ModuleType
    only: Only


@contextmanager
def _opened(folder: RunFolder, name: str, only: Only) -> Iterator[_Source]:
    from predvar.store.run import StoredRun  # pandas is slow to import, and planning never needs it.

    _table(folder, name)
    try:
        table = StoredRun(folder).table(name)
        spec = _spec(folder, name, table)
        yield _Source(spec, table, import_module(kind_named(spec.kind).module("figure")), only)
    except PredvarError:
        raise
    except (LookupError, TypeError, ValueError, ZeroDivisionError) as error:
        # A table that was changed by hand can fail in any way, and then that is the cause to name.
        lineage.matching_record(folder, f"tables/{name}.csv")
        if only:
            raise PredvarError(f"--only {', '.join(only)}: leaves too few of the rows that {name} shows") from error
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


def _spec(folder: RunFolder, name: str, table: "pd.DataFrame") -> PlotSpec:
    """The words of the figure. An earlier release recorded fewer, so its settings give them while they still fit."""
    recorded = _recorded_spec(folder, name)
    if recorded is None or (recorded.abridged and _still_describes(folder, name)):
        return _planned_spec(_plan(folder), name, table)
    return recorded


def _plan(folder: RunFolder) -> Plan:
    return Plan(runs.stored(folder), folder, lambda job: True)


def _still_describes(folder: RunFolder, name: str) -> bool:
    """Whether the settings ask for the ensembles and points that the table's record names, in all that both state."""
    key = f"tables/{name}.csv"
    try:
        then, plan = lineage.matching_record(folder, key).settings, _plan(folder)
    except PredvarError:
        return False
    if name not in plan.experiments:
        return False
    now = plan.of_experiment(name)[key].spec.plain()
    old, new = (flatten({part: each.get(part) for part in ("ensembles", "evaluate")}) for each in (then, now))
    stated = [key for key in old.keys() & new.keys() if not key.endswith(".blocks")]
    return then["groups"].keys() == now["groups"].keys() and all(old[key] == new[key] for key in stated)


def _recorded_spec(folder: RunFolder, name: str) -> PlotSpec | None:
    """The words that the workflow gave this very table. The run's settings may have moved on since."""
    table = f"tables/{name}.csv"
    with suppress(records.CorruptRecord):
        record = records.read(folder.record(f"figures/{name}.png"))
        if record and record.inputs[table] == Hashes()(folder.path(table)):
            return PlotSpec.model_validate(record.settings)
    return None


def _planned_spec(plan: Plan, name: str, table: "pd.DataFrame") -> PlotSpec:
    """The words of the run's settings, and the table's own sets."""
    if name not in plan.experiments:
        raise PredvarError(f"{plan.folder.config}: no longer describes {name}, so its table cannot be labelled")
    spec = plan.of_experiment(name)[f"figures/{name}.png"].spec
    assert isinstance(spec, PlotSpec)
    present = {"test", *table.get("set", ())}
    sets = {key: title for key, title in spec.sets.items() if key in present}
    return spec.model_copy(update={"sets": sets, "lacks": [spec.sets[key] for key in spec.sets if key not in sets]})


def _lineage(folder: RunFolder, spec: PlotSpec, file: str, page: dict[str, Any]) -> lineage.Lineage | None:
    """The table's lineage with this drawing as its last step. None, with a warning, if the table has changed."""
    table = f"tables/{spec.name}.csv"
    try:
        record = records.Record(
            stage="plot",
            outputs={file: None},
            inputs={table: lineage.matching_record(folder, table).outputs[table]},
            raw=None,
            settings=spec.plain() | {"page": page},
            code=code.digest([STAGE, kind_named(spec.kind).module("figure")]),
            git=records.git_state(),
            python=platform.python_version(),
        )
        return lineage.of_record(folder, record)
    except PredvarError as error:
        warnings.warn(f"{error}. The file is written without a lineage.", stacklevel=1)
        return None
