"""Tables of numbers as Markdown and LaTeX."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MOST_LINES = 36
"""A LaTeX table with more lines is continued in another, so that each fits on a page with its caption."""
MOST_FLOATS = 6
"""LaTeX holds few tables back at once, so a page is cleared after this many parts of one table."""
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}"}


def markdown_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~#!])", r"\\\1", " ".join(text.split()))


def latex_text(text: str) -> str:
    return re.sub(r"[\\~^<>|\[\]&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), " ".join(text.split()))


class Model(NamedTuple):
    """A cell that names a model. Markdown gives its `name` beside its `words`, and LaTeX its `symbol`."""

    name: str
    words: str
    symbol: str


class Number(NamedTuple):
    """A cell with a value, its interval and perhaps its outcome."""

    value: float
    low: float
    high: float
    word: str = ""
    signed: bool = False

    def texts(self) -> list[str]:
        return [f"{number:{'+' * self.signed}.3f}" for number in (self.value, self.low, self.high)]


class Amount(NamedTuple):
    """A cell with one number of any magnitude."""

    value: float

    def text(self) -> str:
        return f"{self.value:.0f}" if 1e3 <= abs(self.value) < 1e9 else f"{self.value:.4g}"


Cell = str | Model | Number | Amount


class Grid(NamedTuple):
    """One table. Its rows are grouped under titles, and the first cell of each row says what the row is."""

    name: str
    caption: str
    header: list[Cell]
    groups: dict[str, list[list[Cell]]]
    grouped_by: str = "ensemble"


def markdown(grids: Sequence[Grid], note: str) -> str:
    return "\n".join([*(line for grid in grids for line in _markdown(grid)), markdown_text(note), ""])


def latex(grids: Sequence[Grid], note: str, name: str) -> str:
    """The tables for the booktabs and graphicx packages, labelled `tab:NAME-GRID`. The first caption has the note."""
    return "\n".join(line for grid in grids for line in _latex(grid, name, note if grid is grids[0] else ""))


def _markdown(grid: Grid) -> Iterator[str]:
    def text(cell: Cell) -> str:
        if isinstance(cell, Model):
            return f"{markdown_text(cell.words)} `{cell.name}`"
        if isinstance(cell, Number):
            return "{} ({}, {})".format(*cell.texts()) + (cell.word and f" **{cell.word}**")
        return cell.text() if isinstance(cell, Amount) else markdown_text(cell)

    rows = [[title, *row] for title, group in grid.groups.items() for row in group]
    header, *lines = ("| " + " | ".join(map(text, row)) + " |" for row in [[grid.grouped_by, *grid.header], *rows])
    yield from (markdown_text(grid.caption), "", header, "|" + " --- |" * len(rows[0]), *lines, "")


def _pages(grid: Grid) -> list[list[str]]:
    """The grid's lines of LaTeX by page. A group starts a new page unless it fits, and is split only if it must be."""
    pages: list[list[str]] = [[]]
    for title, group in grid.groups.items():
        heading = rf"\midrule \multicolumn{{{len(grid.header)}}}{{l}}{{\textbf{{{latex_text(title)}}}}} \\"
        rows = [list(_latex_row(row)) for row in group]
        if pages[-1] and len(pages[-1]) + 1 + sum(map(len, rows)) > MOST_LINES:
            pages.append([])
        pages[-1].append(heading)
        for lines in rows:
            if len(pages[-1]) + len(lines) > MOST_LINES:
                pages.append([heading])
            pages[-1] += lines
    return pages


def _latex(grid: Grid, name: str, note: str) -> Iterator[str]:
    """Each table spans the page in an article of one or two columns, and shrinks only if it is wider than that."""
    for number, lines in enumerate(_pages(grid), 1):
        caption = f"{grid.caption} {note if number == 1 else 'Continued.'}"
        yield from (
            r"\begin{table*}[tp]",
            rf"\caption{{{latex_text(caption)}}}",
            rf"\label{{tab:{name}-{grid.name}{f'-{number}' * (number > 1)}}}",
            r"\medskip\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'c' * (len(grid.header) - 1)}}}",
            *(r"\toprule", *_latex_row(grid.header), *lines, r"\bottomrule"),
            *(r"\end{tabular}}", r"\end{table*}", "" if number % MOST_FLOATS else r"\clearpage"),
        )


def _latex_row(row: list[Cell]) -> Iterator[str]:
    """One line, or two with each interval under its value and each symbol under its words."""

    def texts(cell: Cell) -> tuple[str, str]:
        if isinstance(cell, Model):
            return latex_text(cell.words), cell.symbol
        if isinstance(cell, Number):
            value, low, high = cell.texts()
            return f"${value}$ {latex_text(cell.word)}".strip(), rf"{{\scriptsize $({low}, {high})$}}"
        if isinstance(cell, Amount):
            digits, _, power = cell.text().partition("e")
            return (rf"${digits} \times 10^{{{int(power)}}}$" if power else f"${digits}$"), ""
        return latex_text(cell), ""

    upper, lower = zip(*map(texts, row), strict=True)
    yield " & ".join(upper) + r" \\"
    if any(lower):
        yield " & ".join(lower) + r" \\[2pt]"
