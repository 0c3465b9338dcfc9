"""Fill the template of the self-contained HTML report."""

import base64
import csv
from collections import Counter
from pathlib import Path
from typing import Any

import jinja2
import yaml

from predvar.analysis.claims import VERDICTS
from predvar.specs.present import FigureEntry, ReportSpec
from predvar.stages.task import Task
from predvar.store import lineage

SHOWN_ROWS = 300


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _embedded(path: Path, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(path.read_bytes()).decode()}"


def _rounded(text: str) -> str:
    """Four digits of a number; any other text as it is."""
    try:
        return text if text.isdigit() else f"{float(text):.4g}".replace("-", "\N{MINUS SIGN}", text.startswith("-"))
    except ValueError:
        return text


def _figure(task: Task, name: str, about: FigureEntry) -> dict[str, Any]:
    image, table = task.input(f"figures/{name}.png"), task.input(f"tables/{name}.csv")
    rows = _rows(table)
    return dict(about) | {
        "name": name,
        "image": _embedded(image, "image/png"),
        "csv": _embedded(table, "text/csv"),
        "rows": rows[:SHOWN_ROWS],
        "row_count": len(rows),
        "settings": yaml.safe_dump(about.settings, sort_keys=False, default_flow_style=None),
        "lineage": lineage.describe(lineage.of_file(image)),
    }


def run(spec: ReportSpec, task: Task) -> None:
    rows = _rows(task.input("claims.csv"))
    conclusions = {row["claim"]: row["conclusion"] for row in _rows(task.input("conclusions.csv"))}
    claims = [
        dict(claim)
        | {"rows": own, "counts": Counter(row["verdict"] for row in own), "conclusion": conclusions.get(claim.name)}
        for claim in spec.claims
        if (own := [row for row in rows if row["claim"] == claim.name])
    ]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["rounded"] = _rounded
    page = environment.from_string(Path(__file__).with_suffix(".html.j2").read_text("utf-8")).render(
        dict(spec),
        git=task.record.git,
        claims=claims,
        verdicts=VERDICTS,
        figures=[_figure(task, name, about) for name, about in spec.figures.items()],
    )
    task.outputs[0].write_text(page, "utf-8")
