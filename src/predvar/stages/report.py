"""The HTML report: what it says of each claim, and the filling of its template."""

import base64
import csv
import io
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import yaml
from PIL import Image

from predvar.analysis.claims import AND, VERDICTS
from predvar.analysis.statements import Claim
from predvar.settings.present import FigureEntry, ReportSpec
from predvar.stages.files import Inputs, Workspace
from predvar.store import lineage

Row = Mapping[str, str]


@dataclass(frozen=True)
class Conclusion:
    """`overall` holds the claim's rows of conclusions.csv, one for each kind of training."""

    claim: Claim
    rows: Sequence[Row]
    overall: Sequence[Row]

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(row["verdict"] for row in self.rows)

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(row["outcome"] or "not run" for row in self.rows)

    @property
    def measured(self) -> list[Row]:
        """The rows that were run, from the lowest estimate to the highest."""
        return sorted((row for row in self.rows if row["estimate"]), key=lambda row: float(row["estimate"]))

    @property
    def bounded(self) -> list[Row]:
        """The measured rows whose interval is not the whole line."""
        return [row for row in self.measured if (row["low"], row["high"]) != ("-inf", "inf")]

    @property
    def extremes(self) -> dict[str, Row]:
        """Of a comparison: the largest differences whose sign is known. The largest of all may be mere noise."""
        above = [row for row in self.measured if row["outcome"] == "better"]
        below = [row for row in self.measured if row["outcome"] == "worse"]
        found = {"Largest above 0": above[-1:], "Largest below 0": below[:1]}
        return {title: rows[0] for title, rows in found.items() if rows}

    @property
    def statistics(self) -> list[str]:
        return list(dict.fromkeys(row["statistic"] for row in self.rows))

    @property
    def cautions(self) -> Counter[str]:
        """How many rows have each kind of caution."""
        return Counter(text.partition(":")[0] for row in self.rows for text in row["caution"].split(AND) if text)

    @property
    def experiments(self) -> tuple[str, ...]:
        """The experiments that the claim was measured in."""
        return tuple(dict.fromkeys(row["experiment"] for row in self.rows if row["estimate"]))


def by_experiments(conclusions: Sequence[Conclusion], ours: bool) -> dict[tuple[str, ...], list[Conclusion]]:
    """The paper's claims, or else our own, grouped by the figures that they rest on."""
    groups: dict[tuple[str, ...], list[Conclusion]] = {}
    for conclusion in conclusions:
        if conclusion.claim.ours == ours:
            groups.setdefault(conclusion.experiments, []).append(conclusion)
    return groups


TRAININGS = {
    "linear": "Linear training",
    "flow": "Gradient flow",
    "momentum": "Descent with momentum",
    "sgd_squared_error": "SGD on the squared error",
    "sgd_cross_entropy": "SGD on the cross-entropy",
}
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


def _figure(inputs: Inputs, beside: Path, name: str, about: FigureEntry, linked: bool) -> dict[str, Any]:
    image, table = inputs[f"figures/{name}.png"], inputs[f"tables/{name}.csv"]
    rows = _rows(table)
    return dict(about) | {
        "name": name,
        "image": _link(beside, image) if linked else _embedded(image.read_bytes(), "image/png"),
        "csv": _link(beside, table) if linked else _embedded(table.read_bytes(), "text/csv"),
        "rows": rows[:SHOWN_ROWS],
        "row_count": len(rows),
        "settings": yaml.safe_dump(about.settings, sort_keys=False, default_flow_style=None),
        "lineage": lineage.summarise(lineage.of_file(image)),
    }


def _link(beside: Path, path: Path) -> str:
    return Path(os.path.relpath(path, beside)).as_posix()


def run(spec: ReportSpec, inputs: Inputs, outputs: Sequence[Path], workspace: Workspace) -> None:
    rows = _rows(inputs["claims.csv"])
    overall = _rows(inputs["conclusions.csv"])
    beside = outputs[0].parent
    conclusions = [
        Conclusion(claim, own, [row for row in overall if row["claim"] == claim.name])
        for claim in spec.claims
        if (own := [row for row in rows if row["claim"] == claim.name])
    ]
    of_paper, ours = by_experiments(conclusions, ours=False), by_experiments(conclusions, ours=True)
    preview = partial(_link, beside) if spec.linked else _preview
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["rounded"] = _rounded
    page = environment.from_string(Path(__file__).with_suffix(".html.j2").read_text("utf-8")).render(
        dict(spec),
        git=workspace.record.git,
        conclusions=conclusions,
        of_paper=of_paper,
        ours=ours,
        previews={names[0]: preview(inputs[f"figures/{names[0]}.png"]) for names in (*of_paper, *ours) if names},
        verdicts=VERDICTS,
        trainings=TRAININGS,
        figures=[_figure(inputs, beside, name, about, spec.linked) for name, about in spec.figures.items()],
    )
    outputs[0].write_text(page, "utf-8")
