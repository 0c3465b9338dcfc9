"""Columns of dates, as days since 1970. As categories they would lose their order."""

import re
import warnings

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from predvar.data.own.names import quote
from predvar.data.own.numbers import is_missing, place
from predvar.errors import PredvarError

ISO = "ISO8601"
WRITE_ISO = "write the dates as YYYY-MM-DD"
WHOLE_DATE = re.compile(r"\d{1,4}([-/.])(\d{1,2}|[^\W\d]{3})\1(\d{2}|\d{4})(\b|T).*")
"""A day, a month and a year in any order. A column of these is never taken for categories."""


def format_of(column: pd.Series, usual: str | None = None) -> str | None:
    """The format of a text column's dates, or None if it holds none. Refuses dates that can be read in two ways.

    `usual` is the format of the same column in the training table.
    """
    cells = column[~column.map(is_missing).astype(bool)]
    if cells.empty:
        return usual
    readings = {each: _parsed(cells, each) for each in dict.fromkeys(filter(None, [usual, *_formats(cells.iloc[0])]))}
    fitting = [each for each, dates in readings.items() if dates.notna().all()]
    if usual in fitting:
        return usual
    if fitting:
        if (differing := readings[fitting[0]] != readings[fitting[-1]]).any():
            row = int(differing.argmax())
            raise PredvarError(
                f"{place(cells, row)}: {quote(cells.iloc[row])} could have the day or the month first, and no other "
                f"date in the column settles which; {WRITE_ISO}"
            )
        return fitting[0]
    if usual or 2 * sum(bool(WHOLE_DATE.fullmatch(cell)) for cell in cells) > len(cells):
        row = max((int(dates.isna().argmax()) for dates in readings.values()), default=0)
        raise PredvarError(
            f"{place(cells, row)}: {quote(cells.iloc[row])} is no date in the form of the others, or its year is "
            f"not written in full; {WRITE_ISO}"
        )
    return None


def days(column: pd.Series, date_format: str) -> pd.Series:
    """NaN stands for a missing value."""
    return (_parsed(column, date_format) - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)


def _formats(cell: str) -> list[str]:
    """The formats with a month and a whole year that the cell could have. After a leading year comes the month."""
    if re.match(r"\d{4}-\d\d(-|$)", cell):
        return [ISO]
    with warnings.catch_warnings(action="ignore"):  # pandas warns where only the other order fits
        guesses = [guess_datetime_format(cell, dayfirst=day_first) or "" for day_first in (False, True)]
    return [each for each in guesses if "%Y" in each and re.search("%[mbB]", each) and not re.match("%Y.?%d", each)]


def _parsed(cells: pd.Series, date_format: str) -> pd.Series:
    return pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
