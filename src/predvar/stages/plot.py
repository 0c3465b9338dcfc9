"""Draw one figure from its table, and embed its lineage."""

import json

import pandas as pd

from predvar.plots import style
from predvar.specs.present import PlotSpec
from predvar.stages.task import Task
from predvar.store import lineage


def run(spec: PlotSpec, task: Task) -> None:
    names = dict.fromkeys(("ensemble", "set"), str)
    table = pd.read_csv(task.input(task.inputs[0]), keep_default_na=False, dtype=names)
    labels = style.Labels(spec.line, spec.ensembles, spec.sets, spec.lacks)
    steps = json.dumps(lineage.of_record(task.folder, task.record).model_dump(), separators=(",", ":"))
    png, pdf, *typeset = task.outputs
    with style.applied(spec.plot.font_size):
        figure = task.variant.draw(table, labels)
        figure.savefig(png, format="png", dpi=spec.plot.dpi, metadata={lineage.PNG_KEY: steps})
        figure.savefig(pdf, format="pdf", dpi=spec.plot.dpi, metadata={"Keywords": steps, "CreationDate": None})
    if typeset:
        for path, text in zip(typeset, task.variant.typeset(table, labels), strict=True):
            path.write_text(text, "utf-8")
