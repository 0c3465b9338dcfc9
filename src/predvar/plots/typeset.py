"""An OOD comparison as a Markdown and a LaTeX table."""

import re

import pandas as pd

from predvar.plots import detection, style

KEY = "Each cell is an estimate with its 95 % interval."
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#!])", r"\\\1", " ".join(text.split()))


def latex_text(text: str) -> str:
    return re.sub(r"[\\~^<>|\[\]&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), " ".join(text.split()))


def _grids(table: pd.DataFrame, labels: style.Labels) -> dict[str, list[list[str]]]:
    """A header and its rows, for AUROC with accuracy and for FPR."""
    cells = {
        (row.ensemble, row.model, row.set, row.metric): f"{row.value:.3f} ({row.low:.3f}, {row.high:.3f})"
        for row in table.itertuples()
    }
    grids = {}
    for title, metric in (("Accuracy and AUROC", "auroc"), ("FPR at 95 % TPR", "fpr95")):
        columns = {(key, metric): name for key, name in labels.sets.items() if key != "test"}
        if metric == "auroc" and "accuracy" in set(table["metric"]):
            columns = {("test", "accuracy"): "accuracy"} | columns
        grids[title] = [["network", "score", *columns.values()]] + [
            [network, style.BASELINES.get(model, model), *(cells.get((name, model, *column), "") for column in columns)]
            for name, network in labels.ensembles.items()
            for model in detection.models(table)
        ]
    return grids


def typeset(table: pd.DataFrame, labels: style.Labels) -> tuple[str, str]:
    """The Markdown and the LaTeX, which needs the booktabs and graphicx packages."""
    note, markdown, latex = style.notes(table, labels, KEY), [], []
    for title, grid in _grids(table, labels).items():
        header, *rows = ("| " + " | ".join(map(markdown_text, row)) + " |" for row in grid)
        markdown += [f"**{title}**", "", header, "|" + " --- |" * len(grid[0]), *rows, ""]
        header, *rows = (" & ".join(map(latex_text, row)) + r" \\" for row in grid)
        latex += [
            r"\begin{table}",
            rf"\caption{{{latex_text(f'{title}. {note}')}}}",
            r"\medskip",
            rf"\resizebox{{\linewidth}}{{!}}{{\begin{{tabular}}{{ll{'c' * (len(grid[0]) - 2)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
            "",
        ]
    return "\n".join([*markdown, markdown_text(note), ""]), "\n".join(latex)
