"""Draw one figure from its table, and embed its lineage."""

import json
from importlib import import_module

import pandas as pd

from predvar.plots import style
from predvar.provenance import lineage
from predvar.stages.task import Task


def run(task: Task) -> None:
    module, settings = import_module(task.job.code[1]), task.settings
    names = dict.fromkeys(("ensemble", "set"), str)
    table = pd.read_csv(task.input(task.job.inputs[0]), keep_default_na=False, dtype=names)
    labels = style.Labels(settings["line"], settings["ensembles"], settings["sets"], settings["lacks"])
    steps = json.dumps(lineage.of_record(task.folder, task.record), separators=(",", ":"))
    png, pdf, *typeset = task.outputs
    with style.applied(settings["plot"]["font_size"]):
        figure = module.draw(table, labels)
        figure.savefig(png, format="png", dpi=settings["plot"]["dpi"], metadata={lineage.PNG_KEY: steps})
        figure.savefig(
            pdf, format="pdf", dpi=settings["plot"]["dpi"], metadata={"Keywords": steps, "CreationDate": None}
        )
    if typeset:
        for path, text in zip(typeset, module.typeset(table, labels), strict=True):
            path.write_text(text, "utf-8")
