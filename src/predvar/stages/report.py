"""Fill the template of the self-contained HTML report."""

import base64
import csv
import io
from pathlib import Path
from typing import Any

import jinja2
import yaml
from PIL import Image

from predvar.analysis.claims import VERDICTS
from predvar.specs.present import FigureEntry, ReportSpec
from predvar.stages.conclusions import Conclusion, by_experiments
from predvar.stages.task import Task
from predvar.store import lineage

SHOWN_ROWS = 300
PREVIEW_PIXELS = 900


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def _embedded(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _preview(path: Path) -> str:
    """A small copy of a figure, to stand beside its conclusions."""
    with Image.open(path) as image:
        small, content = image.convert("RGB"), io.BytesIO()
    small.thumbnail((PREVIEW_PIXELS, PREVIEW_PIXELS))
    small.save(content, "JPEG", quality=85, subsampling=0)
    return _embedded(content.getvalue(), "image/jpeg")


def _rounded(text: str, digits: int = 4) -> str:
    """A few digits of a number; any other text as it is."""
    try:
        return (
            text if text.isdigit() else f"{float(text):.{digits}g}".replace("-", "\N{MINUS SIGN}", text.startswith("-"))
        )
    except ValueError:
        return text


def _figure(task: Task, name: str, about: FigureEntry) -> dict[str, Any]:
    image, table = task.input(f"figures/{name}.png"), task.input(f"tables/{name}.csv")
    rows = _rows(table)
    return dict(about) | {
        "name": name,
        "image": _embedded(image.read_bytes(), "image/png"),
        "csv": _embedded(table.read_bytes(), "text/csv"),
        "rows": rows[:SHOWN_ROWS],
        "row_count": len(rows),
        "settings": yaml.safe_dump(about.settings, sort_keys=False, default_flow_style=None),
        "lineage": lineage.describe(lineage.of_file(image)),
    }


def run(spec: ReportSpec, task: Task) -> None:
    rows = _rows(task.input("claims.csv"))
    overall = {row["claim"]: row["conclusion"] for row in _rows(task.input("conclusions.csv"))}
    conclusions = [
        Conclusion(claim, own, overall.get(claim.name))
        for claim in spec.claims
        if (own := [row for row in rows if row["claim"] == claim.name])
    ]
    groups = by_experiments(conclusions)
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["rounded"] = _rounded
    page = environment.from_string(Path(__file__).with_suffix(".html.j2").read_text("utf-8")).render(
        dict(spec),
        git=task.record.git,
        conclusions=conclusions,
        groups=groups,
        previews={names[0]: _preview(task.input(f"figures/{names[0]}.png")) for names in groups if names},
        verdicts=VERDICTS,
        figures=[_figure(task, name, about) for name, about in spec.figures.items()],
    )
    task.outputs[0].write_text(page, "utf-8")
