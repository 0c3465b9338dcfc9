"""An OOD comparison as Markdown and LaTeX tables: first the paired differences, then every score."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from predvar.plots import detection, style

MOST_LINES = 36
"""A LaTeX table with more is continued in another, so that each fits on a page with its caption."""
DIFFERENCES = (
    "AUROC and accuracy with both noises, and the paired change when one is removed. A change with an outcome has the "
    "interval of its claim, in which an ensemble's comparisons share 5 % of error. Other intervals are 95 %."
)
SCORES = {
    "auroc": (("auroc", "accuracy"), "AUROC and accuracy of each model and rival, with 95 % intervals."),
    "fpr95": (("fpr95",), "FPR at 95 % TPR of each model and rival, with 95 % intervals."),
}
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#!])", r"\\\1", " ".join(text.split()))


def latex_text(text: str) -> str:
    return re.sub(r"[\\~^<>|\[\]&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), " ".join(text.split()))


class Model(NamedTuple):
    """A cell that names a model."""

    name: str
    words: str


class Number(NamedTuple):
    """A cell with a value, its interval and perhaps its outcome."""

    value: float
    low: float
    high: float
    word: str = ""
    signed: bool = False

    def texts(self) -> list[str]:
        return [f"{number:{'+' * self.signed}.3f}" for number in (self.value, self.low, self.high)]


Cell = str | Model | Number
Numbers = Mapping[tuple[str, str, str], Number]
"""By ensemble, model and set."""


class Grid(NamedTuple):
    """One table. Its rows are grouped by ensemble, and the first cell of each says what the row is."""

    name: str
    caption: str
    header: list[Cell]
    groups: dict[str, list[list[Cell]]]


def typeset(table: pd.DataFrame, labels: style.Labels, with_note: bool = True) -> tuple[str, str]:
    """The Markdown and the LaTeX, which needs the booktabs and graphicx packages."""
    note = style.notes(table, labels, "A model's score is its members' variance.") if with_note else ""
    found = [_differences(table, labels), *(_scores(table, labels, name) for name in SCORES)]
    grids = [grid for grid in found if grid.groups]
    if not grids:
        raise ValueError("none of the rows is an AUROC, an accuracy, an FPR or a difference")
    markdown = [line for grid in grids for line in _markdown(grid, labels)]
    latex = [line for grid in grids for line in _latex(grid, labels, note if grid is grids[0] else "")]
    return "\n".join([*markdown, markdown_text(note), ""]), "\n".join(latex)


def _numbers(table: pd.DataFrame, metrics: tuple[str, ...], signed: bool = False) -> Numbers:
    rows = table[table["metric"].isin(metrics)].itertuples()
    return {(row.ensemble, row.model, row.set): Number(row.value, row.low, row.high, signed=signed) for row in rows}


def _sets(labels: style.Labels, numbers: Numbers) -> dict[str, str]:
    """The titles of those that have a number: the OOD sets, and then the accuracy."""
    titles = {key: title for key, title in labels.sets.items() if key != "test"} | {"test": "accuracy"}
    return {key: title for key, title in titles.items() if any(place[2] == key for place in numbers)}


def _named(models: list[str], table: pd.DataFrame) -> list[Model]:
    twins = detection.has_twins(table)
    return [Model(model, style.words(model, twins)) for model in models]


def _groups(labels: style.Labels, rows: list[tuple[Cell, list[tuple[str, str]]]], numbers: Numbers) -> dict:
    """Each of `rows` is a first cell, and the model and set of each further one. Empty rows are left out."""
    groups = {
        name: [
            [first, *(numbers.get((name, *place), "") for place in places)]
            for first, places in rows
            if any((name, *place) in numbers for place in places)
        ]
        for name in labels.ensembles
    }
    return {name: found for name, found in groups.items() if found}


def _differences(table: pd.DataFrame, labels: style.Labels) -> Grid:
    shown = detection.result(table, labels)
    changes = dict(_numbers(shown, ("auroc_difference", "accuracy_difference"), signed=True))
    # The first release's tables have no differences, but its evidence has.
    places = changes if "metric" in labels.asked else _numbers(shown, ("auroc", "accuracy"))
    changes |= {place: Number(*labels.outcomes[place], signed=True) for place in places if place in labels.outcomes}
    plain = _numbers(shown[shown["model"].isin(["gd", "sgd"])], ("auroc", "accuracy")) if changes else {}
    numbers = {**plain, **changes}
    models = [model for model in detection.models(shown) if any(place[1] == model for place in numbers)]
    rows: list[tuple[Cell, list]] = [
        (title, [(model, key) for model in models]) for key, title in _sets(labels, changes).items()
    ]
    return Grid("differences", DIFFERENCES, ["against", *_named(models, shown)], _groups(labels, rows, numbers))


def _scores(table: pd.DataFrame, labels: style.Labels, name: str) -> Grid:
    metrics, caption = SCORES[name]
    numbers = _numbers(table, metrics)
    sets = _sets(labels, numbers)
    rows: list[tuple[Cell, list]] = [
        (model, [(model.name, key) for key in sets]) for model in _named(detection.models(table), table)
    ]
    return Grid(name, caption, ["score", *sets.values()], _groups(labels, rows, numbers))


def _markdown(grid: Grid, labels: style.Labels) -> Iterator[str]:
    def text(cell: Cell) -> str:
        if isinstance(cell, Model):
            return f"{markdown_text(cell.words)} `{cell.name}`"
        if isinstance(cell, Number):
            return "{} ({}, {})".format(*cell.texts()) + (cell.word and f" **{cell.word}**")
        return markdown_text(cell)

    rows = [[labels.ensembles[name], *row] for name, group in grid.groups.items() for row in group]
    header, *lines = ("| " + " | ".join(map(text, row)) + " |" for row in [["ensemble", *grid.header], *rows])
    yield from (markdown_text(grid.caption), "", header, "|" + " --- |" * len(rows[0]), *lines, "")


def _latex(grid: Grid, labels: style.Labels, note: str) -> Iterator[str]:
    """Each table spans the page in an article of one or two columns, and shrinks only if it is wider than that."""
    pages: list[list[str]] = [[]]
    for name, rows in grid.groups.items():
        heading = rf"\multicolumn{{{len(grid.header)}}}{{l}}{{\textbf{{{latex_text(labels.ensembles[name])}}}}} \\"
        lines = [rf"\midrule {heading}", *(line for row in rows for line in _latex_row(row))]
        if pages[-1] and len(pages[-1]) + len(lines) > MOST_LINES:
            pages.append([])
        pages[-1] += lines
    for number, lines in enumerate(pages, 1):
        caption = f"{grid.caption} {note if number == 1 else 'Continued.'}"
        yield from (
            r"\begin{table*}[tp]",
            rf"\caption{{{latex_text(caption)}}}",
            rf"\label{{tab:{labels.name}-{grid.name}{f'-{number}' * (number > 1)}}}",
            r"\medskip\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * (len(grid.header) - 1)}}}",
            *(r"\toprule", *_latex_row(grid.header), *lines, r"\bottomrule"),
            *(r"\end{tabular}}", r"\end{table*}", ""),
        )


def _latex_row(row: list[Cell]) -> Iterator[str]:
    """Two lines, with each interval under its value and each symbol under its words."""

    def texts(cell: Cell) -> tuple[str, str]:
        if isinstance(cell, Model):
            symbol = style.symbol(cell.name)
            return latex_text(cell.words), symbol * (symbol != cell.words)
        if isinstance(cell, Number):
            value, low, high = cell.texts()
            return f"${value}$ {latex_text(cell.word)}".strip(), rf"{{\scriptsize $({low}, {high})$}}"
        return latex_text(cell), ""

    upper, lower = zip(*map(texts, row), strict=True)
    yield " & ".join(upper) + r" \\"
    if any(lower):
        yield " & ".join(lower) + r" \\[2pt]"
